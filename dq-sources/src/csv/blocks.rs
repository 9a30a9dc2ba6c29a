//! Reading a range of a file as blocks of whole rows.

use std::ops::Range;

use dq_core::{Error, Result};

use super::file::{CsvFile, LONGEST_RECORD};
use super::records::Records;
use super::split::Split;
use crate::input::Handle;

/// Each column is a pass over the block, which therefore has to stay in the second-level cache.
const BLOCK_BYTES: usize = 128 << 10;
/// Bytes after a block, so that a parser can load a whole word at any field.
const PADDING: usize = 32;

pub(super) struct Blocks<'a> {
    file: &'a CsvFile,
    handle: Handle,
    /// What is still to be read. It starts at a record.
    pub(super) rest: Range<u64>,
    buffer: Vec<u8>,
    split: Split,
}

pub(super) struct Block<'a> {
    pub(super) records: Records<'a>,
    /// Where it starts in the file.
    offset: u64,
    /// The first field of each row.
    pub(super) rows: Vec<u32>,
    /// Records with another number of fields than the header.
    pub(super) ragged: Vec<Range<usize>>,
    pub(super) blanks: u64,
}

/// Why a range cannot be read as rows, and where.
pub(super) enum Fault {
    NotUtf8(u64),
    StrayQuote(u64),
    TooLong(u64),
    /// With the record's number of fields.
    Ragged(u64, usize),
    /// The range ends inside quotes.
    Unfinished(u64),
    /// A value does not fit its column's type.
    Misfit(u64, String),
    Other(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl Fault {
    pub(super) fn in_file(self, file: &CsvFile) -> Error {
        match self {
            Self::NotUtf8(offset) => file.not_utf8(offset),
            Self::StrayQuote(offset) => {
                file.fault(offset, "a quote opens a field that runs on into later rows; close it, or double it inside a quoted field")
            }
            Self::TooLong(offset) => {
                file.fault(offset, format!("a row is longer than the limit of {} MB; a quote may be left open", LONGEST_RECORD >> 20))
            }
            Self::Ragged(offset, fields) => {
                let remedy = match file.width() {
                    1 => "quote values that hold the separator, or set `separator` to none, `decimal` to comma, or `header` to the header's line",
                    _ => "mend the row (the file may be truncated, or a value with the separator may lack quotes), \
                          or set `ragged` to quarantine to set such rows aside",
                };
                file.fault(offset, format!("{}; {remedy}", ragged(fields, file)))
            }
            Self::Unfinished(offset) => file.fault(offset, "a quote in this row is never closed; close it, or check whether the file is truncated"),
            Self::Misfit(offset, problem) => file.fault(offset, problem),
            Self::Other(error) => error,
        }
    }
}

pub(super) fn ragged(fields: usize, file: &CsvFile) -> String {
    format!(
        "the row has {}, but the header has {}",
        dq_core::names::counted(fields as u64, "field"),
        file.width()
    )
}

impl<'a> Blocks<'a> {
    pub(super) fn new(file: &'a CsvFile, range: Range<u64>) -> Result<Self> {
        Ok(Self {
            file,
            handle: file.input.open(std::slice::from_ref(&range))?,
            rest: range,
            buffer: Vec::new(),
            split: Split::default(),
        })
    }

    /// Ragged records are a fault unless they `may_be_ragged`.
    pub(super) fn next(&mut self, may_be_ragged: bool) -> Result<Option<Block<'_>>, Fault> {
        let (offset, dialect) = (self.rest.start, self.file.layout.dialect);
        if self.rest.is_empty() {
            self.file.input.verify()?;
            return Ok(None);
        }
        let mut size = BLOCK_BYTES as u64;
        loop {
            let end = self.rest.end.min(offset + size);
            self.buffer.clear();
            self.handle
                .append(offset, (end - offset) as usize, &mut self.buffer)
                .map_err(|error| self.file.input.failed(error))?;
            if end == self.file.data.end {
                self.buffer.push(dialect.newline);
            }
            self.split.fill(&self.buffer, dialect);
            match self.split.stray_quote {
                _ if self.split.records > 0 => break,
                Some(at) => return Err(Fault::StrayQuote(offset + at as u64)),
                None if end == self.rest.end => return Err(Fault::Unfinished(offset)),
                None if size >= LONGEST_RECORD as u64 => return Err(Fault::TooLong(offset)),
                None => size *= 2,
            }
        }
        let valid = simdutf8::compat::from_utf8(&self.buffer[..self.split.len()]);
        valid.map_err(|error| Fault::NotUtf8(offset + error.valid_up_to() as u64))?;
        self.buffer.extend([0; PADDING]);
        self.rest.start += self.split.len() as u64;

        let block = Block::of(
            Records { bytes: &self.buffer, split: &self.split, dialect },
            offset,
            self.file.width(),
        );
        match block.ragged.first() {
            Some(record) if !may_be_ragged => {
                Err(Fault::Ragged(block.offset_of(record.start), record.len()))
            }
            _ => Ok(Some(block)),
        }
    }
}

impl<'a> Block<'a> {
    fn of(records: Records<'a>, offset: u64, width: usize) -> Self {
        let mut block = Self {
            records,
            offset,
            rows: Vec::with_capacity(records.split.records),
            ragged: Vec::new(),
            blanks: 0,
        };
        let mut add = |record: Range<usize>| match record.len() == width {
            // In a file of one column, a blank line is a null.
            _ if width > 1 && records.is_blank(record.clone()) => block.blanks += 1,
            true => block.rows.push(record.start as u32),
            false => block.ragged.push(record),
        };
        let regular = (0..records.split.records).map(|record| record * width..(record + 1) * width);
        if records.split.records * width + 1 == records.split.bounds.len()
            && regular.clone().all(|record| records.ends_record(record.end))
        {
            regular.for_each(&mut add);
        } else {
            records.iter().for_each(&mut add);
        }
        block
    }

    /// The start and the length of a field, without the quotes round it or a `\r` after it. The
    /// bytes between may still hold quotes.
    #[inline(always)]
    pub(super) fn span(&self, field: usize) -> (usize, usize) {
        let bytes = self.records.bytes;
        let (start, mut end) = (self.records.start(field), self.records.start(field + 1) - 1);
        if end > start && bytes[end - 1] == b'\r' {
            end -= 1;
        }
        if bytes[start] == b'"' && end >= start + 2 && bytes[end - 1] == b'"' {
            (start + 1, end - start - 2)
        } else {
            (start, end - start)
        }
    }

    /// The start and the length of a field that is just its text: not empty, quoted or padded, and not before a `\r`.
    #[inline(always)]
    pub(super) fn plain(&self, field: usize) -> Option<(usize, usize)> {
        let (bytes, start, end) =
            (self.records.bytes, self.records.start(field), self.records.start(field + 1) - 1);
        (end > start
            && bytes[start] != b'"'
            && bytes[end - 1] != b'\r'
            && !self.records.dialect.padded)
            .then_some((start, end - start))
    }

    /// Where a field starts in the file.
    pub(super) fn offset_of(&self, field: usize) -> u64 {
        self.offset + self.records.start(field) as u64
    }
}
