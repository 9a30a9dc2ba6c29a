//! Groups with their states, sorted by partition, in memory or on disk.

use std::sync::Arc;

use dq_core::Result;

use super::{GroupTable, Written};
use crate::keys::{Key, KeyTable};
use crate::resources::{Lease, Memory};

pub(super) const PARTITIONS: usize = 1 << u8::BITS;

/// The partition of a group. A hash table uses the lowest and the highest bits of the same hash.
pub(crate) fn partition_of(key: Key) -> u8 {
    (key.whole_hash() >> 40) as u8
}

pub(super) struct Run {
    /// Where each partition ends: among the bytes, and among the groups.
    ends: Vec<[usize; 2]>,
    place: Place,
    key_tables: Vec<KeyTable>,
}

enum Place {
    Memory { bytes: Vec<u8>, _lease: Option<Lease> },
    Disk { memory: Arc<Memory>, position: u64 },
}

/// Makes a run from its partitions, in order.
#[derive(Default)]
pub(super) struct RunWriter {
    written: Written,
    ends: Vec<[usize; 2]>,
    groups: usize,
}

impl RunWriter {
    pub(super) fn add_partition(&mut self, table: &GroupTable, groups: &[u32]) -> Result<()> {
        if !groups.is_empty() {
            table.write(groups, &mut self.written)?;
        }
        self.groups += groups.len();
        self.ends.push([self.bytes(), self.groups]);
        Ok(())
    }

    pub(super) fn bytes(&self) -> usize {
        self.written.bytes.len()
    }

    pub(super) fn finish(self) -> Run {
        let Written { mut bytes, key_tables } = self.written;
        bytes.shrink_to_fit();
        Run { ends: self.ends, place: Place::Memory { bytes, _lease: None }, key_tables }
    }
}

impl Run {
    pub(super) fn of(table: &GroupTable, partition_of: impl Fn(Key) -> u8) -> Result<Self> {
        /// Room for the lengths of sections.
        const SLACK: usize = 16 << 10;
        let expected = table.len() / PARTITIONS * 5 / 4;
        let mut partitions: [_; PARTITIONS] = std::array::from_fn(|_| Vec::with_capacity(expected));
        for group in 0..table.len() as u32 {
            partitions[usize::from(partition_of(table.index.key(group)))].push(group);
        }
        let mut writer = RunWriter::default();
        writer.written.bytes.reserve(table.size() + SLACK);
        for groups in &partitions {
            writer.add_partition(table, groups)?;
        }
        Ok(writer.finish())
    }

    /// Counts the run against the limit or, if there is no room, moves it to the spill file.
    pub(super) fn stored(self, memory: &Arc<Memory>) -> Result<Self> {
        let place = match self.place {
            Place::Memory { bytes, .. } if memory.has_room_for(bytes.len()) => {
                Place::Memory { _lease: Some(memory.lease(bytes.len())), bytes }
            }
            Place::Memory { bytes, .. } => {
                Place::Disk { memory: memory.clone(), position: memory.spill(&[&bytes])? }
            }
            on_disk => on_disk,
        };
        Ok(Self { place, ..self })
    }

    fn start(&self, partition: usize) -> [usize; 2] {
        partition.checked_sub(1).map_or([0, 0], |before| self.ends[before])
    }

    pub(super) fn bytes(&self) -> usize {
        self.start(PARTITIONS)[0]
    }

    pub(super) fn groups(&self) -> usize {
        self.start(PARTITIONS)[1]
    }

    pub(super) fn partition_bytes(&self, partition: usize) -> usize {
        self.ends[partition][0] - self.start(partition)[0]
    }

    pub(super) fn partition_groups(&self, partition: usize) -> usize {
        self.ends[partition][1] - self.start(partition)[1]
    }

    pub(super) fn bytes_in_memory(&self) -> usize {
        if matches!(self.place, Place::Memory { .. }) { self.bytes() } else { 0 }
    }

    pub(super) fn merge_into(&self, partition: usize, table: &mut GroupTable) -> Result<()> {
        let range = self.start(partition)[0]..self.ends[partition][0];
        match &self.place {
            _ if range.is_empty() => Ok(()),
            Place::Memory { bytes, .. } => table.merge_written(&bytes[range], &self.key_tables),
            Place::Disk { memory, position } => {
                let mut bytes = vec![0; range.len()];
                memory.read(position + range.start as u64, &mut bytes)?;
                table.merge_written(&bytes, &self.key_tables)
            }
        }
    }
}
