//! A stream of Arrow batches as a table that can be read more than once.

use std::io::BufWriter;
use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::SchemaRef;
use arrow::ipc::writer::FileWriter;
use dq_core::{Column, Error, Result, Source};
use tempfile::NamedTempFile;

use super::batches::from_batches;
use crate::format::ArrowTable;
use crate::options::TableOptions;
use crate::schema::{cast_to_file_type, file_schema};
use crate::store::InputFile;

/// Collects a stream of batches that can be read only once, and makes a table of it. Past a memory
/// limit, the batches spill to the temporary folder.
pub struct Collector {
    schema: SchemaRef,
    held: Vec<RecordBatch>,
    room: usize,
    spool: Option<FileWriter<BufWriter<NamedTempFile>>>,
}

fn unspooled(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    Error::io("copy the stream to the temporary folder", std::io::Error::other(error))
}

impl Collector {
    /// It holds up to `max_bytes` in memory.
    pub fn new(schema: SchemaRef, max_bytes: usize) -> Self {
        Self { schema, held: Vec::new(), room: max_bytes, spool: None }
    }

    /// Adds the next batch.
    pub fn push(&mut self, batch: RecordBatch) -> Result<()> {
        self.room = self.room.saturating_sub(batch.get_array_memory_size());
        self.held.push(batch);
        if self.room > 0 {
            return Ok(());
        }
        // An IPC file cannot replace a dictionary between batches, so dictionaries are decoded.
        let plain = Arc::new(file_schema(&self.schema));
        let spool = match &mut self.spool {
            Some(spool) => spool,
            none => none.insert(
                FileWriter::try_new_buffered(NamedTempFile::new().map_err(unspooled)?, &plain)
                    .map_err(unspooled)?,
            ),
        };
        for batch in self.held.drain(..) {
            let columns = batch
                .columns()
                .iter()
                .zip(plain.fields())
                .map(|(array, field)| {
                    cast_to_file_type(Column::from_array(array)?, field)?.to_array()
                })
                .collect::<Result<_>>()?;
            let rows = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
            spool
                .write(&RecordBatch::try_new_with_options(plain.clone(), columns, &rows)?)
                .map_err(unspooled)?;
        }
        Ok(())
    }

    /// The table of all the batches.
    pub fn finish(self, options: &TableOptions) -> Result<Arc<dyn Source>> {
        let Some(spool) = self.spool else { return from_batches(&self.schema, self.held, options) };
        let file = spool
            .into_inner()
            .map_err(unspooled)?
            .into_inner()
            .map_err(|error| unspooled(error.into_error()))?;
        Ok(Arc::new(ArrowTable::open(
            vec![InputFile::temporary("the stream".into(), file)?],
            Vec::new(),
            options,
        )?))
    }
}
