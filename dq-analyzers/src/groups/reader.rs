//! Reading groups, a partition at a time.

use dq_core::Result;

use super::run::{PARTITIONS, Run, partition_of};
use super::{GroupTable, Groups};
use crate::keys::Key;

/// No more groups are made room for in advance, since those of several runs may be the same.
const MAX_RESERVED: usize = 1 << 16;

/// Gives every group once, with its merged states.
pub(crate) struct GroupReader<'a> {
    groups: &'a Groups,
    /// The columns to merge, and no groups.
    template: GroupTable,
    /// `None` if the groups are all in their table. Otherwise they are in these runs, in order.
    runs: Option<(&'a [Run], Vec<Run>)>,
}

impl Groups {
    /// Only the `columns` at these positions need be readable.
    pub(crate) fn reader(&self, columns: &[usize]) -> Result<GroupReader<'_>> {
        let reader =
            GroupReader { groups: self, template: self.table.emptied_with(columns), runs: None };
        if self.runs.is_empty() { Ok(reader) } else { reader.partitioned() }
    }
}

impl GroupReader<'_> {
    /// One, or the number that any partitioned reader has.
    pub(crate) fn partitions(&self) -> usize {
        if self.runs.is_some() { PARTITIONS } else { 1 }
    }

    /// The same groups in partitions by the hash of their keys, even if they are few.
    pub(crate) fn partitioned(mut self) -> Result<Self> {
        if self.runs.is_none() {
            let last = Run::of(&self.groups.table, partition_of)?;
            self.runs = Some((&self.groups.runs, vec![last]));
        }
        Ok(self)
    }

    /// The same groups in other partitions.
    pub(crate) fn partitioned_by(mut self, partition_of: impl Fn(Key) -> u8) -> Result<Self> {
        let mut runs = Vec::new();
        let mut template = self.template.emptied();
        for partition in 0..self.partitions() {
            runs.push(self.read(partition, |table| {
                template.copy_failures(table);
                Run::of(table, &partition_of)?.stored(&self.groups.memory)
            })?);
        }
        self.template = template;
        self.runs = Some((&[], runs));
        Ok(self)
    }

    /// Hands `read` the groups of one partition.
    pub(crate) fn read<T>(
        &self,
        partition: usize,
        read: impl FnOnce(&GroupTable) -> Result<T>,
    ) -> Result<T> {
        match self.runs {
            Some(_) => read(&self.merged(partition)?),
            None => read(&self.groups.table),
        }
    }

    /// The groups of one partition of a reader that has several.
    pub(crate) fn merged(&self, partition: usize) -> Result<GroupTable> {
        self.groups.memory.progress.check()?;
        let runs = self.runs.iter().flat_map(|(earlier, later)| earlier.iter().chain(later));
        let groups: usize = runs.clone().map(|run| run.partition_groups(partition)).sum();
        let mut table = self.template.emptied();
        table.index.reserve(groups.min(MAX_RESERVED));
        for run in runs {
            run.merge_into(partition, &mut table)?;
        }
        Ok(table)
    }
}
