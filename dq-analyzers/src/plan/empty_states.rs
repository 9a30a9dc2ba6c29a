//! The states that a plan starts from, and whether some states are a plan's.

use dq_core::Result;

use super::{Node, Plan};
use crate::algebra::foreign;
use crate::groups::{GroupTable, Groups};
use crate::measure::{NodeState, States};

/// The least and the most that the groups of a scope hold before they become a run, which can spill.
const TABLE_BYTES: [usize; 2] = [64 << 10, 64 << 20];

impl Plan {
    /// The states of no rows.
    pub fn empty_states(&self) -> States {
        let grouped = (0..self.scopes.len()).filter(|scope| self.scopes[*scope].groups.is_some());
        States {
            nodes: self.nodes.iter().map(|node| self.empty_state(node)).collect(),
            groups: grouped.map(|scope| (scope, self.empty_groups(scope))).collect(),
            rejected: 0,
            fingerprint: self.fingerprint(),
            has_pushed_rows: false,
            remote: None,
        }
    }

    pub(crate) fn empty_state(&self, node: &Node) -> NodeState {
        match self.scopes[node.scope].groups {
            Some(_) => NodeState::Grouped { scope: node.scope, column: node.position },
            None => NodeState::Whole(Ok(node.analyzer.empty())),
        }
    }

    pub(crate) fn empty_groups(&self, scope: usize) -> Groups {
        /// A scope has a table in each running unit, and two where units are merged.
        const TABLES: usize = 8;
        let nodes = self.scopes[scope].nodes.iter().map(|node| &self.nodes[*node]);
        let table = GroupTable::new(nodes.map(|node| node.grouped_state(&self.memory)));
        let share = self.memory.working_bytes() / TABLES / self.grouped_scopes.max(1);
        Groups::new(table, self.memory.clone(), share.clamp(TABLE_BYTES[0], TABLE_BYTES[1]))
    }

    /// The states of no rows, made once for all the metrics.
    pub(crate) fn states_of_no_rows(&self) -> &States {
        self.no_rows.get_or_init(|| self.empty_states())
    }

    /// Fails unless this plan or an equal one made `states`, perhaps before its last metrics were added.
    pub(crate) fn check_made(&self, states: &States) -> Result<()> {
        let last = self.nodes.get(..states.nodes.len()).and_then(<[_]>::last);
        last.filter(|node| node.fingerprint == states.fingerprint).map(drop).ok_or_else(foreign)
    }

    /// Fails unless `states` have a state for every node.
    pub(crate) fn check_current(&self, states: &States) -> Result<()> {
        self.check_made(states)?;
        states.node(self.nodes.len() - 1).map(drop)
    }
}
