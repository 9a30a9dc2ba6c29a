//! The mergeable state of a text column.

use dq_analyzers::internal::{Extremes, add_rows};
use dq_core::names::excerpt;
use dq_core::text::DateOrder;
use dq_core::{Result, State};
use serde::{Deserialize, Serialize};

use crate::profile::{ColumnType, NearType};
use crate::scan::numbers::{Statistics, Sums};
use crate::scan::shape::Shape;

/// The values of each type that are kept to show.
pub(super) const MAX_EXAMPLES: usize = 5;
pub(super) const DATE_ORDERS: [DateOrder; 2] = [DateOrder::DayFirst, DateOrder::MonthFirst];

#[derive(Serialize, Deserialize)]
pub(in crate::scan) struct TextState {
    pub(super) lengths: Extremes,
    /// By [`ColumnType`].
    pub(super) counts: [u64; 7],
    pub(super) examples: [Vec<String>; 7],
    pub(super) shape: Shape,
    pub(super) numbers: Option<Statistics>,
    /// While the numbers are plain numerals that fit 38 digits.
    pub(super) exact: Option<Sums>,
    /// In each of [`DATE_ORDERS`].
    pub(super) times: [Option<Statistics>; 2],
    /// Whether the two orders give different times.
    pub(super) is_ambiguous: bool,
}

/// A candidate type survives only if neither side has ruled it out.
fn merge_candidates<S: State>(left: &mut Option<S>, right: Option<S>) -> Result<()> {
    match (left.as_mut(), right) {
        (Some(left), Some(right)) => return left.merge(right),
        _ => *left = None,
    }
    Ok(())
}

impl State for TextState {
    fn merge(&mut self, other: Self) -> Result<()> {
        self.counts
            .iter_mut()
            .zip(other.counts)
            .try_for_each(|(left, more)| add_rows(left, more))?;
        for (kind, examples) in other.examples.iter().enumerate() {
            examples.iter().for_each(|example| self.keep_example(kind, example));
        }
        self.shape.merge(other.shape);
        self.is_ambiguous |= other.is_ambiguous;
        self.times
            .iter_mut()
            .zip(other.times)
            .try_for_each(|(left, right)| merge_candidates(left, right))?;
        merge_candidates(&mut self.numbers, other.numbers)?;
        merge_candidates(&mut self.exact, other.exact)?;
        self.lengths.merge(other.lengths)
    }

    fn size(&self) -> usize {
        size_of::<Self>()
            + self.times.iter().chain([&self.numbers]).flatten().map(State::size).sum::<usize>()
    }
}

impl TextState {
    #[inline]
    pub(super) fn keep_example(&mut self, kind: usize, text: &str) {
        let examples = &mut self.examples[kind];
        if examples.len() < MAX_EXAMPLES
            && !examples
                .iter()
                .any(|known| known == text || known.ends_with('…') && *known == excerpt(text))
        {
            examples.push(excerpt(text));
        }
    }

    pub(super) fn rows_that_fit(&self, data_type: ColumnType) -> u64 {
        ColumnType::ALL
            .iter()
            .filter(|(_, kind)| data_type.holds(*kind))
            .map(|(_, kind)| self.counts[*kind as usize])
            .sum()
    }

    /// The values that are not of `data_type`.
    pub(super) fn invalid_values(&self, data_type: ColumnType) -> NearType {
        let others = ColumnType::ALL.iter().filter(|(_, kind)| !data_type.holds(*kind));
        let misfit_count = others.clone().map(|(_, kind)| self.counts[*kind as usize]).sum();
        let misfits = others
            .flat_map(|(_, kind)| &self.examples[*kind as usize])
            .take(MAX_EXAMPLES)
            .cloned()
            .collect();
        NearType { data_type, misfit_count, misfits }
    }
}
