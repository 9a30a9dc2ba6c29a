//! Constraints as text that loads back.

use dq_analyzers::internal::{quote_name, quote_text};
use dq_analyzers::{Arg, MetricSpec, Parameter, ParameterKind, Registry};
use serde_json::{Value as Json, json};

use super::scan::{is_word_part, split_at_commas, top_level_words};
use crate::constraint::{Constraint, Judgement, OnEmpty};
use crate::fail_if::Expected;

impl Constraint {
    /// The metric and any assertion as a rule line.
    pub fn rule_line(&self, registry: &Registry) -> String {
        print_line(self, registry)
    }

    /// One line of YAML that loads as this constraint. Closures are left out.
    pub fn to_yaml(&self, registry: &Registry) -> String {
        print_yaml(self, registry)
    }
}

fn print_line(constraint: &Constraint, registry: &Registry) -> String {
    let assertion = match &constraint.judgement {
        Some(Judgement::Assert(assertion)) => format!(" {assertion}"),
        _ => String::new(),
    };
    line(&constraint.metric, &assertion, registry)
}

pub(crate) fn line(metric: &MetricSpec, assertion: &str, registry: &Registry) -> String {
    let parameters = registry.get(&metric.name).map_or(&[][..], |definition| definition.parameters);
    let mut ends = parameters.iter().filter(|parameter| parameter.is_range_end);
    let has_both_ends = ends.all(|end| metric.args.contains_key(end.name));
    // Arguments go by position for as long as that cannot be misread.
    let (mut by_position, mut args) = (true, Vec::new());
    for (index, parameter) in parameters.iter().enumerate() {
        let Some(arg) = metric.args.get(parameter.name) else {
            by_position &= parameter.name == "columns" && parameter.required;
            continue;
        };
        by_position &=
            parameter.required || index == 0 || (parameter.is_range_end && has_both_ends);
        args.push(if by_position {
            positional(parameter, arg)
        } else {
            format!("{}={}", parameter.name, named(parameter, arg))
        });
    }
    let unknown = metric
        .args
        .iter()
        .filter(|(name, _)| parameters.iter().all(|parameter| parameter.name != *name));
    args.extend(unknown.map(|(name, arg)| format!("{name}={arg}")));

    let mut line = metric.name.clone();
    if !args.is_empty() {
        line += &format!("({})", args.join(", "));
    }
    line += assertion;
    if let Some(sql) = &metric.filter {
        line += &if top_level_words(sql, "by").is_ok_and(|found| found.is_empty()) {
            format!(" where {sql}")
        } else {
            format!(" where ({sql})")
        };
    }
    if !metric.group_by.is_empty() {
        line += &format!(" by {}", names(metric.group_by.iter().map(String::as_str)));
    }
    line
}

fn names<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    names.into_iter().map(quote_name).collect::<Vec<_>>().join(", ")
}

fn positional(parameter: &Parameter, arg: &Arg) -> String {
    match (parameter.kind, arg) {
        (ParameterKind::Columns(..), _) => names(arg.texts()),
        (ParameterKind::Terms, _) => arg.texts().join(", "),
        (ParameterKind::Predicate, Arg::Text(sql)) => {
            let is_plain = split_at_commas(sql)
                .is_ok_and(|split_at_commas| split_at_commas == [sql])
                && !sql.starts_with(['\'', '"', '[', '{'])
                && !sql.trim_start_matches(is_word_part).trim_start().starts_with(':');
            if is_plain { sql.clone() } else { quote_text(sql) }
        }
        _ => named(parameter, arg),
    }
}

fn named(parameter: &Parameter, arg: &Arg) -> String {
    match (parameter.kind, arg) {
        (ParameterKind::Columns(..) | ParameterKind::Terms, _) => {
            format!("[{}]", positional(parameter, arg))
        }
        (ParameterKind::Dataset | ParameterKind::Choice(_), Arg::Text(word)) => quote_name(word),
        _ => arg.to_string(),
    }
}

/// As JSON, which is YAML that needs no thought about quoting.
fn print_yaml(constraint: &Constraint, registry: &Registry) -> String {
    let list = |names: &Vec<String>| (!names.is_empty()).then(|| json!(names));
    let on_empty = constraint.on_empty.map(|on_empty| match on_empty {
        OnEmpty::Pass => "pass",
        OnEmpty::Fail => "fail",
        OnEmpty::Skip => "skip",
    });
    let fail_if = match &constraint.judgement {
        Some(Judgement::FailIf(fail_if)) => Some(fail_if),
        _ => None,
    };
    let anomaly = match &constraint.judgement {
        Some(Judgement::Anomaly(anomaly)) => {
            let given =
                anomaly.parameters().iter().map(|(name, value)| (name.clone(), json!(value)));
            Some(Json::Object(
                [("strategy".to_owned(), json!(anomaly.strategy()))]
                    .into_iter()
                    .chain(given)
                    .collect(),
            ))
        }
        _ => None,
    };
    // A metric that has these as parameters prints them itself.
    let (target, target_where) = match fail_if.map(|fail_if| &fail_if.expected) {
        Some(Expected::TargetRows { target, filter }) => (target.as_ref(), filter.as_ref()),
        _ => (None, None),
    };
    let unless_own = |name: &str, value: Option<&String>| {
        value.filter(|_| !constraint.metric.args.contains_key(name)).map(|value| json!(value))
    };
    let fail_if = fail_if.map(|fail_if| {
        let expected = match &fail_if.expected {
            Expected::Fixed(number) => json!(number),
            Expected::Average(average) => json!(average.to_string()),
Expected::SourceRows => json!("source_rows"),
            Expected::TargetRows { .. } => json!("target_rows"),
            Expected::Metric(metric) => mapping([("rule", Some(json!(line(metric, "", registry)))), ("dataset", metric.dataset.as_ref().map(|name| json!(name)))]),
        };
        json!({"formula": fail_if.formula.to_string(), "expected": expected, "is": fail_if.condition()})
    });
    let mapping = mapping([
        ("rule", Some(json!(print_line(constraint, registry)))),
        ("dataset", constraint.metric.dataset.as_ref().map(|name| json!(name))),
        ("for_each", list(&constraint.for_each)),
        ("except", list(&constraint.except)),
        ("target", unless_own("target", target)),
        ("target_where", unless_own("target_where", target_where)),
        ("fail_if", fail_if),
        ("anomaly", anomaly),
        ("name", constraint.name.as_ref().map(|name| json!(name))),
        ("hint", constraint.hint.as_ref().map(|hint| json!(hint))),
        ("on_empty", on_empty.map(|word| json!(word))),
        ("quarantine", constraint.quarantine.map(|flag| json!(flag))),
    ]);
    match mapping.as_object() {
        Some(keys) if keys.len() == 1 => mapping["rule"].to_string(),
        _ => mapping.to_string(),
    }
}

fn mapping<const N: usize>(entries: [(&str, Option<Json>); N]) -> Json {
    Json::Object(
        entries.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect(),
    )
}
