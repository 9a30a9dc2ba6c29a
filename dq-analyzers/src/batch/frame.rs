//! A batch whose columns are found by reference rather than by position.

use std::sync::Arc;

use arrow::buffer::BooleanBuffer;
use dq_core::{Batch, Column, ColumnRef, Error, Form, Predicate, Request, Result};
use hashbrown::HashMap;

use super::{evaluate, trues};

/// The stored columns to read, each once.
#[derive(Default, Clone)]
pub(crate) struct Projection {
    columns: Vec<(usize, Form)>,
    positions: HashMap<(usize, Form), usize>,
}

impl Projection {
    /// Keeps `columns` at their positions, even if one is there twice.
    pub(crate) fn starting_with(columns: &[(usize, Form)]) -> Self {
        Self { columns: columns.to_vec(), positions: columns.iter().copied().zip(0..).collect() }
    }

    pub(crate) fn extend<'a>(&mut self, columns: impl IntoIterator<Item = &'a ColumnRef>) {
        for column in columns {
            self.positions.entry(column.stored_in()).or_insert_with(|| {
                self.columns.push(column.stored_in());
                self.columns.len() - 1
            });
        }
    }

    pub(crate) fn columns(&self) -> &[(usize, Form)] {
        &self.columns
    }

    pub(crate) fn request(&self) -> Request {
        Request::new(self.columns.clone())
    }
}

pub(crate) struct Frame<'a> {
    batch: &'a Batch,
    projection: &'a Projection,
    /// Each predicate's outcome by its address, so that scopes that share a filter evaluate it once.
    outcomes: HashMap<*const (), Result<BooleanBuffer>>,
}

impl<'a> Frame<'a> {
    pub(crate) fn new(batch: &'a Batch, projection: &'a Projection) -> Self {
        Self { batch, projection, outcomes: HashMap::new() }
    }

    pub(crate) fn rows(&self) -> usize {
        self.batch.rows
    }

    pub(crate) fn column(&self, column: &ColumnRef) -> Result<Column> {
        let top = self
            .projection
            .positions
            .get(&column.stored_in())
            .and_then(|at| self.batch.columns.get(*at));
        column.extract(top.ok_or_else(|| {
            Error::Invalid(format!("the source did not supply `{}`", column.name()))
        })?)
    }

    pub(crate) fn columns(&self, columns: &[ColumnRef]) -> Result<Vec<Column>> {
        columns.iter().map(|column| self.column(column)).collect()
    }

    /// The rows of `columns` that are `in_scope`, or all of them.
    pub(crate) fn columns_in(
        &self,
        columns: &[ColumnRef],
        in_scope: Option<&BooleanBuffer>,
    ) -> Result<Vec<Column>> {
        let columns = self.columns(columns)?;
        let Some(keep) = in_scope else { return Ok(columns) };
        columns.iter().map(|column| column.filter(keep)).collect()
    }

    /// The rows for which `predicate` is true.
    pub(crate) fn where_true(&mut self, predicate: &Arc<dyn Predicate>) -> Result<BooleanBuffer> {
        let address = Arc::as_ptr(predicate).cast::<()>();
        if let Some(known) = self.outcomes.get(&address) {
            return known.clone();
        }
        let outcome = self
            .columns(predicate.columns())
            .and_then(|columns| evaluate(predicate, &columns, self.rows()));
        self.outcomes.entry(address).or_insert(outcome.map(|outcome| trues(&outcome))).clone()
    }
}
