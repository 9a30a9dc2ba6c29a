use arrow::datatypes::DataType;
use dq_core::{Analyzer, Numbers, Result, State, Values};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::extremes::float_extremes;
use super::{keeps_meaning, thinning};

/// Fewer values than this are sorted about as quickly as they are thinned.
const MIN_THINNED: usize = 1024;
/// No level is compacted below this many items.
const MIN_LEVEL: usize = 8;

/// The quantile sketch of Karnin, Lang and Liberty, made deterministic and given weights.
///
/// An item on level `h` stands for `2^h` rows. A full level is sorted, and every other item moves up.
#[derive(Serialize, Deserialize)]
pub struct Kll {
    /// The capacity of the top level.
    size: usize,
    /// Each level's capacity over that of the one above.
    shrink: f64,
    /// Floats as their [sort keys](Numbers::sort_key).
    levels: Vec<Vec<i64>>,
    /// The least and greatest, which compaction could drop.
    extremes: [i64; 2],
    /// Stands in for the coin that picks which half moves up. It is stirred by the data, so that
    /// the sketches of different parts do not all lean the same way.
    coin: u64,
}

impl Kll {
    fn level(&mut self, height: usize) -> &mut Vec<i64> {
        if self.levels.len() <= height {
            self.levels.resize(height + 1, Vec::new());
        }
        &mut self.levels[height]
    }

    /// A weight is a sum of powers of two, each of which has its level.
    fn push(&mut self, key: i64, mut weight: u64) {
        while weight > 0 {
            self.level(weight.trailing_zeros() as usize).push(key);
            weight &= weight - 1;
        }
    }

    /// Takes every `2^h`th of the `rows` rows that `ordered` stands for, as `h` compactions would.
    fn sample(&mut self, ordered: &[(i64, u32)], rows: u64) {
        let Some((greatest, _)) = ordered.last() else { return };
        let height = (2 * rows / self.size.max(MIN_LEVEL) as u64).max(1).ilog2();
        let (step, count) = (1 << height, (rows >> height) as usize);
        self.toss(ordered[ordered.len() / 2].0);
        // Each item writes to the place of the first sample that is not before it. The last to write
        // there holds that sample's row, and places that none writes to repeat the one before.
        let (mut samples, mut before) = (vec![i64::MIN; count + 2], self.coin % step);
        for (key, weight) in ordered {
            samples[(before >> height) as usize] = *key;
            before += u64::from(*weight);
        }
        let filled = samples[..count].iter().scan(i64::MIN, |last, key| {
            *last = (*last).max(*key);
            Some(*last)
        });
        self.level(height as usize).extend(filled);
        self.push(*greatest, rows % step);
    }

    fn toss(&mut self, key: i64) {
        self.coin = xxh3_64(&(self.coin ^ key as u64).to_le_bytes());
    }

    fn compact(&mut self) {
        let mut height = 0;
        while height < self.levels.len() {
            let depth = (self.levels.len() - 1 - height) as i32;
            let capacity = ((self.size as f64 * self.shrink.powi(depth)) as usize).max(MIN_LEVEL);
            if self.levels[height].len() > capacity {
                let mut items = std::mem::take(&mut self.levels[height]);
                // Above the lowest level the items are mostly sorted runs, which this sort merges.
                if height == 0 {
                    items.sort_unstable()
                } else {
                    items.sort()
                }
                self.toss(items[items.len() / 2]);
                let (pairs, odd) = items.as_chunks::<2>();
                let side = (self.coin & 1) as usize;
                self.level(height + 1).extend(pairs.iter().map(|pair| pair[side]));
                self.levels[height] = odd.to_vec();
            }
            height += 1;
        }
    }

    /// Every item with its weight, in order.
    pub fn items(&self) -> Vec<(f64, u64)> {
        let levels = self.levels.iter().take(64).enumerate();
        let mut items: Vec<_> = levels
            .flat_map(|(height, level)| level.iter().map(move |key| (*key, 1u64 << height)))
            .collect();
        items.sort_unstable();
        items.into_iter().map(|(key, weight)| (Numbers::from_sort_key(key), weight)).collect()
    }

    pub(crate) fn extremes(&self) -> Option<[f64; 2]> {
        (self.extremes[0] <= self.extremes[1]).then(|| self.extremes.map(Numbers::from_sort_key))
    }

    /// The least value that about `share` of the rows do not exceed.
    pub(crate) fn quantile(&self, share: f64) -> Option<f64> {
        let [min, max] = self.extremes()?;
        if share <= 0.0 || share >= 1.0 {
            return Some(if share <= 0.0 { min } else { max });
        }
        let items = self.items();
        let rank = share * items.iter().map(|(_, weight)| *weight).sum::<u64>() as f64;
        let mut seen = 0;
        let found = items.into_iter().find(|(_, weight)| {
            seen += weight;
            seen as f64 >= rank
        });
        found.map(|(value, _)| value)
    }

    fn widen(&mut self, [min, max]: [i64; 2]) {
        self.extremes = [self.extremes[0].min(min), self.extremes[1].max(max)];
    }
}

impl State for Kll {
    fn merge(&mut self, other: Self) -> Result<()> {
        let mut rows = 0;
        for (height, level) in self.levels.iter().enumerate().chain(other.levels.iter().enumerate())
        {
            let weight = 2u64.saturating_pow(height as u32);
            crate::algebra::add_rows(&mut rows, weight.saturating_mul(level.len() as u64))?;
        }
        // Compacting again would keep the empty sketch from being an exact identity.
        if other.levels.is_empty() {
            return Ok(());
        } else if self.levels.is_empty() {
            *self = other;
            return Ok(());
        }
        self.widen(other.extremes);
        self.coin ^= other.coin.rotate_left(u32::from(self.coin != 0));
        other
            .levels
            .into_iter()
            .enumerate()
            .for_each(|(height, level)| self.level(height).extend(level));
        self.compact();
        Ok(())
    }

    fn size(&self) -> usize {
        self.levels.iter().map(|level| size_of_val(level.as_slice())).sum()
    }
}

/// Sketches numbers, or dates and times as they are stored.
#[derive(Debug, Clone, Copy)]
pub struct SketchQuantiles {
    pub(crate) size: usize,
    pub(crate) shrink: f64,
}

impl SketchQuantiles {
    /// A sketch of `size` items on its top level, and of `shrink` times as many on each below.
    pub fn new(size: usize, shrink: f64) -> Self {
        Self { size, shrink }
    }
}

impl Default for SketchQuantiles {
    /// Deequ's settings, whose error in rank is about a fifth of the promised 1%.
    fn default() -> Self {
        Self { size: 2048, shrink: 0.64 }
    }
}

impl Analyzer for SketchQuantiles {
    type State = Kll;

    fn identity(&self) -> String {
        format!("kll[{}, {}]", self.size, self.shrink)
    }

    fn empty(&self) -> Kll {
        Kll {
            size: self.size,
            shrink: self.shrink,
            levels: Vec::new(),
            extremes: [i64::MAX, i64::MIN],
            coin: 0,
        }
    }

    fn update(&self, sketch: &mut Kll, values: &Values) -> Result<()> {
        let floats = values.floats()?;
        if floats.is_empty() {
            return Ok(());
        }
        let extremes = float_extremes(floats);
        sketch.widen(extremes.map(Numbers::sort_key));
        let keys = floats.iter().map(|float| Numbers::sort_key(*float));
        match values.weights() {
            _ if floats.len() > self.size.max(MIN_THINNED) => {
                let ordered = thinning::ordered(floats, values, extremes, self.size);
                sketch.sample(&ordered, values.count());
            }
            None => sketch.level(0).extend(keys),
            Some(weights) => {
                keys.zip(weights).for_each(|(key, weight)| sketch.push(key, u64::from(*weight)))
            }
        }
        sketch.compact();
        Ok(())
    }

    fn convert(&self, sketch: Kll, from: &DataType, to: &DataType) -> Option<Kll> {
        keeps_meaning(from, to).then_some(sketch)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow::array::{ArrayRef, Float64Array};
    use rand::prelude::*;

    use super::*;

    #[test]
    fn large_batches_keep_every_row_and_ranks_within_half_the_promise() {
        let shapes: [fn(usize, f64) -> f64; 8] = [
            |_, uniform| uniform,
            |row, _| row as f64,
            |row, _| -((row % 9000) as f64),
            |_, uniform| (uniform * 40.0).exp(),
            |_, uniform| (uniform * 5.0).floor(),
            |_, uniform| (uniform - 0.5) * f64::MAX * 2.0,
            |row, uniform| if row % 3 == 0 { 0.25 } else { uniform },
            |row, uniform| *[f64::NAN, f64::NEG_INFINITY].get(row % 50).unwrap_or(&uniform),
        ];
        let (mut random, analyzer) = (StdRng::seed_from_u64(1), SketchQuantiles::default());
        for (index, shape) in shapes.iter().enumerate() {
            for heaviest in [1, 9, 20_000] {
                let (mut sketch, mut all) = (analyzer.empty(), Vec::new());
                for batch in [2049, 16_384, 9001] {
                    let rows = all.len()..all.len() + batch;
                    let floats: Vec<_> = rows.map(|row| shape(row, random.random())).collect();
                    let weight = |_| if random.random_bool(0.01) { heaviest } else { 1 };
                    let weights: Vec<u32> = (0..batch).map(weight).collect();
                    let keys = floats.iter().map(|float| Numbers::sort_key(*float));
                    all.extend(keys.zip(weights.iter().map(|weight| u64::from(*weight))));
                    let array: ArrayRef = Arc::new(Float64Array::from(floats));
                    let values = match heaviest {
                        1 => Values::of_rows(&array, None),
                        _ => Values::weighted(&array, weights, 0),
                    };
                    analyzer.update(&mut sketch, &values.unwrap()).unwrap();
                }
                let rows_in = |keys: std::ops::Range<i64>| -> u64 {
                    all.iter().filter(|(key, _)| keys.contains(key)).map(|(_, rows)| rows).sum()
                };
                let rows = rows_in(i64::MIN..i64::MAX);
                assert_eq!(sketch.items().iter().map(|(_, weight)| weight).sum::<u64>(), rows);
                for share in [0.01, 0.25, 0.5, 0.9, 0.99] {
                    let key = Numbers::sort_key(sketch.quantile(share).unwrap());
                    let [below, upto] =
                        [key, key + 1].map(|end| rows_in(i64::MIN..end) as f64 / rows as f64);
                    assert!(below < upto, "shape {index} gives a value that it does not have");
                    assert!((below - 0.005..upto + 0.005).contains(&share), "shape {index}");
                }
            }
        }
    }
}
