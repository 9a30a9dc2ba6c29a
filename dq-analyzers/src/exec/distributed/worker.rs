//! One task's part in a distributed plan.

use std::collections::BTreeMap;
use std::sync::Arc;

use dq_core::{Error, Result, Source, State};
use serde::{Serialize, Serializer};

use super::partial_result::{PartialResult, encoded};
use super::replies::ShardReplies;
use super::rows::RowTester;
use crate::algebra::{foreign, typed};
use crate::exec::local::{Selection, scan_table};
use crate::groups::GroupTable;
use crate::keys::KeyTable;
use crate::measure::{NodeState, States};
use crate::plan::{Aggregate, Plan};
use crate::states::GroupedKeys;

/// Scans rows, merges partial results, or holds a shard of the keys.
pub struct Worker {
    plan: Plan,
    result: PartialResult,
    outbox: Outbox,
    shard: States,
}

/// A node, a group, and the short and the long records of one shard of its keys.
type ShardKeys<Bytes> = (usize, Bytes, [Bytes; 2]);

/// Written at once, where serde would write a byte at a time.
struct Bulk(Vec<u8>);

impl Serialize for Bulk {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(&self.0)
    }
}

/// Keys that were taken out of states, and wait to be sent.
struct Outbox {
    shards: usize,
    by_shard: BTreeMap<usize, Vec<ShardKeys<Bulk>>>,
    bytes: usize,
}

impl Outbox {
    fn take_from(&mut self, table: &mut KeyTable, node: usize, group: &[u8]) -> Result<()> {
        for (shard, records) in table.take_shards(self.shards)? {
            self.bytes += size_of::<ShardKeys<Bulk>>() + records[0].len() + records[1].len();
            let keys = (node, Bulk(group.to_vec()), records.map(Bulk));
            self.by_shard.entry(shard).or_default().push(keys);
        }
        Ok(())
    }

    /// Leaves only the counts of null rows in the key columns of `groups`, which are of `scope`.
    fn take_from_groups(
        &mut self,
        plan: &Plan,
        scope: usize,
        groups: &mut GroupTable,
    ) -> Result<()> {
        let encoder = plan.scopes[scope].groups.as_ref().ok_or_else(foreign)?;
        for (column, node) in plan.scopes[scope].nodes.iter().enumerate() {
            if !matches!(plan.nodes[*node].aggregate, Aggregate::Keys(_)) {
                continue;
            }
            let Some(keys) = groups.take_column(column) else { continue };
            let keys: GroupedKeys = keys.into_typed()?;
            for group in 0..groups.len() as u32 {
                let mut table = keys.tables.table(group);
                self.take_from(&mut table, *node, &encoder.stored_key(groups.index.key(group)))?;
                groups.change(column, |states| states.merge_state(group, Box::new(table)));
            }
        }
        Ok(())
    }
}

impl Worker {
    /// `plan` is equal to the driver's. Its keys are cut into so many `shards`.
    pub fn new(plan: Plan, shards: usize) -> Self {
        Self {
            result: PartialResult::empty(&plan),
            outbox: Outbox { shards, by_shard: BTreeMap::new(), bytes: 0 },
            shard: plan.empty_states(),
            plan,
        }
    }

    /// Its plan.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Scans some `rows` of one of the plan's tables.
    pub fn scan(&mut self, table: usize, rows: Arc<dyn Source>) -> Result<()> {
        let plan = &self.plan;
        let mut states = plan.empty_states();
        scan_table(plan, table, &plan.tables[table].1.over(rows), Selection::ALL, &mut states)?;
        // Keys cannot be taken out of groups that have spilled, so those go at once.
        for (scope, groups) in std::mem::take(&mut states.groups) {
            let all = self.result.states.groups.get_mut(&scope).ok_or_else(foreign)?;
            all.merge_changed(groups, |table| self.outbox.take_from_groups(plan, scope, table))?;
        }
        self.result.states.merge(states)
    }

    /// The bytes of the keys that [`take_keys`](Self::take_keys) would give.
    pub fn key_bytes(&mut self) -> usize {
        let tables = whole_key_tables(&mut self.result.states);
        self.outbox.bytes + tables.map(|(_, table)| table.size()).sum::<usize>()
    }

    /// Takes out the keys that were scanned so far: for each shard that gets any, its number and its keys.
    pub fn take_keys(&mut self) -> Result<Vec<(usize, Vec<u8>)>> {
        for (node, table) in whole_key_tables(&mut self.result.states) {
            self.outbox.take_from(table, node, &[])?;
        }
        self.outbox.bytes = 0;
        let taken = std::mem::take(&mut self.outbox.by_shard);
        taken.into_iter().map(|(shard, keys)| Ok((shard, encoded(&keys)?))).collect()
    }

    /// Adds keys that a worker took out. One worker must get all those of a shard.
    pub fn add_keys(&mut self, keys: &[u8]) -> Result<()> {
        let keys: Vec<ShardKeys<&[u8]>> =
            postcard::from_bytes(keys).map_err(|error| Error::State(error.to_string()))?;
        for (node, group, records) in keys {
            let table = KeyTable::of_shard(records)?;
            self.plan.merge_state(&mut self.shard, node, group, Ok(Box::new(table)));
            // A shard that lost keys, as to a full disk, must not reply for them.
            if let Some(error) = self.shard.node_failure(node) {
                return Err(error.clone());
            }
        }
        Ok(())
    }

    /// Merges another worker's partial result into this one's.
    pub fn add_partial_result(&mut self, result: &[u8]) -> Result<()> {
        self.result.add(&self.plan, result)
    }

    /// Once all its keys are added, puts in its partial result what the driver will ask of them. With
    /// no `broadcast` it replies to the first request of each metric that has no groups.
    pub fn reply(&mut self, broadcast: Option<&[u8]>) -> Result<()> {
        let replies = ShardReplies::receive(&self.plan, &mut self.shard, broadcast)?;
        self.result.replies.merge(replies.replay(&self.plan, &self.shard, broadcast.is_some()));
        Ok(())
    }

    /// Its states and replies, once its keys are taken out.
    pub fn partial_result(&self) -> Result<Vec<u8>> {
        self.result.encoded(&self.plan)
    }

    /// Prepares to run some `tests` of a [`RowQuery`](super::RowQuery). For one that goes by keys, all
    /// the keys of the rows' shards must have been added.
    pub fn into_tester(self, query: &[u8], tests: &[usize]) -> Result<RowTester> {
        RowTester::new(self.plan, self.shard, self.outbox.shards, query, tests)
    }
}

/// The key tables that have no groups, each with its node.
fn whole_key_tables(states: &mut States) -> impl Iterator<Item = (usize, &mut KeyTable)> {
    states.nodes.iter_mut().enumerate().filter_map(|(node, state)| match state {
        NodeState::Whole(Ok(state)) => Some((node, typed(state.as_mut()).ok()?)),
        _ => None,
    })
}
