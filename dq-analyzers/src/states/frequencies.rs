use std::cmp::Reverse;
use std::collections::BTreeMap;

use arrow::datatypes::DataType;
use dq_core::{Analyzer, ColumnRef, Result, State, Value, Values};
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

use super::distinct::{Distinct, SketchDistinct};
use crate::algebra::add_rows;
use crate::keys::{Cells, Encoder, Key, converted_key};

/// Once counts are not exact, a value is noticed if it has more than one in this many rows of a batch.
const RAREST: u64 = 1024;
/// The values that are then kept, at most.
const MAX_KEPT: usize = 1024;
const LONGEST_KEPT: usize = 1024;
/// Counters that rule rare values out by their hashes alone.
const HASH_SLOTS: usize = 1 << 13;

/// How many values there are and which are common: exactly while they are few, and from bounded
/// sketches after that. The counts are then those of Misra and Gries, and are never too high.
#[derive(Serialize, Deserialize)]
pub struct Frequencies {
    most_exact: usize,
    distinct: Distinct,
    counts: BTreeMap<Vec<u8>, u64>,
    /// The most by which a count may be too low. `None` while every value has its exact count.
    shortfall: Option<u64>,
}

impl Frequencies {
    /// Whether [`most frequent`](Self::most frequent) has every value, with its exact count.
    pub fn is_exact(&self) -> bool {
        self.shortfall.is_none()
    }

    /// The number of values.
    pub fn distinct(&self) -> u64 {
        if self.is_exact() {
            self.counts.len() as u64
        } else {
            self.distinct.estimate().max(self.most_exact as u64 + 1)
        }
    }

    /// Values of `column` with their counts, most frequent first. Estimates that may be wrong by more
    /// than they are large are left out.
    pub fn most_frequent(&self, column: &ColumnRef, most: usize) -> Vec<(Value, u64)> {
        let encoder = Encoder::of(vec![column.clone()]).in_types(vec![column.data_type().clone()]);
        let sure = self
            .counts
            .iter()
            .filter(|(_, count)| self.shortfall.is_none_or(|shortfall| **count > shortfall.max(1)));
        let mut sure: Vec<_> =
            sure.map(|(key, count)| (Reverse(*count), encoder.fields(Key::Long(key)))).collect();
        sure.sort_unstable();
        sure.iter()
            .take(most)
            .map(|(count, fields)| (encoder.values(fields).pop().unwrap_or_default(), count.0))
            .collect()
    }

    /// Counts the values at `indices`, unless there are more than `most` different ones.
    fn count(
        &mut self,
        cells: &Cells,
        hashes: &[u64],
        values: &Values,
        indices: impl Iterator<Item = usize>,
        most: usize,
    ) -> bool {
        let mut firsts: HashTable<(usize, u64)> = HashTable::new();
        for index in indices {
            let is_same = |(first, _): &(usize, u64)| cells.are_equal(*first, index);
            firsts
                .entry(hashes[index], is_same, |(first, _)| hashes[*first])
                .or_insert((index, 0))
                .into_mut()
                .1 += values.weight(index);
            if firsts.len() > most {
                return false;
            }
        }
        for (index, count) in firsts {
            let mut key = Vec::new();
            cells.write(index, &mut key);
            *self.counts.entry(key).or_default() += count;
        }
        true
    }

    fn bound(&mut self) {
        if self.is_exact() && self.counts.len() <= self.most_exact {
            return;
        }
        self.counts.retain(|key, _| key.len() <= LONGEST_KEPT);
        let mut counts: Vec<_> = self.counts.values().copied().collect();
        let cut = if counts.len() > MAX_KEPT {
            *counts.select_nth_unstable_by_key(MAX_KEPT / 2, |count| Reverse(*count)).1
        } else {
            0
        };
        self.counts.retain(|_, count| {
            *count = count.saturating_sub(cut);
            *count > 0
        });
        *self.shortfall.get_or_insert(0) += cut;
    }
}

impl State for Frequencies {
    fn merge(&mut self, other: Self) -> Result<()> {
        let mut rows = self.counts.values().sum();
        for (key, count) in other.counts {
            add_rows(&mut rows, count)?;
            *self.counts.entry(key).or_default() += count;
        }
        if let Some(more) = other.shortfall {
            add_rows(self.shortfall.get_or_insert(0), more)?;
        }
        self.bound();
        self.distinct.merge(other.distinct)
    }

    fn size(&self) -> usize {
        self.distinct.size()
            + self.counts.keys().map(|key| key.len() + size_of::<(Vec<u8>, u64)>()).sum::<usize>()
    }
}

/// The positions of all the values that have more than `least` rows, and of few others.
fn maybe_commoner(hashes: &[u64], weights: Option<&[u32]>, least: u32) -> Vec<usize> {
    let (mut rows_by_slot, slot) = ([0u32; HASH_SLOTS], |hash: &u64| *hash as usize % HASH_SLOTS);
    match weights {
        Some(weights) => {
            hashes.iter().zip(weights).for_each(|(hash, weight)| rows_by_slot[slot(hash)] += weight)
        }
        None => hashes.iter().for_each(|hash| rows_by_slot[slot(hash)] += 1),
    }
    if !rows_by_slot.iter().fold(false, |any, rows| any | (*rows > least)) {
        return Vec::new();
    }
    (0..hashes.len()).filter(|index| rows_by_slot[slot(&hashes[*index])] > least).collect()
}

/// Finds the [`Frequencies`] of any column.
#[derive(Debug, Clone, Copy)]
pub struct SketchFrequencies {
    most_exact: usize,
    distinct: SketchDistinct,
}

impl SketchFrequencies {
    /// Counts are exact for up to `most_exact` different values.
    pub fn new(most_exact: usize, keeps_states: bool) -> Self {
        Self { most_exact, distinct: SketchDistinct { keeps_states } }
    }
}

impl Analyzer for SketchFrequencies {
    type State = Frequencies;

    fn identity(&self) -> String {
        format!("frequencies[{}]", self.most_exact)
    }

    fn empty(&self) -> Frequencies {
        Frequencies {
            most_exact: self.most_exact,
            distinct: Distinct::default(),
            counts: BTreeMap::new(),
            shortfall: None,
        }
    }

    fn update(&self, state: &mut Frequencies, values: &Values) -> Result<()> {
        let cells = Cells::of_values(values)?;
        let hashes = self.distinct.add(&mut state.distinct, values)?;
        if !(state.is_exact()
            && state.count(&cells, &hashes, values, 0..hashes.len(), self.most_exact))
        {
            let least = values.count() / RAREST;
            let common = maybe_commoner(&hashes, values.weights(), least as u32);
            state.count(&cells, &hashes, values, common.into_iter(), usize::MAX);
            *state.shortfall.get_or_insert(0) += least;
        }
        state.bound();
        Ok(())
    }

    fn convert(&self, stored: Frequencies, from: &DataType, to: &DataType) -> Option<Frequencies> {
        let mut counts = BTreeMap::new();
        for (key, count) in stored.counts {
            let key = converted_key(&key, std::slice::from_ref(from), std::slice::from_ref(to))?;
            add_rows(counts.entry(key).or_default(), count).ok()?;
        }
        // A profile does not fail because a struct has gained a field, which changes its hashes.
        let distinct = match from.is_nested() && to.is_nested() {
            true => stored.distinct,
            false => self.distinct.convert(stored.distinct, from, to)?,
        };
        Some(Frequencies { counts, distinct, ..stored })
    }
}
