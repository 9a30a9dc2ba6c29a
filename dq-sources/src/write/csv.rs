//! Writing CSV. Arrow's own writer is not used, because it writes null and empty text alike.

use std::io::{self, Write};

use arrow::array::{Array, RecordBatch};
use arrow::datatypes::Schema;
use arrow::util::display::{ArrayFormatter, FormatOptions};
use dq_core::schema::MARKED_TEXT;
use dq_core::text::number_shape;

pub(super) struct CsvWriter<W> {
    to: W,
    separator: u8,
    guard_formulas: bool,
    /// For each column, whether its numbers need quotes to be read back as text.
    is_marked_text: Vec<bool>,
}

/// Whether a spreadsheet would run `text`. A signed number is safe, in whatever local spelling.
fn is_formula(text: &str) -> bool {
    match text.trim_start().strip_prefix(['+', '-']) {
        Some(rest) => {
            !rest.starts_with(|c: char| c.is_ascii_digit() || c == '.') || !is_number(rest)
        }
        None => {
            text.starts_with(['\t', '\r'])
                || text.trim_start().starts_with(['=', '@', '＝', '＋', '－', '＠'])
        }
    }
}

fn is_number(unsigned: &str) -> bool {
    number_shape(unsigned.as_bytes()).is_some()
        || unsigned.chars().all(|c| c.is_ascii_digit() || ".,' \u{a0}".contains(c))
}

/// Whether `text` would be read back as a number. One with a leading zero is read as a code.
fn is_unmarked_number(text: &str) -> bool {
    number_shape(text.as_bytes()).is_some_and(|shape| !shape.has_leading_zero)
}

impl<W: Write> CsvWriter<W> {
    pub(super) fn new(
        to: W,
        schema: &Schema,
        separator: u8,
        guard_formulas: bool,
    ) -> io::Result<Self> {
        let marks = schema.fields().iter().map(|field| field.metadata().contains_key(MARKED_TEXT));
        let mut writer = Self { to, separator, guard_formulas, is_marked_text: marks.collect() };
        for (position, field) in schema.fields().iter().enumerate() {
            writer.field(position, Some(field.name()), true)?;
        }
        writer.to.write_all(b"\n")?;
        Ok(writer)
    }

    pub(super) fn write(&mut self, batch: &RecordBatch) -> io::Result<()> {
        let options = FormatOptions::new();
        let columns = batch.columns().iter().map(|array| {
            Ok((
                ArrayFormatter::try_new(array, &options)?,
                array.logical_nulls(),
                !array.data_type().is_numeric(),
            ))
        });
        let columns = columns
            .collect::<Result<Vec<_>, arrow::error::ArrowError>>()
            .map_err(io::Error::other)?;
        let mut text = String::new();
        for row in 0..batch.num_rows() {
            for (position, (formatter, nulls, is_text)) in columns.iter().enumerate() {
                text.clear();
                formatter.value(row).write(&mut text).map_err(io::Error::other)?;
                self.field(
                    position,
                    nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then_some(&text),
                    *is_text,
                )?;
            }
            self.to.write_all(b"\n")?;
        }
        Ok(())
    }

    fn field(&mut self, position: usize, text: Option<&str>, is_text: bool) -> io::Result<()> {
        if position > 0 {
            self.to.write_all(&[self.separator])?;
        }
        let Some(text) = text else { return Ok(()) };
        let guard = if self.guard_formulas && is_text && is_formula(text) { "'" } else { "" };
        // All the usual separators are quoted, since a spreadsheet may split on a different one.
        if !guard.is_empty()
            || (self.is_marked_text[position] && is_unmarked_number(text))
            || text.trim().is_empty()
            || text.bytes().any(|byte| matches!(byte, b'"' | b'\r' | b'\n' | b',' | b';' | b'\t'))
        {
            write!(self.to, "\"{guard}{}\"", text.replace('"', "\"\""))
        } else {
            self.to.write_all(text.as_bytes())
        }
    }

    pub(super) fn into_inner(self) -> W {
        self.to
    }
}
