use dq_core::{Analyzer, Numbers, Result, State, Values};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// No level is compacted below this many items.
const SMALLEST_LEVEL: usize = 8;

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

    fn compact(&mut self) {
        let mut height = 0;
        while height < self.levels.len() {
            let depth = (self.levels.len() - 1 - height) as i32;
            let capacity =
                ((self.size as f64 * self.shrink.powi(depth)) as usize).max(SMALLEST_LEVEL);
            if self.levels[height].len() > capacity {
                let mut items = std::mem::take(&mut self.levels[height]);
                // Above the lowest level the items are mostly sorted runs, which this sort merges.
                if height == 0 {
                    items.sort_unstable()
                } else {
                    items.sort()
                }
                self.coin = xxh3_64(&(self.coin ^ items[items.len() / 2] as u64).to_le_bytes());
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
            super::add_rows(&mut rows, weight.saturating_mul(level.len() as u64))?;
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
        let floats = values.numbers()?.to_floats(Numbers::scale(values.array().data_type()));
        let keys = floats.iter().map(|float| Numbers::sort_key(*float));
        keys.clone().for_each(|key| sketch.widen([key, key]));
        match values.weights() {
            None => sketch.level(0).extend(keys),
            // A weight is a sum of powers of two, each of which has its level.
            Some(weights) => keys.zip(weights.iter().copied()).for_each(|(key, mut weight)| {
                while weight > 0 {
                    sketch.level(weight.trailing_zeros() as usize).push(key);
                    weight &= weight - 1;
                }
            }),
        }
        sketch.compact();
        Ok(())
    }
}
