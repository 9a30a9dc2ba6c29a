use arrow::datatypes::DataType;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::array::types::are_alike;
use crate::array::{Column, Values};
use crate::error::Result;

/// An analyzer's partial aggregate of some rows.
///
/// Merging is associative and the empty state is its identity, so any split of a table gives the
/// state of the whole. The same merge serves threads, files and stored partitions.
#[doc(alias = "accumulator")]
pub trait State: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Absorbs the state of rows that come later in the input.
    fn merge(&mut self, other: Self) -> Result<()>;

    /// Called on a worker thread when a unit of work ends. Work done here runs in parallel, which
    /// work done in [`merge`](Self::merge) does not.
    fn seal(&mut self) -> Result<()> {
        Ok(())
    }

    /// Hands `save` states that merge into this one. A state that grows with the data gives many
    /// small ones, so that it is saved and loaded as a stream.
    #[doc(alias = "chunks")]
    fn pieces(&self, save: &mut dyn FnMut(&Self) -> Result<()>) -> Result<()> {
        save(self)
    }

    /// The bytes of memory held.
    fn size(&self) -> usize {
        size_of::<Self>()
    }
}

/// Folds the values of one column into a state, in no particular order.
///
/// Values come with weights, so that work on a dictionary-encoded column is done once for each
/// distinct value rather than once for each row.
#[doc(alias = "aggregate")]
pub trait Analyzer: Send + Sync + 'static {
    /// The partial aggregate.
    type State: State;

    /// Names the analyzer and its settings. Equal identities on the same column and filter share
    /// one state, and a stored state is only loaded under the identity that saved it.
    fn identity(&self) -> String;

    /// The state of no rows.
    fn empty(&self) -> Self::State;

    /// Absorbs some values.
    fn update(&self, state: &mut Self::State, values: &Values) -> Result<()>;

    /// False if only [`Values::count`] and [`Values::nulls`] are used, which a file's footer may
    /// then supply without a scan.
    fn reads_values(&self) -> bool {
        true
    }

    /// Makes a stored state of a column of type `from` into that of the same values as `to`, or gives
    /// `None` if it cannot. By default the types must be the same.
    fn convert(&self, state: Self::State, from: &DataType, to: &DataType) -> Option<Self::State> {
        are_alike(from, to).then_some(state)
    }
}

/// Folds several columns, row by row, into a state.
pub trait RowAnalyzer: Send + Sync + 'static {
    /// The partial aggregate.
    type State: State;

    /// As [`Analyzer::identity`].
    fn identity(&self) -> String;

    /// The state of no rows.
    fn empty(&self) -> Self::State;

    /// Absorbs `rows` rows, all of them in scope.
    fn update(&self, state: &mut Self::State, columns: &[Column], rows: usize) -> Result<()>;

    /// As [`Analyzer::convert`], with the type of each column. A column of nulls may take any type.
    fn convert(
        &self,
        state: Self::State,
        from: &[DataType],
        to: &[DataType],
    ) -> Option<Self::State> {
        let fits = |(from, to): (&DataType, &DataType)| from.is_null() || are_alike(from, to);
        from.iter().zip(to).all(fits).then_some(state)
    }
}
