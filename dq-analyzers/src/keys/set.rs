//! A test for rows whose key is among some chosen ones.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray};
use dq_core::{Column, ColumnRef, Predicate, Result};
use rayon::prelude::*;

use super::records::{long_hash, short_hash};
use super::{Encoder, Key, KeyMap, OwnedKey, Partition, Partitions};

/// Partitions to take at a time.
const STEP: usize = 16;

/// How many of the offending keys to hold at once. Offences that hold no keys ignore it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Portion {
    /// About so many, to find examples with.
    Sample(usize),
    /// The `.0`th of `.1` equal parts.
    Part(usize, usize),
}

impl Portion {
    /// What each of `groups` should hold for a search of so many `examples`.
    pub(crate) fn sample(examples: usize, groups: usize) -> Self {
        /// Enough keys that the first offending rows are usually among them.
        const FOR_ONE_GROUP: usize = 10_000;
        const FOR_ALL_GROUPS: usize = 100_000;
        Self::Sample((FOR_ALL_GROUPS / groups.max(1)).min(FOR_ONE_GROUP).max(examples).max(1))
    }
}

pub(crate) struct KeySet {
    encoder: Arc<Encoder>,
    keys: KeyMap<()>,
    /// The outcome for the rows that get no key.
    null_rows: bool,
}

impl KeySet {
    /// The keys, within `portion`, that `choose` passes to its callback.
    pub(crate) fn chosen<const N: usize>(
        encoder: &Arc<Encoder>,
        partitions: &Partitions<N>,
        portion: Portion,
        null_rows: bool,
        choose: impl Fn(&[Partition; N], &mut dyn FnMut(Key)) -> Result<()> + Sync,
    ) -> Result<Arc<Self>> {
        let mut set = Self { encoder: encoder.clone(), keys: KeyMap::default(), null_rows };
        let all = partitions.len();
        match portion {
            Portion::Sample(most) => {
                let step = rayon::current_num_threads().min(STEP);
                'filling: for first in (0..all).step_by(step) {
                    let range = first..all.min(first + step);
                    let samples = partitions.map_range(range, false, |partition| {
                        let mut sample = Sample { most, keys: BTreeSet::new() };
                        choose(partition, &mut |key| sample.offer(key))?;
                        Ok(sample.keys)
                    })?;
                    for sample in samples {
                        set.extend(sample.into_iter().map(|(_, key)| key));
                        if set.keys.len() >= most {
                            break 'filling;
                        }
                    }
                }
            }
            Portion::Part(part, parts) => {
                let own = all * part / parts..all * (part + 1) / parts;
                // Every part takes its share of a partition that is too large for one of them.
                let keys_of = |index: usize| {
                    let is_shared = partitions.is_in_blocks(index);
                    let mut keys = Vec::new();
                    if is_shared || own.contains(&index) {
                        let is_own = |key: Key| !is_shared || hash(key) as usize % parts == part;
                        keys = partitions.map_range(index..index + 1, false, |partition| {
                            let mut keys = Vec::new();
                            choose(partition, &mut |key| {
                                keys.extend(is_own(key).then(|| OwnedKey::from(key)));
                            })?;
                            Ok(keys)
                        })?;
                    }
                    Ok(keys)
                };
                for first in (0..all).step_by(STEP) {
                    let step = (first..all.min(first + STEP)).into_par_iter();
                    let found: Vec<_> = step.map(keys_of).collect::<Result<_>>()?;
                    set.extend(found.into_iter().flatten().flatten());
                }
            }
        }
        Ok(Arc::new(set))
    }

    fn extend(&mut self, keys: impl Iterator<Item = OwnedKey>) {
        for key in keys {
            self.keys.insert(key, ());
        }
    }
}

/// A hash of the whole key, with its payload.
fn hash(key: Key) -> u32 {
    match key {
        Key::Short(key) => (short_hash(key) >> 16) as u32,
        Key::Long(key) => long_hash(key),
    }
}

/// The keys with the least hashes, which are the same in whatever order they are offered.
struct Sample {
    most: usize,
    keys: BTreeSet<(u32, OwnedKey)>,
}

impl Sample {
    fn offer(&mut self, key: Key) {
        let hash = hash(key);
        if self.keys.len() < self.most || self.keys.last().is_some_and(|last| hash <= last.0) {
            self.keys.insert((hash, key.into()));
        }
        if self.keys.len() > self.most {
            self.keys.pop_last();
        }
    }
}

impl Predicate for KeySet {
    fn columns(&self) -> &[ColumnRef] {
        self.encoder.columns()
    }

    fn evaluate(&self, columns: &[ArrayRef], rows: usize) -> Result<BooleanArray> {
        let columns: Vec<_> = columns.iter().cloned().map(Column::Plain).collect();
        let found = self.encoder.test_keys(&columns, rows, |key| self.keys.get(key).is_some())?;
        Ok(match self.encoder.kept(&columns) {
            Some(kept) if self.null_rows => (&found | &!&kept).into(),
            _ => found.into(),
        })
    }
}
