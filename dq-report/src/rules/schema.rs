//! A JSON Schema of suites, so that editors complete their keys and mark mistyped ones.

use dq_analyzers::{Definition, Parameter, ParameterKind, Registry};
use dq_checks::{Anomaly, Average};
use serde_json::{Map, Value as Json, json};

type Keys = Map<String, Json>;

fn keys(object: Json) -> Keys {
    if let Json::Object(keys) = object { keys } else { Keys::new() }
}

fn closed(properties: Keys, required: &[&str]) -> Json {
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

fn reference(name: &str) -> Json {
    json!({"$ref": format!("#/definitions/{name}")})
}

/// YAML may read what dq takes as text as a number, a date or a boolean.
fn one(description: &str) -> Json {
    json!({"description": description, "not": {"type": ["object", "array"]}})
}

fn some(description: &str) -> Json {
    json!({"description": description, "not": {"type": "object"}})
}

fn choice(description: &str, words: &[&str]) -> Json {
    json!({"description": description, "enum": words})
}

fn one_or_list(item: &Json) -> Json {
    json!({"if": {"type": "array"}, "then": {"items": item}, "else": item})
}

fn parameters(definition: &Definition) -> Keys {
    let schema = |parameter: &Parameter| match parameter.kind {
        ParameterKind::Choice(words) if !words.contains(&"null") => {
            choice(parameter.summary, words)
        }
        ParameterKind::Schema | ParameterKind::Pick | ParameterKind::Terms => {
            json!({"description": parameter.summary})
        }
        ParameterKind::Columns(..) | ParameterKind::Values => some(parameter.summary),
        _ => one(parameter.summary),
    };
    let spellings = |parameter: &'static Parameter| {
        [parameter.name]
            .into_iter()
            .chain(parameter.alias())
            .map(move |key| (key.to_owned(), schema(parameter)))
    };
    definition.parameters.iter().flat_map(spellings).collect()
}

/// The keys that any constraint may have.
fn common(registry: &Registry) -> Keys {
    let metrics = registry.definitions().iter().flat_map(|definition| {
        [definition.name]
            .into_iter()
            .chain(definition.aliases.iter().copied())
            .map(|name| json!({"const": name, "description": definition.summary}))
    });
    keys(json!({
        "rule": reference("line"),
        "metric": {"description": "What to measure.", "anyOf": metrics.collect::<Vec<_>>()},
        "name": one("Its name in reports."),
        "where": one("Only the rows for which this SQL is true."),
        "group_by": some("Judges each group of these columns."),
        "dataset": one("Measures this dataset in place of the main table."),
        "assert": one("Such as `>= 98%` or `between 1 and 5`."),
        "fail_if": reference("fail_if"),
        "anomaly": reference("anomaly"),
        "for_each": some("Repeats it for these columns, or those that match a glob."),
        "except": some("Columns to leave out of `for_each`."),
        "on_empty": choice("What it comes to with nothing to measure.", &["pass", "fail", "skip"]),
        "hint": one("Advice for whoever sees it fail."),
        "quarantine": {"description": "Quarantines its offending rows always, or never.", "type": "boolean"},
    }))
}

fn constraint(registry: &Registry) -> Json {
    let mut all: Keys = registry
        .definitions()
        .iter()
        .rev()
        .flat_map(parameters)
        .map(|(key, schema)| (key, json!({"description": schema["description"]})))
        .collect();
    all.extend(common(registry));
    // `fail_if` takes these two from the constraint, whatever its metric.
    let shared: Vec<String> = common(registry)
        .into_iter()
        .map(|(key, _)| key)
        .chain(["target", "target_where"].map(String::from))
        .collect();
    let of_metric = registry.definitions().iter().map(|definition| {
        let (own, names) = (parameters(definition), [&[definition.name], definition.aliases].concat());
        let allowed = json!({"anyOf": [reference("shared_key"), {"enum": own.keys().map(String::as_str).chain(["metric"]).collect::<Vec<_>>()}]});
        json!({"if": {"properties": {"metric": {"enum": names}}, "required": ["metric"]}, "then": {"properties": own, "propertyNames": allowed}})
    });
    let mut mapping = closed(all, &[]);
    mapping["oneOf"] = json!([{"required": ["rule"]}, {"required": ["metric"]}]);
    mapping["allOf"] = of_metric.collect();
    // YAML takes a rule line with `: ` in it for a mapping.
    let split_line = json!({"type": "object", "minProperties": 1, "maxProperties": 1, "propertyNames": {"pattern": "[(']"}});
    json!({
        "shared_key": {"enum": shared},
        "mapping": mapping,
        "constraint": {"if": {"type": "string"}, "then": reference("line"), "else": {"if": split_line, "else": reference("mapping")}},
    })
}

fn line(registry: &Registry) -> Json {
    let names: Vec<_> = registry
        .definitions()
        .iter()
        .flat_map(|definition| [&[definition.name], definition.aliases].concat())
        .collect();
    json!({
        "description": "A rule line: name(arguments) [assertion] [where SQL] [by columns]",
        "type": "string",
        "pattern": format!("^\\s*({})\\b", names.join("|")),
        "examples": registry.definitions().iter().map(|definition| definition.example).collect::<Vec<_>>(),
    })
}

fn anomaly() -> Json {
    let strategy = choice(
        "How to tell an unusual value from history.",
        &Anomaly::strategies().collect::<Vec<_>>(),
    );
    let of_strategy = Anomaly::strategies().map(|name| {
        let names = Anomaly::parameter_names(name).unwrap_or_default().iter().chain(&["strategy"]);
        let own = closed(names.map(|name| ((*name).to_owned(), json!({}))).collect(), &[]);
        json!({"if": {"properties": {"strategy": {"const": name}}}, "then": own})
    });
    let mapping = json!({"type": "object", "properties": {"strategy": strategy}, "required": ["strategy"], "allOf": of_strategy.collect::<Vec<_>>()});
    json!({"if": {"type": "string"}, "then": strategy, "else": mapping})
}

fn fail_if() -> Json {
    let words: Vec<_> = ["source_rows", "target_rows"]
        .into_iter()
        .chain(Average::ALL.map(|(name, _)| name))
        .collect();
    let properties = json!({
        "formula": one("Such as `actual - expected` or `actual / expected`."),
        "expected": {"description": "A number, a baseline or another metric.", "examples": words, "if": {"type": "object"}, "then": reference("mapping")},
        "is": one("What the formula comes to for bad data, such as `> 2%`."),
    });
    closed(keys(properties), &["formula", "expected", "is"])
}

/// The schema of a suite with the metrics of `registry`, whose tables take `table_options`: each a
/// key and its description. It knows keys as the manual spells them.
pub fn suite_schema(registry: &Registry, table_options: &[(&str, &str)]) -> String {
    let nulls = choice(
        "What a null counts as, in the rules that can be told.",
        &["pass", "fail", "ignore"],
    );
    let mut of_table = keys(json!({
        "where": one("SQL that defines the table for the whole suite."),
        "types": {"description": "Columns with types in place of the inferred ones.", "type": "object", "additionalProperties": {"type": "string"}},
    }));
    of_table.extend(
        table_options.iter().map(|(key, description)| ((*key).to_owned(), some(description))),
    );
    let location = some("A file, a folder, a glob or an address, or a list of them.");
    let table = closed(
        of_table.clone().into_iter().chain([("location".to_owned(), location.clone())]).collect(),
        &[],
    );
    let check = keys(json!({
        "name": one("Its name in reports, and for --only."),
        "level": choice("An error blocks; a warning only alerts.", &["error", "warning", "block", "alert"]),
        "nulls": nulls,
        "constraints": one_or_list(&reference("constraint")),
    }));
    let when = choice("Which runs to tell of.", &["failure", "change", "always"]);
    let mut notification = closed(
        keys(json!({
            "slack": one("The address of a Slack webhook, best as ${env.NAME}."),
            "webhook": one("An address that takes JSON, best as ${env.NAME}."),
            "when": when,
            "on": when,
            "examples": {"description": "Whether cells of the table may be sent.", "type": "boolean"},
            "timeout": one("How long each attempt may take, such as 10s."),
        })),
        &[],
    );
    notification["oneOf"] = json!([{"required": ["slack"]}, {"required": ["webhook"]}]);

    let mut top = keys(json!({
        "name": one("The suite's name. Default: the file's stem."),
        "vars": {"description": "The values of ${var.NAME}.", "type": "object"},
        "timezone": one("The zone of times that name none."),
        "data": reference("table"),
        "datasets": {"description": "Other tables, by name.", "type": "object", "additionalProperties": reference("table")},
        "repository": one("Where runs are kept."),
        "notify": one_or_list(&notification),
        "nulls": nulls,
        "checks": one_or_list(&closed(check, &["constraints"])),
    }));
    top.extend(of_table);
    let mut definitions = keys(
        json!({"table": {"if": {"type": "object"}, "then": table, "else": location}, "line": line(registry), "fail_if": fail_if(), "anomaly": anomaly()}),
    );
    definitions.extend(keys(constraint(registry)));
    let mut schema =
        keys(json!({"$schema": "http://json-schema.org/draft-07/schema#", "title": "A dq suite"}));
    schema.extend(keys(closed(top, &["checks"])));
    schema.insert("definitions".into(), definitions.into());
    crate::json::text(&schema)
}
