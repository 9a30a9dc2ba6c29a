//! Finding the group of each row of a batch.

use std::cell::OnceCell;

use arrow::array::UInt32Array;
use dq_core::{Coded, Column, Result};

use super::GroupIndex;
use crate::keys::{CodeKeys, Encoder, Key};

/// A code whose key has not been looked up yet.
const UNKNOWN: u32 = u32::MAX;

/// Gives rows the ids of their keys. A key is looked up once for each code of a dictionary, or else
/// once for each stretch of rows that have it.
#[derive(Default)]
pub(crate) struct GroupFinder {
    dictionary: Option<KnownCodes>,
}

struct KnownCodes {
    dictionary: u64,
    keys: CodeKeys,
    ids: Vec<u32>,
    /// Whether nothing but this dictionary has added keys to the index.
    is_alone: bool,
}

impl GroupFinder {
    /// Adds any new keys to `index`, which must be the same for every call.
    pub(crate) fn insert(
        &mut self,
        index: &mut GroupIndex,
        encoder: &Encoder,
        columns: &[Column],
        rows: usize,
    ) -> Result<GroupedRows> {
        let is_empty = index.len() == 0;
        // The values of a dictionary rarely repeat, so they need no hashing.
        self.find(encoder, columns, rows, is_empty, |key, is_new| match is_new {
            true => index.append(key),
            false => index.insert(key),
        })
    }

    /// Gives each row what `id_of` gives for its key, which must be below `u32::MAX`.
    pub(crate) fn map(
        encoder: &Encoder,
        columns: &[Column],
        rows: usize,
        id_of: impl Fn(Key) -> u32,
    ) -> Result<GroupedRows> {
        Self::default().find(encoder, columns, rows, false, |key, _| id_of(key))
    }

    /// `id_of` is also told whether the key is likely to be new.
    fn find(
        &mut self,
        encoder: &Encoder,
        columns: &[Column],
        rows: usize,
        is_first: bool,
        mut id_of: impl FnMut(Key, bool) -> u32,
    ) -> Result<GroupedRows> {
        let mut ids = vec![0; rows];
        let mut buffer = Vec::new();
        if let [Column::Coded(coded)] = columns {
            let known = self.known_codes(encoder, coded, is_first)?;
            let known_ids = known.ids.as_mut_slice();
            for (id, code) in ids.iter_mut().zip(coded.codes()) {
                let of_code = &mut known_ids[*code as usize];
                if *of_code == UNKNOWN {
                    *of_code = id_of(known.keys.key(*code as usize, &mut buffer), known.is_alone);
                }
                *id = *of_code;
            }
            return Ok(GroupedRows::new(ids));
        }

        self.dictionary = None;
        let keys = encoder.row_keys(columns, rows)?;
        let mut last = None;
        for (row, id) in ids.iter_mut().enumerate() {
            *id = match (keys.key(row, &mut buffer), last) {
                (Key::Short(key), Some((last_key, id))) if key == last_key => id,
                (Key::Short(key), _) => last.insert((key, id_of(Key::Short(key), false))).1,
                (long, _) => id_of(long, false),
            };
        }
        Ok(GroupedRows::new(ids))
    }

    fn known_codes(
        &mut self,
        encoder: &Encoder,
        coded: &Coded,
        is_first: bool,
    ) -> Result<&mut KnownCodes> {
        let dictionary = coded.dictionary();
        let known = match self.dictionary.take() {
            Some(known) if known.dictionary == dictionary.id() => known,
            _ => KnownCodes {
                dictionary: dictionary.id(),
                keys: encoder.code_keys(coded)?,
                ids: vec![UNKNOWN; dictionary.null_code() as usize + 1],
                is_alone: is_first,
            },
        };
        Ok(self.dictionary.insert(known))
    }
}

/// The group of each row of a batch.
pub(crate) struct GroupedRows {
    ids: Vec<u32>,
    /// A group that [`split`](Self::split) skips.
    left_out: Option<u32>,
    /// Row numbers: those of the first group, then those of the second, each in input order.
    order: OnceCell<UInt32Array>,
}

/// The rows of one group in a batch.
pub(crate) struct RowsOfGroup<'a> {
    pub(crate) group: u32,
    /// Their numbers in the batch.
    pub(crate) rows: &'a [u32],
    pub(crate) columns: Vec<Column>,
}

impl GroupedRows {
    fn new(ids: Vec<u32>) -> Self {
        Self { ids, left_out: None, order: OnceCell::new() }
    }

    pub(crate) fn without(self, group: u32) -> Self {
        Self { ids: self.ids, left_out: Some(group), order: OnceCell::new() }
    }

    pub(crate) fn ids(&self) -> &[u32] {
        &self.ids
    }

    fn sorted_rows(&self) -> Vec<u32> {
        let mut rows = Vec::from_iter(0..self.ids.len() as u32);
        let group_of = |row: &u32| self.ids[*row as usize] as usize;
        if let Some(left_out) = self.left_out {
            rows.retain(|row| group_of(row) != left_out as usize);
        }
        let groups = rows.iter().map(group_of).max().map_or(0, |last| last + 1);
        // Counting costs for every group, even those that have no row here.
        if groups > 4 * rows.len() {
            rows.sort_by_key(group_of);
            return rows;
        }
        let mut next = vec![0; groups + 1];
        for row in &rows {
            next[group_of(row) + 1] += 1;
        }
        for group in 1..=groups {
            next[group] += next[group - 1];
        }
        let mut order = vec![0; rows.len()];
        for row in &rows {
            order[next[group_of(row)]] = *row;
            next[group_of(row)] += 1;
        }
        order
    }

    /// Each group's part of `columns`.
    pub(crate) fn split(
        &self,
        columns: &[Column],
    ) -> Result<impl Iterator<Item = RowsOfGroup<'_>> + use<'_>> {
        let order = self.order.get_or_init(|| self.sorted_rows().into());
        let sorted = columns.iter().map(|column| column.take(order)).collect::<Result<Vec<_>>>()?;
        let group_of = |row: &u32| self.ids[*row as usize];
        let mut start = 0;
        Ok(order.values().chunk_by(move |a, b| group_of(a) == group_of(b)).map(move |rows| {
            let columns = sorted.iter().map(|column| column.slice(start, rows.len())).collect();
            start += rows.len();
            RowsOfGroup { group: group_of(&rows[0]), rows, columns }
        }))
    }
}
