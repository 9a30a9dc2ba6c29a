//! A random part of a table.

use std::sync::Arc;

use arrow::buffer::BooleanBuffer;
use arrow::datatypes::SchemaRef;
use dq_core::{Batch, Batches, Request, Result, Source, TableInput};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The rows that are held out, or the others. Each row's side depends on its place and the seed alone.
pub(super) struct Split {
    source: Arc<dyn Source>,
    limit: u64,
    seed: u64,
    is_held_out: bool,
}

impl Split {
    pub(super) fn of(
        source: &Arc<dyn Source>,
        share: f64,
        seed: u64,
        is_held_out: bool,
    ) -> Arc<dyn Source> {
        Arc::new(Self {
            source: source.clone(),
            limit: (share * u64::MAX as f64) as u64,
            seed,
            is_held_out,
        })
    }
}

impl Source for Split {
    fn schema(&self) -> SchemaRef {
        self.source.schema()
    }

    fn parts(&self) -> usize {
        self.source.parts()
    }

    fn read(&self, part: usize, request: &Request) -> Result<Batches<'_>> {
        let (seed, mut before) = (xxh3_64_with_seed(&(part as u64).to_le_bytes(), self.seed), 0);
        let mut in_place = request.clone();
        in_place.nulls_may_trail = false;
        Ok(Box::new(self.source.read(part, &in_place)?.map(move |batch| {
            let batch = batch?;
            let is_kept = |row: usize| {
                (xxh3_64_with_seed(&((before + row) as u64).to_le_bytes(), seed) < self.limit)
                    == self.is_held_out
            };
            let keep = BooleanBuffer::collect_bool(batch.rows, is_kept);
            before += batch.rows;
            let columns =
                batch.columns.iter().map(|column| column.filter(&keep)).collect::<Result<_>>()?;
            let mut kept = Batch::new(columns, keep.count_set_bits());
            kept.positions =
                keep.set_indices().filter_map(|row| batch.positions.get(row).copied()).collect();
            Ok(kept)
        })))
    }

    fn wrapped(&self) -> Option<&dyn Source> {
        Some(self.source.as_ref())
    }

    // A sample holds no file whole, so nothing that is known of a file is true of it.

    fn file_schemas(&self) -> Vec<(String, SchemaRef)> {
        vec![("the table".to_owned(), self.schema())]
    }

    fn inputs(&self) -> Result<Vec<TableInput>> {
        Ok(Vec::new())
    }
}
