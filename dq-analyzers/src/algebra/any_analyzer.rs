//! An analyzer of any type, whether of values or of rows.

use std::sync::Arc;

use arrow::datatypes::DataType;
use dq_core::{Analyzer, Column, Result, RowAnalyzer, Values};

use super::any_state::{AnyState, foreign, loaded, typed};

/// What an analyzer must be given. One that takes counts can also be given values.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum InputKind {
    /// The numbers of values and of nulls in one column.
    Counts,
    /// The values of one column, with weights.
    Values,
    /// Several columns, row by row.
    Rows,
}

#[derive(Clone, Copy)]
pub(crate) enum Input<'a> {
    Values(&'a Values),
    /// The columns, and the number of rows.
    Rows(&'a [Column], usize),
}

pub(crate) trait AnyAnalyzer: Send + Sync {
    fn identity(&self) -> String;
    fn input_kind(&self) -> InputKind;
    fn empty(&self) -> Box<dyn AnyState>;
    fn update(&self, state: &mut dyn AnyState, input: Input) -> Result<()>;
    /// Reads a saved piece of a state.
    fn load(&self, piece: &[u8]) -> Result<Box<dyn AnyState>>;
    /// Reads a piece that was saved from columns of the types `from`, for columns of the types `to`.
    fn convert(
        &self,
        piece: &[u8],
        from: &[DataType],
        to: &[DataType],
    ) -> Result<Option<Box<dyn AnyState>>>;
}

pub(crate) fn of_values(analyzer: impl Analyzer) -> Arc<dyn AnyAnalyzer> {
    Arc::new(OfValues(analyzer))
}

pub(crate) fn of_rows(analyzer: impl RowAnalyzer) -> Arc<dyn AnyAnalyzer> {
    Arc::new(OfRows(analyzer))
}

struct OfValues<A>(A);

impl<A: Analyzer> AnyAnalyzer for OfValues<A> {
    fn identity(&self) -> String {
        self.0.identity()
    }

    fn input_kind(&self) -> InputKind {
        if self.0.reads_values() { InputKind::Values } else { InputKind::Counts }
    }

    fn empty(&self) -> Box<dyn AnyState> {
        Box::new(self.0.empty())
    }

    fn update(&self, state: &mut dyn AnyState, input: Input) -> Result<()> {
        let Input::Values(values) = input else { return Err(foreign()) };
        self.0.update(typed(state)?, values)
    }

    fn load(&self, piece: &[u8]) -> Result<Box<dyn AnyState>> {
        Ok(Box::new(loaded::<A::State>(piece)?))
    }

    fn convert(
        &self,
        piece: &[u8],
        from: &[DataType],
        to: &[DataType],
    ) -> Result<Option<Box<dyn AnyState>>> {
        let state = self.0.convert(loaded(piece)?, &from[0], &to[0]);
        Ok(state.map(|state| Box::new(state) as _))
    }
}

struct OfRows<A>(A);

impl<A: RowAnalyzer> AnyAnalyzer for OfRows<A> {
    fn identity(&self) -> String {
        self.0.identity()
    }

    fn input_kind(&self) -> InputKind {
        InputKind::Rows
    }

    fn empty(&self) -> Box<dyn AnyState> {
        Box::new(self.0.empty())
    }

    fn update(&self, state: &mut dyn AnyState, input: Input) -> Result<()> {
        let Input::Rows(columns, rows) = input else { return Err(foreign()) };
        self.0.update(typed(state)?, columns, rows)
    }

    fn load(&self, piece: &[u8]) -> Result<Box<dyn AnyState>> {
        Ok(Box::new(loaded::<A::State>(piece)?))
    }

    fn convert(
        &self,
        piece: &[u8],
        from: &[DataType],
        to: &[DataType],
    ) -> Result<Option<Box<dyn AnyState>>> {
        let state = self.0.convert(loaded(piece)?, from, to);
        Ok(state.map(|state| Box::new(state) as _))
    }
}
