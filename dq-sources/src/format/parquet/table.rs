//! Parquet files as a [`Source`].

use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use dq_core::{BATCH_ROWS, Batch, Batches, ColumnStatistics, Request, Result, Source, TableInput};
use parquet::file::statistics::Statistics;
use rayon::prelude::*;

use super::cursor::{Cursor, ReadMode};
use super::file::{ParquetFile, RowGroupColumn};
use super::statistics;
use crate::options::TableOptions;
use crate::parallel::try_each;
use crate::schema::{MergedSchema, cast_or_nulls};
use crate::store::{InputFile, describe_all};

pub(crate) struct ParquetTable {
    files: Vec<ParquetFile>,
    /// For each file, the position of each of the table's columns in it.
    positions: Vec<Vec<Option<usize>>>,
    schema: SchemaRef,
    parts: Vec<Part>,
    notes: Vec<String>,
    options: TableOptions,
}

struct Part {
    file: usize,
    row_group: usize,
    rows: u64,
    /// The number of rows before it in its file.
    before: u64,
}

/// A footer has no checksum, and one wrong bit can say that a column has no nulls. Its levels would
/// then be read as values.
fn check_null_counts(file: ParquetFile) -> Result<ParquetFile> {
    let mut chunks = file.metadata.row_groups().iter().flat_map(|group| group.columns());
    let is_inconsistent = chunks.any(|chunk| {
        chunk.column_descr().max_def_level() == 0
            && file.statistics(chunk).and_then(Statistics::null_count_opt) > Some(0)
    });
    if is_inconsistent {
        return Err(file
            .input
            .damaged("Parquet", "it counts nulls in a column that can have none"));
    }
    Ok(file)
}

impl ParquetTable {
    pub(crate) fn open(
        inputs: Vec<InputFile>,
        mut notes: Vec<String>,
        options: &TableOptions,
    ) -> Result<Self> {
        let files = try_each(inputs, |input| {
            check_null_counts(ParquetFile::open(input, options.timezone)?)
        })?;
        let schemas: Vec<_> =
            files.iter().map(|file| (file.input.name.as_str(), file.schema.as_ref())).collect();
        let MergedSchema { schema, positions, notes: more } = MergedSchema::of(&schemas, options)?;
        notes.extend(more);
        let mut parts = Vec::new();
        for (index, file) in files.iter().enumerate() {
            let mut before: u64 = 0;
            for (row_group, rows) in
                file.row_counts.iter().copied().enumerate().filter(|(_, rows)| *rows > 0)
            {
                parts.push(Part { file: index, row_group, rows, before });
                before += rows;
            }
        }
        Ok(Self { files, positions, schema, parts, notes, options: options.clone() })
    }
}

impl Source for ParquetTable {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn parts(&self) -> usize {
        self.parts.len()
    }

    fn read(&self, part: usize, request: &Request) -> Result<Batches<'_>> {
        let part = &self.parts[part];
        let request = request.clone();
        let file = &self.files[part.file];
        let wanted: Vec<_> = request
            .columns
            .iter()
            .filter_map(|(column, _)| self.positions[part.file][*column])
            .collect();
        let handle =
            Arc::new(file.input.open(&file.guarded(|| file.ranges(part.row_group, &wanted))?)?);
        let mode = match request.columns.len() {
            _ if self.options.plain_parquet => ReadMode::ByArrow,
            1 if request.nulls_may_trail
                && !request.positions
                && !self.options.has_null_values() =>
            {
                ReadMode::NullsLast
            }
            _ => ReadMode::InOrder,
        };
        let open = |position| Cursor::new(file, &handle, part.row_group, position, mode);
        let cursor = |(column, _): &(usize, _)| {
            let position = self.positions[part.file][*column];
            position.map(|position| file.guarded(|| open(position))).transpose()
        };
        let mut cursors =
            request.columns.iter().map(cursor).collect::<Result<Vec<Option<Cursor>>>>()?;

        let mut done = 0;
        let mut next = move || {
            if done == part.rows {
                file.guarded(|| cursors.iter_mut().flatten().try_for_each(Cursor::finish))?;
                return file.input.verify().map(|()| None);
            }
            // A batch ends where any column's page does, so each of its columns has one encoding.
            let mut rows = (part.rows - done).min(BATCH_ROWS as u64) as usize;
            for cursor in cursors.iter_mut().flatten() {
                rows = rows.min(file.guarded(|| cursor.available())?);
            }
            let columns = cursors.iter_mut().zip(&request.columns).map(|(cursor, (column, _))| {
                let take = |(cursor, position): (&mut Cursor, usize)| {
                    file.decoded(file.guarded(|| cursor.take(rows))?, position)
                };
                let taken = cursor.as_mut().zip(self.positions[part.file][*column]).map(take);
                let field = self.schema.field(*column);
                cast_or_nulls(taken.transpose()?, rows, field, &file.input.name, &self.options)
            });
            let batch = Batch::new(columns.collect::<Result<_>>()?, rows)
                .numbered_from(part.before + done + 1, &request);
            done += rows as u64;
            Ok(Some(batch))
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }

    fn column_sets(&self) -> usize {
        // In an object store, the columns of a row group are fetched together.
        if self.files.iter().any(|file| file.input.is_remote()) { 1 } else { usize::MAX }
    }

    fn column_statistics(&self, column: usize) -> Option<ColumnStatistics> {
        if self.options.has_null_values() {
            return None;
        }
        let in_row_group = |part: &Part| {
            let position = self.positions[part.file][column]?;
            Some(RowGroupColumn {
                file: &self.files[part.file],
                row_group: part.row_group,
                column: position,
            })
        };
        let row_groups: Vec<_> = self.parts.iter().map(in_row_group).collect();
        statistics::of_column(&row_groups, self.schema.field(column).data_type())
    }

    fn row_count(&self) -> Option<u64> {
        self.parts.iter().try_fold(0u64, |sum, part| sum.checked_add(part.rows))
    }

    fn null_count(&self, column: usize) -> Option<u64> {
        if self.options.has_null_values() {
            return None;
        }
        let of_part = |part: &Part| match self.positions[part.file][column] {
            Some(position) => self.files[part.file]
                .null_count(part.row_group, position)
                .filter(|nulls| *nulls <= part.rows),
            None => Some(part.rows),
        };
        self.parts.iter().map(of_part).sum()
    }

    fn file(&self, part: usize) -> Option<&str> {
        Some(&self.files[self.parts[part].file].input.name)
    }

    fn file_schemas(&self) -> Vec<(String, SchemaRef)> {
        self.files.iter().map(|file| (file.input.name.clone(), file.schema.clone())).collect()
    }

    fn inputs(&self) -> Result<Vec<TableInput>> {
        let files = self.parts.iter().map(|part| part.file);
        describe_all(
            self.files.par_iter().map(|file| &file.input),
            files,
            &self.options.fingerprint(),
        )
    }

    fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }
}
