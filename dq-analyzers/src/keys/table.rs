//! The state behind every exact metric of keys.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use dq_core::{Result, State};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::blocks::RunBlocks;
use super::counts::Partition;
use super::records::{LongRecord, Records, split_short};
use super::run::{PARTITIONS, Run};
use super::{Keys, Partitions, Summary};
use crate::algebra::add_rows;
use crate::resources::{Lease, Memory};

/// A log of this size becomes a run. Sorting it then stays within the cache.
pub(super) const RUN_BYTES: usize = 2 << 20;
/// A smaller log is not worth the run's index, and is passed on as it is.
pub(super) const MIN_RUN_BYTES: usize = 32 << 10;
/// The sizes between which runs are checked for keys that repeat across them.
const COMPACTION_BYTES: Range<usize> = 32 << 20..2 << 30;

/// Keys with weights, and the number of rows that were left out for their nulls.
#[derive(Default)]
pub(crate) struct KeyTable {
    pub(super) log: Records,
    pub(crate) null_rows: u64,
    runs: Vec<Arc<Run>>,
    run_bytes: usize,
    has_payload: bool,
    /// Absent from a table that was just loaded, until it is merged into another.
    memory: Option<Arc<Memory>>,
    log_lease: Option<Lease>,
    last_compaction: usize,
    /// The log as a run, for reading the table without changing it.
    sorted_log: OnceLock<Run>,
    /// How often keys occur. It is computed once for all the metrics that ask.
    pub(super) summary: OnceLock<Summary>,
}

impl KeyTable {
    pub(super) fn new(memory: Arc<Memory>, has_payload: bool) -> Self {
        Self { memory: Some(memory), has_payload, ..Self::default() }
    }

    /// To be called when the log has grown.
    pub(super) fn grew(&mut self) -> Result<()> {
        self.sorted_log.take();
        self.summary.take();
        let is_tight = self.memory.as_ref().is_some_and(|memory| !memory.has_room_for(0));
        self.flush_from(if is_tight { MIN_RUN_BYTES } else { RUN_BYTES })
    }

    /// Makes a run of the log if it has at least `bytes`.
    fn flush_from(&mut self, bytes: usize) -> Result<()> {
        if self.log.bytes() < bytes {
            return Ok(());
        }
        let mut runs = [Run::sorted(&self.log)];
        self.log.short.clear();
        self.log.long.clear();
        self.log_lease = None;
        // One common key swells a single partition, which a sample of the others would miss.
        let is_swollen =
            |partition: usize| runs[0].partition_bytes(partition) > runs[0].bytes() / 32;
        let is_repetitive = Run::are_repetitive(&runs, self.has_payload, 2)?;
        if is_repetitive || (0..PARTITIONS).any(is_swollen) {
            runs = [Run::combined(&runs, self.has_payload, |partition| {
                is_repetitive || is_swollen(partition)
            })?];
        }
        let [run] = runs;
        self.add_run(run)
    }

    fn add_run(&mut self, run: Run) -> Result<()> {
        self.run_bytes += run.bytes();
        self.runs.push(Arc::new(match &self.memory {
            Some(memory) => run.stored(memory)?,
            None => run,
        }));
        Ok(())
    }

    /// Keeps the table in proportion to its distinct keys, rather than to its rows, when they are few.
    fn compact(&mut self) -> Result<()> {
        const FACTOR: usize = 8;
        if !COMPACTION_BYTES.contains(&self.run_bytes) || self.run_bytes < 2 * self.last_compaction
        {
            return Ok(());
        }
        let fits = self
            .memory
            .as_ref()
            .is_none_or(|memory| self.run_bytes / FACTOR <= memory.working_bytes());
        // Judging a partition means loading it.
        let fits =
            fits && (0..PARTITIONS).all(|index| self.blocks(self.stored_runs(), index).is_none());
        if fits && Run::are_repetitive(&self.runs, self.has_payload, FACTOR)? {
            let combined = Run::combined(&self.runs, self.has_payload, |_| true)?;
            (self.runs, self.run_bytes) = (Vec::new(), 0);
            self.add_run(combined)?;
        }
        self.last_compaction = self.run_bytes;
        Ok(())
    }

    /// A table of the same runs, which are shared and not copied, without the log and the null rows.
    pub(super) fn runs_alone(&self) -> Self {
        Self {
            runs: self.runs.clone(),
            run_bytes: self.run_bytes,
            last_compaction: self.last_compaction,
            null_rows: 0,
            ..self.without_keys()
        }
    }

    /// An equal table.
    pub(crate) fn duplicate(&self) -> Self {
        let mut table = self.runs_alone();
        table.log.append(&self.log);
        table.null_rows = self.null_rows;
        table
    }

    /// The same table with its count of null rows, and no keys.
    pub(super) fn without_keys(&self) -> Self {
        Self {
            null_rows: self.null_rows,
            has_payload: self.has_payload,
            memory: self.memory.clone(),
            ..Self::default()
        }
    }
}

impl State for KeyTable {
    fn merge(&mut self, other: Self) -> Result<()> {
        add_rows(&mut self.null_rows, other.null_rows)?;
        self.log.append(&other.log);
        self.run_bytes += other.run_bytes;
        self.runs.extend(other.runs);
        self.grew()?;
        if self.log.bytes() == 0 {
            self.log = Records::default();
        }
        self.log_lease = self.memory.as_ref().map(|memory| memory.lease(self.log.bytes()));
        self.compact()
    }

    fn seal(&mut self) -> Result<()> {
        self.flush_from(MIN_RUN_BYTES)?;
        self.log.short.shrink_to_fit();
        self.log.long.shrink_to_fit();
        Ok(())
    }

    fn pieces(&self, save: &mut dyn FnMut(&Self) -> Result<()>) -> Result<()> {
        /// Partitions to count at a time.
        const WAVE: usize = 8;
        let piece = |null_rows, log| Self {
            null_rows,
            log,
            has_payload: self.has_payload,
            ..Self::default()
        };
        save(&piece(self.null_rows, Records::default()))?;
        let counted = |partition: &Partition| {
            let mut log = Records::default();
            partition.counts().write(&mut log);
            log
        };
        let partitions = Partitions::of([Keys::local(self)]);
        for first in (0..partitions.len()).step_by(WAVE) {
            let wave = first..partitions.len().min(first + WAVE);
            let logs = partitions.map_range(wave.clone(), false, |[partition]| {
                Ok(partition.blocks.is_none().then(|| counted(partition)))
            })?;
            logs.into_iter().flatten().try_for_each(|log| save(&piece(0, log)))?;
            for index in wave.filter(|index| partitions.is_in_blocks(*index)) {
                self.partition(index)?.each_block(|block| save(&piece(0, counted(block))))?;
            }
        }
        Ok(())
    }

    fn size(&self) -> usize {
        self.log.bytes()
            + self
                .runs
                .iter()
                .filter(|run| run.is_in_memory())
                .map(|run| run.bytes())
                .sum::<usize>()
    }
}

impl KeyTable {
    pub(super) fn has_runs(&self) -> bool {
        !self.runs.is_empty()
    }

    /// Fails once the run is cancelled.
    pub(super) fn check_progress(&self) -> Result<()> {
        self.memory.as_ref().map_or(Ok(()), |memory| memory.progress.check())
    }

    /// Whether partition `index` is too large to load.
    pub(super) fn is_in_blocks(&self, index: usize) -> bool {
        self.blocks(self.all_runs(), index).is_some()
    }

    fn stored_runs(&self) -> impl Iterator<Item = &Run> + Clone {
        self.runs.iter().map(Arc::as_ref)
    }

    /// The log, which is all of a table that has no runs.
    pub(super) fn whole(&self) -> Partition<'_> {
        let (short, long) = (vec![self.log.short.as_slice()], vec![self.log.long.as_slice()]);
        Partition { short, long, has_payload: self.has_payload, ..Partition::default() }
    }

    fn all_runs(&self) -> impl Iterator<Item = &Run> + Clone {
        self.stored_runs().chain([self.sorted_log.get_or_init(|| Run::sorted(&self.log))])
    }

    /// Without a payload, the records of a common key have been counted and take no room.
    fn blocks<'a>(
        &'a self,
        runs: impl Iterator<Item = &'a Run> + Clone,
        index: usize,
    ) -> Option<RunBlocks<'a>> {
        RunBlocks::of(runs, index, self.memory.as_ref().filter(|_| self.has_payload)?)
    }

    pub(super) fn partition(&self, index: usize) -> Result<Partition<'_>> {
        match self.blocks(self.all_runs(), index) {
            None => Run::gather(self.all_runs(), index, self.has_payload),
            Some(blocks) => Ok(Partition {
                blocks: Some(Box::new(blocks)),
                has_payload: true,
                ..Partition::default()
            }),
        }
    }
}

/// The stored form: keys with their counts, and a long key with its hash.
#[derive(Default, Serialize, Deserialize)]
struct Stored<K> {
    null_rows: u64,
    has_payload: bool,
    short: Vec<(u128, u64)>,
    long: Vec<(K, u32, u64)>,
}

impl Serialize for KeyTable {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut stored = Stored {
            null_rows: self.null_rows,
            has_payload: self.has_payload,
            ..Stored::default()
        };
        let runs = (0..PARTITIONS).filter(|_| !self.runs.is_empty());
        let runs = runs.map(|index| Run::gather(self.stored_runs(), index, self.has_payload));
        let partitions = runs.chain([Ok(self.whole())]).collect::<Result<Vec<_>>>();
        let partitions = partitions.map_err(serde::ser::Error::custom)?;
        for partition in &partitions {
            stored.short.extend(partition.shorts().flatten().map(|record| split_short(*record)));
            let long = partition.longs().flat_map(LongRecord::all);
            stored.long.extend(long.map(|record| (record.key(), record.hash(), record.weight())));
        }
        stored.serialize(to)
    }
}

impl<'de> Deserialize<'de> for KeyTable {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let Stored { null_rows, has_payload, short, long } = Stored::<Vec<u8>>::deserialize(from)?;
        // A greater count is stored in several records, and would be as many here.
        let mut counts = short.iter().map(|key| key.1).chain(long.iter().map(|key| key.2));
        if counts.any(|count| count > u64::from(u32::MAX)) {
            return Err(serde::de::Error::custom("a key's count is out of range"));
        }
        let mut table = Self { null_rows, has_payload, ..Self::default() };
        short.into_iter().for_each(|(key, count)| table.log.push_short(key, count));
        long.iter().for_each(|(key, hash, count)| table.log.push_long(key, *hash, *count));
        Ok(table)
    }
}
