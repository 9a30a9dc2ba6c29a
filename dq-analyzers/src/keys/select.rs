//! The values at given ranks of a table of numbers, in bounded memory.

use arrow::datatypes::i256;
use dq_core::{Result, Value};

use super::cells::wide;
use super::{Encoder, Field, Keys, Partitions};

/// A pass splits the range that holds the rank into about this many buckets.
const BUCKET_BITS: u32 = 10;
/// The most records that are sorted outright, and the most that a cluster sends for that.
const MAX_SORTED: u64 = 1 << 18;
const MAX_SENT: u64 = 1 << 10;

/// Some of the records: how many, their weight, and their extremes.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
struct Bucket {
    records: u64,
    weight: u64,
    #[serde(with = "wide")]
    low: i256,
    #[serde(with = "wide")]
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
    table: Keys,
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
        if rank == all.weight - 1 {
            values.push(Field::Integer(all.high).value(&encoder.types()[0]));
            continue;
        }
        if !sorted.1.contains(&rank) {
            let (range, below) = numbers.narrow(all, rank)?;
            sorted = (numbers.sorted(range)?, below..below + range.weight);
        }
        let mut seen = sorted.1.start;
        let found = sorted.0.iter().find(|(_, weight)| {
            seen += weight;
            seen > rank
        });
        let field = found.map_or(Field::Null, |(number, _)| Field::Integer(*number));
        values.push(field.value(&encoder.types()[0]));
    }
    Ok(values)
}

struct Numbers<'a> {
    table: Keys<'a>,
    encoder: &'a Encoder,
}

impl Numbers<'_> {
    /// Folds the records within `range` into a list for each partition, and combines those.
    fn fold(
        &self,
        range: Bucket,
        name: &str,
        start: impl Fn() -> Vec<Bucket> + Sync,
        add: impl Fn(&mut Vec<Bucket>, Bucket) + Sync,
        combine: impl Fn(&mut Vec<Bucket>, Vec<Bucket>),
    ) -> Result<Vec<Bucket>> {
        let of_partition = |[partition]: &[super::Partition; 1]| {
            let mut folded = start();
            partition.for_each(|key, weight| {
                if let Some(Field::Integer(number)) = self.encoder.each_field(key).next()
                    && (range.low..=range.high).contains(&number)
                {
                    add(&mut folded, Bucket { records: 1, weight, low: number, high: number });
                }
            });
            Ok(folded)
        };
        Partitions::of([self.table]).reduce(
            || format!("{name} {} {}", range.low, range.high),
            false,
            of_partition,
            |mut all, more| {
                combine(&mut all, more);
                all
            },
        )
    }

    fn buckets(
        &self,
        range: Bucket,
        count: usize,
        index: impl Fn(i256) -> usize + Sync,
    ) -> Result<Vec<Bucket>> {
        let combine = |all: &mut Vec<Bucket>, more: Vec<Bucket>| {
            all.resize(count, Bucket::EMPTY);
            all.iter_mut().zip(more).for_each(|(total, more)| total.add(more));
        };
        let mut buckets = self.fold(
            range,
            &format!("{count} buckets"),
            || vec![Bucket::EMPTY; count],
            |buckets, one| buckets[index(one.low)].add(one),
            combine,
        )?;
        buckets.resize(count, Bucket::EMPTY);
        Ok(buckets)
    }

    /// A range that holds `rank` and is small enough to sort, and the weight below it.
    fn narrow(&self, mut range: Bucket, rank: u64) -> Result<(Bucket, u64)> {
        let mut below = 0;
        let most = if self.table.remote.is_some() { MAX_SENT } else { MAX_SORTED };
        while range.records > most && range.low < range.high {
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
        let records = self.fold(range, "records", Vec::new, Vec::push, Vec::extend)?;
        let mut numbers: Vec<_> = records.into_iter().map(|one| (one.low, one.weight)).collect();
        numbers.sort_unstable();
        Ok(numbers)
    }
}
