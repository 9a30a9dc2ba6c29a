//! What every table of examples shows of a row.

use std::collections::HashSet;

use dq_checks::{ConstraintResult, Example};
use dq_core::Value;

/// Text is quoted where it could not otherwise be seen, or would look like a null.
pub(crate) fn cell(value: &Value) -> String {
    match value {
        Value::Text(text) if text.is_empty() || text.trim() != text || text == "null" => {
            format!("\"{text}\"")
        }
        other => other.to_string(),
    }
}

/// The columns that the rule is about, and the structs that hold them.
pub(super) fn rule_columns(result: &ConstraintResult) -> HashSet<&str> {
    let mut names = HashSet::new();
    for column in result.columns.iter().chain(&result.group_by) {
        names.insert(column.as_str());
        names.extend(column.match_indices('.').map(|(dot, _)| &column[..dot]));
    }
    names
}

/// The file, if all the examples are in one.
pub(super) fn common_file(examples: &[Example]) -> Option<&str> {
    let file = examples.first()?.file.as_deref();
    file.filter(|_| examples.iter().all(|example| example.file.as_deref() == file))
}

/// The heading of the column that says where each row is.
pub(super) fn position_heading(result: &ConstraintResult, rows_are_lines: bool) -> String {
    if result.examples_are_of_query {
        return "result".into();
    }
    if rows_are_lines { "line" } else { "row" }.to_owned()
}

/// The row's number, with its file unless all the examples share one.
pub(super) fn position(example: &Example, common_file: Option<&str>) -> String {
    match &example.file {
        Some(file) if common_file.is_none() => format!("{file}:{}", example.row),
        _ => example.row.to_string(),
    }
}

pub(super) fn cell_at(example: &Example, column: usize) -> String {
    example.values.get(column).map(|(_, value)| cell(value)).unwrap_or_default()
}
