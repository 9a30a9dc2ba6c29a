//! The adapter for analyzers that have no grouped form: a plain state for each group.

use std::sync::Arc;

use dq_core::{Column, Result, Values};

use super::{GroupedRows, GroupedState, StateRef, Written};
use crate::algebra::{AnyAnalyzer, AnyState, Input, InputKind};
use crate::batch::Tally;
use crate::keys::KeyTable;

/// What a box and the allocations of a small state take beside [`AnyState::size`], which counts
/// neither those nor spare capacity.
const BYTES_PER_STATE: usize = 128;

/// Where the state of a group is, once it has one.
type Place = Option<Box<dyn AnyState>>;

pub(crate) struct BoxedStates {
    analyzer: Arc<dyn AnyAnalyzer>,
    states: Vec<Place>,
    bytes: usize,
}

/// Folds the `rows` of one group into its plain `state`.
pub(crate) fn update_state(
    analyzer: &dyn AnyAnalyzer,
    state: &mut dyn AnyState,
    columns: &[Column],
    rows: usize,
) -> Result<()> {
    let values = match (analyzer.input_kind(), columns) {
        (InputKind::Counts | InputKind::Values, [Column::Coded(coded)])
            if coded.dictionary().values().len() < rows =>
        {
            let mut tally = Tally::new(coded.dictionary());
            tally.add(coded);
            tally.into_values()?
        }
        (InputKind::Counts | InputKind::Values, [column]) => {
            Values::of_rows(&column.to_array()?, None)?
        }
        _ => return analyzer.update(state, Input::Rows(columns, rows)),
    };
    analyzer.update(state, Input::Values(&values))
}

fn bytes_of(state: &dyn AnyState) -> usize {
    BYTES_PER_STATE + 2 * state.size()
}

impl BoxedStates {
    pub(crate) fn new(analyzer: Arc<dyn AnyAnalyzer>) -> Self {
        Self { analyzer, states: Vec::new(), bytes: 0 }
    }

    pub(super) fn without_groups(&self) -> Self {
        Self::new(self.analyzer.clone())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.states.is_empty()
    }

    pub(super) fn get(&self, group: u32) -> Option<&dyn AnyState> {
        self.states.get(group as usize)?.as_deref()
    }

    fn place(states: &mut Vec<Place>, group: u32) -> &mut Place {
        let group = group as usize;
        if states.len() <= group {
            states.resize_with(group + 1, || None);
        }
        &mut states[group]
    }

    /// Applies `change` to the state of `group`, which is made if it is new.
    fn change(
        &mut self,
        group: u32,
        change: impl FnOnce(&dyn AnyAnalyzer, &mut dyn AnyState) -> Result<()>,
    ) -> Result<()> {
        let place = Self::place(&mut self.states, group);
        let before = place.as_deref().map_or(0, bytes_of);
        let state = place.get_or_insert_with(|| self.analyzer.empty()).as_mut();
        change(self.analyzer.as_ref(), state)?;
        self.bytes = (self.bytes + bytes_of(state)).saturating_sub(before);
        Ok(())
    }

    pub(super) fn absorb(&mut self, other: Self, ids: &[u32]) -> Result<()> {
        for (state, id) in other.states.into_iter().zip(ids) {
            let Some(state) = state else { continue };
            if self.get(*id).is_some() {
                self.merge_state(*id, state)?;
            } else {
                self.bytes += bytes_of(state.as_ref());
                *Self::place(&mut self.states, *id) = Some(state);
            }
        }
        Ok(())
    }
}

impl GroupedState for BoxedStates {
    fn emptied(&self) -> Box<dyn GroupedState> {
        Box::new(self.without_groups())
    }

    fn update(&mut self, rows: &GroupedRows, columns: &[Column], _: usize) -> Result<()> {
        rows.split(columns)?.try_for_each(|part| {
            self.change(part.group, |analyzer, state| {
                update_state(analyzer, state, &part.columns, part.rows.len())
            })
        })
    }

    fn pays_for_each_group(&self) -> bool {
        true
    }

    fn merge(&mut self, other: Box<dyn GroupedState>, ids: &[u32], _: usize) -> Result<()> {
        self.absorb(other.into_typed()?, ids)
    }

    fn merge_state(&mut self, group: u32, other: Box<dyn AnyState>) -> Result<()> {
        self.change(group, |_, state| state.merge(other))
    }

    fn seal(&mut self) -> Result<()> {
        self.states.iter_mut().flatten().try_for_each(|state| state.seal())
    }

    fn write(&self, groups: &[u32], to: &mut Written) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        for group in groups {
            to.section(|to| match self.get(*group) {
                Some(state) => state.save(&mut |piece| {
                    to.section(|to| {
                        to.bytes.extend_from_slice(piece);
                        Ok(())
                    })
                }),
                None => Ok(()),
            })?;
        }
        Ok(())
    }

    fn merge_written(
        &mut self,
        mut bytes: &[u8],
        _: &[KeyTable],
        ids: &[u32],
        _: usize,
    ) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        for id in ids {
            let mut pieces = Written::read_section(&mut bytes)?;
            while !pieces.is_empty() {
                let piece = Written::read_section(&mut pieces)?;
                self.change(*id, |_, state| state.merge_saved(piece))?;
            }
        }
        Ok(())
    }

    fn state(&self, group: Option<u32>) -> Result<StateRef<'_>> {
        Ok(match group.and_then(|group| self.get(group)) {
            Some(state) => StateRef::Kept(state),
            None => StateRef::Made(self.analyzer.empty()),
        })
    }

    fn size(&self) -> usize {
        self.bytes + size_of_val(&self.states[..])
    }
}
