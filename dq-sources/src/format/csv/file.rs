//! One CSV file: its layout, the byte range of its rows, and where that range can be split.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use dq_core::{Error, Result};

use super::sizes::SNIFF_BYTES;
use super::sniff::Layout;
use super::tokenize::{Records, Split};
use crate::options::TableOptions;
use crate::store::InputFile;

pub(super) struct CsvFile {
    pub(super) input: InputFile,
    pub(super) layout: Layout,
    /// The rows, without a footer or blank lines at the end.
    pub(super) data: Range<u64>,
    pub(super) blanks_at_end: u64,
    pub(super) footer_lines: usize,
    pub(super) has_leading_totals: bool,
    /// What messages call a line: `line`, or `row` in a workbook.
    unit: &'static str,
    /// A cache of line numbers by offset. Other line numbers are counted from the nearest entry.
    lines: Mutex<BTreeMap<u64, u64>>,
}

impl CsvFile {
    /// A file whose rows run from below its header to its end.
    pub(super) fn new(input: InputFile, layout: Layout, options: &TableOptions) -> Self {
        let start = (layout.data_start as u64).min(input.len);
        Self {
            data: start..input.len,
            input,
            layout,
            blanks_at_end: 0,
            footer_lines: 0,
            has_leading_totals: false,
            unit: if options.is_from_workbook { "row" } else { "line" },
            lines: Mutex::new(BTreeMap::from([(0, 1)])),
        }
    }

    /// Makes the rows end with the last line before `limit` that is not blank.
    pub(super) fn end_before(&mut self, limit: u64) -> Result<()> {
        let start = self.data.start;
        let mut end = limit;
        while end > start {
            let from = end.saturating_sub(SNIFF_BYTES as u64).max(start);
            let tail = self.input.bytes(from, (end - from) as usize)?;
            // 0x1A is the end-of-file mark of DOS.
            let last = tail.iter().rposition(|byte| !byte.is_ascii_whitespace() && *byte != 0x1A);
            if let Some(last) = last {
                let rest = tail[last..].iter().position(|byte| b"\r\n\x1A".contains(byte));
                end = from + rest.map_or(tail.len(), |length| last + length) as u64;
                break;
            }
            end = from;
        }
        let blank = self.input.bytes(end, SNIFF_BYTES.min((limit - end) as usize))?;
        let breaks = memchr::memchr_iter(self.layout.dialect.newline, &blank).count() as u64;
        self.blanks_at_end += breaks.saturating_sub(u64::from(end > start));
        self.data.end = end;
        Ok(())
    }

    pub(super) fn width(&self) -> usize {
        self.layout.names.len()
    }

    /// The line that an editor shows for the byte at `offset`.
    pub(super) fn line_at(&self, offset: u64) -> Result<u64> {
        let mut lines = self.lines.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut at, mut line) =
            lines.range(..=offset).next_back().map_or((0, 1), |(at, line)| (*at, *line));
        while at < offset.min(self.input.len) {
            let bytes = self.input.bytes(at, (offset - at).min(1 << 20) as usize)?;
            line += memchr::memchr_iter(self.layout.dialect.newline, &bytes).count() as u64;
            at += bytes.len() as u64;
            lines.insert(at, line);
        }
        Ok(line)
    }

    /// Such as `orders.csv, line 7`.
    pub(super) fn place(&self, offset: u64) -> Result<String> {
        Ok(format!("{}, {} {}", self.input.name, self.unit, self.line_at(offset)?))
    }

    pub(super) fn error(&self, offset: u64, problem: impl ToString) -> Error {
        self.place(offset).map_or_else(|error| error, |place| Error::input(place, problem))
    }

    pub(super) fn not_utf8(&self, offset: u64) -> Error {
        self.error(offset, "the text is not UTF-8; set `encoding` (--encoding), for instance to windows-1252, or save the file as UTF-8")
    }

    /// `range` with each end moved to a [likely record start](Self::guess_record_start).
    pub(super) fn guess_records(&self, range: &Range<u64>) -> Result<Range<u64>> {
        Ok(self.guess_record_start(range.start)?..self.guess_record_start(range.end)?)
    }

    /// Guesses where the first record at or after `offset` starts.
    ///
    /// A line break may be inside quotes, so this prefers one after which the next records have the
    /// right number of fields. The previous part confirms the guess by ending exactly there.
    pub(super) fn guess_record_start(&self, offset: u64) -> Result<u64> {
        const TRIES: usize = 64;
        const RECORDS: usize = 8;
        if offset <= self.data.start || offset >= self.data.end {
            return Ok(offset.clamp(self.data.start, self.data.end));
        }
        let dialect = self.layout.dialect;
        let mut split = Split::default();
        let mut from = offset - 1;
        let width = self.width() + self.layout.trailing_separators;
        while from < self.data.end {
            let window = self.input.bytes(from, SNIFF_BYTES)?;
            let mut starts = memchr::memchr_iter(dialect.newline, &window)
                .map(|at| at + 1)
                .take(TRIES)
                .peekable();
            let Some(first) = starts.peek().copied() else {
                from += window.len() as u64;
                continue;
            };
            let fits = |start: &usize| {
                split.fill(&window[*start..], dialect);
                let records = Records::new(&window[*start..], &split, dialect);
                // If the guess is inside quotes, the closing quote appears at the end of an
                // unquoted field.
                let is_well_formed = |field: usize| {
                    records.is_quoted(field) || records.raw(field).last() != Some(&dialect.quote)
                };
                let mut rows =
                    records.iter().filter(|record| !records.is_blank(record.clone())).take(RECORDS);
                split.records > 0
                    && split.stray_quote.is_none()
                    && rows.all(|mut record| record.len() == width && record.all(is_well_formed))
            };
            return Ok(self.data.end.min(from + starts.find(fits).unwrap_or(first) as u64));
        }
        Ok(self.data.end)
    }
}
