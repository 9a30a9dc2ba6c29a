//! The filters of a run, applied to partition values so that whole files can be skipped.

use std::fmt;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{DataType, Schema};
use dq_core::{ColumnStatistics, Environment, PruningStatistics, SqlEngine};

/// The SQL filters that every row will have to pass.
#[derive(Clone)]
pub(crate) struct PartitionFilter {
    pub(super) filters: Vec<String>,
    pub(super) engine: Arc<dyn SqlEngine>,
    pub(super) environment: Environment,
}

impl fmt::Debug for PartitionFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.filters.fmt(f)
    }
}

impl PartitionFilter {
    /// Which of the `files` may hold a matching row. `values` has an array for each column of
    /// `schema`, with one entry for each file.
    pub(crate) fn may_match(
        &self,
        schema: &Schema,
        values: &[ArrayRef],
        files: usize,
    ) -> BooleanBuffer {
        // Timestamps are not yet in the run's time zone, so they cannot be compared here.
        let of_column = |column: usize| match values[column].data_type() {
            DataType::Timestamp(..) => None,
            _ => Some(ColumnStatistics::Constant(values[column].clone())),
        };
        let statistics = PruningStatistics { parts: files, of_column: &of_column };
        let mut may_match = BooleanBuffer::new_set(files);
        for sql in &self.filters {
            may_match =
                &may_match & &self.engine.may_match(sql, schema, &statistics, &self.environment);
        }
        may_match
    }
}
