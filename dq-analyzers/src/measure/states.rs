//! The states of a whole plan.

use std::collections::BTreeMap;
use std::sync::Arc;

use dq_core::{Error, Result};

use crate::algebra::{AnyState, foreign};
use crate::groups::Groups;
use crate::keys::RemoteReduce;

/// What a [`Plan`](crate::Plan) has learnt from some rows.
pub struct States {
    pub(crate) nodes: Vec<NodeState>,
    /// By scope, for the scopes that have groups.
    pub(crate) groups: BTreeMap<usize, Groups>,
    pub(crate) rejected: u64,
    /// The plan's, when these were made.
    pub(crate) fingerprint: u64,
    /// Whether they hold rows that the table's source does not have.
    pub(crate) has_pushed_rows: bool,
    /// Reduces the key tables, if those are on other machines.
    pub(crate) remote: Option<Arc<dyn RemoteReduce>>,
}

pub(crate) enum NodeState {
    /// The state of the whole scope. An error stays with its node.
    Whole(Result<Box<dyn AnyState>>),
    /// It is a column of a scope's groups.
    Grouped { scope: usize, column: usize },
}

impl NodeState {
    /// Applies `change` to a state of the whole scope that has not failed.
    pub(crate) fn change(&mut self, change: impl FnOnce(&mut dyn AnyState) -> Result<()>) {
        if let Self::Whole(Ok(state)) = self
            && let Err(error) = change(state.as_mut())
        {
            *self = Self::Whole(Err(error));
        }
    }

    /// Absorbs the state of later rows, if it is of the whole scope.
    pub(crate) fn merge(&mut self, other: Self) {
        if let Self::Whole(other) = other {
            self.change(|state| state.merge(other?));
        }
    }

    pub(crate) fn has_failed(&self) -> bool {
        matches!(self, Self::Whole(Err(_)))
    }
}

impl States {
    /// Absorbs the states that the same plan, or an equal one, made of later rows.
    pub fn merge(&mut self, other: Self) -> Result<()> {
        if self.fingerprint != other.fingerprint {
            return Err(foreign());
        }
        for (state, other) in self.nodes.iter_mut().zip(other.nodes) {
            state.merge(other);
        }
        for (groups, other) in self.groups.values_mut().zip(other.groups.into_values()) {
            groups.merge(other);
        }
        self.rejected += other.rejected;
        self.has_pushed_rows |= other.has_pushed_rows;
        Ok(())
    }

    /// Rows of the main table that could not be read and were quarantined.
    pub fn rejected(&self) -> u64 {
        self.rejected
    }

    /// The bytes of memory held.
    pub fn size(&self) -> usize {
        let of_node = |node: &NodeState| match node {
            NodeState::Whole(Ok(state)) => state.size(),
            _ => 0,
        };
        self.nodes.iter().map(of_node).chain(self.groups.values().map(Groups::size)).sum()
    }

    pub(crate) fn node(&self, node: usize) -> Result<&NodeState> {
        self.nodes.get(node).ok_or_else(too_early)
    }

    pub(crate) fn groups_of(&self, scope: usize) -> Result<&Groups> {
        self.groups.get(&scope).ok_or_else(too_early)
    }

    /// Makes `error` the outcome of every metric that needs `node`.
    pub(crate) fn fail_node(&mut self, node: usize, error: &Error) {
        match self.nodes.get_mut(node) {
            Some(NodeState::Grouped { scope, column }) => {
                if let Some(groups) = self.groups.get_mut(scope) {
                    groups.table.fail(*column, error);
                }
            }
            Some(whole) => whole.change(|_| Err(error.clone())),
            None => {}
        }
    }

    /// Why `node` could not be computed, if it could not.
    pub(crate) fn node_failure(&self, node: usize) -> Option<&Error> {
        match self.nodes.get(node)? {
            NodeState::Whole(state) => state.as_ref().err(),
            NodeState::Grouped { scope, column } => self.groups.get(scope)?.failure(*column),
        }
    }
}

fn too_early() -> Error {
    Error::State("it was made before the metric was added".into())
}
