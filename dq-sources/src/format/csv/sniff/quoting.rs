//! What a file's quotes say about its values.

use dq_core::text::number_shape;

use super::sample::{Line, SampleCell, ValueKind};
use crate::typing::is_null_word;

/// Which fields a file puts in quotes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Quoted {
    /// Only some text, perhaps only where quotes are needed.
    Some,
    /// All text, so an unquoted `NA` or `NULL` is null.
    AllText,
    /// Every field, so that the file can show a null only as `""`.
    Everything,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Quoting {
    pub(crate) quoted: Quoted,
    /// Whether some numbers are unquoted, so that a quoted number is text.
    pub(crate) marks_text: bool,
}

impl Quoting {
    /// The quoting of a sheet, which dq writes as CSV with only its text cells quoted.
    pub(crate) const OF_SHEET: Self = Self { quoted: Quoted::Some, marks_text: true };

    /// Infers the quoting from the first `width` fields of `rows`.
    pub(crate) fn of(rows: &[Line], width: usize) -> Self {
        let rows = rows.iter().filter(|row| row.width() >= width && !row.starts_with_hash);
        let cells = rows.flat_map(|row| &row.cells[..width]);
        let mut bare = cells.clone().filter(|cell| !cell.is_quoted);
        let is_text = |cell: &SampleCell| {
            cell.value_kind() == ValueKind::Text && !is_null_word(cell.text.as_bytes())
        };
        let needs_no_quotes = |cell: &SampleCell| cell.text.chars().all(char::is_alphanumeric);
        let mut quoted = cells.clone().filter(|cell| cell.is_quoted);
        let style = if bare.clone().next().is_none() && quoted.clone().next().is_some() {
            Quoted::Everything
        } else if quoted.any(|cell| is_text(cell) && needs_no_quotes(cell))
            && !bare.clone().any(is_text)
        {
            Quoted::AllText
        } else {
            Quoted::Some
        };
        let is_number =
            |cell: &SampleCell| number_shape(cell.text.replace(',', ".").as_bytes()).is_some();
        Self { quoted: style, marks_text: bare.any(is_number) }
    }
}
