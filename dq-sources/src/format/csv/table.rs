//! What is known of a CSV table once its schema has been inferred.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use arrow::datatypes::SchemaRef;
use dq_core::Result;

use super::blocks::Skipped;
use super::file::CsvFile;
use crate::options::TableOptions;
use crate::typing::ColumnType;

pub(crate) struct CsvTable {
    pub(super) files: Arc<[CsvFile]>,
    pub(super) options: TableOptions,
    /// For each file, the position of each of the table's columns in it.
    pub(super) positions: Vec<Vec<Option<usize>>>,
    pub(super) types: Vec<ColumnType>,
    pub(super) schema: SchemaRef,
    pub(super) parts: Vec<Part>,
    pub(super) is_settled: bool,
    /// The notes from listing the files.
    pub(super) listing_notes: Vec<String>,
    pub(super) columns_note: Option<String>,
}

pub(super) struct Part {
    pub(super) file: usize,
    /// Whole records in a settled table. In a provisional one, each end is only near a record's
    /// start.
    pub(super) range: Range<u64>,
    /// The records that were skipped, known once the part has been read.
    pub(super) skipped: OnceLock<Skipped>,
}

impl CsvTable {
    pub(super) fn range(&self, part: &Part) -> Result<Range<u64>> {
        if self.is_settled {
            Ok(part.range.clone())
        } else {
            self.files[part.file].guess_records(&part.range)
        }
    }
}
