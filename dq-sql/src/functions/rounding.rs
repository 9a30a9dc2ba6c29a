//! `round`, `floor`, `ceil` and `trunc`, to any number of places.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Float32Array, Float64Array};
use arrow::compute::binary;
use arrow::datatypes::{DataType, Float32Type, Float64Type, Int64Type, i256};
use bigdecimal::RoundingMode;
use datafusion::logical_expr::ScalarUDF;
use dq_core::{Numbers, Result, Value};

use super::numbers::overflow;
use crate::decimal::{self, rescale};
use crate::udf;

/// More places than any number has, in either direction.
const MAX_PLACES: i64 = 400;

/// A rounding function of a number and a count of places. Its result is of type `to`.
pub(crate) fn function(name: &str, mode: RoundingMode, to: DataType) -> Arc<ScalarUDF> {
    udf::function(name, 2..=2, move |_| to.clone(), move |args, to| round(args, mode, to))
}

fn round(args: &[ArrayRef], mode: RoundingMode, to: &DataType) -> Result<ArrayRef> {
    let places = args[1].as_primitive::<Int64Type>();
    Ok(match to {
        DataType::Float64 => {
            let floats = args[0].as_primitive::<Float64Type>();
            let rounded: Float64Array =
                binary(floats, places, |float, places| round_double(float, places, mode))?;
            Arc::new(rounded)
        }
        DataType::Float32 => {
            let floats = args[0].as_primitive::<Float32Type>();
            let rounded: Float32Array = binary(floats, places, |float, places| {
                round_digits(&Value::Float32(float), places, mode).map_or(float, |x| x as f32)
            })?;
            Arc::new(rounded)
        }
        _ => {
            let from = i32::from(Numbers::scale(args[0].data_type()));
            let scale = i32::from(Numbers::scale(to));
            let round = |value, places: i256| {
                let places = places.as_i128().clamp((-MAX_PLACES).into(), from.into()) as i32;
                rescale(rescale(value, places - from, mode)?, scale - places, mode)
            };
            decimal::combine(args, round, to)?.ok_or_else(|| overflow("rounding", to))?
        }
    })
}

fn round_double(float: f64, places: i64, mode: RoundingMode) -> f64 {
    let whole = |float: f64| match mode {
        RoundingMode::Floor => float.floor(),
        RoundingMode::Ceiling => float.ceil(),
        RoundingMode::Down => float.trunc(),
        _ => float.round(),
    };
    if places == 0 {
        return whole(float);
    }
    // Away from the points where the result jumps, the error of the multiplication cannot matter.
    if (1..=15).contains(&places) {
        let unit = 10_u64.pow(places as u32) as f64;
        let scaled = float * unit;
        if scaled.abs() < 1e12 && whole(scaled - 1e-3) == whole(scaled + 1e-3) {
            return whole(scaled) / unit;
        }
    }
    round_digits(&Value::Float(float), places, mode).unwrap_or(float)
}

/// Rounds the digits that a float prints as, so that 1.005 rounds up although the double is below it.
fn round_digits(float: &Value, places: i64, mode: RoundingMode) -> Option<f64> {
    let digits = float.to_decimal()?;
    let places = places.clamp(-MAX_PLACES, MAX_PLACES).min(digits.fractional_digit_count());
    Value::Decimal(digits.with_scale_round(places, mode)).to_float()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_path_agrees_with_rounding_the_digits() {
        use RoundingMode::{Ceiling, Down, Floor, HalfUp};
        for mode in [HalfUp, Floor, Ceiling, Down] {
            for thousandths in (-3000..3000).chain(999_999_999_000..999_999_999_200_i64) {
                let float = thousandths as f64 / 1000.0;
                for places in 0..4 {
                    let plain = round_digits(&Value::Float(float), places, mode);
                    assert_eq!(Some(round_double(float, places, mode)), plain, "{float} {places}");
                }
            }
        }
    }
}
