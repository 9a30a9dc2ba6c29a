//! Records sorted by partition, in memory or on disk.

use std::borrow::Borrow;
use std::sync::Arc;

use dq_core::Result;

use super::counts::Partition;
use super::records::{LongRecord, Records, short_hash, split_short};
use crate::resources::{Lease, Memory};

const PARTITION_BITS: u32 = 9;
pub(super) const PARTITIONS: usize = 1 << PARTITION_BITS;

pub(super) struct Run {
    /// Where each partition starts among the short records and the long bytes, and where the last ends.
    starts: Vec<[u32; 2]>,
    place: Place,
}

enum Place {
    Memory { records: Records, _lease: Option<Lease> },
    Disk { memory: Arc<Memory>, position: u64 },
}

impl Run {
    /// Sorts `records`, which are under 4 GB, by partition.
    pub(super) fn sorted(records: &Records) -> Self {
        let of_short =
            |record: &u128| (short_hash(split_short(*record).0) >> (64 - PARTITION_BITS)) as u16;
        let of_long = |record: LongRecord| (record.hash() >> (32 - PARTITION_BITS)) as usize;
        let partitions: Vec<u16> = records.short.iter().map(of_short).collect();

        let mut next = [[0u32; 2]; PARTITIONS + 1];
        partitions.iter().for_each(|partition| next[*partition as usize % PARTITIONS + 1][0] += 1);
        LongRecord::all(&records.long)
            .for_each(|record| next[of_long(record) + 1][1] += record.0.len() as u32);
        for partition in 1..=PARTITIONS {
            next[partition] = [0, 1].map(|kind| next[partition][kind] + next[partition - 1][kind]);
        }
        let starts = next.to_vec();

        let mut sorted =
            Records { short: vec![0; records.short.len()], long: vec![0; records.long.len()] };
        for (record, partition) in records.short.iter().zip(partitions) {
            let at = &mut next[partition as usize % PARTITIONS][0];
            sorted.short[*at as usize] = *record;
            *at += 1;
        }
        for record in LongRecord::all(&records.long) {
            let at = &mut next[of_long(record)][1];
            sorted.long[*at as usize..][..record.0.len()].copy_from_slice(record.0);
            *at += record.0.len() as u32;
        }
        Self { starts, place: Place::Memory { records: sorted, _lease: None } }
    }

    /// One run with the records of `runs`. In the partitions that `should_count` picks, each key is
    /// left with one record.
    pub(super) fn combined(
        runs: &[impl Borrow<Self>],
        has_payload: bool,
        should_count: impl Fn(usize) -> bool,
    ) -> Result<Self> {
        let (mut records, mut starts) = (Records::default(), vec![[0, 0]]);
        for index in 0..PARTITIONS {
            let partition = Self::gather(runs.iter().map(Borrow::borrow), index, has_payload)?;
            if should_count(index) {
                partition.counts().write(&mut records);
            } else {
                partition.short.iter().for_each(|short| records.short.extend_from_slice(short));
                partition.long.iter().for_each(|long| records.long.extend_from_slice(long));
                records.append(&partition.loaded);
            }
            starts.push([records.short.len() as u32, records.long.len() as u32]);
        }
        records.short.shrink_to_fit();
        records.long.shrink_to_fit();
        Ok(Self { starts, place: Place::Memory { records, _lease: None } })
    }

    /// Whether counting would shrink `runs` at least `factor` times, judged by a few partitions.
    pub(super) fn are_repetitive(
        runs: &[impl Borrow<Self>],
        has_payload: bool,
        factor: usize,
    ) -> Result<bool> {
        const SAMPLED: usize = 4;
        let runs = || runs.iter().map(Borrow::<Self>::borrow);
        let bytes = |index: usize| runs().map(|run| run.partition_bytes(index)).sum::<usize>();
        let (mut before, mut counted) = (0, Records::default());
        for index in (0..PARTITIONS).filter(|index| bytes(*index) > 0).take(SAMPLED) {
            before += bytes(index);
            Self::gather(runs(), index, has_payload)?.counts().write(&mut counted);
        }
        Ok(counted.bytes() * factor <= before)
    }

    /// Counts the run against the limit or, if there is no room, moves it to the spill file.
    pub(super) fn stored(self, memory: &Arc<Memory>) -> Result<Self> {
        let place = match self.place {
            Place::Memory { records, _lease: None } if memory.has_room_for(records.bytes()) => {
                Place::Memory { _lease: Some(memory.lease(records.bytes())), records }
            }
            Place::Memory { records, _lease: None } => {
                let position =
                    memory.spill(&[bytemuck::cast_slice(&records.short), &records.long])?;
                Place::Disk { memory: memory.clone(), position }
            }
            stored => stored,
        };
        Ok(Self { place, ..self })
    }

    pub(super) fn is_in_memory(&self) -> bool {
        matches!(self.place, Place::Memory { .. })
    }

    fn bytes_before(&self, partition: usize) -> usize {
        self.starts[partition][0] as usize * size_of::<u128>() + self.starts[partition][1] as usize
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes_before(PARTITIONS)
    }

    pub(super) fn partition_bytes(&self, partition: usize) -> usize {
        self.bytes_before(partition + 1) - self.bytes_before(partition)
    }

    /// One partition of all the `runs`.
    pub(super) fn gather<'a>(
        runs: impl IntoIterator<Item = &'a Self>,
        index: usize,
        has_payload: bool,
    ) -> Result<Partition<'a>> {
        let mut partition = Partition { has_payload, ..Partition::default() };
        for run in runs {
            let [short, long] = [0, 1]
                .map(|kind| run.starts[index][kind] as usize..run.starts[index + 1][kind] as usize);
            match &run.place {
                Place::Memory { records, .. } => {
                    partition.short.push(&records.short[short]);
                    partition.long.push(&records.long[long]);
                }
                Place::Disk { memory, position } => {
                    let loaded = &mut partition.loaded;
                    if !short.is_empty() {
                        let end = loaded.short.len();
                        loaded.short.resize(end + short.len(), 0);
                        let from = position + (short.start * size_of::<u128>()) as u64;
                        memory.read(from, bytemuck::cast_slice_mut(&mut loaded.short[end..]))?;
                    }
                    if !long.is_empty() {
                        let end = loaded.long.len();
                        loaded.long.resize(end + long.len(), 0);
                        let shorts = run.starts[PARTITIONS][0] as usize * size_of::<u128>();
                        memory.read(
                            position + (shorts + long.start) as u64,
                            &mut loaded.long[end..],
                        )?;
                    }
                }
            }
        }
        Ok(partition)
    }
}
