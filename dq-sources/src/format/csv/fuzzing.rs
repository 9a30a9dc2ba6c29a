//! What the fuzz target `csv_split` needs of this module.

use std::path::Path;

use super::blocks::Blocks;
use super::error::ReadError;
use super::file::CsvFile;
use super::open::open_file;
use super::tokenize::{Dialect, Records, Split};
use crate::options::TableOptions;
use crate::store::InputFile;

/// The text of each field.
pub type Record = Vec<Option<Vec<u8>>>;

/// The whole records at the start of some bytes.
#[derive(Debug, Default, PartialEq)]
pub struct Found {
    /// Each with the position after it.
    pub records: Vec<(Record, usize)>,
    /// Where a stray quote stopped the splitting.
    pub stray_quote: Option<usize>,
}

fn texts(records: Records, fields: std::ops::Range<usize>) -> Record {
    fields.map(|field| records.text(field).map(Vec::from)).collect()
}

/// One splitter, whose buffers are reused as they are from block to block.
pub struct Splitter(Split, Dialect);

impl Splitter {
    /// A splitter of this dialect, with the quote, the escape and the comment of `options`.
    pub fn new(separator: u8, newline: u8, padded: bool, options: &TableOptions) -> Self {
        Self(Split::default(), Dialect { padded, ..Dialect::new(separator, newline, options) })
    }

    /// Splits as a scan does.
    pub fn fast(&mut self, bytes: &[u8]) -> Found {
        self.0.fill(bytes, self.1);
        let found = self.found(bytes);
        assert_eq!(self.0.len(), found.records.last().map_or(0, |(_, end)| *end));
        found
    }

    /// Splits a byte at a time.
    pub fn plain(&mut self, bytes: &[u8]) -> Found {
        self.0 = Split::default();
        self.0.fill_scalar(bytes, self.1);
        self.found(bytes)
    }

    fn found(&self, bytes: &[u8]) -> Found {
        let all = Records::new(bytes, &self.0, self.1);
        let records: Vec<_> =
            all.iter().map(|fields| (texts(all, fields.clone()), all.start(fields.end))).collect();
        assert_eq!(records.len(), self.0.records);
        Found { records, stray_quote: self.0.stray_quote }
    }
}

/// A file whose layout has been worked out.
pub struct Sniffed(CsvFile, TableOptions);

impl Sniffed {
    /// `None` if the file is refused.
    pub fn open(path: &Path, options: &TableOptions) -> Option<Self> {
        Some(Self(open_file(InputFile::new(path).ok()?, options).ok()?, options.clone()))
    }

    /// The separator, the names, and where the rows start.
    pub fn layout(&self) -> (u8, &[String], u64) {
        (self.0.layout.dialect.separator, &self.0.layout.names, self.0.data.start)
    }

    /// The rows that have the header's width, read in parts that are cut near the rising `offsets`.
    pub fn rows(&self, offsets: &[u64]) -> Option<Vec<Record>> {
        let file = &self.0;
        let mut rows = Vec::new();
        let mut start = self.0.data.start;
        for offset in offsets.iter().chain([&file.data.end]) {
            let end = file.guess_record_start(*offset).ok()?.max(start);
            let mut blocks = Blocks::new(file, start..end, &self.1).ok()?;
            start = loop {
                match blocks.next() {
                    Ok(Some(block)) => rows.extend(block.rows.iter().map(|row| {
                        texts(block.records, *row as usize..*row as usize + file.width())
                    })),
                    Ok(None) => break end,
                    Err(ReadError::Unfinished(record)) if end < file.data.end => break record,
                    Err(_) => return None,
                }
            };
        }
        Some(rows)
    }
}
