//! Reading key tables, a partition at a time, wherever their keys are.

use std::any::Any;
use std::ops::Range;

use dq_core::{Error, Result};
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::counts::Partition;
use super::records::{Key, OwnedKey};
use super::run::PARTITIONS;
use super::table::KeyTable;

/// A key table as a metric reads it.
#[derive(Clone, Copy)]
pub(crate) struct Keys<'a> {
    /// The keys on this machine, and the null rows of all machines.
    pub(crate) table: &'a KeyTable,
    pub(crate) remote: Option<Remote<'a>>,
}

/// Says that a table's keys are in shards on several machines, and what it is called there.
#[derive(Clone, Copy)]
pub(crate) struct Remote<'a> {
    pub(crate) shards: &'a dyn RemoteReduce,
    pub(crate) node: usize,
    pub(crate) group: Option<Key<'a>>,
    /// Whether it is read for the explanation of a failure, and not for a value.
    pub(crate) is_explanation: bool,
}

/// Names one reduction of one table, in the same way on every machine.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Request {
    node: usize,
    group: Option<OwnedKey>,
    reduction: String,
}

/// How an executor reduces keys that are on other machines.
pub(crate) trait RemoteReduce: Any + Send + Sync {
    /// Each shard's reply to `request`. `local` gives that of this machine.
    fn replies(
        &self,
        request: Request,
        is_explanation: bool,
        local: &dyn Fn() -> Result<Vec<u8>>,
    ) -> Result<Vec<Vec<u8>>>;
}

impl<'a> Keys<'a> {
    pub(crate) fn local(table: &'a KeyTable) -> Self {
        Self { table, remote: None }
    }

    /// The rows that got no key because of their nulls.
    pub(crate) fn null_rows(self) -> u64 {
        self.table.null_rows
    }
}

/// Several tables, read a partition at a time. A key is in the same partition of each. Where keys have
/// a payload, a partition must be read through [`Partition::each_block`].
pub(crate) struct Partitions<'a, const N: usize> {
    tables: [Keys<'a>; N],
}

impl<'a, const N: usize> Partitions<'a, N> {
    pub(crate) fn of(tables: [Keys<'a>; N]) -> Self {
        Self { tables }
    }

    /// Small tables are one partition, so that a table for each of many groups stays cheap.
    pub(crate) fn len(&self) -> usize {
        if self.tables.iter().any(|keys| keys.table.has_runs()) { PARTITIONS } else { 1 }
    }

    /// Whether the first table's partition `index` is too large to load.
    pub(super) fn is_in_blocks(&self, index: usize) -> bool {
        self.len() > 1 && self.tables[0].table.is_in_blocks(index)
    }

    /// Applies `visit` to each partition in `range` where the first table has keys on this machine or,
    /// if `everywhere`, to all of them. The results are in order.
    pub(super) fn map_range<T: Send>(
        &self,
        range: Range<usize>,
        everywhere: bool,
        visit: impl Fn(&[Partition; N]) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let is_whole = self.len() == 1;
        let one = |index: usize| {
            let mut partitions: [Partition; N] = std::array::from_fn(|_| Partition::default());
            for (position, Keys { table, .. }) in self.tables.iter().enumerate() {
                table.check_progress()?;
                partitions[position] =
                    if is_whole { table.whole() } else { table.partition(index)? };
                if !everywhere && partitions[0].is_empty() {
                    return Ok(None);
                }
            }
            visit(&partitions).map(Some)
        };
        let results: Result<Vec<_>> = if is_whole {
            range.map(one).collect()
        } else {
            range.into_par_iter().map(one).collect()
        };
        Ok(results?.into_iter().flatten().collect())
    }

    /// As [`map_range`](Self::map_range) of all the partitions on this machine, with the results combined.
    pub(crate) fn reduce_here<T: Default + Send>(
        &self,
        everywhere: bool,
        visit: impl Fn(&[Partition; N]) -> Result<T> + Sync,
        combine: impl Fn(T, T) -> T,
    ) -> Result<T> {
        let parts = self.map_range(0..self.len(), everywhere, visit)?;
        Ok(parts.into_iter().reduce(combine).unwrap_or_default())
    }

    /// Visits the partitions on all machines, and combines the results in any order. A metric reads key
    /// tables in no other way, and so needs no more to be distributed. The `name` says all that `visit`
    /// depends on besides the first table.
    pub(crate) fn reduce<T: Default + Send + Serialize + DeserializeOwned>(
        &self,
        name: impl FnOnce() -> String,
        everywhere: bool,
        visit: impl Fn(&[Partition; N]) -> Result<T> + Sync,
        combine: impl Fn(T, T) -> T,
    ) -> Result<T> {
        self.reduce_machines(name, || self.reduce_here(everywhere, &visit, &combine), &combine)
    }

    /// As [`reduce`](Self::reduce), where `local` gives the result for all the keys on one machine.
    pub(crate) fn reduce_machines<T: Default + Serialize + DeserializeOwned>(
        &self,
        name: impl FnOnce() -> String,
        local: impl Fn() -> Result<T>,
        combine: impl Fn(T, T) -> T,
    ) -> Result<T> {
        // The empty table of a group that one side lacks is on no machine.
        let Some(remote) = self.tables.iter().find_map(|keys| keys.remote) else { return local() };
        let damaged = |error: postcard::Error| Error::State(error.to_string());
        let request = Request {
            node: remote.node,
            group: remote.group.map(OwnedKey::from),
            reduction: name(),
        };
        let reply = || postcard::to_stdvec(&local()?).map_err(damaged);
        let mut parts = Vec::new();
        for reply in remote.shards.replies(request, remote.is_explanation, &reply)? {
            parts.push(postcard::from_bytes(&reply).map_err(damaged)?);
        }
        Ok(parts.into_iter().reduce(combine).unwrap_or_default())
    }
}
