//! One Parquet file's footer.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use arrow::datatypes::{DataType, Field, Fields, Schema, SchemaRef, TimeUnit};
use dq_core::schema::{canonical_type, map_leaves};
use dq_core::{Column, Result, Tz};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::Type as PhysicalType;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::file::statistics::Statistics;
use parquet::schema::types::SchemaDescriptor;

use super::calendar::{Calendar, JULIAN, has_julian};
use super::chunk::Chunk;
use super::writers::has_trusted_statistics;
use crate::schema::{cast_to_file_type, file_schema};
use crate::store::InputFile;

const FORMAT: &str = "Parquet";

pub(super) struct ParquetFile {
    pub(super) input: InputFile,
    pub(super) metadata: Arc<ParquetMetaData>,
    /// The file's schema, in canonical types.
    pub(super) schema: SchemaRef,
    /// The types to ask the Arrow reader for.
    pub(super) hints: Fields,
    /// For each top-level column that is one leaf with no nesting, that leaf.
    pub(super) flat_leaves: Vec<Option<usize>>,
    pub(super) row_counts: Vec<u64>,
    pub(super) calendar: Calendar,
    has_trusted_statistics: bool,
}

/// One top-level column of one row group.
#[derive(Clone, Copy)]
pub(super) struct RowGroupColumn<'a> {
    pub(super) file: &'a ParquetFile,
    pub(super) row_group: usize,
    pub(super) column: usize,
}

impl ParquetFile {
    /// Reads the footer. `zone` is the table's time zone.
    pub(super) fn open(input: InputFile, zone: Tz) -> Result<Self> {
        if input.len == 0 {
            return Err(input.error("the file is empty; check the job that writes it"));
        }
        // One request to an object store is enough for most footers.
        let handle = Arc::new(
            input.open(std::slice::from_ref(&(input.len.saturating_sub(64 << 10)..input.len)))?,
        );
        let footer = input.guarded(FORMAT, || {
            ArrowReaderMetadata::load(&Chunk::new(handle, 0..input.len), ArrowReaderOptions::new())
        })?;
        let metadata = footer.metadata().clone();
        let leaves = footer.parquet_schema();

        let mut flat_leaves = vec![None; footer.schema().fields().len()];
        for (leaf, column) in leaves.columns().iter().enumerate() {
            if let Some(flat) = flat_leaves.get_mut(leaves.get_column_root_idx(leaf)) {
                *flat = (column.path().parts().len() == 1 && column.max_rep_level() == 0)
                    .then_some(leaf);
            }
        }
        let about = metadata.file_metadata();
        let calendar = Calendar::of(about.key_value_metadata().map_or(&[], Vec::as_slice), zone);
        let has_trusted_statistics = about.created_by().is_some_and(has_trusted_statistics);
        let hints = hints(footer.schema().fields(), leaves, &calendar);

        let row_counts: Option<Vec<u64>> =
            metadata.row_groups().iter().map(|group| group.num_rows().try_into().ok()).collect();
        let total = u64::try_from(metadata.file_metadata().num_rows()).ok();
        // Some old writers left the file's own count at 0.
        let adds_up = |counts: &Vec<u64>| {
            total == Some(0)
                || counts.iter().try_fold(0u64, |sum, rows| sum.checked_add(*rows)) == total
        };
        let row_counts = row_counts
            .filter(adds_up)
            .ok_or_else(|| input.damaged(FORMAT, "its row counts do not add up"))?;
        let schema = Arc::new(file_schema(&Schema::new(hints.clone())));
        Ok(Self {
            input,
            metadata,
            schema,
            hints,
            flat_leaves,
            row_counts,
            calendar,
            has_trusted_statistics,
        })
    }

    /// The statistics of `chunk`, if its writer is known to get them right.
    pub(super) fn statistics<'a>(&self, chunk: &'a ColumnChunkMetaData) -> Option<&'a Statistics> {
        chunk.statistics().filter(|_| self.has_trusted_statistics)
    }

    /// The metadata of one column chunk. Some writers give 0 as the dictionary's offset, and the
    /// pages then start at the data offset.
    pub(super) fn chunk(
        &self,
        row_group: usize,
        leaf: usize,
    ) -> Result<Cow<'_, ColumnChunkMetaData>, ParquetError> {
        let chunk = self.metadata.row_group(row_group).column(leaf);
        if chunk.dictionary_page_offset() != Some(0) {
            return Ok(Cow::Borrowed(chunk));
        }
        chunk.clone().into_builder().set_dictionary_page_offset(None).build().map(Cow::Owned)
    }

    /// Converts the column at `position` from its stored values to the file's canonical type.
    pub(super) fn decoded(&self, mut stored: Column, position: usize) -> Result<Column> {
        let hint = &self.hints[position];
        if has_julian(hint) {
            stored = stored.map_values("rebased", |array| self.calendar.rebased(array, hint))?;
        }
        cast_to_file_type(stored, self.schema.field(position))
    }

    /// The null count in the footer, or `None` if it has no trusted one.
    pub(super) fn null_count(&self, row_group: usize, column: usize) -> Option<u64> {
        let chunk = self.metadata.row_group(row_group).columns().get(self.flat_leaves[column]?)?;
        match chunk.column_descr().max_def_level() {
            _ if self.schema.field(column).data_type().is_null() => {
                Some(self.row_counts[row_group])
            }
            0 => Some(0),
            _ => self.statistics(chunk)?.null_count_opt(),
        }
    }

    pub(super) fn guarded<T>(&self, read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T> {
        self.input.guarded(FORMAT, read)
    }

    /// Where top-level `columns` are stored in a row group.
    pub(super) fn ranges(
        &self,
        row_group: usize,
        columns: &[usize],
    ) -> Result<Vec<Range<u64>>, ParquetError> {
        if !self.input.is_remote() {
            return Ok(Vec::new());
        }
        let leaves = self.metadata.file_metadata().schema_descr();
        let is_wanted = |leaf: &usize| columns.contains(&leaves.get_column_root_idx(*leaf));
        let range = |leaf: usize| {
            let (start, length) = self.chunk(row_group, leaf)?.byte_range();
            Ok(start..start.saturating_add(length))
        };
        (0..leaves.num_columns()).filter(is_wanted).map(range).collect()
    }
}

/// The types to ask the Arrow reader for, given those that it would choose for the `leaves`.
fn hints(fields: &Fields, leaves: &SchemaDescriptor, calendar: &Calendar) -> Fields {
    let mut physical_types = leaves.columns().iter().map(|leaf| leaf.physical_type());
    let mut of_leaf = |leaf: &Field| {
        let mut hint = leaf.clone();
        let is_julian = match (physical_types.next(), canonical_type(leaf.data_type())) {
            // In nanoseconds, the years 1 and 9999 that Spark tables use as markers would overflow.
            (Some(PhysicalType::INT96), _) => {
                hint.set_data_type(DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())));
                calendar.is_int96_julian
            }
            (_, DataType::Date32 | DataType::Timestamp(_, Some(_))) => calendar.is_julian,
            _ => false,
        };
        if is_julian {
            hint.metadata_mut().insert(JULIAN.to_owned(), String::new());
        }
        hint
    };
    let of_column = |field: &Arc<Field>| {
        let hint = map_leaves(field, &mut of_leaf);
        match (hint.data_type(), canonical_type(hint.data_type())) {
            (DataType::Dictionary(..), canonical)
            | (_, canonical @ (DataType::Utf8 | DataType::Binary)) => {
                hint.with_data_type(canonical)
            }
            _ => hint,
        }
    };
    fields.iter().map(of_column).collect()
}
