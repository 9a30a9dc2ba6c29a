//! The statistics of numbers, dates and times.

use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array};
use arrow::datatypes::DataType;
use dq_analyzers::distance::Ranks;
use dq_analyzers::internal::{
    Extremes, FindExtremes, FindMoments, FindTotal, Kll, Moments, SketchQuantiles, Total, add_rows,
};
use dq_core::{Analyzer, Result, State, Value, Values};
use serde::{Deserialize, Serialize};

use crate::profile::{Bin, ColumnProfile};

/// The bins of a distribution.
const BINS: usize = 20;
/// Ranks are kept at steps of 2%.
const RANK_STEPS: usize = 50;

/// The statistics that integers and decimals have exactly.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Sums {
    pub(super) extremes: Extremes,
    total: Total,
}

impl Sums {
    pub(super) fn update(&mut self, values: &Values) -> Result<()> {
        FindExtremes.update(&mut self.extremes, values)?;
        if values.array().data_type().is_numeric() {
            FindTotal.update(&mut self.total, values)
        } else {
            Ok(())
        }
    }

    pub(super) fn describe(&self, profile: &mut ColumnProfile) {
        profile.min = self.extremes.min.clone();
        profile.max = self.extremes.max.clone();
        profile.sum = self.total.sum();
        profile.mean = self.total.mean();
    }
}

impl State for Sums {
    fn merge(&mut self, other: Self) -> Result<()> {
        self.extremes.merge(other.extremes).and(self.total.merge(other.total))
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Statistics {
    sums: Sums,
    moments: Moments,
    /// Of the finite values. Times are in seconds.
    sketch: Kll,
    zeros: u64,
    non_finite: u64,
    /// The least and the greatest finite value, each with its rows.
    ends: [(f64, u64); 2],
}

impl Statistics {
    /// Takes each of `ends` that lies further out, and adds the rows of one that is equal.
    fn extend_ends(&mut self, ends: [(f64, u64); 2]) -> Result<()> {
        for ((known, (value, rows)), outward) in self.ends.iter_mut().zip(ends).zip([-1.0, 1.0]) {
            match value * outward {
                further if further > known.0 * outward => *known = (value, rows),
                _ if value == known.0 => add_rows(&mut known.1, rows)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Fills in `profile`, whose type and histogram are known. `scale` is its decimal places.
    pub(super) fn describe(&self, profile: &mut ColumnProfile, scale: i8, buckets: Option<usize>) {
        self.sums.describe(profile);
        let ranks = self.ranks(profile);
        profile.ranks = ranks.as_ref().map(|ranks| ranks.thinned(RANK_STEPS));
        if !profile.data_type.is_number() || profile.values == 0 {
            return;
        }
        profile.stddev = self.moments.stddev(scale);
        profile.skewness = self.moments.skewness();
        profile.kurtosis = self.moments.kurtosis();
        profile.zeros = Some(self.zeros);
        profile.non_finite = Some(self.non_finite);
        profile.rows_at_ends = self.ends.map(|(_, rows)| rows);
        let Some(ranks) = ranks else { return };
        let quantiles = |parts: u32| {
            (1..parts)
                .filter_map(|part| ranks.quantile(f64::from(part) / f64::from(parts)))
                .collect()
        };
        profile.quartiles = quantiles(4);
        let range = self.ends.map(|(value, _)| value);
        if profile.histogram.is_none() {
            profile.distribution = equal_bins(&ranks, range, BINS);
        }
        if let Some(buckets) = buckets {
            profile.buckets = equal_bins(&ranks, range, buckets);
            profile.percentiles = quantiles(100);
        }
    }

    /// Exact if `profile` has a histogram of numbers, and otherwise from the sketch.
    fn ranks(&self, profile: &ColumnProfile) -> Option<Ranks> {
        let items = self.sketch.items();
        if items.is_empty() {
            return None;
        }
        let is_stored_as_number = profile.stored_type != "string" && profile.data_type.is_number();
        if is_stored_as_number && let Some(categories) = profile.categories() {
            let mut exact: Vec<_> = categories
                .filter_map(|(value, count)| Some((value.to_float()?, *count)))
                .filter(|(value, _)| value.is_finite())
                .collect();
            exact.sort_by(|a, b| a.0.total_cmp(&b.0));
            return Some(Ranks::of(&exact));
        }
        // The sketch may have dropped the minimum and the maximum.
        let [min, max] = self.ends.map(|(value, _)| (value, 0));
        Some(Ranks::of(&[&[min], &items[..], &[max]].concat()))
    }
}

fn equal_bins(ranks: &Ranks, [min, max]: [f64; 2], bins: usize) -> Vec<Bin> {
    let bins = if min == max { 1 } else { bins };
    // In halves, since the whole width may be more than a float can hold.
    let edge = |bin: usize| {
        if bin == bins {
            max
        } else {
            2.0 * (min / 2.0 + (max / 2.0 - min / 2.0) / bins as f64 * bin as f64)
        }
    };
    let below = |bin: usize| match bin {
        0 => 0,
        _ if bin == bins => ranks.rows(),
        _ => (ranks.shares_at(edge(bin))[0] * ranks.rows() as f64).round() as u64,
    };
    (0..bins)
        .map(|bin| Bin {
            low: edge(bin),
            high: edge(bin + 1),
            count: below(bin + 1).saturating_sub(below(bin)),
        })
        .collect()
}

impl State for Statistics {
    fn merge(&mut self, other: Self) -> Result<()> {
        add_rows(&mut self.zeros, other.zeros)?;
        add_rows(&mut self.non_finite, other.non_finite)?;
        self.extend_ends(other.ends)?;
        self.sums
            .merge(other.sums)
            .and(self.moments.merge(other.moments))
            .and(self.sketch.merge(other.sketch))
    }

    fn size(&self) -> usize {
        size_of::<Self>() + self.sketch.size()
    }
}

#[derive(Clone, Copy)]
pub(super) struct FindStatistics(pub(super) SketchQuantiles);

impl Analyzer for FindStatistics {
    type State = Statistics;

    fn identity(&self) -> String {
        format!("statistics[{}]", self.0.identity())
    }

    fn empty(&self) -> Statistics {
        let ends = [(f64::INFINITY, 0), (f64::NEG_INFINITY, 0)];
        Statistics {
            sums: Sums::default(),
            moments: Moments::default(),
            sketch: self.0.empty(),
            zeros: 0,
            non_finite: 0,
            ends,
        }
    }

    fn update(&self, state: &mut Statistics, values: &Values) -> Result<()> {
        let data_type = values.array().data_type();
        state.sums.update(values)?;
        let floats = match data_type {
            DataType::Date32 => {
                values.numbers()?.to_floats(0).iter().map(|days| days * 86_400.0).collect()
            }
            DataType::Timestamp(unit, _) => {
                values.numbers()?.to_floats(9 - Value::nanoseconds_in(*unit).ilog10() as i8)
            }
            _ => {
                FindMoments.update(&mut state.moments, values)?;
                values.floats()?.clone()
            }
        };
        let array: ArrayRef = Arc::new(Float64Array::new(floats.clone(), None));
        // A fold with no early exit is vectorised, which `all` is not.
        let has_non_finite = data_type.is_floating()
            && !floats.iter().fold(true, |all, float| all & float.is_finite());
        let finite = match values.weights() {
            None if !has_non_finite => Values::of_rows(&array, None)?,
            Some(weights) if !has_non_finite => Values::weighted(&array, weights.to_vec(), 0)?,
            _ => {
                let weights = floats.iter().enumerate().map(|(index, float)| {
                    if float.is_finite() { values.weight(index) as u32 } else { 0 }
                });
                Values::weighted(&array, weights.collect(), 0)?
            }
        };
        state.non_finite += values.count() - finite.count();

        let mut extremes = Extremes::default();
        FindExtremes.update(&mut extremes, &finite)?;
        if let Some((min, max)) = extremes.min.to_float().zip(extremes.max.to_float()) {
            let rows_at = |wanted: f64| match values.weights() {
                _ if !(min..=max).contains(&wanted) => 0,
                Some(weights) => floats
                    .iter()
                    .zip(weights)
                    .map(|(float, weight)| if *float == wanted { u64::from(*weight) } else { 0 })
                    .sum(),
                None => floats.iter().filter(|float| **float == wanted).count() as u64,
            };
            state.zeros += rows_at(0.0);
            state.extend_ends([(min, rows_at(min)), (max, rows_at(max))])?;
        }
        self.0.update(&mut state.sketch, &finite)
    }

    fn convert(&self, stored: Statistics, from: &DataType, to: &DataType) -> Option<Statistics> {
        let sums = Sums {
            extremes: FindExtremes.convert(stored.sums.extremes, from, to)?,
            total: FindTotal.convert(stored.sums.total, from, to)?,
        };
        Some(Statistics { sums, moments: FindMoments.convert(stored.moments, from, to)?, ..stored })
    }
}
