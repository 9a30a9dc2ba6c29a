//! Partitions that are too large to load.
//!
//! The keys of a join are partitioned by its `=` terms alone. With none, or with one value that most
//! rows share, one partition holds most of the table.

use dq_core::Result;

use super::counts::{Blocks, Partition};
use super::run::Run;
use crate::resources::Memory;

/// The memory that a join takes for each byte of one side's records, with as many on the other side.
const JOIN_BYTES_PER_BYTE: usize = 16;
/// With a lower limit, smaller blocks would cost much time and save little.
const MIN_BLOCK_BYTES: usize = 1 << 20;
/// A partition is swollen if it holds more than one part in so many of its table.
const SWOLLEN: usize = 32;

/// One partition of some runs, to be loaded a few runs at a time.
pub(super) struct RunBlocks<'a> {
    runs: Vec<&'a Run>,
    index: usize,
    block_bytes: usize,
    memory: &'a Memory,
}

impl<'a> RunBlocks<'a> {
    /// `None` if partition `index` of `runs`, whose keys have a payload, can be loaded whole.
    pub(super) fn of(
        runs: impl Iterator<Item = &'a Run> + Clone,
        index: usize,
        memory: &'a Memory,
    ) -> Option<Self> {
        let block_bytes = (memory.working_bytes() / JOIN_BYTES_PER_BYTE).max(MIN_BLOCK_BYTES);
        let bytes: usize = runs.clone().map(|run| run.partition_bytes(index)).sum();
        let is_too_large =
            bytes > block_bytes && bytes > runs.clone().map(Run::bytes).sum::<usize>() / SWOLLEN;
        is_too_large.then(|| Self { runs: runs.collect(), index, block_bytes, memory })
    }
}

impl Blocks for RunBlocks<'_> {
    fn each(&self, visit: &mut dyn FnMut(&Partition) -> Result<()>) -> Result<()> {
        let mut runs = self.runs.as_slice();
        while !runs.is_empty() {
            self.memory.progress.check()?;
            let mut bytes = 0;
            let fitting = runs.iter().take_while(|run| {
                bytes += run.partition_bytes(self.index);
                bytes <= self.block_bytes
            });
            let (block, later) = runs.split_at(fitting.count().max(1));
            visit(&Run::gather(block.iter().copied(), self.index, true)?)?;
            runs = later;
        }
        Ok(())
    }

    fn load(&self) -> Result<Partition<'_>> {
        Run::gather(self.runs.iter().copied(), self.index, true)
    }
}
