//! The states that metrics and profiles share, each with the analyzer that fills it and any grouped form.

mod comoments;
mod count;
mod distinct;
mod extremes;
mod frequencies;
mod hyperloglog;
mod keys;
mod kll;
mod moments;
mod retype;
mod row_values;
mod test_counts;
mod text_extremes;
mod thinning;
mod total;

pub(crate) use comoments::FindComoments;
pub use count::{Count, CountNulls};
pub(crate) use count::{CountRows, GroupedNullCounts, GroupedRowCounts};
pub(crate) use distinct::SketchDistinct;
pub use extremes::{Extremes, FindExtremes, FindLengths};
pub(crate) use extremes::{GroupedExtremes, lengths};
pub use frequencies::{Frequencies, SketchFrequencies};
pub(crate) use keys::GroupedKeys;
pub use kll::{Kll, SketchQuantiles};
pub(crate) use moments::GroupedMoments;
pub use moments::{FindMoments, Moments};
pub(crate) use retype::keeps_meaning;
pub(crate) use test_counts::{CountTests, GroupedTestCounts, TestCounts};
pub(crate) use text_extremes::FindTextExtremes;
pub use total::{FindTotal, Total};
pub(crate) use total::{GroupedExactSums, GroupedFloatSums};

/// Independent accumulators in a float kernel. Float addition is not associative, so the compiler
/// only vectorises a sum whose order is spelt out; the same order on every processor also keeps the
/// results the same.
const LANES: usize = 8;

/// Deals the pairs of `a` and `b` out to the lanes in turn.
#[inline(always)]
fn in_lanes<A: Copy, B: Copy>(a: &[A], b: &[B], mut add: impl FnMut(usize, A, B)) {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            add(lane, a[lane], b[lane]);
        }
    }
    a_rest.iter().zip(b_rest).for_each(|(a, b)| add(0, *a, *b));
}

/// As [`in_lanes`], over values and their weights.
#[inline(always)]
fn weighted_lanes(values: &[f64], weights: Option<&[u32]>, mut add: impl FnMut(usize, f64, f64)) {
    match weights {
        Some(weights) => {
            in_lanes(values, weights, |lane, value, weight| add(lane, value, f64::from(weight)))
        }
        None => in_lanes(values, values, |lane, value, _| add(lane, value, 1.0)),
    }
}
