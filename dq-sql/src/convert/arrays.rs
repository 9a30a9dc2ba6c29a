//! The table of conversions. Pairs that Arrow converts as Spark does are left to Arrow.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Decimal256Array, Int64Array, new_null_array};
use arrow::compute::cast;
use arrow::datatypes::{
    DataType, Float32Type, Float64Type, Int64Type, IntervalMonthDayNanoType, IntervalUnit,
    TimeUnit, i256,
};
use bigdecimal::RoundingMode;
use dq_core::decimal::array_to_f64;
use dq_core::text::{DAY, SECOND, Time};
use dq_core::{Numbers, Result, Tz, Value};

use super::purpose::Purpose;
use super::time::{in_unit, time_of_day, timestamp};
use super::{from_text, to_text};
use crate::decimal;

/// `array` as `to`, with null for each value that cannot be converted.
pub(crate) fn convert(
    array: &ArrayRef,
    to: &DataType,
    purpose: Purpose,
    zone: Tz,
) -> Result<ArrayRef> {
    let via = |step: DataType| convert(&convert(array, &step, purpose, zone)?, to, purpose, zone);
    let from = array.data_type();
    Ok(match (from, to) {
        (DataType::Null, _) => new_null_array(to, array.len()),
        (_, DataType::Utf8) => Arc::new(to_text::convert(array, zone)?),
        (_, DataType::Utf8View | DataType::LargeUtf8) => cast(&to_text::convert(array, zone)?, to)?,
        _ if from.is_string() => {
            canonical(from_text::convert(&to_text::convert(array, zone)?, to, purpose, zone)?)
        }
        (DataType::Timestamp(unit, _) | DataType::Duration(unit), _)
            if to.is_numeric() || *to == DataType::Boolean =>
        {
            convert(&seconds(array, *unit, to.is_integer())?, to, purpose, zone)?
        }
        (_, DataType::Timestamp(unit, _) | DataType::Duration(unit) | DataType::Time64(unit))
            if from.is_temporal() || from.is_numeric() =>
        {
            cast(&ticks(array, to, *unit, purpose, zone)?, to)?
        }
        (DataType::Timestamp(unit, Some(_)), DataType::Date32) => {
            cast(&cast(array, &timestamp(*unit, zone))?, to)?
        }
        (_, DataType::Float64) if from.is_decimal() => Arc::new(array_to_f64(array)?),
        (_, DataType::Float32 | DataType::Boolean) if from.is_decimal() => via(DataType::Float64)?,
        (DataType::Boolean, _) if to.is_decimal() => via(DataType::Int64)?,
        // A float is converted through its shortest printed form.
        _ if from.is_floating() && to.is_decimal() => via(DataType::Utf8)?,
        _ if to.is_decimal() && (from.is_decimal() || from.is_integer()) => {
            rescaled(array, to, purpose)?
        }
        _ => canonical(cast(array, to)?),
    })
}

/// Makes −0.0 and NaN canonical, so that floats compare by value.
pub(crate) fn canonical(array: ArrayRef) -> ArrayRef {
    match array.data_type() {
        DataType::Float64 => Arc::new(
            array.as_primitive::<Float64Type>().unary::<_, Float64Type>(Numbers::canonical),
        ),
        DataType::Float32 => Arc::new(
            array
                .as_primitive::<Float32Type>()
                .unary::<_, Float32Type>(|float| Numbers::canonical(float.into()) as f32),
        ),
        _ => array,
    }
}

fn rescaled(array: &ArrayRef, to: &DataType, purpose: Purpose) -> Result<ArrayRef> {
    let places = i32::from(Numbers::scale(to)) - i32::from(Numbers::scale(array.data_type()));
    let range = decimal::range(to);
    let values: Decimal256Array =
        decimal::unscaled(array)?.unary_opt(|value| {
            match decimal::rescale(value, places, RoundingMode::HalfUp) {
                Some(rescaled) if range.contains(&rescaled) => Some(rescaled),
                _ if purpose == Purpose::Comparison => {
                    Some((*range.end() + i256::ONE) * value.signum())
                }
                _ => None,
            }
        });
    Ok(decimal::typed(values, to))
}

/// A timestamp's seconds since 1970, or a duration's seconds.
fn seconds(array: &ArrayRef, unit: TimeUnit, whole: bool) -> Result<ArrayRef> {
    let ticks = cast(array, &DataType::Int64)?;
    let per_second = (SECOND / Value::nanoseconds_in(unit)) as i64;
    if whole && matches!(array.data_type(), DataType::Timestamp(..)) {
        let ticks = ticks.as_primitive::<Int64Type>();
        return Ok(Arc::new(ticks.unary::<_, Int64Type>(|ticks| ticks.div_euclid(per_second))));
    }
    let exact = DataType::Decimal128(19, per_second.ilog10() as i8);
    Ok(decimal::typed(decimal::unscaled(&ticks)?, &exact))
}

/// Times, lengths of time or numbers of seconds as counts of `unit`.
fn ticks(
    array: &ArrayRef,
    to: &DataType,
    unit: TimeUnit,
    purpose: Purpose,
    zone: Tz,
) -> Result<Int64Array> {
    let (tick, is_local) = match array.data_type() {
        DataType::Date32 => (DAY, true),
        DataType::Timestamp(unit, zone) => (Value::nanoseconds_in(*unit), zone.is_none()),
        DataType::Duration(unit) | DataType::Time32(unit) | DataType::Time64(unit) => {
            (Value::nanoseconds_in(*unit), false)
        }
        DataType::Interval(_) => {
            let intervals = cast(array, &DataType::Interval(IntervalUnit::MonthDayNano))?;
            return Ok(intervals.as_primitive::<IntervalMonthDayNanoType>().unary_opt(|length| {
                let nanoseconds = i128::from(length.days) * DAY + i128::from(length.nanoseconds);
                in_unit(nanoseconds, unit, purpose).filter(|_| length.months == 0)
            }));
        }
        _ => {
            let nanoseconds = convert(array, &DataType::Decimal128(38, 9), Purpose::Cast, zone)?;
            return Ok(decimal::unscaled(&nanoseconds)?
                .unary_opt(|nanoseconds| in_unit(nanoseconds.as_i128(), unit, purpose)));
        }
    };
    let wants_clock = matches!(to, DataType::Time64(_));
    let is_instant = matches!(array.data_type(), DataType::Date32 | DataType::Timestamp(..));
    let counts = cast(array, &DataType::Int64)?;
    let counts = counts.as_primitive::<Int64Type>();
    let is_shifted = (is_local && zone != Tz::UTC) || (wants_clock && is_instant);
    if !is_shifted && let factor @ 1.. = (tick / Value::nanoseconds_in(unit)) as i64 {
        return Ok(match purpose {
            Purpose::Comparison => counts.unary(|count| count.saturating_mul(factor)),
            _ => counts.unary_opt(|count| count.checked_mul(factor)),
        });
    }
    Ok(counts.unary_opt(|count| {
        let mut nanoseconds = i128::from(count) * tick;
        if is_local {
            nanoseconds = Time::unzoned(nanoseconds).instant(zone);
        }
        if wants_clock && is_instant {
            nanoseconds = time_of_day(nanoseconds, zone)?;
        }
        in_unit(nanoseconds, unit, purpose)
    }))
}
