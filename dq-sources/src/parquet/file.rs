//! One Parquet file's footer.

use std::ops::Range;
use std::sync::Arc;

use arrow::datatypes::{DataType, Field, Fields, Schema, SchemaRef, TimeUnit};
use dq_core::Result;
use dq_core::schema::{canonical_schema, canonical_type};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::Type as PhysicalType;
use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetMetaData;

use super::chunk::Chunk;
use crate::input::Input;

const FORMAT: &str = "Parquet";

pub(super) struct ParquetFile {
    pub(super) input: Input,
    pub(super) metadata: Arc<ParquetMetaData>,
    /// In canonical types.
    pub(super) schema: SchemaRef,
    /// The types to ask the Arrow reader for.
    pub(super) hints: Fields,
    /// For each top-level column that is one leaf with no nesting, that leaf.
    pub(super) flat_leaves: Vec<Option<usize>>,
    pub(super) row_counts: Vec<u64>,
}

impl ParquetFile {
    pub(super) fn open(input: Input) -> Result<Self> {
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
        let (metadata, leaves) = (footer.metadata().clone(), footer.parquet_schema());

        let mut flat_leaves = vec![None; footer.schema().fields().len()];
        for (leaf, column) in leaves.columns().iter().enumerate() {
            if let Some(flat) = flat_leaves.get_mut(leaves.get_column_root_idx(leaf)) {
                *flat = (column.path().parts().len() == 1 && column.max_rep_level() == 0)
                    .then_some(leaf);
            }
        }
        let hint = |(field, leaf): (&Arc<Field>, &Option<usize>)| {
            let data_type = match (field.data_type(), canonical_type(field.data_type()), leaf) {
                // In nanoseconds, the years 1 and 9999 that Spark tables use as markers would wrap round.
                (_, DataType::Timestamp(_, zone), Some(leaf))
                    if leaves.column(*leaf).physical_type() == PhysicalType::INT96 =>
                {
                    DataType::Timestamp(TimeUnit::Microsecond, zone)
                }
                (DataType::Dictionary(..), canonical, _)
                | (_, canonical @ (DataType::Utf8 | DataType::Binary), _) => canonical,
                (stored, ..) => stored.clone(),
            };
            Field::clone(field).with_data_type(data_type)
        };
        let hints: Fields = footer.schema().fields().iter().zip(&flat_leaves).map(hint).collect();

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
        let schema = Arc::new(canonical_schema(&Schema::new(hints.clone())));
        Ok(Self { input, metadata, schema, hints, flat_leaves, row_counts })
    }

    /// The footer's count. One that is absent is not 0.
    pub(super) fn null_count(&self, row_group: usize, column: usize) -> Option<u64> {
        let chunk = self.metadata.row_group(row_group).columns().get(self.flat_leaves[column]?)?;
        match chunk.column_descr().max_def_level() {
            _ if self.schema.field(column).data_type().is_null() => {
                Some(self.row_counts[row_group])
            }
            0 => Some(0),
            _ => chunk.statistics()?.null_count_opt(),
        }
    }

    pub(super) fn guarded<T>(&self, read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T> {
        self.input.guarded(FORMAT, read)
    }

    /// Where top-level `columns` are stored in a row group.
    pub(super) fn ranges(&self, row_group: usize, columns: &[usize]) -> Vec<Range<u64>> {
        if !self.input.is_remote() {
            return Vec::new();
        }
        let leaves = self.metadata.file_metadata().schema_descr();
        let chunks = self.metadata.row_group(row_group).columns().iter().enumerate();
        let wanted =
            chunks.filter(|(leaf, _)| columns.contains(&leaves.get_column_root_idx(*leaf)));
        wanted
            .map(|(_, chunk)| chunk.byte_range())
            .map(|(start, length)| start..start.saturating_add(length))
            .collect()
    }
}
