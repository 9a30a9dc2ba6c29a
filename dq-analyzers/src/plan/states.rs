//! The states of a whole plan.

use std::any::Any;

use dq_core::{Error, Result, State};

use super::{NodeState, Plan, StateId};
use crate::{Slot, StateView};

/// What a [`Plan`] has learnt from some rows.
pub struct States {
    pub(crate) nodes: Vec<NodeState>,
    pub(crate) rejected: u64,
    /// Answers for the key tables, if those are spread over a cluster.
    pub(crate) survey: Option<std::sync::Arc<crate::spread::Survey>>,
}

impl States {
    pub(super) fn empty(plan: &Plan) -> Self {
        let empty = |node: &super::Node| {
            NodeState::empty(&node.fold, plan.scopes[node.scope].groups.is_some())
        };
        Self { nodes: plan.nodes.iter().map(empty).collect(), rejected: 0, survey: None }
    }

    /// Absorbs the states that the same plan, or an equal one, made of later rows.
    pub fn merge(&mut self, other: Self) -> Result<()> {
        if self.nodes.len() != other.nodes.len() {
            return Err(Error::State("it belongs to another plan".into()));
        }
        self.nodes.iter_mut().zip(other.nodes).for_each(|(state, other)| state.merge(other));
        self.rejected += other.rejected;
        Ok(())
    }

    /// The state that [`Plan::fold`] asked for, or the error that kept it from being computed.
    pub fn of<S: State>(&self, slot: Slot<S>) -> Result<&S> {
        StateView { states: self, group: &[] }.get(slot)
    }

    /// Rows of the main table that could not be read and were set aside.
    pub fn rejected(&self) -> u64 {
        self.rejected
    }

    /// Counts more such rows, which a saved state knows of.
    pub fn add_rejected(&mut self, rows: u64) {
        self.rejected += rows;
    }

    /// Makes `error` the outcome of every metric that needs `state`.
    pub fn fail(&mut self, state: StateId, error: &Error) {
        self.nodes.get_mut(state.0).into_iter().for_each(|node| node.fail(error));
    }

    /// Why `state` could not be computed, if it could not.
    pub fn failure(&self, state: StateId) -> Option<&Error> {
        match self.nodes.get(state.0) {
            Some(NodeState::Failed(error)) => Some(error),
            _ => None,
        }
    }

    /// The bytes of memory held.
    pub fn size(&self) -> usize {
        let states = self.nodes.iter().flat_map(|node| node.entries().unwrap_or_default());
        states.map(|(key, state)| key.len() + state.size()).sum()
    }

    pub(super) fn node(&self, node: usize) -> Result<&NodeState> {
        self.nodes
            .get(node)
            .ok_or_else(|| Error::State("it was made before the metric was added".into()))
    }

    pub(crate) fn get(&self, node: usize, group: &[u8]) -> Result<&dyn Any> {
        self.node(node)?.get(group)
    }

    pub(crate) fn groups(&self, node: usize) -> Result<Vec<&[u8]>> {
        Ok(self.node(node)?.entries()?.into_iter().map(|(key, _)| key).collect())
    }
}
