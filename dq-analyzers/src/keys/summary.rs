//! What the metrics of keys need to know of a table.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use dq_core::{Result, Value};

use super::{Encoder, Keys, Partition, Partitions};

/// How many keys occur once, twice and so on. It does not depend on the order that they came in.
#[derive(Default)]
pub(crate) struct Summary {
    keys_by_count: BTreeMap<u64, u64>,
}

impl Summary {
    fn of(table: Keys) -> Result<Self> {
        /// Counts below this, which nearly all are, are tallied in an array.
        const SMALL: usize = 256;
        let tally = |[partition]: &[Partition; 1]| {
            let (mut small, mut tally) = ([0u64; SMALL], BTreeMap::new());
            partition.each_count(|count| match small.get_mut(count as usize) {
                Some(keys) => *keys += 1,
                None => *tally.entry(count).or_default() += 1,
            });
            tally.extend((0..).zip(small).filter(|(_, keys)| *keys > 0));
            Ok(tally)
        };
        let add = |mut all: BTreeMap<u64, u64>, more: BTreeMap<u64, u64>| {
            more.into_iter().for_each(|(count, keys)| *all.entry(count).or_default() += keys);
            all
        };
        Ok(Self {
            keys_by_count: Partitions::of([table]).reduce(
                || "summary".into(),
                false,
                tally,
                add,
            )?,
        })
    }

    /// The rows that have a key.
    pub(crate) fn rows(&self) -> u64 {
        self.keys_by_count.iter().map(|(count, keys)| count * keys).sum()
    }

    pub(crate) fn distinct(&self) -> u64 {
        self.keys_by_count.values().sum()
    }

    /// The keys that occur once.
    pub(crate) fn unique(&self) -> u64 {
        self.keys_by_count.get(&1).copied().unwrap_or(0)
    }

    /// In nats, with one more key that occurs `extra` times.
    pub(crate) fn entropy(&self, extra: u64) -> f64 {
        let rows = (self.rows() + extra) as f64;
        let counts =
            self.keys_by_count.iter().map(|(count, keys)| (*count, *keys)).chain([(extra, 1)]);
        let terms = counts.filter(|(count, _)| *count > 0).map(|(count, keys)| {
            let count = count as f64;
            keys as f64 * count / rows * (rows / count).ln()
        });
        terms.fold(0.0, |sum, term| sum + term)
    }
}

impl<'a> Keys<'a> {
    /// How often keys occur.
    pub(crate) fn summary(self) -> Result<&'a Summary> {
        if let Some(summary) = self.table.summary.get() {
            return Ok(summary);
        }
        // Counting is parallel, so it must not run while other threads wait for the cell.
        let summary = Summary::of(self)?;
        Ok(self.table.summary.get_or_init(|| summary))
    }

    /// The `most` most frequent keys that occur at least `at_least` times. Ties go to the smaller key.
    pub(crate) fn most_frequent(
        self,
        encoder: &Encoder,
        most: usize,
        at_least: u64,
    ) -> Result<Vec<(Vec<Value>, u64)>> {
        // No key that is rarer than the last one wanted needs to be decoded.
        let mut seen = 0;
        let last = self.summary()?.keys_by_count.iter().rev().find(|(_, keys)| {
            seen += **keys;
            seen >= most as u64
        });
        let at_least = at_least.max(last.map_or(0, |(count, _)| *count));
        let of_partition = |[partition]: &[Partition; 1]| {
            // The rarest of those kept is on top. All the partitions' results are held at once.
            let mut common = BinaryHeap::new();
            for (key, count) in partition.counts().iter().filter(|(_, count)| *count >= at_least) {
                common.push((Reverse(count), encoder.fields(key)));
                if common.len() > most {
                    common.pop();
                }
            }
            let owned = |fields: Vec<super::Field>| {
                fields.into_iter().map(super::Field::into_owned).collect::<Vec<_>>()
            };
            Ok(common.into_iter().map(|(count, fields)| (count, owned(fields))).collect::<Vec<_>>())
        };
        let best = |mut all: Vec<_>, more| {
            all.extend::<Vec<_>>(more);
            if all.len() > most {
                all.select_nth_unstable(most);
                all.truncate(most);
            }
            all
        };
        let mut common = Partitions::of([self]).reduce(
            || format!("most frequent {most} {at_least}"),
            false,
            of_partition,
            best,
        )?;
        common.sort_unstable();
        Ok(common
            .into_iter()
            .take(most)
            .map(|(count, fields)| (encoder.values(&fields), count.0))
            .collect())
    }
}
