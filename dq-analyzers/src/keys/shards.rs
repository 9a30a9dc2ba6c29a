//! Key tables cut into shards, each a range of their partitions, for the machines of a cluster.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use dq_core::{Column, Error, Result};

use super::records::{Key, LongRecord, Records, long_hash, short_hash, split_short};
use super::run::PARTITIONS;
use super::{Encoder, KeyTable, Keys, Partition, Partitions};

pub(crate) const MAX_SHARDS: usize = PARTITIONS;

fn shard(hash: u32, shards: usize) -> usize {
    ((u64::from(hash) * shards as u64) >> 32) as usize
}

fn shard_of_short(key: u128, shards: usize) -> usize {
    shard((short_hash(key) >> 32) as u32, shards)
}

impl KeyTable {
    /// Takes the keys out, as the short and the long records of each shard that gets any.
    pub(crate) fn take_shards(&mut self, shards: usize) -> Result<BTreeMap<usize, [Vec<u8>; 2]>> {
        let taken = Mutex::new(BTreeMap::<usize, [Vec<u8>; 2]>::new());
        let deal = |partition: &Partition| {
            let mut taken = taken.lock().unwrap_or_else(PoisonError::into_inner);
            for record in partition.shorts().flatten() {
                let shard = shard_of_short(split_short(*record).0, shards);
                taken.entry(shard).or_default()[0].extend_from_slice(&record.to_ne_bytes());
            }
            for record in partition.longs().flat_map(LongRecord::all) {
                let shard = shard(record.hash(), shards);
                taken.entry(shard).or_default()[1].extend_from_slice(record.0);
            }
            Ok(())
        };
        if self.has_runs() {
            let partitions = Partitions::of([Keys::local(self)]);
            partitions.map_range(0..partitions.len(), false, |[whole]| whole.each_block(deal))?;
        } else {
            // A log has not been searched for repeats, as runs have.
            let mut counted = Partition::default();
            self.whole().counts().write(&mut counted.loaded);
            deal(&counted)?;
        }
        *self = self.without_keys();
        Ok(taken.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    /// A table of what [`take_shards`](Self::take_shards) gave for one shard, to merge into another.
    pub(crate) fn of_shard([short, long]: [&[u8]; 2]) -> Result<Self> {
        if !short.len().is_multiple_of(size_of::<u128>()) {
            return Err(Error::State("a shard of keys is cut short".into()));
        }
        let mut table = Self::default();
        table.log = Records { short: bytemuck::pod_collect_to_vec(short), long: long.to_vec() };
        Ok(table)
    }
}

impl Encoder {
    /// The shard of each row's key. Rows that get none may be many, so they are dealt out.
    pub(crate) fn shards(
        &self,
        columns: &[Column],
        rows: usize,
        shards: usize,
    ) -> Result<Vec<usize>> {
        let found = RefCell::new(Vec::with_capacity(rows));
        self.test_keys(columns, rows, |key| {
            found.borrow_mut().push(match self.hashed_part(key) {
                Key::Short(key) => shard_of_short(key, shards),
                Key::Long(key) => shard(long_hash(key), shards),
            });
            true
        })?;
        let mut found = found.into_inner();
        self.kept(columns)
            .into_iter()
            .for_each(|kept| (!&kept).set_indices().for_each(|row| found[row] = row % shards));
        Ok(found)
    }
}
