use arrow::datatypes::{DataType, i256};
use bytemuck::{Pod, Zeroable};
use dq_core::{Analyzer, Column, Numbers, Result, State, Values};
use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use super::retype::Units;
use super::row_values::{add_each, numbers_of};
use super::{LANES, keeps_meaning, weighted_lanes};
use crate::groups::GroupedForm;

/// The sums of the second to fourth powers of the distances from the mean, in a decimal's unscaled units.
#[derive(Default, Clone, Copy, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Moments {
    count: f64,
    /// One of the values, as the sum of two floats. The mean is kept relative to it, so that large
    /// values that lie close together, such as times in nanoseconds, keep their differences.
    origin: [f64; 2],
    mean: f64,
    m2: f64,
    m3: f64,
    m4: f64,
}

/// Each is of the population unless its name says otherwise, and is `None` if there were no values.
impl Moments {
    fn unless_empty(&self, value: f64) -> Option<f64> {
        (self.count > 0.0).then_some(value)
    }

    /// `scale` is the column's [number of decimal places](Numbers::scale).
    pub fn variance(&self, scale: i8) -> Option<f64> {
        let unit = 10f64.powi(scale.into());
        self.unless_empty(self.m2 / self.count / (unit * unit))
    }

    /// As [`variance`](Self::variance).
    pub fn stddev(&self, scale: i8) -> Option<f64> {
        self.unless_empty((self.m2 / self.count).sqrt() / 10f64.powi(scale.into()))
    }

    /// With Bessel's correction, and so `None` for one value too.
    pub(crate) fn sample_variance(&self, scale: i8) -> Option<f64> {
        let variance = self.variance(scale).filter(|_| self.count > 1.0)?;
        Some(variance * (self.count / (self.count - 1.0)))
    }

    pub(crate) fn sample_stddev(&self, scale: i8) -> Option<f64> {
        self.sample_variance(scale).map(f64::sqrt)
    }

    /// 0 for a constant.
    pub fn skewness(&self) -> Option<f64> {
        self.unless_empty(if self.m2 == 0.0 {
            0.0
        } else {
            self.count.sqrt() * self.m3 / self.m2.powf(1.5)
        })
    }

    /// The excess over a normal distribution's; 0 for a constant.
    pub fn kurtosis(&self) -> Option<f64> {
        self.unless_empty(if self.m2 == 0.0 {
            0.0
        } else {
            self.count * self.m4 / (self.m2 * self.m2) - 3.0
        })
    }
}

impl State for Moments {
    fn merge(&mut self, other: Self) -> Result<()> {
        self.absorb(other);
        Ok(())
    }
}

impl Moments {
    /// Pébay's formulas.
    #[inline]
    fn absorb(&mut self, b: Self) {
        let a = *self;
        if a.count == 0.0 || b.count == 0.0 {
            *self = if b.count == 0.0 { a } else { b };
            return;
        }
        let (na, nb, n) = (a.count, b.count, a.count + b.count);
        let delta = (b.origin[0] - a.origin[0]) + (b.origin[1] - a.origin[1]) + (b.mean - a.mean);
        let step = delta / n;
        let spread = delta * step * na * nb;
        self.count = n;
        self.mean = a.mean + step * nb;
        self.m2 = a.m2 + b.m2 + spread;
        self.m3 = a.m3 + b.m3 + spread * step * (na - nb) + 3.0 * step * (na * b.m2 - nb * a.m2);
        self.m4 = a.m4
            + b.m4
            + spread * step * step * (na * na - na * nb + nb * nb)
            + 6.0 * step * step * (na * na * b.m2 + nb * nb * a.m2)
            + 4.0 * step * (na * b.m3 - nb * a.m3);
    }
}

/// Two passes over values that are in the cache: the mean, then the powers.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
fn moments(floats: &[f64], shift: f64, weights: Option<&[u32]>, count: f64) -> Moments {
    let mut sums = [0.0; LANES];
    weighted_lanes(floats, weights, |lane, value, weight| sums[lane] += (value - shift) * weight);
    let mean = sums.iter().sum::<f64>() / count;
    let [mut m2, mut m3, mut m4] = [[0.0; LANES]; 3];
    weighted_lanes(floats, weights, |lane, value, weight| {
        let distance = (value - shift) - mean;
        let square = distance * distance * weight;
        m2[lane] += square;
        m3[lane] += square * distance;
        m4[lane] += square * distance * distance;
    });
    let [m2, m3, m4] = [m2, m3, m4].map(|lanes| lanes.iter().sum());
    Moments { count, origin: [shift, 0.0], mean, m2, m3, m4 }
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
fn distances(integers: &[i64], origin: i64) -> Vec<f64> {
    let mut distances = vec![0.0; integers.len()];
    for (distance, integer) in distances.iter_mut().zip(integers) {
        let size = integer.abs_diff(origin) as f64;
        *distance = if *integer < origin { -size } else { size };
    }
    distances
}

/// The first of `numbers` as the sum of two floats, and the distance of each from it. Integers are
/// subtracted before they are rounded.
pub(super) fn from_first(numbers: &Numbers) -> ([f64; 2], Vec<f64>) {
    let in_two = |origin: i256| {
        let nearest = Numbers::wide_to_float(origin);
        let rest = i256::from_f64(nearest).map(|nearest| origin.wrapping_sub(nearest));
        [nearest, rest.map_or(0.0, Numbers::wide_to_float)]
    };
    match numbers {
        Numbers::Integers(integers) => {
            (in_two(integers[0].into()), distances(integers, integers[0]))
        }
        Numbers::Wide(wide) => {
            let distances = wide.iter().map(|x| Numbers::wide_to_float(x.wrapping_sub(wide[0])));
            (in_two(wide[0]), distances.collect())
        }
        Numbers::Floats(floats) => {
            ([floats[0], 0.0], floats.iter().map(|x| x - floats[0]).collect())
        }
    }
}

/// Finds the moments of numbers.
pub struct FindMoments;

impl Analyzer for FindMoments {
    type State = Moments;

    fn identity(&self) -> String {
        "moments".into()
    }

    fn empty(&self) -> Moments {
        Moments::default()
    }

    fn update(&self, state: &mut Moments, values: &Values) -> Result<()> {
        let (weights, count) = (values.weights(), values.count() as f64);
        state.merge(match values.numbers()? {
            _ if count == 0.0 => Moments::default(),
            Numbers::Floats(floats) => moments(floats, floats[0], weights, count),
            exact => {
                let (origin, distances) = from_first(exact);
                Moments { origin, ..moments(&distances, 0.0, weights, count) }
            }
        })
    }

    fn convert(&self, stored: Moments, from: &DataType, to: &DataType) -> Option<Moments> {
        let units = Units { from, to };
        let factor = units.factor();
        keeps_meaning(from, to).then(|| Moments {
            count: stored.count,
            origin: units.value(stored.origin),
            mean: stored.mean * factor,
            m2: stored.m2 * factor.powi(2),
            m3: stored.m3 * factor.powi(3),
            m4: stored.m4 * factor.powi(4),
        })
    }
}

/// The moments of each group.
#[derive(Clone)]
pub(crate) struct GroupedMoments;

impl GroupedForm for GroupedMoments {
    type State = Moments;
    type Entry = Moments;
    const EMPTY: Moments =
        Moments { count: 0.0, origin: [0.0; 2], mean: 0.0, m2: 0.0, m3: 0.0, m4: 0.0 };

    fn update(&self, moments: &mut [Moments], groups: &[u32], columns: &[Column]) -> Result<bool> {
        let add = |moments: &mut Moments, value: Option<[f64; 2]>| {
            if let Some(origin) = value {
                // NaN and the infinities make every moment NaN.
                let zero = if origin[0].is_finite() { 0.0 } else { f64::NAN };
                moments.absorb(Moments {
                    count: 1.0,
                    origin,
                    mean: zero,
                    m2: zero,
                    m3: zero,
                    m4: zero,
                });
            }
        };
        match numbers_of(&columns[0])?.as_ref() {
            Numbers::Floats(floats) => {
                add_each(moments, groups, &columns[0], floats, |moments, float| {
                    add(moments, float.map(|float| [float, 0.0]));
                });
            }
            Numbers::Integers(integers) => {
                // Each half of an integer is exactly a float.
                let halves =
                    |integer: i64| [(integer >> 32 << 32) as f64, f64::from(integer as u32)];
                add_each(moments, groups, &columns[0], integers, |moments, integer| {
                    add(moments, integer.map(halves));
                });
            }
            Numbers::Wide(_) => return Ok(false),
        }
        Ok(true)
    }

    fn merge(moments: &mut Moments, later: &Moments) {
        moments.absorb(*later);
    }

    fn state(&self, moments: &Moments) -> Moments {
        *moments
    }

    fn entry(&self, moments: &Moments) -> Option<Moments> {
        Some(*moments)
    }
}
