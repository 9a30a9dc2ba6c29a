//! What every database's table does, whichever driver fetches its rows.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use arrow::datatypes::{Schema, SchemaRef};
use dq_core::{Batch, Batches, Column, Error, Request, Result, Source, TableInput};

use super::driver::{Driver, SelectedColumn};
use crate::options::TableOptions;
use crate::schema::{MergedSchema, cast_to_table_type};

pub(super) struct DatabaseTable {
    driver: Arc<dyn Driver>,
    columns: Vec<SelectedColumn>,
    schema: SchemaRef,
    input: TableInput,
    /// The row count of each part that has been read to its end.
    rows: Vec<OnceLock<u64>>,
    has_substitutes: Vec<AtomicBool>,
    options: TableOptions,
}

impl DatabaseTable {
    pub(super) fn new(
        driver: Arc<dyn Driver>,
        columns: Vec<SelectedColumn>,
        input: TableInput,
        options: &TableOptions,
    ) -> Result<Self> {
        let selected =
            Schema::new(columns.iter().map(|column| column.field.clone()).collect::<Vec<_>>());
        Ok(Self {
            schema: MergedSchema::of(&[(&input.name, &selected)], options)?.schema,
            rows: (0..driver.parts()).map(|_| OnceLock::new()).collect(),
            has_substitutes: columns.iter().map(|_| AtomicBool::new(false)).collect(),
            driver,
            columns,
            input,
            options: options.clone(),
        })
    }

    fn rows_in(&self, part: usize) -> Result<u64> {
        let count =
            || self.read(part, &Request::default())?.map(|batch| Ok(batch?.rows as u64)).sum();
        self.rows[part].get().copied().map_or_else(count, Ok)
    }
}

impl Source for DatabaseTable {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn parts(&self) -> usize {
        self.rows.len()
    }

    fn read(&self, part: usize, request: &Request) -> Result<Batches<'_>> {
        let before = (0..part)
            .filter(|_| request.positions)
            .map(|earlier| self.rows_in(earlier))
            .sum::<Result<u64>>()?;
        let mut stream = self.driver.read(
            part,
            request.columns.iter().map(|(column, _)| self.columns[*column].clone()).collect(),
        )?;
        let request = request.clone();
        let mut done = 0;
        let mut next = move || {
            let Some(rows) = stream.next().transpose()? else {
                let problem =
                    "gave other rows when it was read again; check a copy that stays as it is";
                return if *self.rows[part].get_or_init(|| done) == done {
                    Ok(None)
                } else {
                    Err(Error::server(&self.input.name, problem))
                };
            };
            let mut columns = Vec::new();
            for (((column, _), array), has_substitutes) in
                request.columns.iter().zip(rows.arrays).zip(rows.has_substitutes)
            {
                self.has_substitutes[*column].fetch_or(has_substitutes, Relaxed);
                columns.push(cast_to_table_type(
                    Column::Plain(array),
                    self.schema.field(*column),
                    &self.input.name,
                    &self.options,
                )?);
            }
            let batch = Batch::new(columns, rows.count).numbered_from(before + done + 1, &request);
            done += rows.count as u64;
            Ok(Some(batch))
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }

    fn is_provisional(&self) -> bool {
        self.columns.iter().any(|column| column.is_provisional)
    }

    fn settled(&self) -> Result<Option<Arc<dyn Source>>> {
        let settle = || {
            Self::new(
                self.driver.clone(),
                self.driver.settle(&self.columns)?,
                self.input.clone(),
                &self.options,
            )
        };
        self.is_provisional().then(|| Ok(Arc::new(settle()?) as _)).transpose()
    }

    fn file(&self, _part: usize) -> Option<&str> {
        Some(&self.input.name)
    }

    fn inputs(&self) -> Result<Vec<TableInput>> {
        Ok(vec![self.input.clone()])
    }

    fn notes(&self) -> Vec<String> {
        let of_column = |(column, has_substitutes): (&SelectedColumn, &AtomicBool)| {
            let note = column
                .note
                .as_deref()
                .or(has_substitutes.load(Relaxed).then(|| self.driver.substitutes_note()))?;
            Some(format!("`{}` {note}", column.field.name()))
        };
        let of_columns = self.columns.iter().zip(&self.has_substitutes).filter_map(of_column);
        of_columns.chain(self.driver.note()).collect()
    }
}
