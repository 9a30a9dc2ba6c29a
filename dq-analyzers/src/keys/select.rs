//! The values at given ranks of a table of numbers, in bounded memory.

use arrow::datatypes::i256;
use dq_core::{Result, Value};

use super::{Encoder, Field, KeyTable, Partitions};

/// A pass splits the range that holds the rank into about this many buckets.
const BUCKET_BITS: u32 = 10;
/// The most records that are sorted outright.
const MOST_SORTED: u64 = 1 << 18;

/// Some of the records: how many, their weight, and their extremes.
#[derive(Clone, Copy)]
struct Bucket {
    records: u64,
    weight: u64,
    low: i256,
    high: i256,
}

impl Bucket {
    const EMPTY: Self = Self { records: 0, weight: 0, low: i256::MAX, high: i256::MIN };

    fn add(&mut self, other: Self) {
        self.records += other.records;
        self.weight += other.weight;
        (self.low, self.high) = (self.low.min(other.low), self.high.max(other.high));
    }
}

/// The values at the zero-based ranks that `ranks` picks, given the number of values. Each pass over
/// the table narrows the range that holds a rank, until what is left can be sorted.
pub(crate) fn values_at_ranks(
    table: &KeyTable,
    encoder: &Encoder,
    ranks: impl FnOnce(u64) -> Vec<u64>,
) -> Result<Vec<Value>> {
    let numbers = Numbers { table, encoder };
    let all =
        numbers.buckets(Bucket { low: i256::MIN, high: i256::MAX, ..Bucket::EMPTY }, 1, |_| 0)?[0];
    if all.weight == 0 {
        return Ok(Vec::new());
    }
    // The sorted values of the last range, and the weight below it. Neighbouring ranks share them.
    let mut sorted: (Vec<(i256, u64)>, std::ops::Range<u64>) = (Vec::new(), 0..0);
    let mut values = Vec::new();
    for rank in ranks(all.weight) {
        if !sorted.1.contains(&rank) {
            let (range, below) = numbers.narrow(all, rank)?;
            sorted = (numbers.sorted(range)?, below..below + range.weight);
        }
        let mut seen = sorted.1.start;
        let found = sorted.0.iter().find(|(_, weight)| {
            seen += weight;
            seen > rank
        });
        values.extend(
            encoder.values(&[found.map_or(Field::Null, |(number, _)| Field::Integer(*number))]),
        );
    }
    Ok(values)
}

struct Numbers<'a> {
    table: &'a KeyTable,
    encoder: &'a Encoder,
}

impl Numbers<'_> {
    /// Folds the records within `range` into one `T` for each partition.
    fn fold<T: Send>(
        &self,
        range: Bucket,
        start: impl Fn() -> T + Sync,
        add: impl Fn(&mut T, i256, u64) + Sync,
    ) -> Result<Vec<T>> {
        Partitions::of([self.table]).map(|[partition]| {
            let mut folded = start();
            partition.for_each(|key, weight| {
                if let Some(Field::Integer(number)) = self.encoder.each_field(key).next()
                    && (range.low..=range.high).contains(&number)
                {
                    add(&mut folded, number, weight);
                }
            });
            Ok(folded)
        })
    }

    fn buckets(
        &self,
        range: Bucket,
        count: usize,
        index: impl Fn(i256) -> usize + Sync,
    ) -> Result<Vec<Bucket>> {
        let empty = || vec![Bucket::EMPTY; count];
        let parts = self.fold(range, empty, |buckets, number, weight| {
            buckets[index(number)].add(Bucket { records: 1, weight, low: number, high: number });
        })?;
        Ok(parts.into_iter().fold(empty(), |mut total, part| {
            total.iter_mut().zip(part).for_each(|(total, part)| total.add(part));
            total
        }))
    }

    /// A range that holds `rank` and is small enough to sort, and the weight below it.
    fn narrow(&self, mut range: Bucket, rank: u64) -> Result<(Bucket, u64)> {
        let mut below = 0;
        while range.records > MOST_SORTED && range.low < range.high {
            let span_bits = 256 - range.high.wrapping_sub(range.low).leading_zeros();
            let shift = span_bits.saturating_sub(BUCKET_BITS) as u8;
            let index = |number: i256| (number.wrapping_sub(range.low) >> shift).as_i128() as usize;
            for bucket in self.buckets(range, 1 << BUCKET_BITS, index)? {
                range = bucket;
                if below + bucket.weight > rank {
                    break;
                }
                below += bucket.weight;
            }
        }
        Ok((range, below))
    }

    fn sorted(&self, range: Bucket) -> Result<Vec<(i256, u64)>> {
        if range.low == range.high {
            return Ok(vec![(range.low, range.weight)]);
        }
        let mut numbers =
            self.fold(range, Vec::new, |all, number, weight| all.push((number, weight)))?.concat();
        numbers.sort_unstable();
        Ok(numbers)
    }
}
