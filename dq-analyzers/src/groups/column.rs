//! States of a fixed size, as one vector for all the groups.

use std::sync::Arc;

use bytemuck::Pod;
use dq_core::{Column, Result, State};

use super::{BoxedStates, GroupedRows, GroupedState, StateRef, Written};
use crate::algebra::{AnyAnalyzer, AnyState};
use crate::keys::KeyTable;

/// The grouped form of a state: a few numbers for each group, which are updated in one loop.
pub(crate) trait GroupedForm: Clone + Send + Sync + 'static {
    type State: State;
    /// What one group holds.
    type Entry: Pod + Send + Sync;
    const EMPTY: Self::Entry;

    /// Absorbs each row into the entry of its group. Gives false, having changed nothing, if entries
    /// cannot hold these values.
    fn update(
        &self,
        entries: &mut [Self::Entry],
        groups: &[u32],
        columns: &[Column],
    ) -> Result<bool>;

    fn merge(entry: &mut Self::Entry, later: &Self::Entry);

    fn state(&self, entry: &Self::Entry) -> Self::State;

    /// The reverse of [`state`](Self::state), if an entry can hold `state`.
    fn entry(&self, state: &Self::State) -> Option<Self::Entry>;
}

pub(crate) struct StateColumn<F: GroupedForm> {
    form: F,
    entries: Vec<F::Entry>,
    /// What the entries cannot hold, such as sums of numbers that are wider than 64 bits.
    overflow: BoxedStates,
}

impl<F: GroupedForm> StateColumn<F> {
    /// `analyzer` makes the plain state.
    pub(crate) fn boxed(form: F, analyzer: Arc<dyn AnyAnalyzer>) -> Box<dyn GroupedState> {
        Box::new(Self { form, entries: Vec::new(), overflow: BoxedStates::new(analyzer) })
    }

    pub(crate) fn form(&self) -> &F {
        &self.form
    }

    /// The entries of the first groups, if those say everything. The other groups are empty.
    pub(crate) fn entries(&self) -> Option<&[F::Entry]> {
        self.overflow.is_empty().then_some(&self.entries)
    }

    fn entry(&self, group: u32) -> F::Entry {
        self.entries.get(group as usize).copied().unwrap_or(F::EMPTY)
    }

    fn grow(&mut self, groups: usize) {
        if self.entries.len() < groups {
            self.entries.resize(groups, F::EMPTY);
        }
    }
}

impl<F: GroupedForm> GroupedState for StateColumn<F> {
    fn emptied(&self) -> Box<dyn GroupedState> {
        let overflow = self.overflow.without_groups();
        Box::new(Self { form: self.form.clone(), entries: Vec::new(), overflow })
    }

    fn update(&mut self, rows: &GroupedRows, columns: &[Column], groups: usize) -> Result<()> {
        self.grow(groups);
        if self.form.update(&mut self.entries, rows.ids(), columns)? {
            return Ok(());
        }
        self.overflow.update(rows, columns, groups)
    }

    fn merge(&mut self, other: Box<dyn GroupedState>, ids: &[u32], groups: usize) -> Result<()> {
        let other: Self = other.into_typed()?;
        self.grow(groups);
        for (entry, id) in other.entries.iter().zip(ids) {
            F::merge(&mut self.entries[*id as usize], entry);
        }
        self.overflow.absorb(other.overflow, ids)
    }

    fn merge_state(&mut self, group: u32, state: Box<dyn AnyState>) -> Result<()> {
        self.grow(group as usize + 1);
        // The plain merge checks a state that may come from a forged file.
        let mut merged = self.form.state(&self.entry(group));
        AnyState::merge(&mut merged, state)?;
        let entry = self.form.entry(&merged);
        self.entries[group as usize] = entry.unwrap_or(F::EMPTY);
        if entry.is_some() { Ok(()) } else { self.overflow.merge_state(group, Box::new(merged)) }
    }

    fn seal(&mut self) -> Result<()> {
        self.overflow.seal()
    }

    fn write(&self, groups: &[u32], to: &mut Written) -> Result<()> {
        for group in groups {
            to.bytes.extend_from_slice(bytemuck::bytes_of(&self.entry(*group)));
        }
        self.overflow.write(groups, to)
    }

    fn merge_written(
        &mut self,
        bytes: &[u8],
        key_tables: &[KeyTable],
        ids: &[u32],
        groups: usize,
    ) -> Result<()> {
        let width = size_of::<F::Entry>();
        let (entries, overflow) = bytes
            .split_at_checked(ids.len() * width)
            .ok_or_else(crate::resources::Memory::damaged)?;
        self.grow(groups);
        for (entry, id) in entries.chunks_exact(width).zip(ids) {
            F::merge(&mut self.entries[*id as usize], &bytemuck::pod_read_unaligned(entry));
        }
        self.overflow.merge_written(overflow, key_tables, ids, groups)
    }

    fn state(&self, group: Option<u32>) -> Result<StateRef<'_>> {
        let mut state = self.form.state(&group.map_or(F::EMPTY, |group| self.entry(group)));
        if let Some(overflow) = group.and_then(|group| self.overflow.get(group)) {
            overflow.save(&mut |piece| state.merge_saved(piece))?;
        }
        Ok(StateRef::Made(Box::new(state)))
    }

    fn size(&self) -> usize {
        size_of_val(&self.entries[..]) + self.overflow.size()
    }
}
