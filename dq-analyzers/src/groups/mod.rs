//! The states of a `by`, as columns.
//!
//! One [index](GroupIndex) maps each key to a dense id, and each state is a column over those ids. A
//! table of many groups is cut by hash into a *run* of 256 partitions, which can spill. Merging then
//! only gathers runs, and at the end each partition is merged and read by itself.

mod boxed;
mod column;
mod index;
mod reader;
mod rows;
mod run;
mod state;
mod table;

use std::sync::Arc;

pub(crate) use boxed::{BoxedStates, update_state};
pub(crate) use column::{GroupedForm, StateColumn};
use dq_core::{Error, Result};
pub(crate) use index::GroupIndex;
pub(crate) use reader::GroupReader;
pub(crate) use rows::{GroupFinder, GroupedRows};
pub(crate) use state::{GroupedState, StateRef, Written};
pub(crate) use table::GroupTable;

use self::run::{PARTITIONS, Run, RunWriter, partition_of};
use crate::algebra::AnyState;
use crate::keys::Key;
use crate::resources::Memory;

/// A unit with this many groups makes its own run. Merging its table into another would be done on
/// one thread, and mostly outside the cache.
const MIN_RUN_GROUPS: usize = 1 << 14;
/// Below this size, runs are not checked for groups that repeat across them.
const MIN_COMPACTION_BYTES: usize = 32 << 20;

/// The groups of one scope, with all their states.
///
/// Rows merge in input order, whether in the table or in runs. When a run is made depends on sizes
/// alone, so results have the same bits at any number of threads.
pub(crate) struct Groups {
    /// The earlier rows.
    runs: Vec<Run>,
    /// The later rows. A column that has failed stays so here.
    pub(crate) table: GroupTable,
    memory: Arc<Memory>,
    max_table_bytes: usize,
    /// The size of the runs when they were last checked for repeats.
    compacted_bytes: usize,
}

impl Groups {
    pub(crate) fn new(table: GroupTable, memory: Arc<Memory>, max_table_bytes: usize) -> Self {
        Self { runs: Vec::new(), table, memory, max_table_bytes, compacted_bytes: 0 }
    }

    /// To be called when the table has grown. Gives whether it was emptied, so that its ids are void.
    pub(crate) fn grew(&mut self) -> bool {
        let is_full = self.table.size() > self.max_table_bytes;
        if is_full {
            self.flush();
        }
        is_full
    }

    /// Called on a worker thread when a unit of work ends.
    pub(crate) fn seal(&mut self) {
        self.table.seal();
        if self.table.len() >= MIN_RUN_GROUPS {
            self.flush();
        }
    }

    /// Moves the table's groups to a run.
    fn flush(&mut self) {
        if self.table.len() == 0 {
            return;
        }
        self.table.seal();
        let run = Run::of(&self.table, partition_of).and_then(|run| run.stored(&self.memory));
        self.table = self.table.emptied();
        match run {
            Ok(run) => self.runs.push(run),
            Err(error) => self.table.fail_all(&error),
        }
    }

    /// Absorbs the groups of later rows.
    pub(crate) fn merge(&mut self, other: Self) {
        if !other.runs.is_empty() {
            self.flush();
            self.runs.extend(other.runs);
        }
        self.table.merge(other.table);
        self.grew();
        if let Err(error) = self.compact() {
            self.table.fail_all(&error);
        }
    }

    /// As [`merge`](Self::merge), once `change` has been applied to each table of `other`'s groups.
    pub(crate) fn merge_changed(
        &mut self,
        other: Self,
        mut change: impl FnMut(&mut GroupTable) -> Result<()>,
    ) -> Result<()> {
        let mut absorb = |mut table: GroupTable| {
            change(&mut table)?;
            self.table.merge(table);
            self.grew();
            self.compact()
        };
        if other.runs.is_empty() {
            return absorb(other.table);
        }
        let reader = other.reader(&Vec::from_iter(0..other.table.width()))?;
        (0..PARTITIONS).try_for_each(|partition| absorb(reader.merged(partition)?))
    }

    /// Merges a plain state into one column of the group `key`.
    pub(crate) fn merge_state(
        &mut self,
        column: usize,
        key: Key,
        state: Result<Box<dyn AnyState>>,
    ) {
        /// Adding up the sizes of many columns would cost more than merging one state.
        const CHECKED_EVERY: usize = 256;
        let is_large = state.as_ref().is_ok_and(|state| state.size() > 1024);
        let group = self.table.index.insert(key);
        self.table.change(column, |states| states.merge_state(group, state?));
        if is_large || (group as usize).is_multiple_of(CHECKED_EVERY) {
            self.grew();
        }
    }

    /// Keeps the runs in proportion to the groups, rather than to the rows, when groups repeat.
    fn compact(&mut self) -> Result<()> {
        /// Merging is worth its time if it shrinks the runs so many times.
        const FACTOR: usize = 4;
        /// The partitions that decide that.
        const SAMPLED: usize = 2;
        let bytes: usize = self.runs.iter().map(Run::bytes).sum();
        if bytes < MIN_COMPACTION_BYTES.max(2 * self.compacted_bytes) {
            return Ok(());
        }
        self.compacted_bytes = bytes;

        let mut merged = RunWriter::default();
        let mut bytes_before = 0;
        for partition in 0..PARTITIONS {
            self.memory.progress.check()?;
            let mut table = self.table.emptied();
            for run in &self.runs {
                run.merge_into(partition, &mut table)?;
                bytes_before += run.partition_bytes(partition);
            }
            table.seal();
            self.table.copy_failures(&table);
            merged.add_partition(&table, &Vec::from_iter(0..table.len() as u32))?;
            let is_futile = partition + 1 >= SAMPLED && merged.bytes() * FACTOR > bytes_before;
            if is_futile || merged.bytes() > self.memory.working_bytes() {
                return Ok(());
            }
        }
        self.runs.clear();
        self.compacted_bytes = merged.bytes();
        self.runs.push(merged.finish().stored(&self.memory)?);
        Ok(())
    }

    /// Whether there are more groups than `limit`.
    pub(crate) fn exceeds(&self, limit: usize) -> Result<bool> {
        if self.table.len() + self.runs.iter().map(Run::groups).sum::<usize>() <= limit {
            return Ok(false);
        }
        let reader = self.reader(&[])?;
        let mut groups = 0;
        for partition in 0..reader.partitions() {
            groups += reader.read(partition, |table| Ok(table.len()))?;
            if groups > limit {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Why `column` could not be computed, if it could not.
    pub(crate) fn failure(&self, column: usize) -> Option<&Error> {
        self.table.failure(column)
    }

    /// The bytes of memory held.
    pub(crate) fn size(&self) -> usize {
        self.table.size() + self.runs.iter().map(Run::bytes_in_memory).sum::<usize>()
    }
}
