//! One state, for all the groups of a table.

use std::any::Any;

use dq_core::{Column, Result};

use super::GroupedRows;
use crate::algebra::{AnyState, foreign};
use crate::keys::KeyTable;

/// A group that it has not heard of has the empty state.
pub(crate) trait GroupedState: Any + Send + Sync {
    /// The same state, of no groups.
    fn emptied(&self) -> Box<dyn GroupedState>;

    /// Absorbs a batch. No id in it is as great as `groups`.
    fn update(&mut self, rows: &GroupedRows, columns: &[Column], groups: usize) -> Result<()>;

    /// Whether an update costs for each group of a batch, so that larger batches are quicker.
    fn pays_for_each_group(&self) -> bool {
        false
    }

    /// Absorbs the later rows of `other`, whose groups have the `ids` here.
    fn merge(&mut self, other: Box<dyn GroupedState>, ids: &[u32], groups: usize) -> Result<()>;

    /// Absorbs a plain state of later rows.
    fn merge_state(&mut self, group: u32, state: Box<dyn AnyState>) -> Result<()>;

    /// As [`State::seal`](dq_core::State::seal).
    fn seal(&mut self) -> Result<()>;

    /// Appends the states of `groups`, in a form that only this process reads.
    fn write(&self, groups: &[u32], to: &mut Written) -> Result<()>;

    /// As [`merge`](Self::merge), for the `bytes` that one [`write`](Self::write) appended.
    fn merge_written(
        &mut self,
        bytes: &[u8],
        key_tables: &[KeyTable],
        ids: &[u32],
        groups: usize,
    ) -> Result<()>;

    /// The plain state of a group, or of no rows.
    fn state(&self, group: Option<u32>) -> Result<StateRef<'_>>;

    /// The bytes of memory held, apart from what spills by itself.
    fn size(&self) -> usize;
}

impl dyn GroupedState {
    pub(crate) fn typed<G: GroupedState>(&self) -> Result<&G> {
        (self as &dyn Any).downcast_ref().ok_or_else(foreign)
    }

    pub(crate) fn into_typed<G: GroupedState>(self: Box<Self>) -> Result<G> {
        Ok(*(self as Box<dyn Any>).downcast().map_err(|_| foreign())?)
    }
}

/// What states are written to.
#[derive(Default)]
pub(crate) struct Written {
    pub(crate) bytes: Vec<u8>,
    /// Large tables of keys, which spill by themselves.
    pub(crate) key_tables: Vec<KeyTable>,
}

impl Written {
    /// Appends what `write` does, after its length.
    pub(super) fn section(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let header = self.bytes.len();
        self.bytes.extend_from_slice(&0usize.to_ne_bytes());
        let start = self.bytes.len();
        write(self)?;
        let length = self.bytes.len() - start;
        self.bytes[header..start].copy_from_slice(&length.to_ne_bytes());
        Ok(())
    }

    /// Takes the first [section](Self::section) off `bytes`.
    pub(super) fn read_section<'a>(bytes: &mut &'a [u8]) -> Result<&'a [u8]> {
        let damaged = crate::resources::Memory::damaged;
        let (length, rest) = bytes.split_first_chunk().ok_or_else(damaged)?;
        *bytes = rest;
        bytes.split_off(..usize::from_ne_bytes(*length)).ok_or_else(damaged)
    }
}

/// A plain state that is kept, or that was made from a column.
pub(crate) enum StateRef<'a> {
    Kept(&'a dyn AnyState),
    Made(Box<dyn AnyState>),
}

impl StateRef<'_> {
    pub(crate) fn get(&self) -> &dyn AnyState {
        match self {
            Self::Kept(state) => *state,
            Self::Made(state) => state.as_ref(),
        }
    }
}
