//! Correctly rounded conversion of decimals to floats, and rescaling.
//!
//! Arrow's cast rounds the digits to a float and then divides, so it is often one step away from the
//! float that a long decimal was printed from.

use arrow::array::{Array, AsArray, Float64Array};
use arrow::datatypes::{
    DataType, Decimal32Type, Decimal64Type, Decimal128Type, Decimal256Type, i256,
};
use multiversion::multiversion;

use crate::error::{Error, Result};

/// The powers of ten that a float holds exactly.
const POWERS_OF_TEN: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
];
/// A float holds every integer up to this one.
const MAX_EXACT: u64 = 1 << 53;
/// Decimals whose digits are below this, so at most 15, each have a float of their own.
pub const FLOAT_SAFE: u64 = 10u64.pow(15);
/// Up to five to the 31st, which leaves 56 bits in the quotient of a 128-bit number.
const POWERS_OF_FIVE: [u128; 32] = {
    let (mut powers, mut exponent) = ([1; 32], 1);
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 5;
        exponent += 1;
    }
    powers
};

/// The float nearest to `unscaled` with the point `scale` places from the right.
#[inline]
pub fn to_f64(unscaled: i128, scale: i8) -> f64 {
    match POWERS_OF_TEN.get(scale as usize) {
        // Both operands are exact, so the division rounds only once.
        Some(power) if unscaled.unsigned_abs() <= u128::from(MAX_EXACT) => {
            unscaled as i64 as f64 / power
        }
        _ => long_to_f64(unscaled, scale),
    }
}

/// Divides in integers, since ten to the `scale` is a power of five times a power of two.
fn long_to_f64(unscaled: i128, scale: i8) -> f64 {
    let Some(divisor) = POWERS_OF_FIVE.get(scale as usize).filter(|_| unscaled != 0) else {
        return parsed(unscaled, scale);
    };
    let shift = unscaled.unsigned_abs().leading_zeros();
    let dividend = unscaled.unsigned_abs() << shift;
    let quotient = dividend / divisor;
    // The last bit is below the rounding position, and keeps a near tie from looking like a tie.
    let rounded = (quotient | u128::from(quotient * divisor != dividend)) as f64;
    let power_of_two = f64::from_bits((1023 - u64::from(shift) - scale as u64) << 52);
    if unscaled < 0 { -rounded * power_of_two } else { rounded * power_of_two }
}

fn parsed(unscaled: impl std::fmt::Display, scale: i8) -> f64 {
    fast_float2::parse(format!("{unscaled}e{}", -i16::from(scale))).unwrap_or(f64::NAN)
}

/// As [`to_f64`], for up to 76 digits.
#[inline]
pub fn wide_to_f64(unscaled: i256, scale: i8) -> f64 {
    match unscaled.to_i128() {
        Some(narrow) => to_f64(narrow, scale),
        None => parsed(unscaled, scale),
    }
}

/// [`to_f64`] of each of `unscaled`, with one vector division where they are all short.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
pub(super) fn integers_to_f64(unscaled: &[i64], scale: i8) -> Vec<f64> {
    let mut floats = vec![0.0; unscaled.len()];
    let are_short =
        || unscaled.iter().fold(0, |bits, integer| bits | integer.unsigned_abs()) < MAX_EXACT;
    let pairs = floats.iter_mut().zip(unscaled);
    match POWERS_OF_TEN.get(scale as usize) {
        _ if scale == 0 => pairs.for_each(|(float, integer)| *float = *integer as f64),
        Some(power) if are_short() => {
            pairs.for_each(|(float, integer)| *float = *integer as f64 / power)
        }
        _ => pairs.for_each(|(float, integer)| *float = to_f64((*integer).into(), scale)),
    }
    floats
}

/// [`to_f64`] of each value in an array of decimals of any width. Nulls stay null.
pub fn array_to_f64(array: &dyn Array) -> Result<Float64Array> {
    Ok(match *array.data_type() {
        DataType::Decimal32(_, scale) => {
            array.as_primitive::<Decimal32Type>().unary(|value| to_f64(value.into(), scale))
        }
        DataType::Decimal64(_, scale) => {
            array.as_primitive::<Decimal64Type>().unary(|value| to_f64(value.into(), scale))
        }
        DataType::Decimal128(_, scale) => {
            array.as_primitive::<Decimal128Type>().unary(|value| to_f64(value, scale))
        }
        DataType::Decimal256(_, scale) => {
            array.as_primitive::<Decimal256Type>().unary(|value| wide_to_f64(value, scale))
        }
        ref other => return Err(Error::Invalid(format!("{other} is not a decimal type"))),
    })
}

/// `unscaled` without the zeros that end its fraction, and the scale that is left. Equal numbers give
/// equal pairs, whatever their scales, unless one is negative.
pub fn trimmed(mut unscaled: i256, mut scale: i8) -> (i256, i8) {
    let ten = i256::from(10);
    let mut narrow = loop {
        match unscaled.to_i128() {
            Some(narrow) => break narrow,
            None if scale > 0 && unscaled % ten == i256::ZERO => {
                (unscaled, scale) = (unscaled / ten, scale - 1)
            }
            None => return (unscaled, scale),
        }
    };
    // Few digits leave many zeros, and division by a constant is quick.
    while scale >= 4 && narrow % 10_000 == 0 {
        (narrow, scale) = (narrow / 10_000, scale - 4);
    }
    while scale >= 1 && narrow % 10 == 0 {
        (narrow, scale) = (narrow / 10, scale - 1);
    }
    (i256::from_i128(narrow), scale)
}

/// The same number at the scale `to`, unless it would be rounded or overflow.
pub fn rescaled(unscaled: i256, from: i8, to: i8) -> Option<i256> {
    let factor = i256::from(10).checked_pow(from.abs_diff(to).into())?;
    if to >= from {
        unscaled.checked_mul(factor)
    } else {
        (unscaled % factor == i256::ZERO).then(|| unscaled / factor)
    }
}

/// Whether a decimal is how some float is printed: in the fewest digits that identify it, or rounded
/// to a fixed number of them. Any other decimal loses digits as a float.
pub fn is_printed_float(unscaled: i256, scale: i8) -> bool {
    let is_short = |digits: i256| {
        digits.to_i128().is_some_and(|digits| digits.unsigned_abs() < u128::from(FLOAT_SAFE))
    };
    if is_short(unscaled) || is_short(trimmed(unscaled, scale).0) {
        return true;
    }
    let (float, written) = (wide_to_f64(unscaled, scale).abs(), unscaled.to_string());
    let digits = written.trim_start_matches('-').trim_end_matches('0');
    let has_our_digits = |printed: String| {
        let theirs = printed.bytes().take_while(|byte| *byte != b'e');
        theirs.filter(|byte| *byte != b'.').eq(digits.bytes())
    };
    has_our_digits(format!("{float:e}"))
        || has_our_digits(format!("{float:.places$e}", places = digits.len() - 1))
}

#[cfg(test)]
mod tests {
    use arrow::array::Decimal128Array;
    use rand::prelude::*;

    use super::*;

    fn by_the_standard_library(unscaled: i128, scale: i8) -> f64 {
        format!("{unscaled}e{}", -scale).parse().unwrap()
    }

    #[test]
    fn decimals_of_every_length_and_scale_are_rounded_as_their_text_is() {
        let mut random = StdRng::seed_from_u64(1);
        for scale in -3..=40 {
            let ends = [0, 1, -1, i128::MAX, i128::MIN, (1 << 53) + 1];
            let drawn = (0..2000).map(|length| random.random::<i128>() >> (length % 128));
            for unscaled in drawn.chain(ends) {
                let expected = by_the_standard_library(unscaled, scale);
                assert_eq!(to_f64(unscaled, scale), expected, "{unscaled} at {scale}");
                if let Ok(narrow) = i64::try_from(unscaled) {
                    assert_eq!(integers_to_f64(&[narrow, 0], scale), [expected, 0.0]);
                }
            }
        }
    }

    #[test]
    fn a_tie_goes_to_the_even_float_and_a_near_tie_does_not() {
        let tie = ((1 << 53) + 1) * 10i128.pow(20);
        assert_eq!(to_f64(tie, 20), 9007199254740992.0);
        assert_eq!(to_f64(tie + 1, 20), 9007199254740994.0);
    }

    #[test]
    fn a_printed_float_is_told_from_a_longer_decimal() {
        let is_printed = |text: &str| {
            let (whole, fraction) = text.split_once('.').unwrap();
            let unscaled = i256::from_string(&format!("{whole}{fraction:0<25}")).unwrap();
            is_printed_float(unscaled, 25)
        };
        // As `repr`, `%.17g` and `%.18e` give them.
        for text in ["0.1", "-0.30000000000000004", "0.10000000000000001", "0.1000000000000000056"]
        {
            assert!(is_printed(text), "{text}");
        }
        for text in ["9007199254740993.0", "0.10000000000000002001", "12345678901234567.25"] {
            assert!(!is_printed(text), "{text}");
        }
    }

    #[test]
    fn scales_change_only_where_no_digit_is_lost() {
        let wide = i256::from_string(&format!("15{}", "0".repeat(49))).unwrap();
        assert_eq!(trimmed(wide, 50), (i256::from(15), 1));
        assert_eq!(trimmed(i256::from(-3000), 2), (i256::from(-30), 0));
        assert_eq!(rescaled(wide, 50, 2), Some(i256::from(150)));
        assert_eq!(rescaled(wide, 50, 0), None);
        assert_eq!(rescaled(wide, 0, 50), None);
    }

    #[test]
    fn an_array_keeps_its_nulls() {
        let decimals = Decimal128Array::from(vec![Some(30000000000000004000), None]);
        let floats = array_to_f64(&decimals.with_precision_and_scale(38, 20).unwrap()).unwrap();
        assert_eq!(floats, Float64Array::from(vec![Some(0.1 + 0.2), None]));
    }
}
