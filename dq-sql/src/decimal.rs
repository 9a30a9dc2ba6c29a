//! Exact arithmetic on integers and decimals, and the types that hold its results.
//!
//! A column's stated precision says little about its values: fractions read from text all have 38
//! digits. So results are widened to 256 bits where Arrow's own kernels would overflow.

use std::sync::{Arc, LazyLock};

use arrow::array::{ArrayRef, AsArray, Decimal256Array};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Decimal128Type, Decimal256Type, Int64Type, i256};
use bigdecimal::RoundingMode;
use dq_core::Result;
use dq_core::decimal::wide_to_f64;

/// The most digits in a 128-bit decimal.
pub(crate) const MAX_DIGITS_128: i32 = 38;
/// The most digits in a 256-bit decimal.
pub(crate) const MAX_DIGITS_256: i32 = 76;
/// A result that has room for fewer digits than this before the point is a double instead.
pub(crate) const MIN_WHOLE_DIGITS: i32 = 24;

/// The digits on each side of the point.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Digits {
    pub(crate) whole: i32,
    pub(crate) scale: i32,
}

impl Digits {
    /// What text is read as in arithmetic. The product of two such numbers is still exact.
    pub(crate) const OF_TEXT: Self = Self { whole: 30, scale: 26 };

    pub(crate) fn of(data_type: &DataType) -> Self {
        let whole = match data_type {
            DataType::Decimal128(precision, scale) | DataType::Decimal256(precision, scale) => {
                let scale = i32::from(*scale);
                return Self { whole: i32::from(*precision) - scale, scale: scale.max(0) };
            }
            DataType::Null => 0,
            DataType::UInt64 => 20,
            DataType::Int64 => 19,
            _ => 10,
        };
        Self { whole, scale: 0 }
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self { whole: self.whole.max(other.whole), scale: self.scale.max(other.scale) }
    }

    pub(crate) fn precision(self) -> i32 {
        self.whole + self.scale
    }

    /// The narrowest decimal that holds these digits, or a double if the places leave too little room.
    pub(crate) fn data_type(self) -> DataType {
        match self.precision() {
            precision @ ..=MAX_DIGITS_128 => {
                DataType::Decimal128(precision.max(1) as u8, self.scale as i8)
            }
            precision
                if precision <= MAX_DIGITS_256
                    || MAX_DIGITS_256 - self.scale >= MIN_WHOLE_DIGITS =>
            {
                DataType::Decimal256(precision.min(MAX_DIGITS_256) as u8, self.scale as i8)
            }
            _ => DataType::Float64,
        }
    }
}

/// Ten to the power of `exponent`, if 256 bits hold it.
pub(crate) fn power_of_ten(exponent: i32) -> Option<i256> {
    static POWERS: LazyLock<Vec<i256>> = LazyLock::new(|| {
        (0..=MAX_DIGITS_256 as u32)
            .map(|exponent| i256::from_i128(10).wrapping_pow(exponent))
            .collect()
    });
    POWERS.get(usize::try_from(exponent).ok()?).copied()
}

#[inline]
fn to_i64(value: i256) -> Option<i64> {
    value.to_i128()?.try_into().ok()
}

#[inline]
pub(crate) fn multiply(left: i256, right: i256) -> Option<i256> {
    match (to_i64(left), to_i64(right)) {
        (Some(left), Some(right)) => Some(i256::from_i128(i128::from(left) * i128::from(right))),
        _ => left.checked_mul(right),
    }
}

/// `value` with `places` more places, or with fewer if that is negative. None if it overflows.
#[inline]
pub(crate) fn rescale(value: i256, places: i32, rounding: RoundingMode) -> Option<i256> {
    if places == 0 || value == i256::ZERO {
        return Some(value);
    }
    if places > 0 {
        return multiply(value, power_of_ten(places)?);
    }
    let unit = power_of_ten(-places).unwrap_or(i256::MAX);
    let quotient = value / unit;
    let rest = value % unit;
    let goes_outwards = match rounding {
        RoundingMode::Floor => rest < i256::ZERO,
        RoundingMode::Ceiling => rest > i256::ZERO,
        RoundingMode::HalfUp => rest.wrapping_abs() >= unit - rest.wrapping_abs(),
        _ => false,
    };
    Some(if goes_outwards { quotient + value.signum() } else { quotient })
}

/// The double nearest to `dividend / divisor`, so that 0.3 / 0.1 is 3. The divisor is not zero.
pub(crate) fn divide(dividend: i256, divisor: i256) -> f64 {
    let bits = |value: i256| 256 - value.wrapping_abs().leading_zeros() as i32;
    // Short operands are exact as doubles, and the longest leave no room for the shift below.
    if bits(dividend).max(bits(divisor)) <= 53 || bits(divisor) > 190 || dividend == i256::ZERO {
        return wide_to_f64(dividend, 0) / wide_to_f64(divisor, 0);
    }
    // A quotient of 64 bits, whose last bit is set if there is a remainder, rounds as the true one.
    let shift = 64 + bits(divisor) - bits(dividend);
    let above = dividend.wrapping_abs() << shift.max(0) as u8;
    let below = divisor.wrapping_abs() << (-shift).max(0) as u8;
    let quotient = (above / below).as_i128() | i128::from(above % below != i256::ZERO);
    let magnitude = quotient as f64 * 2f64.powi(-shift);
    if dividend.is_negative() == divisor.is_negative() { magnitude } else { -magnitude }
}

/// The unscaled values of an array of integers or decimals.
pub(crate) fn unscaled(array: &ArrayRef) -> Result<Decimal256Array> {
    Ok(match array.data_type() {
        DataType::Decimal256(..) => array.as_primitive().clone(),
        DataType::Decimal128(..) => array.as_primitive::<Decimal128Type>().unary(i256::from_i128),
        DataType::UInt64 => {
            cast(array, &DataType::Decimal256(MAX_DIGITS_256 as u8, 0))?.as_primitive().clone()
        }
        _ => cast(array, &DataType::Int64)?.as_primitive::<Int64Type>().unary(i256::from),
    })
}

/// Unscaled values as an array of `data_type`, a decimal or a 64-bit integer that they must fit.
pub(crate) fn typed(values: Decimal256Array, data_type: &DataType) -> ArrayRef {
    match data_type {
        DataType::Decimal256(..) => Arc::new(values.with_data_type(data_type.clone())),
        DataType::Decimal128(..) => Arc::new(
            values.unary::<_, Decimal128Type>(i256::as_i128).with_data_type(data_type.clone()),
        ),
        _ => Arc::new(values.unary::<_, Int64Type>(|value| value.as_i128() as i64)),
    }
}

/// The least and greatest unscaled values of a decimal or a 64-bit integer.
pub(crate) fn range(data_type: &DataType) -> std::ops::RangeInclusive<i256> {
    match data_type {
        DataType::Decimal128(precision, _) | DataType::Decimal256(precision, _) => {
            let limit = power_of_ten(i32::from(*precision)).unwrap_or(i256::MAX);
            i256::ONE - limit..=limit - i256::ONE
        }
        _ => i256::from(i64::MIN)..=i256::from(i64::MAX),
    }
}

/// Applies `apply` to each pair of unscaled values that has no null.
pub(crate) fn combine(
    args: &[ArrayRef],
    apply: impl Fn(i256, i256) -> Option<i256>,
    data_type: &DataType,
) -> Result<Option<ArrayRef>> {
    let range = range(data_type);
    let values = arrow::compute::try_binary::<_, _, _, Decimal256Type>(
        &unscaled(&args[0])?,
        &unscaled(&args[1])?,
        |left, right| {
            let value = apply(left, right).filter(|value| range.contains(value));
            value.ok_or_else(|| arrow::error::ArrowError::ArithmeticOverflow(String::new()))
        },
    );
    Ok(values.ok().map(|values| typed(values, data_type)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quotient_is_the_nearest_double() {
        let long = |digits: &str| i256::from_string(digits).unwrap();
        let tenth = power_of_ten(36).unwrap();
        assert_eq!(divide(tenth * i256::from(3), tenth), 3.0);
        assert_eq!(divide(-tenth, tenth * i256::from(3)), -1.0 / 3.0);
        // Just above the midpoint of 2^53 and the next double.
        assert_eq!(divide(long("90071992547409930001"), long("10000")), 9007199254740994.0);
        assert_eq!(divide(power_of_ten(70).unwrap(), i256::from(4)), 2.5e69);
    }
}
