//! Example rows as lines of text that fit the screen.

use anstyle::Style;
use dq_checks::ConstraintResult;
use unicode_width::UnicodeWidthStr;

use super::rows::{cell_at, common_file, position, position_heading, rule_columns};
use crate::text::{padding, printable, truncate};

const TABLE_WIDTH: usize = 92;
const GAP: usize = 2;
/// For a column that the rule is about.
const MAX_SUBJECT_WIDTH: usize = 44;
const MAX_OTHER_WIDTH: usize = 20;

struct Column {
    /// The heading, then a cell for each row.
    cells: Vec<String>,
    is_subject: bool,
    /// Of the widest cell.
    width: usize,
}

impl Column {
    fn new(cells: impl Iterator<Item = String>, is_subject: bool, max_width: usize) -> Self {
        let cells: Vec<_> = cells.map(|cell| truncate(&printable(&cell), max_width)).collect();
        let width = cells.iter().map(|cell| cell.width()).max().unwrap_or(0);
        Self { cells, is_subject, width }
    }
}

/// The lines of the table, in one style for the rule's own columns and one for the rest.
pub(crate) fn lines(
    result: &ConstraintResult,
    rows_are_lines: bool,
    [plain, subject]: [Style; 2],
) -> Vec<String> {
    if result.examples.is_empty() {
        return Vec::new();
    }
    let mut lines = Vec::new();
    if let Some(file) = common_file(&result.examples) {
        lines.push(format!("{plain}in {}:{plain:#}", printable(file)));
    }
    let columns = fitting_columns(result, rows_are_lines);
    for row in 0..=result.examples.len() {
        let mut line = String::new();
        for (index, column) in columns.iter().enumerate() {
            let style = if column.is_subject { subject } else { plain };
            let text = &column.cells[row];
            line += &format!("{style}{text}{style:#}");
            if index + 1 < columns.len() {
                line += &padding(text, column.width + GAP);
            }
        }
        lines.push(line);
    }
    lines
}

/// The positions and the rule's own columns, and as many of the others as fit.
fn fitting_columns(result: &ConstraintResult, rows_are_lines: bool) -> Vec<Column> {
    let examples = &result.examples;
    let file = common_file(examples);
    let positions = examples.iter().map(|example| position(example, file));
    let positions = [position_heading(result, rows_are_lines)].into_iter().chain(positions);
    let positions = Column::new(positions, false, usize::MAX);

    let rule_columns = rule_columns(result);
    let mut all = Vec::new();
    for (index, (name, _)) in examples[0].values.iter().enumerate() {
        let is_subject = rule_columns.contains(name.as_str());
        let cells = examples.iter().map(|example| cell_at(example, index));
        let max_width = if is_subject { MAX_SUBJECT_WIDTH } else { MAX_OTHER_WIDTH };
        all.push(Column::new([name.clone()].into_iter().chain(cells), is_subject, max_width));
    }

    let always_shown = all.iter().filter(|column| column.is_subject).chain([&positions]);
    let mut used: usize = always_shown.map(|column| column.width + GAP).sum();
    let mut columns = vec![positions];
    for column in all {
        if !column.is_subject {
            used += column.width + GAP;
        }
        if column.is_subject || used <= TABLE_WIDTH {
            columns.push(column);
        }
    }
    columns
}
