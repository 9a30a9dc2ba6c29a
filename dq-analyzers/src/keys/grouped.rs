//! The key tables of many groups.
//!
//! Most groups of a fine `by` have a few keys, so their records share one log, beside the id of their
//! group. A group that outgrows that gets a table of its own, which is partitioned and can spill.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use dq_core::{Column, Result, State};

use super::encoder::Encoder;
use super::records::{LongRecord, Records};
use super::table::{KeyTable, MIN_RUN_BYTES, RUN_BYTES};
use crate::algebra::add_rows;
use crate::resources::Memory;

pub(crate) struct GroupedKeyTables {
    encoder: Arc<Encoder>,
    memory: Arc<Memory>,
    /// By group. It may be shorter than the number of groups.
    null_rows: Vec<u64>,
    log: GroupedLog,
    large: BTreeMap<u32, KeyTable>,
    /// The size of the log when it was last searched for large groups.
    searched_bytes: usize,
    sorted: OnceLock<Sorted>,
}

/// Records, each with its group.
#[derive(Default)]
struct GroupedLog {
    records: Records,
    short_groups: Vec<u32>,
    long_groups: Vec<u32>,
}

/// What reading needs: the log in order of group, and the large groups with all their records.
struct Sorted {
    log: SortedLog,
    large: BTreeMap<u32, KeyTable>,
}

struct SortedLog {
    records: Records,
    /// Where each group starts among the short records and the long bytes, and where the last ends.
    starts: Vec<[usize; 2]>,
}

impl GroupedLog {
    fn push(&mut self, group: u32, short: &[u128], long: &[u8]) {
        self.records.short.extend_from_slice(short);
        self.records.long.extend_from_slice(long);
        self.short_groups.resize(self.records.short.len(), group);
        self.long_groups.extend(LongRecord::all(long).map(|_| group));
    }

    /// For each group, its short records and its long bytes.
    fn sizes(&self) -> Vec<[usize; 2]> {
        let last = self.short_groups.iter().chain(&self.long_groups).max();
        let mut sizes = vec![[0, 0]; last.map_or(0, |last| *last as usize + 1)];
        for group in &self.short_groups {
            sizes[*group as usize][0] += 1;
        }
        for (record, group) in LongRecord::all(&self.records.long).zip(&self.long_groups) {
            sizes[*group as usize][1] += record.0.len();
        }
        sizes
    }

    fn sorted(&self) -> SortedLog {
        let mut starts = vec![[0, 0]];
        let mut end = [0, 0];
        for [short, long] in self.sizes() {
            end = [end[0] + short, end[1] + long];
            starts.push(end);
        }
        let mut next = starts.clone();
        let mut records = Records { short: vec![0; end[0]], long: vec![0; end[1]] };
        for (record, group) in self.records.short.iter().zip(&self.short_groups) {
            let at = &mut next[*group as usize][0];
            records.short[*at] = *record;
            *at += 1;
        }
        for (record, group) in LongRecord::all(&self.records.long).zip(&self.long_groups) {
            let at = &mut next[*group as usize][1];
            records.long[*at..][..record.0.len()].copy_from_slice(record.0);
            *at += record.0.len();
        }
        SortedLog { records, starts }
    }
}

impl SortedLog {
    fn of(&self, group: u32) -> (&[u128], &[u8]) {
        match self.starts.get(group as usize..group as usize + 2) {
            Some([start, end]) => {
                (&self.records.short[start[0]..end[0]], &self.records.long[start[1]..end[1]])
            }
            _ => (&[], &[]),
        }
    }
}

impl GroupedKeyTables {
    pub(crate) fn new(encoder: Arc<Encoder>, memory: Arc<Memory>) -> Self {
        Self {
            encoder,
            memory,
            null_rows: Vec::new(),
            log: GroupedLog::default(),
            large: BTreeMap::new(),
            searched_bytes: 0,
            sorted: OnceLock::new(),
        }
    }

    pub(crate) fn empty(&self) -> Self {
        Self::new(self.encoder.clone(), self.memory.clone())
    }

    pub(crate) fn empty_table(&self) -> KeyTable {
        KeyTable::new(self.memory.clone(), self.encoder.has_payload())
    }

    /// Adds rows, each to the group beside it.
    pub(crate) fn add_rows(&mut self, columns: &[Column], groups: &[u32]) -> Result<()> {
        let Some(kept) = self.encoder.kept(columns) else { return self.add_keys(columns, groups) };
        for row in (!&kept).set_indices() {
            self.add_null_rows(groups[row], 1)?;
        }
        let columns = columns.iter().map(|column| column.filter(&kept));
        let groups: Vec<_> = kept.set_indices().map(|row| groups[row]).collect();
        self.add_keys(&columns.collect::<Result<Vec<_>>>()?, &groups)
    }

    fn add_keys(&mut self, columns: &[Column], groups: &[u32]) -> Result<()> {
        let log = &mut self.log;
        self.encoder.encode(columns, groups.len(), None, &mut log.records)?;
        match log.records.short.len() - log.short_groups.len() {
            0 => log.long_groups.extend_from_slice(groups),
            short if short == groups.len() => log.short_groups.extend_from_slice(groups),
            _ => {
                let keys = self.encoder.row_keys(columns, groups.len())?;
                for (row, group) in groups.iter().enumerate() {
                    if keys.is_long(row) {
                        log.long_groups.push(*group);
                    } else {
                        log.short_groups.push(*group);
                    }
                }
            }
        }
        self.grew()
    }

    fn add_null_rows(&mut self, group: u32, rows: u64) -> Result<()> {
        if rows == 0 {
            return Ok(());
        }
        let group = group as usize;
        if self.null_rows.len() <= group {
            self.null_rows.resize(group + 1, 0);
        }
        add_rows(&mut self.null_rows[group], rows)
    }

    /// The table of a group that is known to be large.
    pub(crate) fn large_table(&mut self, group: u32) -> &mut KeyTable {
        self.sorted.take();
        let empty = || KeyTable::new(self.memory.clone(), self.encoder.has_payload());
        self.large.entry(group).or_insert_with(empty)
    }

    /// Merges `table` into that of `group`.
    pub(crate) fn add_table(&mut self, group: u32, table: KeyTable) -> Result<()> {
        if table.has_runs() || self.large.contains_key(&group) {
            return self.large_table(group).merge(table);
        }
        self.add_null_rows(group, table.null_rows)?;
        self.log.push(group, &table.log.short, &table.log.long);
        self.grew()
    }

    /// Merges in `other`, whose groups have the `ids` here.
    pub(crate) fn merge(&mut self, other: Self, ids: &[u32]) -> Result<()> {
        for (rows, id) in other.null_rows.iter().zip(ids) {
            self.add_null_rows(*id, *rows)?;
        }
        let id = |group: &u32| ids[*group as usize];
        self.log.records.append(&other.log.records);
        self.log.short_groups.extend(other.log.short_groups.iter().map(id));
        self.log.long_groups.extend(other.log.long_groups.iter().map(id));
        for (group, table) in other.large {
            self.add_table(id(&group), table)?;
        }
        self.grew()
    }

    fn grew(&mut self) -> Result<()> {
        self.sorted.take();
        if self.log.records.bytes() >= RUN_BYTES.max(2 * self.searched_bytes) {
            self.move_large_groups()?;
        }
        Ok(())
    }

    /// Gives a table of its own to each group that has many records in the log.
    fn move_large_groups(&mut self) -> Result<()> {
        let is_large =
            |[short, long]: &[usize; 2]| short * size_of::<u128>() + long >= MIN_RUN_BYTES;
        let sizes = self.log.sizes();
        if sizes.iter().any(is_large) {
            let sorted = std::mem::take(&mut self.log).sorted();
            for (group, size) in (0..).zip(&sizes) {
                let (short, long) = sorted.of(group);
                if is_large(size) {
                    let table = self.large_table(group);
                    table.log.extend(short, long);
                    table.seal()?;
                } else {
                    self.log.push(group, short, long);
                }
            }
        }
        self.searched_bytes = self.log.records.bytes();
        Ok(())
    }

    pub(crate) fn seal(&mut self) -> Result<()> {
        self.sorted.take();
        self.move_large_groups()?;
        self.large.values_mut().try_for_each(State::seal)
    }

    /// The bytes that cannot spill by themselves.
    pub(crate) fn size(&self) -> usize {
        let ids = self.log.short_groups.len() + self.log.long_groups.len();
        let logs: usize = self.large.values().map(|table| table.log.bytes()).sum();
        self.log.records.bytes() + ids * size_of::<u32>() + size_of_val(&self.null_rows[..]) + logs
    }

    fn sorted(&self) -> &Sorted {
        self.sorted.get_or_init(|| {
            let log = self.log.sorted();
            let whole = |(group, table): (&u32, &KeyTable)| {
                let mut table = table.duplicate();
                self.add_logged(&log, *group, &mut table);
                (*group, table)
            };
            Sorted { large: self.large.iter().map(whole).collect(), log }
        })
    }

    fn add_logged(&self, log: &SortedLog, group: u32, table: &mut KeyTable) {
        let (short, long) = log.of(group);
        table.log.extend(short, long);
        table.null_rows += self.null_rows.get(group as usize).unwrap_or(&0);
    }

    /// The table of `group`, if it is large. It is kept, so that its keys are counted once.
    pub(crate) fn kept_table(&self, group: u32) -> Option<&KeyTable> {
        self.sorted().large.get(&group)
    }

    /// A copy of the table of `group`.
    pub(crate) fn table(&self, group: u32) -> KeyTable {
        if let Some(table) = self.kept_table(group) {
            return table.duplicate();
        }
        let mut table = self.empty_table();
        self.add_logged(&self.sorted().log, group, &mut table);
        table
    }

    /// Merges the keys of all the groups into `all`.
    pub(crate) fn merge_all_into(&self, all: &mut KeyTable) -> Result<()> {
        all.log.append(&self.log.records);
        all.grew()?;
        self.large.values().try_for_each(|table| all.merge(table.duplicate()))
    }

    /// Appends the keys of `groups` to `bytes`. Runs, which may be on disk already, go to `tables`.
    pub(crate) fn write(&self, groups: &[u32], bytes: &mut Vec<u8>, tables: &mut Vec<KeyTable>) {
        for group in groups {
            let (mut short, mut long) = self.sorted().log.of(*group);
            let mut null_rows = self.null_rows.get(*group as usize).copied().unwrap_or(0);
            // The position among `tables`, counted from 1.
            let mut position = 0;
            if let Some(table) = self.kept_table(*group) {
                (short, long, null_rows) = (&table.log.short, &table.log.long, table.null_rows);
                tables.push(table.runs_alone());
                position = tables.len();
            }
            let header = (null_rows, size_of_val(short), long.len(), position);
            // Appending to a vector cannot fail.
            _ = postcard::to_io(&header, &mut *bytes);
            bytes.extend_from_slice(bytemuck::cast_slice(short));
            bytes.extend_from_slice(long);
        }
    }

    /// Merges what [`write`](Self::write) gave into the groups `ids`.
    pub(crate) fn merge_written(
        &mut self,
        mut bytes: &[u8],
        tables: &[KeyTable],
        ids: &[u32],
    ) -> Result<()> {
        let mut short_records = Vec::new();
        for id in ids {
            let ((null_rows, short, long, position), rest): ((u64, usize, usize, usize), _) =
                postcard::take_from_bytes(bytes).map_err(|_| Memory::damaged())?;
            let (short, rest) = rest.split_at_checked(short).ok_or_else(Memory::damaged)?;
            let (long, rest) = rest.split_at_checked(long).ok_or_else(Memory::damaged)?;
            bytes = rest;
            short_records.clear();
            short_records.extend(short.as_chunks().0.iter().copied().map(u128::from_ne_bytes));
            self.add_null_rows(*id, null_rows)?;
            self.log.push(*id, &short_records, long);
            if let Some(table) = position.checked_sub(1).and_then(|index| tables.get(index)) {
                self.add_table(*id, table.duplicate())?;
            }
        }
        self.grew()
    }
}
