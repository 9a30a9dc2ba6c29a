//! Finding the objects that are a file's rows: one on each line, pretty-printed, or in an array.
//!
//! Only their ends are found here. serde_json reads what is inside.

use std::borrow::Cow;
use std::ops::Range;

use dq_core::Result;

use super::error::error_at_line;
use super::path::{self, Span};
use super::value::{MAX_DEPTH, Members, NOT_FINITE};
use crate::store::InputFile;

const PART_BYTES: usize = 4 << 20;
const MAX_RECORD_BYTES: usize = 64 << 20;

/// A part has a fixed cost for every column, so parts are larger where rows are wide.
fn part_bytes(row_bytes: usize) -> usize {
    const ROWS: usize = 256;
    (row_bytes.min(PART_BYTES) * ROWS).next_power_of_two().clamp(PART_BYTES, 4 * PART_BYTES)
}

/// Whether a position between rows is inside an array.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
enum Within {
    #[default]
    Nothing,
    Array,
}

/// A position between rows.
#[derive(Clone, Copy, Default)]
struct Cursor {
    offset: u64,
    /// Line breaks before it.
    lines: u64,
    /// Rows before it.
    rows: u64,
    within: Within,
}

pub(super) struct Record<'a> {
    pub(super) text: Cow<'a, [u8]>,
    pub(super) line: u64,
}

/// Whole rows of one file.
pub(super) struct Chunk {
    start: Cursor,
    end: u64,
}

pub(super) struct RecordIndex {
    pub(super) chunks: Vec<Chunk>,
    /// Whether no two rows start on one line.
    pub(super) has_line_for_each: bool,
    /// Whether the rows are inside a top-level array.
    pub(super) is_in_array: bool,
}

impl RecordIndex {
    /// `records` is the path to the rows. Without one, or with `.`, they are at the top of the file.
    pub(super) fn of(input: &InputFile, records: Option<&str>) -> Result<Self> {
        let spans = match records.map(|path| path.trim_start_matches('$').trim_matches('.')) {
            None | Some("") => {
                let start = if input.bytes(0, 3)? == "\u{feff}".as_bytes() { 3 } else { 0 };
                vec![Span { bytes: start..input.len, lines_before: 0 }]
            }
            Some(path) => path::arrays_at(input, path)?,
        };
        let mut index = Self { chunks: Vec::new(), has_line_for_each: true, is_in_array: false };
        let mut cursor = Cursor::default();
        let mut last_line = 0;
        for span in spans {
            cursor.offset = span.bytes.start;
            cursor.lines = span.lines_before;
            index.add_chunks(input, &mut cursor, span.bytes.end, &mut last_line)?;
        }
        Ok(index)
    }

    /// Adds chunks for the rows from `cursor` to `end`. `last_line` is where the previous row
    /// starts.
    fn add_chunks(
        &mut self,
        input: &InputFile,
        cursor: &mut Cursor,
        end: u64,
        last_line: &mut u64,
    ) -> Result<()> {
        let mut size = PART_BYTES;
        while cursor.offset < end {
            let start = *cursor;
            let bytes = input.bytes(start.offset, size.min((end - start.offset) as usize))?;
            let records = split(input, &bytes, cursor, usize::MAX)?;
            for record in &records {
                self.has_line_for_each &= std::mem::replace(last_line, record.line) != record.line;
            }
            if !records.is_empty() {
                self.is_in_array |= start.rows == 0 && bytes.trim_ascii_start().starts_with(b"[");
                self.chunks.push(Chunk { start, end: cursor.offset });
            }
            let is_last = start.offset + bytes.len() as u64 == end;
            let problem = if is_last && cursor.offset < end {
                "never ends; the file may be truncated, or lack a quote or a brace".to_owned()
            } else if cursor.offset == start.offset && size >= MAX_RECORD_BYTES {
                format!(
                    "is longer than the limit of {} MB; if it wraps the rows, set `records` (--records) to their path",
                    MAX_RECORD_BYTES >> 20
                )
            } else {
                let taken = (cursor.offset - start.offset) as usize;
                size = if taken > 0 { part_bytes(taken / records.len().max(1)) } else { size * 2 };
                continue;
            };
            return Err(error_at_line(
                input,
                cursor.lines + 1,
                format!("the row that starts here {problem}"),
            ));
        }
        match cursor.within {
            Within::Array => Err(input.error("its array never ends; the file may be truncated")),
            Within::Nothing => Ok(()),
        }
    }
}

/// Parses the top level of a record.
pub(super) fn members<'a>(input: &InputFile, record: &'a Record) -> Result<Members<'a>> {
    serde_json::from_slice(&record.text).map_err(|error| {
        let line = record.line + (error.line() as u64).saturating_sub(1);
        let problem = match str::from_utf8(&record.text) {
            Ok(_) => format!(
                "this is not valid JSON ({}); fix it",
                error.to_string().split(" at line ").next().unwrap_or_default()
            ),
            Err(_) => {
                "the text is not UTF-8; set `encoding` (--encoding), or save the file as UTF-8"
                    .to_owned()
            }
        };
        error_at_line(input, line, problem)
    })
}

impl Chunk {
    pub(super) fn read<'a>(&self, input: &'a InputFile) -> Result<ChunkReader<'a>> {
        let bytes = input.bytes(self.start.offset, (self.end - self.start.offset) as usize)?;
        input.verify()?;
        Ok(ChunkReader { input, bytes, offset: self.start.offset, cursor: self.start })
    }
}

/// The rows of a chunk that have not been taken yet.
pub(super) struct ChunkReader<'a> {
    input: &'a InputFile,
    bytes: Vec<u8>,
    /// Where `bytes` are in the file.
    offset: u64,
    cursor: Cursor,
}

impl ChunkReader<'_> {
    /// The number of the next row in its file, from 1.
    pub(super) fn next_number(&self) -> u64 {
        self.cursor.rows + 1
    }

    /// Takes up to `max_rows` rows. The result is empty at the end of the chunk.
    pub(super) fn take(&mut self, max_rows: usize) -> Result<Vec<Record<'_>>> {
        let rest = &self.bytes[(self.cursor.offset - self.offset) as usize..];
        split(self.input, rest, &mut self.cursor, max_rows)
    }
}

/// Splits up to `max_rows` whole rows off `bytes`, which start at `cursor`, and advances the
/// cursor.
fn split<'a>(
    input: &InputFile,
    bytes: &'a [u8],
    cursor: &mut Cursor,
    max_rows: usize,
) -> Result<Vec<Record<'a>>> {
    let mut records = Vec::new();
    let mut at = 0;
    while let Some(byte) = bytes.get(at).filter(|_| records.len() < max_rows) {
        let mut length = 1;
        match (byte, cursor.within) {
            (b'\n', _) => cursor.lines += 1,
            (b' ' | b'\t' | b'\r' | b',' | 0x1E, _) => {}
            (b'[', Within::Nothing) => cursor.within = Within::Array,
            (b']', Within::Array) => cursor.within = Within::Nothing,
            (b'{', _) => {
                let line = cursor.lines + 1;
                let Some((end, words)) =
                    object(&bytes[at..]).map_err(|problem| error_at_line(input, line, problem))?
                else {
                    break;
                };
                let text = &bytes[at..at + end];
                records.push(Record { text: with_finite_numbers(text, &words), line });
                cursor.lines += memchr::memchr_iter(b'\n', text).count() as u64;
                cursor.rows += 1;
                length = end;
            }
            _ => {
                return Err(error_at_line(
                    input,
                    cursor.lines + 1,
                    "a row must be a JSON object, as in {\"id\": 1}; remove or fix what is here",
                ));
            }
        }
        at += length;
    }
    cursor.offset += at as u64;
    Ok(records)
}

type Words = Vec<(Range<usize>, &'static str)>;

/// The length of the object that `bytes` start with, if it ends there, and its [`NOT_FINITE`] words.
fn object(bytes: &[u8]) -> Result<Option<(usize, Words)>, String> {
    let mut depth = 0;
    let mut at = 0;
    let mut words = Words::new();
    while let Some(byte) = bytes.get(at) {
        match byte {
            b'"' => loop {
                let Some(skip) =
                    bytes.get(at + 1..).and_then(|rest| memchr::memchr3(b'"', b'\\', b'\n', rest))
                else {
                    return Ok(None);
                };
                at += skip + 1;
                match bytes[at] {
                    b'"' => break,
                    b'\\' => at += 1,
                    _ => return Err("the row that starts here has text with no closing quote; it may be cut short".into()),
                }
            },
            b'{' | b'[' if depth == MAX_DEPTH => {
                return Err(format!(
                    "the row that starts here lacks a closing brace, or is nested deeper than the limit of {MAX_DEPTH}"
                ));
            }
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => return Ok(Some((at + 1, words))),
            b'}' | b']' => depth -= 1,
            b'N' | b'I' => {
                let found =
                    NOT_FINITE.iter().find(|(word, _)| bytes[at..].starts_with(word.as_bytes()));
                words.extend(found.map(|(word, number)| (at..at + word.len(), *number)));
                at += found.map_or(0, |(word, _)| word.len() - 1);
            }
            _ => {}
        }
        at += 1;
    }
    Ok(None)
}

fn with_finite_numbers<'a>(text: &'a [u8], words: &Words) -> Cow<'a, [u8]> {
    if words.is_empty() {
        return text.into();
    }
    let mut rewritten = Vec::new();
    let mut done = 0;
    for (word, number) in words {
        rewritten.extend_from_slice(&text[done..word.start]);
        rewritten.extend_from_slice(number.as_bytes());
        done = word.end;
    }
    rewritten.extend_from_slice(&text[done..]);
    rewritten.into()
}
