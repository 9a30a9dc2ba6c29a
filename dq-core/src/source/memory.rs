use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{Schema, SchemaRef};

use super::{BATCH_ROWS, Batch, Batches, Request, Source};
use crate::array::Column;
use crate::array::types::canonical_schema;
use crate::error::{Error, Result};

/// Rows in a part: enough to spread the cost of a state, and few enough to keep every core busy.
const PART_ROWS: usize = 8 * BATCH_ROWS;

/// Arrow batches in memory, as a [`Source`].
#[derive(Debug, Clone)]
pub struct MemorySource {
    schema: SchemaRef,
    /// Each part, with the number of rows before it.
    parts: Vec<(u64, RecordBatch)>,
    rows: u64,
}

impl MemorySource {
    /// A table of `batches`, which must all have the columns of `schema`.
    pub fn new(schema: &Schema, batches: impl IntoIterator<Item = RecordBatch>) -> Result<Self> {
        let schema = Arc::new(canonical_schema(schema));
        let (mut parts, mut rows) = (Vec::new(), 0);
        for batch in batches {
            let (theirs, ours) =
                (signature(&canonical_schema(batch.schema_ref())), signature(&schema));
            if theirs != ours {
                return Err(Error::Invalid(format!(
                    "a batch has the columns ({theirs}), but the table has ({ours})"
                )));
            }
            for part in slices(&batch, PART_ROWS) {
                let first = rows;
                rows += part.num_rows() as u64;
                parts.push((first, part));
            }
        }
        Ok(Self { schema, parts, rows })
    }

    /// A table of one batch.
    pub fn of(batch: RecordBatch) -> Result<Self> {
        Self::new(&batch.schema(), [batch])
    }
}

fn signature(schema: &Schema) -> String {
    let fields =
        schema.fields().iter().map(|field| format!("{}: {}", field.name(), field.data_type()));
    fields.collect::<Vec<_>>().join(", ")
}

fn slices(batch: &RecordBatch, rows: usize) -> impl Iterator<Item = RecordBatch> {
    let total = batch.num_rows();
    (0..total).step_by(rows).map(move |start| batch.slice(start, rows.min(total - start)))
}

impl Source for MemorySource {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn parts(&self) -> usize {
        self.parts.len()
    }

    fn read(&self, part: usize, request: &Request) -> Result<Batches<'_>> {
        let (before, part) = &self.parts[part];
        let request = request.clone();
        let firsts = (before + 1..).step_by(BATCH_ROWS);
        Ok(Box::new(slices(part, BATCH_ROWS).zip(firsts).map(move |(slice, first)| {
            let columns =
                request.columns.iter().map(|(index, _)| Column::from_array(slice.column(*index)));
            Ok(Batch::new(columns.collect::<Result<_>>()?, slice.num_rows())
                .numbered_from(first, &request))
        })))
    }

    fn column_sets(&self) -> usize {
        usize::MAX
    }

    fn null_count(&self, column: usize) -> Option<u64> {
        Some(
            self.parts
                .iter()
                .map(|(_, part)| part.column(column).logical_null_count() as u64)
                .sum(),
        )
    }

    fn row_count(&self) -> Option<u64> {
        Some(self.rows)
    }
}
