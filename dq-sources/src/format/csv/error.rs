//! Errors in reading CSV rows, each with the option that would fix it.

use dq_core::names::counted;
use dq_core::{Error, Message};

use super::file::CsvFile;
use super::sizes::MAX_RECORD_BYTES;

const ESCAPE: &str = "set `escape` (--escape) to backslash if that is how the file writes a quote or a separator inside a field";
const NO_QUOTES: &str = "set `quote` (--quote) to none if the file's quotes are ordinary text";

/// Each variant's first field is the offset of the error in the file.
pub(super) enum ReadError {
    NotUtf8(u64),
    StrayQuote(u64),
    TooLong(u64),
    /// A record with the wrong number of fields, and that number.
    Ragged(u64, usize),
    /// The range ends inside quotes.
    Unfinished(u64),
    /// A line with a row's fields that starts as a comment does.
    MaybeComment(u64),
    /// A quoted field whose lines could each be a row.
    MaybeRows(u64),
    /// A quoted field that seems to end at `\"`, and goes on.
    MaybeEscape(u64),
    /// A value does not fit its column's type.
    InvalidValue(u64, Message),
    Other(Error),
}

impl From<Error> for ReadError {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl ReadError {
    pub(super) fn in_file(self, file: &CsvFile) -> Error {
        let about_quotes = |offset: u64, problem: &str| {
            let option =
                if has_backslash(&line_at(file, offset), file) { ESCAPE } else { NO_QUOTES };
            file.error(offset, format!("{problem}, or {option}"))
        };
        match self {
            Self::NotUtf8(offset) => file.not_utf8(offset),
            Self::StrayQuote(offset) => about_quotes(
                offset,
                "a quote opens a field that runs on into later rows; close it, double it inside a quoted field",
            ),
            Self::TooLong(offset) => about_quotes(
                offset,
                &format!(
                    "a row is longer than the limit of {} MB; close any quote that is left open",
                    MAX_RECORD_BYTES >> 20
                ),
            ),
            Self::Unfinished(offset) => about_quotes(
                offset,
                "a quote in this row is never closed; close it, check whether the file is truncated",
            ),
            Self::MaybeRows(offset) => about_quotes(
                offset,
                "a quoted field holds what look like whole rows; set `quote` to '\"' if it is one field",
            ),
            Self::MaybeEscape(offset) => file.error(
                offset,
                format!("a quoted field goes on after \\\"; {ESCAPE}, or to none if it is not"),
            ),
            Self::MaybeComment(offset) => file.error(
                offset,
                "this could be a comment or a row; set `comment` (--comment) to '#' or to none",
            ),
            Self::Ragged(offset, fields) => {
                let remedy = ragged_remedy(file, offset, fields);
                file.error(offset, format!("{}; {remedy}", ragged_problem(fields, file)))
            }
            Self::InvalidValue(offset, problem) => match file.place(offset) {
                Ok(place) => Error::data_at(place, problem),
                Err(error) => error,
            },
            Self::Other(error) => error,
        }
    }
}

pub(super) fn ragged_problem(fields: usize, file: &CsvFile) -> String {
    format!("the row has {}, but the header has {}", counted(fields as u64, "field"), file.width())
}

fn ragged_remedy(file: &CsvFile, offset: u64, fields: usize) -> String {
    /// A row this near the end could be part of a footer.
    const FOOTER_BYTES: u64 = 1000;
    let line = line_at(file, offset);
    let mut remedies = match file.width() {
        1 => vec![
            "quote values that hold the separator",
            "set `separator` to none, or `decimal` to comma",
        ],
        _ => vec![
            "fix the row (the file may be truncated, or a value with the separator may lack quotes)",
        ],
    };
    let is_short = fields < file.width();
    let starts_as_comment =
        |line: &[u8]| line.first().is_some_and(|first| b"#%/-*!;".contains(first));
    let could_be = [
        (has_backslash(&line, file), ESCAPE),
        (is_short && line.contains(&b'"'), NO_QUOTES),
        (
            (is_short && starts_as_comment(&line)) || starts_as_comment(&file.layout.header_line),
            "set `comment` (--comment) to the character that starts comments",
        ),
        (
            offset == file.data.start && !is_short,
            "set `header` to the header's line if the file starts with a title",
        ),
        (
            offset > file.data.start && file.data.end.saturating_sub(offset) < FOOTER_BYTES,
            "set `footer` (--footer) to the number of lines at the end that are not rows",
        ),
        (
            is_short,
            "set `ragged` (--ragged) to pad if empty fields at the end of a row are left off",
        ),
        (true, "or set `ragged` to quarantine to put such rows among the failed rows"),
    ];
    remedies.extend(could_be.iter().filter(|(applies, _)| *applies).map(|(_, remedy)| remedy));
    remedies.join("; ")
}

/// The start of the line at `offset`. It is only used to choose advice, so a read error is ignored.
fn line_at(file: &CsvFile, offset: u64) -> Vec<u8> {
    let mut bytes = file.input.bytes(offset, 4096).unwrap_or_default();
    bytes.truncate(memchr::memchr(file.layout.dialect.newline, &bytes).unwrap_or(bytes.len()));
    bytes
}

/// Whether `line` has a backslash that would escape something, in a file that is read without escapes.
fn has_backslash(line: &[u8], file: &CsvFile) -> bool {
    let dialect = file.layout.dialect;
    let escapes =
        |pair: &[u8]| pair[0] == b'\\' && [dialect.quote, dialect.separator].contains(&pair[1]);
    !dialect.has_escapes && (line.windows(2).any(escapes) || line.ends_with(b"\\"))
}
