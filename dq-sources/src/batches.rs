//! Arrow batches that the caller has, as a table that takes declared types as any other does.

use std::io::BufWriter;
use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions, new_null_array};
use arrow::datatypes::{Field, Schema, SchemaRef};
use arrow::ipc::writer::FileWriter;
use dq_core::schema::{UNREADABLE, canonical_schema};
use dq_core::{Batch, Batches, Column, Error, MemorySource, Request, Result, Source};
use tempfile::NamedTempFile;

use crate::TableOptions;
use crate::conform::{Joined, conformed};
use crate::input::Input;
use crate::ipc::ArrowTable;

const NAME: &str = "the table";

struct BatchTable {
    batches: MemorySource,
    schema: SchemaRef,
    /// The position in the batches of each column that they have.
    positions: Vec<Option<usize>>,
    options: TableOptions,
}

/// A table of `batches`, which are not copied. A field can be marked [`UNREADABLE`].
pub fn from_batches(
    schema: &Schema,
    batches: Vec<RecordBatch>,
    options: &TableOptions,
) -> Result<Arc<dyn Source>> {
    let marked = |(canonical, field): (&Arc<Field>, &Arc<Field>)| {
        let mark = field
            .metadata()
            .get(UNREADABLE)
            .map(|problem| (UNREADABLE.to_owned(), problem.clone()));
        Field::clone(canonical)
            .with_metadata(mark.into_iter().collect::<std::collections::HashMap<_, _>>())
    };
    let stored = Schema::new(
        canonical_schema(schema)
            .fields()
            .iter()
            .zip(schema.fields())
            .map(marked)
            .collect::<Vec<_>>(),
    );
    let Joined { schema: joined, mut positions, .. } = Joined::of(&[(NAME, &stored)], options)?;
    let (batches, positions) =
        (MemorySource::new(schema, batches)?, positions.pop().unwrap_or_default());
    Ok(Arc::new(BatchTable { batches, schema: joined, positions, options: options.clone() }))
}

/// Rows of a table of `schema`, from `batches` that start with just these of its `columns`.
pub fn standing_for(
    schema: SchemaRef,
    columns: &[usize],
    batches: Vec<RecordBatch>,
    options: &TableOptions,
) -> Result<Arc<dyn Source>> {
    let positions = (0..schema.fields().len())
        .map(|column| columns.iter().position(|given| *given == column))
        .collect();
    let stored = batches.first().map_or_else(|| Arc::new(Schema::empty()), RecordBatch::schema);
    Ok(Arc::new(BatchTable {
        batches: MemorySource::new(&stored, batches)?,
        schema,
        positions,
        options: options.clone(),
    }))
}

impl Source for BatchTable {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn parts(&self) -> usize {
        self.batches.parts()
    }

    fn read(&self, part: usize, request: &Request) -> Result<Batches<'_>> {
        let (wanted, mut stored) = (request.columns.clone(), request.clone());
        stored.columns = wanted
            .iter()
            .filter_map(|(column, form)| Some((self.positions[*column]?, *form)))
            .collect();
        let conform = move |mut batch: Batch| {
            let mut read = std::mem::take(&mut batch.columns).into_iter();
            let column = |(column, _): &(usize, _)| match (
                self.schema.field(*column),
                self.positions[*column].and_then(|_| read.next()),
            ) {
                (field, Some(column)) => conformed(column, field, NAME, &self.options),
                (field, None) => Ok(Column::Plain(new_null_array(field.data_type(), batch.rows))),
            };
            batch.columns = wanted.iter().map(column).collect::<Result<_>>()?;
            Ok(batch)
        };
        Ok(Box::new(self.batches.read(part, &stored)?.map(move |batch| conform(batch?))))
    }

    fn column_sets(&self) -> usize {
        self.batches.column_sets()
    }

    fn row_count(&self) -> Option<u64> {
        self.batches.row_count()
    }

    fn null_count(&self, column: usize) -> Option<u64> {
        self.batches.null_count(self.positions[column]?)
    }
}

/// Gathers a stream that can be read only once. Past a limit, it goes to the temporary folder.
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
    /// It holds up to `most_bytes` in memory.
    pub fn new(schema: SchemaRef, most_bytes: usize) -> Self {
        Self { schema, held: Vec::new(), room: most_bytes, spool: None }
    }

    /// Adds the next batch.
    pub fn push(&mut self, batch: RecordBatch) -> Result<()> {
        self.room = self.room.saturating_sub(batch.get_array_memory_size());
        self.held.push(batch);
        if self.room > 0 {
            return Ok(());
        }
        // A file cannot change its dictionaries, so it has none.
        let plain = Arc::new(canonical_schema(&self.schema));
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
                .map(|array| Column::from_array(array)?.to_array())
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
            vec![Input::temporary("the stream".into(), file)?],
            Vec::new(),
            options,
        )?))
    }
}
