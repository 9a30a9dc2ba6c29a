//! Single states, in pieces, for whoever stores them and brings them back.

use dq_core::{ColumnRef, Error, Result};

use crate::algebra::{AnyState, foreign};
use crate::groups::GroupTable;
use crate::measure::{NodeState, States};
use crate::plan::{MAIN, Plan};

/// One of the states that a [`Plan`] computes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct StateId(pub(crate) usize);

#[doc(hidden)]
impl Plan {
    /// The states of the main table. The first counts its rows.
    pub fn state_ids(&self) -> Vec<StateId> {
        let is_of_main = |node: &usize| self.scopes[self.nodes[*node].scope].table == MAIN;
        (0..self.nodes.len()).filter(is_of_main).map(StateId).collect()
    }

    /// The analyzer, its columns with their types, and its filter and groups. Stored states are
    /// [recognised](Self::origin) by it.
    pub fn identity(&self, state: StateId) -> &str {
        &self.nodes[state.0].identity
    }

    /// Every column that a state depends on, those of its filter and groups included.
    pub fn columns_behind(&self, state: StateId) -> Vec<&ColumnRef> {
        let node = &self.nodes[state.0];
        node.columns.iter().chain(self.scopes[node.scope].columns()).collect()
    }

    /// Whether the same rows could give another state at another time.
    pub fn reads_clock(&self, state: StateId) -> bool {
        self.nodes[state.0].reads_clock
    }

    /// Hands `write` a state in pieces, each with the key of its group.
    pub fn save(
        &self,
        states: &States,
        state: StateId,
        mut write: impl FnMut(&[u8], &[u8]) -> Result<()>,
    ) -> Result<()> {
        let (scope, column) = match states.node(state.0)? {
            NodeState::Whole(Ok(state)) => return state.save(&mut |piece| write(&[], piece)),
            NodeState::Whole(Err(error)) => return Err(self.redact(error.clone())),
            NodeState::Grouped { scope, column } => (*scope, *column),
        };
        let encoder = self.scopes[scope].groups.as_ref().ok_or_else(foreign)?;
        let mut save_groups = |table: &GroupTable| {
            let states = table.column(column).map_err(|error| self.redact(error))?;
            let with_key = |group: u32| (encoder.stored_key(table.index.key(group)), group);
            let mut groups: Vec<_> = (0..table.len() as u32).map(with_key).collect();
            groups.sort_unstable();
            for (key, group) in groups {
                states.state(Some(group))?.get().save(&mut |piece| write(&key, piece))?;
            }
            Ok(())
        };
        let reader = states.groups_of(scope)?.reader(&[column])?;
        (0..reader.partitions()).try_for_each(|partition| reader.read(partition, &mut save_groups))
    }

    /// Merges in one piece that [`save`](Self::save) wrote of a state with the same identity. If that
    /// fails, so does the state.
    pub fn merge_saved(&self, states: &mut States, state: StateId, group: &[u8], piece: &[u8]) {
        self.merge_state(states, state.0, group, self.nodes[state.0].analyzer.load(piece));
    }

    /// Merges a plain `state` into that of `node`, in the group whose key is stored as `group`.
    pub(crate) fn merge_state(
        &self,
        states: &mut States,
        node: usize,
        group: &[u8],
        state: Result<Box<dyn AnyState>>,
    ) {
        match states.nodes.get_mut(node) {
            Some(NodeState::Grouped { scope, column }) => {
                if let Some(encoder) = &self.scopes[*scope].groups
                    && let Some(groups) = states.groups.get_mut(scope)
                {
                    groups.merge_state(*column, encoder.key_of_stored(group).as_key(), state);
                }
            }
            Some(whole) => whole.merge(NodeState::Whole(state)),
            None => {}
        }
    }
}

#[doc(hidden)]
impl States {
    /// Counts more rows that could not be read, which a saved state knows of.
    pub fn add_rejected(&mut self, rows: u64) {
        self.rejected += rows;
    }

    /// Makes `error` the outcome of every metric that needs `state`.
    pub fn fail(&mut self, state: StateId, error: &Error) {
        self.fail_node(state.0, error);
    }

    /// Why `state` could not be computed, if it could not.
    pub fn failure(&self, state: StateId) -> Option<&Error> {
        self.node_failure(state.0)
    }
}
