//! The caller's Arrow batches as a table, with declared types and `null_values` applied.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{Field, Schema, SchemaRef};
use dq_core::schema::UNREADABLE;
use dq_core::{Batch, Batches, MemorySource, Request, Result, Source};

use crate::options::TableOptions;
use crate::schema::{MergedSchema, cast_or_nulls, cast_to_file_type, file_schema};

const NAME: &str = "the table";

struct BatchTable {
    batches: MemorySource,
    /// The batches' own schema, before any declared type is applied.
    own: Schema,
    schema: SchemaRef,
    /// For each of the table's columns, its position in the batches if they have it.
    positions: Vec<Option<usize>>,
    options: TableOptions,
}

/// A table of `batches`, which are not copied, with the types that `options` declare.
pub fn from_batches(
    schema: &Schema,
    batches: Vec<RecordBatch>,
    options: &TableOptions,
) -> Result<Arc<dyn Source>> {
    // The caller may have marked a column that it could not convert.
    let marked = |(own, given): (&Arc<Field>, &Arc<Field>)| {
        let mut field = Field::clone(own);
        if let Some(problem) = given.metadata().get(UNREADABLE) {
            field.metadata_mut().insert(UNREADABLE.to_owned(), problem.clone());
        }
        field
    };
    let fields: Vec<_> =
        file_schema(schema).fields().iter().zip(schema.fields()).map(marked).collect();
    let own = Schema::new(fields);
    let MergedSchema { schema: joined, mut positions, .. } =
        MergedSchema::of(&[(NAME, &own)], options)?;
    let batches = MemorySource::new(schema, batches)?;
    let positions = positions.pop().unwrap_or_default();
    Ok(Arc::new(BatchTable { batches, own, schema: joined, positions, options: options.clone() }))
}

/// A table with this `schema`, from `batches` that hold only some of its columns. The batches'
/// first columns are the table's `columns`, in that order. All others are read as null.
pub fn from_projected_batches(
    schema: SchemaRef,
    columns: &[usize],
    batches: Vec<RecordBatch>,
    options: &TableOptions,
) -> Result<Arc<dyn Source>> {
    let given: HashMap<usize, usize> =
        columns.iter().copied().enumerate().rev().map(|(at, column)| (column, at)).collect();
    let positions = (0..schema.fields().len()).map(|column| given.get(&column).copied()).collect();
    let stored = batches.first().map_or_else(|| Arc::new(Schema::empty()), RecordBatch::schema);
    Ok(Arc::new(BatchTable {
        batches: MemorySource::new(&stored, batches)?,
        own: file_schema(&stored),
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
        let wanted = request.columns.clone();
        let mut stored = request.clone();
        stored.columns = wanted
            .iter()
            .filter_map(|(column, form)| Some((self.positions[*column]?, *form)))
            .collect();
        let conform = move |mut batch: Batch| {
            let mut read = std::mem::take(&mut batch.columns).into_iter();
            let column = |(column, _): &(usize, _)| {
                let read = self.positions[*column].and_then(|position| {
                    Some(cast_to_file_type(read.next()?, self.own.field(position)))
                });
                let read = read.transpose()?;
                cast_or_nulls(read, batch.rows, self.schema.field(*column), NAME, &self.options)
            };
            batch.columns = wanted.iter().map(column).collect::<Result<_>>()?;
            Ok(batch)
        };
        Ok(Box::new(self.batches.read(part, &stored)?.map(move |batch| conform(batch?))))
    }

    fn wrapped(&self) -> Option<&dyn Source> {
        Some(&self.batches)
    }

    /// The batches' own schema lacks the declared types.
    fn file_schemas(&self) -> Vec<(String, SchemaRef)> {
        vec![(NAME.to_owned(), self.schema())]
    }

    fn row_count(&self) -> Option<u64> {
        self.batches.row_count()
    }

    fn null_count(&self, column: usize) -> Option<u64> {
        if self.options.has_null_values() {
            return None;
        }
        self.batches.null_count(self.positions[column]?)
    }
}
