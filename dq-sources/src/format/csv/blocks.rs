//! Reading a range of a file as blocks of whole rows.

use std::ops::{AddAssign, Range};

use dq_core::Result;

use super::error::ReadError;
use super::file::CsvFile;
use super::rows::{self, Classifier, RecordKind};
use super::sizes::{MAX_RECORD_BYTES, block_bytes};
use super::tokenize::{Records, Split};
use crate::options::{Ragged, TableOptions};
use crate::store::Handle;

/// Bytes after a block, so that a parser can load a whole word at any field.
const PADDING: usize = 32;

pub(super) struct Blocks<'a> {
    file: &'a CsvFile,
    options: &'a TableOptions,
    classifier: Classifier<'a>,
    handle: Handle,
    /// What is still to be read. It starts at a record.
    pub(super) rest: Range<u64>,
    buffer: Vec<u8>,
    split: Split,
    /// Where padding was inserted in the buffer, and the running total of inserted separators.
    inserted: Vec<(usize, usize)>,
}

pub(super) struct Block<'a> {
    pub(super) records: Records<'a>,
    /// The block's offset in the file.
    offset: u64,
    inserted: &'a [(usize, usize)],
    /// The first field of each row.
    pub(super) rows: Vec<u32>,
    /// Records whose number of fields differs from the header's.
    pub(super) ragged: Vec<Range<usize>>,
    pub(super) skipped: Skipped,
}

/// Counts of the records that are not rows.
#[derive(Clone, Copy, Default)]
pub(super) struct Skipped {
    pub(super) blanks: u64,
    pub(super) comments: u64,
    pub(super) headers: u64,
}

impl AddAssign for Skipped {
    fn add_assign(&mut self, other: Self) {
        self.blanks += other.blanks;
        self.comments += other.comments;
        self.headers += other.headers;
    }
}

impl<'a> Blocks<'a> {
    pub(super) fn new(
        file: &'a CsvFile,
        range: Range<u64>,
        options: &'a TableOptions,
    ) -> Result<Self> {
        Ok(Self {
            file,
            options,
            classifier: Classifier::new(&file.layout, options),
            handle: file.input.open(std::slice::from_ref(&range))?,
            rest: range,
            buffer: Vec::new(),
            split: Split::default(),
            inserted: Vec::new(),
        })
    }

    pub(super) fn next(&mut self) -> Result<Option<Block<'_>>, ReadError> {
        let offset = self.rest.start;
        if self.rest.is_empty() {
            self.file.input.verify()?;
            return Ok(None);
        }
        self.read_records()?;
        self.rest.start += self.split.len() as u64;
        let valid = simdutf8::compat::from_utf8(&self.buffer[..self.split.len()]);
        valid.map_err(|error| ReadError::NotUtf8(offset + error.valid_up_to() as u64))?;
        self.check_quotes(offset)?;
        if self.options.ragged == Ragged::Pad {
            self.pad_short_rows();
        }
        self.buffer.extend([0; PADDING]);

        let block = Block::of(self.records(), offset, &self.inserted, &self.classifier)?;
        match block.ragged.first() {
            Some(record) if self.options.ragged != Ragged::Quarantine => {
                Err(ReadError::Ragged(block.offset_of(record.start), record.len()))
            }
            _ => Ok(Some(block)),
        }
    }

    fn records(&self) -> Records<'_> {
        Records::new(&self.buffer, &self.split, self.file.layout.dialect)
    }

    /// Fills the buffer with at least one whole record, and splits it.
    fn read_records(&mut self) -> Result<(), ReadError> {
        let offset = self.rest.start;
        let dialect = self.file.layout.dialect;
        let mut size = block_bytes(self.file.width());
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
                _ if self.split.records > 0 => return Ok(()),
                Some(at) => return Err(ReadError::StrayQuote(offset + at as u64)),
                None if end == self.rest.end => return Err(ReadError::Unfinished(offset)),
                None if size >= MAX_RECORD_BYTES as u64 => return Err(ReadError::TooLong(offset)),
                None => size = (2 * size).min(MAX_RECORD_BYTES as u64),
            }
        }
    }

    /// Refuses ambiguous quoting, unless the options say how to read it.
    fn check_quotes(&self, offset: u64) -> Result<(), ReadError> {
        let records = self.records();
        let offset_of = |field: usize| offset + records.start(field) as u64;
        if self.options.has_escapes.is_some() {
            return Ok(());
        }
        if let Some(field) = rows::escaped_quote(records) {
            return Err(ReadError::MaybeEscape(offset_of(field)));
        }
        if self.options.quote.is_none()
            && let Some(record) = rows::rows_in_quotes(records, self.classifier.usual_width())
        {
            return Err(ReadError::MaybeRows(offset_of(record.start)));
        }
        Ok(())
    }

    /// Gives short rows the separators that they lack, so that every row has every field.
    fn pad_short_rows(&mut self) {
        let records = self.records();
        let width = self.file.width();
        let mut padded = Vec::new();
        let mut inserted = Vec::new();
        let mut total = 0;
        for record in records.iter() {
            let line = records.line(record.clone());
            if record.len() >= width
                || self.classifier.kind(records, record.clone()) != RecordKind::Ragged
            {
                padded.extend_from_slice(line);
                continue;
            }
            let line_end = if line.ends_with(b"\r\n") { 2 } else { 1 };
            let (fields, line_end) = line.split_at(line.len() - line_end);
            padded.extend_from_slice(fields);
            padded.resize(padded.len() + width - record.len(), records.dialect.separator);
            total += width - record.len();
            inserted.push((padded.len(), total));
            padded.extend_from_slice(line_end);
        }
        self.inserted = inserted;
        if total > 0 {
            self.buffer = padded;
            self.split.fill(&self.buffer, self.file.layout.dialect);
        }
    }
}

impl<'a> Block<'a> {
    fn of(
        records: Records<'a>,
        offset: u64,
        inserted: &'a [(usize, usize)],
        classifier: &Classifier,
    ) -> Result<Self, ReadError> {
        let mut block = Self {
            records,
            offset,
            inserted,
            rows: Vec::with_capacity(records.split.records),
            ragged: Vec::new(),
            skipped: Skipped::default(),
        };
        let mut add = |record: Range<usize>| {
            match classifier.kind(records, record.clone()) {
                RecordKind::Row => block.rows.push(record.start as u32),
                RecordKind::Blank => block.skipped.blanks += 1,
                RecordKind::Comment => block.skipped.comments += 1,
                RecordKind::Header => block.skipped.headers += 1,
                RecordKind::Ragged => block.ragged.push(record),
                RecordKind::MaybeComment => return Err(record.start),
            }
            Ok(())
        };
        let width = classifier.usual_width();
        let mut regular = (0..records.split.records).map(|row| row * width..(row + 1) * width);
        let is_regular = records.split.records * width + 1 == records.split.bounds.len()
            && regular.clone().all(|record| records.ends_record(record.end));
        let added = if is_regular {
            regular.try_for_each(&mut add)
        } else {
            records.iter().try_for_each(&mut add)
        };
        match added {
            Ok(()) => Ok(block),
            Err(field) => Err(ReadError::MaybeComment(block.offset_of(field))),
        }
    }

    /// Where a field starts in the file.
    pub(super) fn offset_of(&self, field: usize) -> u64 {
        let start = self.records.start(field);
        let before = self.inserted.partition_point(|(end, _)| *end <= start);
        let inserted = self.inserted[..before].last().map_or(0, |(_, total)| *total);
        self.offset + (start - inserted) as u64
    }
}
