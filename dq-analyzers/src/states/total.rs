use arrow::datatypes::{DataType, i256};
use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, ToPrimitive};
use bytemuck::{Pod, Zeroable};
use dq_core::{Analyzer, Column, Numbers, Result, State, Value, Values};
use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use super::keeps_meaning;
use super::retype::retyped;
use super::row_values::{add_each, numbers_of};
use crate::algebra::add_rows;
use crate::groups::GroupedForm;

/// A sum and its number of terms. Integers and decimals are exact and cannot overflow.
#[derive(Default, Serialize, Deserialize)]
pub struct Total {
    pub(crate) count: u64,
    /// The sum of integers or decimals. Null if there were none.
    exact: Value,
    floats: FloatSum,
}

/// A float and what rounding has lost from it, so that the order of the terms hardly matters.
#[derive(Default, Clone, Copy, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
struct FloatSum {
    sum: f64,
    lost: f64,
}

/// Knuth's error-free addition: the rounded sum, and what the rounding lost.
#[inline(always)]
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let b_part = sum - a;
    (sum, (a - (sum - b_part)) + (b - b_part))
}

impl FloatSum {
    #[inline]
    fn add(&mut self, other: Self) {
        let (sum, lost) = two_sum(self.sum, other.sum);
        *self = Self { sum, lost: self.lost + other.lost + lost };
    }

    /// An infinity makes NaN of what was lost.
    fn lost(self) -> f64 {
        if self.lost.is_finite() { self.lost } else { 0.0 }
    }

    fn of(exact: &BigDecimal) -> Option<Self> {
        let sum = Value::Decimal(exact.clone()).to_float()?;
        let lost = Value::Decimal(exact - BigDecimal::try_from(sum).ok()?).to_float()?;
        Some(Self { sum, lost })
    }

    /// The sum of the decimals that the terms were read from, as nearly as can be told: that of 0.1
    /// and 0.2 is 0.3. Each term was off by at most half a step, so the sum is by at most one.
    fn decimal(self) -> Option<BigDecimal> {
        let sum = self.sum + self.lost();
        let short = format!("{sum:.14e}").parse::<f64>().ok();
        let short = short.filter(|short| (sum.next_down()..=sum.next_up()).contains(short));
        Value::Float(short.unwrap_or(sum)).to_decimal()
    }
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
fn sum_floats(floats: &[f64], weights: Option<&[u32]>) -> FloatSum {
    /// Too many to unroll. The compiler vectorises a loop over them, but not eight unrolled lanes.
    const LANES: usize = 64;
    let (mut sums, mut losses) = ([0.0; LANES], [0.0; LANES]);
    for (chunk, floats) in floats.chunks(LANES).enumerate() {
        let lanes = sums.iter_mut().zip(&mut losses).zip(floats);
        if let Some(weights) = weights {
            for (((sum, loss), value), weight) in lanes.zip(&weights[chunk * LANES..]) {
                let weight = f64::from(*weight);
                let product = value * weight;
                let (rounded, lost) = two_sum(*sum, product);
                // Half of a float's digits times a weight is exact, which shows what the product lost.
                let high = f64::from_bits(value.to_bits() & !((1 << 27) - 1));
                *sum = rounded;
                *loss += lost + ((high * weight - product) + (value - high) * weight);
            }
        } else {
            for ((sum, loss), value) in lanes {
                let (rounded, lost) = two_sum(*sum, *value);
                *sum = rounded;
                *loss += lost;
            }
        }
    }
    let mut total = FloatSum::default();
    for (sum, lost) in sums.iter().zip(&losses).take(floats.len()) {
        total.add(FloatSum { sum: *sum, lost: *lost });
    }
    total
}

/// Sums the halves of each integer apart. With under 2³² rows in all, neither sum can overflow.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
fn sum_integers(integers: &[i64], weights: Option<&[u32]>) -> i128 {
    let (mut high, mut low) = (0i64, 0u64);
    match weights {
        Some(weights) => {
            for (integer, weight) in integers.iter().zip(weights) {
                high += (integer >> 32) * i64::from(*weight);
                low += u64::from(*integer as u32) * u64::from(*weight);
            }
        }
        None => {
            for integer in integers {
                high += integer >> 32;
                low += u64::from(*integer as u32);
            }
        }
    }
    (i128::from(high) << 32) + i128::from(low)
}

/// As [`sum_integers`], in quarters.
fn sum_wide(wide: &[i256], values: &Values) -> BigInt {
    let mut sums = [0i128; 4];
    for (index, number) in wide.iter().enumerate() {
        let (weight, (low, high)) = (i128::from(values.weight(index)), number.to_parts());
        sums[0] += i128::from(low as u64) * weight;
        sums[1] += i128::from((low >> 64) as u64) * weight;
        sums[2] += i128::from(high as u64) * weight;
        sums[3] += (high >> 64) * weight;
    }
    sums.iter().rev().fold(BigInt::ZERO, |total, sum| (total << 64) + sum)
}

impl Total {
    /// Null if there were no terms.
    pub fn sum(&self) -> Value {
        match &self.exact {
            _ if !self.floats.sum.is_finite() => Value::Float(self.floats.sum),
            Value::Null if self.count > 0 => Value::Float(self.floats.sum + self.floats.lost()),
            exact => exact.clone(),
        }
    }

    /// Null if there were no terms.
    pub fn mean(&self) -> Value {
        let binary = |float: f64| BigDecimal::try_from(float).ok();
        match (self.exact.to_decimal(), binary(self.floats.sum), binary(self.floats.lost())) {
            _ if self.count == 0 => Value::Null,
            (Some(exact), Some(_), _) => Value::quotient(&(exact / BigDecimal::from(self.count))),
            // Rounding the sum before dividing would move the mean of a constant off that constant.
            (None, Some(sum), Some(lost)) => {
                Value::Decimal((sum + lost) / BigDecimal::from(self.count)).to_float().into()
            }
            _ => Value::Float(self.floats.sum),
        }
    }
}

impl State for Total {
    fn merge(&mut self, other: Self) -> Result<()> {
        add_rows(&mut self.count, other.count)?;
        self.floats.add(other.floats);
        self.exact = match (std::mem::take(&mut self.exact), other.exact) {
            (Value::Null, exact) | (exact, Value::Null) => exact,
            (Value::Integer(a), Value::Integer(b)) if a.checked_add(b).is_some() => {
                Value::Integer(a + b)
            }
            (a, b) => Value::exact(
                a.to_decimal().unwrap_or_default() + b.to_decimal().unwrap_or_default(),
            ),
        };
        Ok(())
    }
}

/// Adds up numbers.
pub struct FindTotal;

impl Analyzer for FindTotal {
    type State = Total;

    fn identity(&self) -> String {
        "total".into()
    }

    fn empty(&self) -> Total {
        Total::default()
    }

    fn update(&self, state: &mut Total, values: &Values) -> Result<()> {
        let scale = i64::from(Numbers::scale(values.array().data_type()));
        let mut total = Total { count: values.count(), ..Total::default() };
        match values.numbers()? {
            _ if total.count == 0 => {}
            Numbers::Floats(floats) => total.floats = sum_floats(floats, values.weights()),
            Numbers::Integers(integers) if scale == 0 => {
                total.exact = Value::Integer(sum_integers(integers, values.weights()))
            }
            Numbers::Integers(integers) => {
                total.exact = Value::exact(BigDecimal::new(
                    sum_integers(integers, values.weights()).into(),
                    scale,
                ));
            }
            Numbers::Wide(wide) => {
                total.exact = Value::exact(BigDecimal::new(sum_wide(wide, values), scale))
            }
        }
        state.merge(total)
    }

    fn convert(&self, mut total: Total, from: &DataType, to: &DataType) -> Option<Total> {
        if to.is_floating() {
            if let Some(exact) = std::mem::take(&mut total.exact).to_decimal() {
                total.floats.add(FloatSum::of(&exact)?);
            }
        } else if from.is_floating() && total.count > 0 {
            // NaN and the infinities stay among the floats, and outweigh every exact term.
            if let Some(exact) = total.floats.decimal() {
                (total.exact, total.floats) = (Value::Decimal(exact), FloatSum::default());
            }
        }
        total.exact = retyped(total.exact, to);
        keeps_meaning(from, to).then_some(total)
    }
}

/// The sums of integers, or of decimals with `scale` places, in each group.
#[derive(Clone)]
pub(crate) struct GroupedExactSums {
    pub(crate) scale: i8,
}

/// The sum is in halves, since an `i128` would pad the entry.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ExactSum {
    pub(crate) count: u64,
    low: u64,
    high: i64,
}

impl ExactSum {
    #[inline]
    fn new(count: u64, sum: i128) -> Self {
        Self { count, low: sum as u64, high: (sum >> 64) as i64 }
    }

    /// Unscaled.
    #[inline]
    pub(crate) fn sum(&self) -> i128 {
        i128::from(self.high) << 64 | i128::from(self.low)
    }
}

impl GroupedForm for GroupedExactSums {
    type State = Total;
    type Entry = ExactSum;
    const EMPTY: ExactSum = ExactSum { count: 0, low: 0, high: 0 };

    fn update(&self, sums: &mut [ExactSum], groups: &[u32], columns: &[Column]) -> Result<bool> {
        let numbers = numbers_of(&columns[0])?;
        let Numbers::Integers(integers) = numbers.as_ref() else { return Ok(false) };
        add_each(sums, groups, &columns[0], integers, |sum, integer| {
            if let Some(integer) = integer {
                Self::merge(sum, &ExactSum::new(1, integer.into()));
            }
        });
        Ok(true)
    }

    #[inline]
    fn merge(sum: &mut ExactSum, later: &ExactSum) {
        *sum = ExactSum::new(sum.count + later.count, sum.sum() + later.sum());
    }

    fn state(&self, sum: &ExactSum) -> Total {
        let exact = match (sum.count, self.scale) {
            (0, _) => Value::Null,
            (_, 0) => Value::Integer(sum.sum()),
            (_, scale) => Value::exact(BigDecimal::new(sum.sum().into(), scale.into())),
        };
        Total { count: sum.count, exact, floats: FloatSum::default() }
    }

    fn entry(&self, total: &Total) -> Option<ExactSum> {
        let (digits, scale) = total.exact.to_decimal()?.into_bigint_and_scale();
        let sum = digits.to_i128()?;
        // No more than its terms could add up to in 64 bits each, so that merging cannot overflow.
        let fits = sum.unsigned_abs() >> 63 <= u128::from(total.count) && total.count > 0;
        let is_exact = total.floats.sum == 0.0 && scale == i64::from(self.scale);
        (fits && is_exact).then(|| ExactSum::new(total.count, sum))
    }
}

/// The sums of floats in each group.
#[derive(Clone)]
pub(crate) struct GroupedFloatSums;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct CountedFloatSum {
    pub(crate) count: u64,
    floats: FloatSum,
}

impl CountedFloatSum {
    /// As [`Total::sum`] gives it.
    #[inline]
    pub(crate) fn sum(&self) -> f64 {
        self.floats.sum + self.floats.lost()
    }
}

impl GroupedForm for GroupedFloatSums {
    type State = Total;
    type Entry = CountedFloatSum;
    const EMPTY: CountedFloatSum =
        CountedFloatSum { count: 0, floats: FloatSum { sum: 0.0, lost: 0.0 } };

    fn update(
        &self,
        sums: &mut [CountedFloatSum],
        groups: &[u32],
        columns: &[Column],
    ) -> Result<bool> {
        let numbers = numbers_of(&columns[0])?;
        let Numbers::Floats(floats) = numbers.as_ref() else { return Ok(false) };
        add_each(sums, groups, &columns[0], floats, |sum, float| {
            if let Some(float) = float {
                sum.count += 1;
                sum.floats.add(FloatSum { sum: float, lost: 0.0 });
            }
        });
        Ok(true)
    }

    fn merge(sum: &mut CountedFloatSum, later: &CountedFloatSum) {
        sum.count += later.count;
        sum.floats.add(later.floats);
    }

    fn state(&self, sum: &CountedFloatSum) -> Total {
        Total { count: sum.count, exact: Value::Null, floats: sum.floats }
    }

    fn entry(&self, total: &Total) -> Option<CountedFloatSum> {
        total
            .exact
            .is_null()
            .then_some(CountedFloatSum { count: total.count, floats: total.floats })
    }
}
