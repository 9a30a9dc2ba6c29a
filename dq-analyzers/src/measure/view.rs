//! The states of the whole table or of one group, as a metric reads them.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::OnceLock;

use dq_core::{Result, State};

use super::{NodeState, States};
use crate::algebra::{AnyState, foreign};
use crate::groups::{GroupTable, StateRef};
use crate::keys::{KeyTable, Keys, Remote};

/// Where a state will be found once the table is scanned.
pub struct Slot<S> {
    node: usize,
    state: PhantomData<fn() -> S>,
}

impl<S> Slot<S> {
    pub(crate) fn new(node: usize) -> Self {
        Self { node, state: PhantomData }
    }

    pub(crate) fn node(self) -> usize {
        self.node
    }
}

impl<S> Clone for Slot<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for Slot<S> {}

/// One group of a scope.
pub(crate) struct Group<'a> {
    scope: usize,
    table: &'a GroupTable,
    /// `None` for a group that has no rows in this scope.
    id: Option<u32>,
    /// The plain states that were made from its columns, which views borrow.
    made: OnceLock<Box<MadeState>>,
}

/// A link in a list that grows behind a shared reference.
struct MadeState {
    column: usize,
    state: Box<dyn AnyState>,
    next: OnceLock<Box<MadeState>>,
}

impl<'a> Group<'a> {
    pub(crate) fn new(scope: usize, table: &'a GroupTable, id: Option<u32>) -> Self {
        Self { scope, table, id, made: OnceLock::new() }
    }

    fn state(&self, column: usize) -> Result<&dyn AnyState> {
        let mut end = &self.made;
        while let Some(made) = end.get() {
            if made.column == column {
                return Ok(made.state.as_ref());
            }
            end = &made.next;
        }
        match self.table.column(column)?.state(self.id)? {
            StateRef::Kept(state) => Ok(state),
            StateRef::Made(state) => {
                // If another thread was first, the search goes on past its link.
                _ = end.set(Box::new(MadeState { column, state, next: OnceLock::new() }));
                self.state(column)
            }
        }
    }
}

/// What a [preparation](super::Measure::with_preparation) gave.
pub(crate) type Prepared = Result<Option<Box<dyn Any + Send + Sync>>>;

/// The states of the whole table, or of one group.
#[derive(Clone, Copy)]
pub struct StateView<'a> {
    states: &'a States,
    pub(crate) group: Option<&'a Group<'a>>,
    /// The group of the other dataset that this one is paired with.
    pub(crate) paired: Option<&'a Group<'a>>,
    pub(crate) prepared: Option<&'a Prepared>,
    /// Whether it is read for the explanation of a failure.
    pub(crate) is_explanation: bool,
}

impl<'a> StateView<'a> {
    /// The states that have no groups.
    pub(crate) fn new(states: &'a States) -> Self {
        Self { states, group: None, paired: None, prepared: None, is_explanation: false }
    }

    /// The states of the other dataset, or of its group that this one is paired with.
    pub(crate) fn target(&self) -> Self {
        Self { group: self.paired, ..*self }
    }

    /// The state in `slot`, or the error that kept it from being computed.
    pub fn get<S: State>(&self, slot: Slot<S>) -> Result<&'a S> {
        let state: &dyn Any = match self.states.node(slot.node)? {
            NodeState::Whole(state) => state.as_deref().map_err(Clone::clone)?,
            NodeState::Grouped { scope, column } => self
                .group
                .filter(|group| group.scope == *scope)
                .ok_or_else(foreign)?
                .state(*column)?,
        };
        state.downcast_ref().ok_or_else(foreign)
    }

    /// The keys in `slot`, wherever they are.
    pub(crate) fn keys(&self, slot: Slot<KeyTable>) -> Result<Keys<'a>> {
        let table = self.get(slot)?;
        let group = match (self.states.node(slot.node)?, self.group) {
            (NodeState::Grouped { .. }, Some(Group { id: None, .. })) => {
                return Ok(Keys::local(table));
            }
            (NodeState::Grouped { .. }, Some(Group { table, id: Some(id), .. })) => {
                Some(table.index.key(*id))
            }
            _ => None,
        };
        let remote = self.states.remote.as_deref().map(|shards| Remote {
            shards,
            node: slot.node,
            group,
            is_explanation: self.is_explanation,
        });
        Ok(Keys { table, remote })
    }

    /// What the metric's [preparation](super::Measure::with_preparation) gave, if there was one.
    pub(crate) fn prepared<T: Any>(&self) -> Result<Option<&'a T>> {
        match self.prepared {
            Some(Ok(Some(prepared))) => prepared.downcast_ref().map(Some).ok_or_else(foreign),
            Some(Err(error)) => Err(error.clone()),
            Some(Ok(None)) | None => Ok(None),
        }
    }
}
