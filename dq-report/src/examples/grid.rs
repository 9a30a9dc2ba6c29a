//! Example rows for a view that lays out tables itself.

use dq_checks::{ConstraintResult, Example};

use super::rows::{cell_at, common_file, position, position_heading, rule_columns};
use crate::text::truncate;

const MAX_CELL_WIDTH: usize = 200;

/// The first column says where each row is.
#[derive(serde::Serialize)]
pub(crate) struct Grid {
    /// The file, if all the rows are in one.
    pub(crate) file: Option<String>,
    pub(crate) headings: Vec<String>,
    /// Whether the rule is about each column.
    pub(crate) is_subject: Vec<bool>,
    pub(crate) rows: Vec<Vec<String>>,
}

impl Grid {
    /// The rule's own columns come first, so that a narrow screen shows them.
    pub(crate) fn of(result: &ConstraintResult, rows_are_lines: bool) -> Option<Self> {
        let first = result.examples.first()?;
        let file = common_file(&result.examples);
        let rule_columns = rule_columns(result);
        let mut columns: Vec<_> =
            first.values.iter().map(|(name, _)| name.as_str()).enumerate().collect();
        columns.sort_by_key(|(_, name)| !rule_columns.contains(name));

        let mut headings = vec![position_heading(result, rows_are_lines)];
        let mut is_subject = vec![false];
        for (_, name) in &columns {
            headings.push((*name).to_owned());
            is_subject.push(rule_columns.contains(name));
        }
        let row = |example: &Example| {
            let cells = columns
                .iter()
                .map(|(index, _)| truncate(&cell_at(example, *index), MAX_CELL_WIDTH));
            [position(example, file)].into_iter().chain(cells).collect()
        };
        let rows = result.examples.iter().map(row).collect();
        Some(Self { file: file.map(str::to_owned), headings, is_subject, rows })
    }
}
