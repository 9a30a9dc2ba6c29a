//! Metrics of a table's columns and their types. They hold for a table with no rows too.

use std::collections::{HashMap, HashSet};

use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use dq_core::schema::{
    INFERRED_SCALE, UNREADABLE, canonical_type, describe, describe_field, with_floats_for,
};
use dq_core::{
    ColumnFinder, ColumnRef, Error, Message, Metric, Numbers, Result, Source, TypeName, Value,
    names,
};

use crate::measure::Measure;
use crate::plan::{Binder, Definition, Kind};
use crate::spec::{Arg, Parameter, ParameterKind};

/// The most differences that a message lists.
const MAX_LISTED: usize = 8;

pub(crate) const COLUMN_COUNT: Definition =
    Definition::new("column_count", "The number of top-level columns.", &[], |binder| {
        Ok(Measure::constant(Metric::new(binder.table().schema().fields().len() as u64)))
    })
    .of_kind(Kind::Schema)
    .with_example("column_count >= 5")
    .with_nulls("Values play no part.")
    .in_deequ(&["hasColumnCount"]);

pub(crate) const HAS_COLUMN: Definition = Definition::new(
    "has_column",
    "1 if every file has a column of exactly this name, letter case included, and otherwise 0.",
    &[Parameter::COLUMN],
    |binder| {
        let name = binder.spec().columns().concat();
        let mut missing = 0;
        let problems = each_file(binder, |schema| {
            let found = ColumnRef::lookup(schema, &name);
            exactly(found, may_name_columns(binder).then_some(schema), &name, &mut missing)
                .err()
                .into_iter()
                .collect()
        });
        Ok(Measure::constant(
            Metric::new(u64::from(problems.is_empty())).with_detail(listed(&problems)),
        ))
    },
)
.of_kind(Kind::Schema)
.ready_made()
.with_example("has_column(id)")
.with_nulls("Values play no part.")
.in_deequ(&["hasColumn"]);

pub(crate) const HAS_SCHEMA: Definition = Definition::new(
    "has_schema",
    "1 if every file has these columns with these types, and otherwise 0.",
    &[
        Parameter::required(
            "columns",
            ParameterKind::Schema,
            "Names with types, such as `integer`, `int32`, `decimal(12, 2)` or `any`.",
        ),
        Parameter::optional(
            "extra_columns",
            ParameterKind::Flag,
            "Whether other columns are allowed. Default: false.",
        ),
        Parameter::optional(
            "ordered",
            ParameterKind::Flag,
            "Whether the columns must be in this order. Default: false.",
        ),
    ],
    has_schema,
)
.of_kind(Kind::Schema)
.ready_made()
.with_example("has_schema({id=integer, status=string}, extra_columns=true)")
.with_nulls("Values play no part.");

pub(crate) const SCHEMA_MATCH: Definition = Definition::new(
    "schema_match",
    "The share of columns that another dataset has under the same name and type, in any order; 0 \
     if their numbers differ.",
    &[Parameter::TARGET],
    schema_match,
)
.of_kind(Kind::Schema)
.ready_made()
.with_example("schema_match(replica)")
.with_nulls("Values play no part.")
.in_deequ(&["SchemaMatch"]);

fn has_schema(binder: &mut Binder) -> Result<Measure> {
    binder.settled_schema()?;
    let Some(Arg::Map(entries)) = binder.arg("columns") else {
        return Err(Error::Invalid("`has_schema` needs `columns`".into()));
    };
    let contract = entries.iter().map(|(name, arg)| {
        Ok((name.as_str(), arg.text().unwrap_or_default().parse::<TypeName>()?))
    });
    let contract = contract.collect::<Result<Vec<_>>>()?;
    let (is_text, mut missing) = (binder.table().is_text(), 0);
    let (may_name, mut cells) = (may_name_columns(binder), Vec::new());
    let problems = each_file(binder, |schema| {
        let finder = ColumnFinder::new(schema.clone());
        let (mut problems, mut positions) = (Vec::new(), Vec::new());
        for (name, wanted) in &contract {
            match exactly(finder.lookup(name), may_name.then_some(schema), name, &mut missing) {
                Ok(column) => {
                    positions.push(column.stored_in().0);
                    if let Some(problem) = type_problem(&column, wanted, is_text) {
                        problems.push(problem.redacted());
                        cells.extend(problem.quotes().map(|cell| format!("`{name}` holds {cell}")));
                    }
                }
                Err(problem) => problems.push(problem),
            }
        }
        if binder.flag("extra_columns") != Some(true) {
            let named: HashSet<_> = positions.iter().collect();
            let extra = schema
                .fields()
                .iter()
                .enumerate()
                .filter(|(position, _)| !named.contains(position));
            problems.extend(extra.map(|(position, _)| {
                format!("{} is not in the contract", column_label(schema, position, may_name))
            }));
        }
        if binder.flag("ordered") == Some(true)
            && let Some(pair) = positions.windows(2).find(|pair| pair[0] > pair[1])
        {
            problems.push(format!(
                "`{}` should come before `{}`",
                schema.field(pair[0]).name(),
                schema.field(pair[1]).name()
            ));
        }
        problems
    });
    // A metric's detail is sent in alerts, so the cells go where examples do.
    let cells = listed(&cells).filter(|_| binder.settings().quote_cells);
    let metric = Metric::new(u64::from(problems.is_empty())).with_detail(listed(&problems));
    Ok(Measure::constant(metric).with_explanation(move |_| Ok(cells.clone())))
}

/// Where a text file has no header, the names of its columns are cells.
fn may_name_columns(binder: &Binder) -> bool {
    binder.settings().quote_cells || !binder.table().is_text()
}

/// A text file stores no types, so there a column is of each type that all its values fit, other
/// than `string`.
fn type_problem(column: &ColumnRef, wanted: &TypeName, is_text: bool) -> Option<Message> {
    if let Some(problem) = Message::from_metadata(&column.to_field(), UNREADABLE) {
        return Some(Message::from(format!("column `{}` ", column.name())) + problem);
    }
    let found = column.data_type();
    let could_be = |other: DataType| is_text && wanted.matches(&other);
    let is_whole = found.is_integer() || (found.is_decimal() && Numbers::scale(found) == 0);
    let has_no_fixed_scale = column.has_inferred_scale() || (is_text && is_whole);
    let mut wider = (Numbers::scale(found)..=38).map(|scale| DataType::Decimal128(38, scale));
    let fits = wanted.matches(found)
        || (is_text && found.is_null())
        || (is_whole && found.is_decimal() && could_be(DataType::Int64))
        || (has_no_fixed_scale
            && (wanted.matches(&DataType::Float64) || wider.any(|wider| wanted.matches(&wider))));
    let cause = match column.why_text() {
        Some(why) => Message::from(" (") + why + ")",
        None if is_text && (wanted.matches(&DataType::Utf8) || found.is_numeric()) => {
            " (unless `types` declares it)".into()
        }
        None => Message::default(),
    };
    let problem = format!("`{}` is {}, not {wanted}", column.name(), column.type_in_words());
    (!fits).then(|| Message::from(problem) + cause)
}

fn schema_match(binder: &mut Binder) -> Result<Measure> {
    let left = binder.settled_schema()?;
    let may_name_left = may_name_columns(binder);
    let target = binder.target(None)?;
    let (right, name) = (target.settled_schema()?, target.table_name());
    // Each right column pairs with at most one left one, even where names repeat.
    let mut unpaired = HashMap::<&str, Vec<usize>>::new();
    for (index, field) in right.fields().iter().enumerate().rev() {
        unpaired.entry(field.name()).or_default().push(index);
    }
    let mut problems = Vec::new();
    for (position, field) in left.fields().iter().enumerate() {
        let column = column_label(&left, position, may_name_left);
        let other = unpaired.get_mut(field.name().as_str()).and_then(Vec::pop);
        match other.map(|other| [field.as_ref(), right.field(other)]) {
            Some([here, there]) if compared_type(here) == compared_type(there) => {}
            Some(fields) => {
                let [here, there] = fields.map(spelt_out);
                problems.push(format!("{column} is {here} here and {there} in `{name}`"))
            }
            None => problems.push(format!("{column} is not in `{name}`")),
        }
    }
    let columns = left.fields().len();
    let matching = if columns == right.fields().len() { columns - problems.len() } else { 0 };
    let mut extra: Vec<_> = unpaired.into_values().flatten().collect();
    extra.sort_unstable();
    let extra =
        extra.into_iter().map(|index| column_label(&right, index, may_name_columns(&target)));
    problems.extend(extra.map(|column| format!("{column} is only in `{name}`")));
    let share = Value::ratio(matching as u64, columns.max(1) as u64);
    Ok(Measure::constant(Metric::new(share).with_detail(listed(&problems))))
}

/// A text file does not say whether its fractions are floats or decimals, nor of what scale.
fn compared_type(field: &Field) -> String {
    spelt_out(&Field::new(field.name(), with_floats_for(INFERRED_SCALE, field), true))
}

/// The type of `field` with the types inside it. The fields of a struct are in order of name.
fn spelt_out(field: &Field) -> String {
    let inside: Vec<_> = match field.data_type() {
        DataType::Struct(fields) => {
            let mut fields: Vec<_> = fields.iter().collect();
            fields.sort_by_key(|field| field.name());
            fields.iter().map(|field| format!("{}: {}", field.name(), spelt_out(field))).collect()
        }
        DataType::Map(entries, _) => match entries.data_type() {
            DataType::Struct(pair) => pair.iter().map(|side| spelt_out(side)).collect(),
            _ => vec![spelt_out(entries)],
        },
        DataType::List(item)
        | DataType::LargeList(item)
        | DataType::ListView(item)
        | DataType::LargeListView(item)
        | DataType::FixedSizeList(item, _) => vec![spelt_out(item)],
        other => {
            return match canonical_type(other) {
                canonical if canonical == *other => describe_field(field),
                canonical => spelt_out(&field.clone().with_data_type(canonical)),
            };
        }
    };
    format!("{}<{}>", describe(field.data_type()), inside.join(", "))
}

/// The column that was `found`, if it is spelt as `name`. `missing` counts the columns that were
/// not found, so that a near name is sought in `schema` only for those that a message can list.
fn exactly(
    found: Result<Option<ColumnRef>>,
    schema: Option<&SchemaRef>,
    name: &str,
    missing: &mut usize,
) -> Result<ColumnRef, String> {
    match found.map_err(|error| error.to_string())? {
        Some(column) if column.name() == name => Ok(column),
        Some(column) => Err(format!("`{name}` is spelt `{}`", column.name())),
        None => {
            *missing += 1;
            let known = schema.iter().flat_map(|schema| schema.fields()).map(|field| field.name());
            let near = (*missing <= MAX_LISTED).then(|| names::nearest(name, known)).flatten();
            Err(format!(
                "`{name}` is missing{}",
                near.map(|near| format!(" (there is `{near}`)")).unwrap_or_default()
            ))
        }
    }
}

fn column_label(schema: &Schema, position: usize, may_name: bool) -> String {
    names::column(schema.field(position).name(), position, may_name)
}

/// The problems of every file, each named when there are several.
fn each_file(binder: &Binder, mut problems: impl FnMut(&SchemaRef) -> Vec<String>) -> Vec<String> {
    let files = binder.table().file_schemas();
    let named = |file: &str, problem: String| {
        if files.len() > 1 { format!("in {file}, {problem}") } else { problem }
    };
    let mut all = Vec::new();
    for (file, schema) in &files {
        all.extend(problems(schema).into_iter().map(|problem| named(file, problem)));
    }
    all
}

fn listed(problems: &[String]) -> Option<String> {
    let shown = problems[..problems.len().min(MAX_LISTED)].join("; ");
    match problems.len() {
        0 => None,
        1..=MAX_LISTED => Some(shown),
        all => Some(format!("{shown}; and {} more", all - MAX_LISTED)),
    }
}
