//! Values as the text that Spark gives them.

use std::fmt::LowerExp;

use arrow::array::{ArrayRef, AsArray, StringArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Float32Type, Float64Type, Int64Type, TimeUnit};
use chrono::DateTime;
use dq_core::text::SECOND;
use dq_core::{Result, Tz, Value};

use crate::decimal::Digits;

pub(super) fn convert(array: &ArrayRef, zone: Tz) -> Result<StringArray> {
    let by_arrow =
        || -> Result<StringArray> { Ok(cast(array, &DataType::Utf8)?.as_string().clone()) };
    Ok(match array.data_type() {
        DataType::Float32 => {
            array.as_primitive::<Float32Type>().iter().map(|x| x.map(float)).collect()
        }
        DataType::Float64 => {
            array.as_primitive::<Float64Type>().iter().map(|x| x.map(float)).collect()
        }
        DataType::Timestamp(unit, own_zone) => {
            let zone = if own_zone.is_some() { zone } else { Tz::UTC };
            let ticks = cast(array, &DataType::Int64)?;
            let ticks = ticks.as_primitive::<Int64Type>();
            ticks.iter().map(|ticks| timestamp(ticks?, *unit, zone)).collect()
        }
        data_type if has_padding(data_type) => {
            by_arrow()?.iter().map(|text| text.map(without_trailing_zeros)).collect()
        }
        _ => by_arrow()?,
    })
}

/// Whether the type has as many places as text is read with, so that its trailing zeros mean nothing.
pub(crate) fn has_padding(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Decimal256(_, scale) if i32::from(*scale) >= Digits::OF_TEXT.scale)
}

/// `text` must have a decimal point.
fn without_trailing_zeros(text: &str) -> &str {
    text.trim_end_matches('0').trim_end_matches('.')
}

/// As Java prints it: `1.0`, `0.001`, `1.0E7`.
fn float<F: Into<f64> + Copy + LowerExp + ToString>(float: F) -> String {
    let with_point = |digits: &str| match digits.contains('.') {
        true => digits.to_owned(),
        false => format!("{digits}.0"),
    };
    let wide: f64 = float.into();
    if !wide.is_finite() {
        return wide.to_string().replace("inf", "Infinity");
    }
    if wide == 0.0 || (1e-3..1e7).contains(&wide.abs()) {
        return with_point(&float.to_string());
    }
    let scientific = format!("{float:e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
    format!("{}E{exponent}", with_point(digits))
}

fn timestamp(ticks: i64, unit: TimeUnit, zone: Tz) -> Option<String> {
    let instant = i128::from(ticks) * Value::nanoseconds_in(unit);
    let time = DateTime::from_timestamp(
        instant.div_euclid(SECOND).try_into().ok()?,
        instant.rem_euclid(SECOND) as u32,
    )?;
    let text = time.with_timezone(&zone).format("%Y-%m-%d %H:%M:%S%.9f").to_string();
    Some(without_trailing_zeros(&text).to_owned())
}
