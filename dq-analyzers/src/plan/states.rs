//! The states of a whole plan.

use std::any::Any;

use dq_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::{NodeState, Plan};

/// What a [`Plan`] has learnt from some rows.
pub struct States {
    pub(crate) nodes: Vec<NodeState>,
    pub(crate) rejected: u64,
}

/// One state as bytes, under the identity of what it measures.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SavedState {
    /// The analyzer, its columns with their types, and its filter and groups.
    pub identity: String,
    /// Each group's key and state. Without groups there is one entry, with an empty key.
    groups: Vec<(Vec<u8>, Vec<u8>)>,
}

impl States {
    pub(super) fn empty(plan: &Plan) -> Self {
        let empty = |node: &super::Node| {
            NodeState::empty(&node.fold, plan.scopes[node.scope].groups.is_some())
        };
        Self { nodes: plan.nodes.iter().map(empty).collect(), rejected: 0 }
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

    /// Rows of the main table that could not be read and were set aside.
    pub fn rejected(&self) -> u64 {
        self.rejected
    }

    /// The bytes of memory held.
    pub fn size(&self) -> usize {
        let states = self.nodes.iter().flat_map(|node| node.entries().unwrap_or_default());
        states.map(|(key, state)| key.len() + state.size()).sum()
    }

    fn node(&self, node: usize) -> Result<&NodeState> {
        self.nodes
            .get(node)
            .ok_or_else(|| Error::State("it was made before the metric was added".into()))
    }

    pub(crate) fn get(&self, node: usize, group: &[u8]) -> Result<&dyn Any> {
        self.node(node)?.get(group)
    }

    pub(super) fn groups(&self, node: usize) -> Result<Vec<&[u8]>> {
        Ok(self.node(node)?.entries()?.into_iter().map(|(key, _)| key).collect())
    }
}

impl Plan {
    /// `states` as bytes.
    pub fn save(&self, states: &States) -> Result<Vec<SavedState>> {
        let save = |(node, state): (&super::Node, &NodeState)| {
            let groups =
                state.entries()?.into_iter().map(|(key, state)| Ok((key.to_vec(), state.save()?)));
            let mut groups = groups.collect::<Result<Vec<_>>>()?;
            groups.sort();
            Ok(SavedState { identity: node.identity.clone(), groups })
        };
        self.nodes.iter().zip(&states.nodes).map(save).collect()
    }

    /// The states that [`save`](Self::save) gave. Each one that this plan needs must be among them.
    pub fn load(&self, saved: &[SavedState]) -> Result<States> {
        let saved: std::collections::HashMap<_, _> =
            saved.iter().map(|state| (&state.identity, state)).collect();
        let mut states = self.empty_states();
        for (node, state) in self.nodes.iter().zip(&mut states.nodes) {
            let found = saved
                .get(&node.identity)
                .ok_or_else(|| Error::State(format!("it lacks {}", node.identity)))?;
            for (key, bytes) in &found.groups {
                state.update(&node.fold, key, |state| state.merge_saved(bytes));
            }
            state.entries()?;
        }
        Ok(states)
    }
}
