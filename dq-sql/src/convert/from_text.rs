//! Reading text as a value of another type.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Float32Array, Float64Array, Int64Array, StringArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, TimeUnit, i256};
use bigdecimal::{RoundingMode, Signed};
use chrono::{DateTime, NaiveTime, Timelike};
use dq_core::text::{DAY, SECOND, Spelling, duration_or_clock, unambiguous_time};
use dq_core::{Numbers, Result, Tz, Value};

use super::purpose::Purpose;
use super::time::{in_unit, time_of_day, timestamp};
use crate::decimal;

/// `texts` as `to`, with null for each that does not spell such a value.
pub(super) fn convert(
    texts: &StringArray,
    to: &DataType,
    purpose: Purpose,
    zone: Tz,
) -> Result<ArrayRef> {
    let trimmed = || texts.iter().map(|text| text.map(str::trim_ascii));
    let instant = |text: &str| Some(unambiguous_time(text)?.instant(zone));
    let ticks = |unit: TimeUnit, read: &dyn Fn(&str) -> Option<i128>| -> Int64Array {
        trimmed().map(|text| in_unit(read(text?)?, unit, purpose)).collect()
    };
    Ok(match to {
        DataType::Boolean => {
            Arc::new(BooleanArray::from_iter(trimmed().map(|text| boolean(text?))))
        }
        DataType::Float64 => {
            Arc::new(Float64Array::from_iter(trimmed().map(|text| text?.parse::<f64>().ok())))
        }
        DataType::Float32 => {
            Arc::new(Float32Array::from_iter(trimmed().map(|text| text?.parse::<f32>().ok())))
        }
        DataType::Decimal128(..) | DataType::Decimal256(..) => {
            let scale = i32::from(Numbers::scale(to));
            let range = decimal::range(to);
            let values = trimmed().map(|text| unscaled(text?, scale, &range, purpose));
            decimal::typed(values.collect(), to)
        }
        DataType::UInt64 => cast(&StringArray::from_iter(trimmed()), to)?,
        _ if to.is_integer() => {
            cast(&Int64Array::from_iter(trimmed().map(|text| integer(text?))), to)?
        }
        DataType::Timestamp(unit, _) => cast(&ticks(*unit, &instant), to)?,
        DataType::Date32 => {
            let instants =
                cast(&ticks(TimeUnit::Second, &instant), &timestamp(TimeUnit::Second, zone))?;
            cast(&instants, to)?
        }
        DataType::Time64(unit) => {
            let read = |text: &str| match clock(text) {
                Some(time) => (0..DAY).contains(&time).then_some(time),
                None => time_of_day(instant(text)?, zone),
            };
            cast(&ticks(*unit, &read), to)?
        }
        DataType::Duration(unit) => {
            cast(&ticks(*unit, &|text| clock(text).or_else(|| duration_or_clock(text))), to)?
        }
        _ => cast(texts, to)?,
    })
}

/// Rewrites the numbers in `texts` with a decimal point and no unit. Any other text becomes null.
pub(super) fn plain_numbers(texts: &StringArray, spelling: &Spelling) -> ArrayRef {
    Arc::new(texts.iter().map(|text| spelling.plain_number(text?)).collect::<StringArray>())
}

/// The dates and times in `texts` in ISO 8601. Any other text is null.
pub(super) fn iso_times(texts: &StringArray, spelling: &Spelling, zone: Tz) -> ArrayRef {
    let rewritten = |text: &str| {
        let instant = spelling.time(text)?.instant(zone);
        let seconds = i64::try_from(instant.div_euclid(SECOND)).ok()?;
        Some(DateTime::from_timestamp(seconds, instant.rem_euclid(SECOND) as u32)?.to_rfc3339())
    };
    Arc::new(texts.iter().map(|text| rewritten(text?)).collect::<StringArray>())
}

fn boolean(text: &str) -> Option<bool> {
    let is_any_of = |words: [&str; 5]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    if is_any_of(["true", "t", "yes", "y", "1"]) {
        Some(true)
    } else {
        is_any_of(["false", "f", "no", "n", "0"]).then_some(false)
    }
}

/// A whole number, perhaps with zeros after a point.
fn integer(text: &str) -> Option<i64> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    whole.parse().ok().filter(|_| fraction.bytes().all(|digit| digit == b'0'))
}

/// A time of day or a length of time on a clock, in nanoseconds: `9:30`, `2:30 PM`, `100:00:00.5`.
fn clock(text: &str) -> Option<i128> {
    let text = text.trim_ascii();
    if text.ends_with(['M', 'm']) {
        let formats = ["%I:%M %p", "%I:%M:%S%.f %p"];
        let time =
            formats.iter().find_map(|format| NaiveTime::parse_from_str(text, format).ok())?;
        let seconds = i128::from(time.num_seconds_from_midnight());
        return Some(seconds * SECOND + i128::from(time.nanosecond()));
    }
    let (hours, rest) = text.split_once(':')?;
    let (minutes, seconds) = rest.split_once(':').unwrap_or((rest, "00"));
    let (seconds, fraction) = seconds.split_once('.').unwrap_or((seconds, "0"));
    let number = |digits: &str, lengths: std::ops::RangeInclusive<usize>| {
        let is_valid =
            lengths.contains(&digits.len()) && digits.bytes().all(|b| b.is_ascii_digit());
        digits.parse::<i128>().ok().filter(|_| is_valid)
    };
    let sixtieths = |digits| number(digits, 2..=2).filter(|number| *number < 60);
    let (sign, hours) = hours.strip_prefix('-').map_or((1, hours), |hours| (-1, hours));
    let seconds = number(hours, 1..=9)? * 3600 + sixtieths(minutes)? * 60 + sixtieths(seconds)?;
    let fraction = number(fraction, 1..=9)? * 10i128.pow(9 - fraction.len() as u32);
    Some(sign * (seconds * SECOND + fraction))
}

/// The digits of a plain number that fits 64 bits, and how many of them follow the point.
fn short_number(text: &str) -> Option<(i64, i32)> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if !(1..=18).contains(&(whole.len() + fraction.len())) {
        return None;
    }
    let number = whole.bytes().chain(fraction.bytes()).try_fold(0, |number, digit| {
        digit.is_ascii_digit().then(|| number * 10 + i64::from(digit - b'0'))
    })?;
    Some((sign * number, fraction.len() as i32))
}

/// The number that `text` spells, with `scale` places.
///
/// For a comparison, the other side has fewer places. Digits past `scale` then only make the last one
/// odd, and a number outside `range` stays just outside it, so that the outcome is still exact.
fn unscaled(
    text: &str,
    scale: i32,
    range: &std::ops::RangeInclusive<i256>,
    purpose: Purpose,
) -> Option<i256> {
    if let Some((digits, places)) = short_number(text)
        && places <= scale
        && let Some(value) = decimal::rescale(digits.into(), scale - places, RoundingMode::Down)
        && range.contains(&value)
    {
        return Some(value);
    }
    let beyond = |steps: i64| {
        let magnitude = *range.end() + i256::from(steps.abs());
        (purpose == Purpose::Comparison).then(|| magnitude * i256::from(steps.signum()))
    };
    let number = match Value::number(text)? {
        Value::Float(nan) if nan.is_nan() => return beyond(3),
        Value::Float(infinity) => return beyond(2 * infinity.signum() as i64),
        finite => finite.to_decimal()?,
    };
    let sign: i64 = if number.is_negative() { -1 } else { 1 };
    let rounding = if purpose == Purpose::Cast { RoundingMode::HalfUp } else { RoundingMode::Down };
    let rounded = number.with_scale_round(scale.into(), rounding);
    let value = i256::from_string(&rounded.as_bigint_and_scale().0.to_string());
    match value.filter(|value| range.contains(value)) {
        None => beyond(sign),
        Some(value) if purpose == Purpose::Cast || rounded == number => Some(value),
        Some(_) if purpose == Purpose::Operand => None,
        Some(value) => Some((value.wrapping_abs() | i256::ONE) * i256::from(sign)),
    }
}
