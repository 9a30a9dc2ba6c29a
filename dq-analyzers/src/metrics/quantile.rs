//! Exact quantiles, from the table of a column's values.

use std::sync::Arc;

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive, Zero};
use dq_core::{Metric, Result, Value};

use super::extremes::difference;
use super::predicates::nan_objection;
use crate::keys::{Encoder, NullKeys, values_at_ranks};
use crate::measure::Measure;
use crate::plan::{Binder, Definition, Kind};
use crate::spec::{Parameter, ParameterKind};

pub(super) const SHARE: Parameter =
    Parameter::required("quantile", ParameterKind::Fraction, "From 0 to 1; 0.5 is the median.");

pub(crate) const QUANTILE: Definition = Definition::new(
    "quantile",
    "The exact quantile, interpolated linearly at position q · (n − 1) of the sorted values. NaN \
     sorts last, but fails any assertion.",
    &[Parameter::COLUMN, SHARE],
    |binder| {
        of_quantiles(binder, vec![binder.fraction("quantile").unwrap_or(0.5)], |values| {
            values[0].clone()
        })
    },
)
.of_kind(Kind::Keys)
.with_example("quantile(total, 0.5) between 20 and 200")
.known_elsewhere_as(&["exact_quantile", "median", "percentile"])
.with_nulls("Nulls are skipped.")
.in_deequ(&["hasExactQuantile"]);

pub(crate) const INTERQUARTILE_RANGE: Definition = Definition::new(
    "interquartile_range",
    "The exact quantile 0.75 less the quantile 0.25.",
    &[Parameter::COLUMN],
    |binder| of_quantiles(binder, vec![0.25, 0.75], |values| difference(&values[1], &values[0])),
)
.of_kind(Kind::Keys)
.with_example("interquartile_range(total) < 500")
.known_elsewhere_as(&["iqr"])
.with_nulls("Nulls are skipped.")
.in_deequ(&["hasInterquartileRange"]);

fn of_quantiles(
    binder: &mut Binder,
    shares: Vec<f64>,
    combine: fn(&[Value]) -> Value,
) -> Result<Measure> {
    let encoder =
        Arc::new(Encoder::of(vec![binder.numeric_column()?]).with_nulls(NullKeys::DropIfAll));
    let slot = binder.keys(&encoder);
    // As decimals, so that 0.9 of ten steps is exactly nine.
    let shares: Vec<BigDecimal> =
        shares.into_iter().filter_map(|share| Value::Float(share).to_decimal()).collect();
    Ok(Measure::new(move |states| {
        let mut fractions = Vec::new();
        let neighbours = values_at_ranks(states.keys(slot)?, &encoder, |count| {
            let ranks = shares.iter().flat_map(|share| {
                let position = share * BigDecimal::from(count - 1);
                let ranks = [RoundingMode::Floor, RoundingMode::Ceiling]
                    .map(|mode| position.with_scale_round(0, mode));
                fractions.push(&position - &ranks[0]);
                ranks.map(|rank| rank.to_u64().unwrap_or(0))
            });
            // The last is the greatest value, which says whether any is NaN.
            ranks.chain([count - 1]).collect()
        })?;
        let quantiles: Vec<_> = neighbours
            .chunks_exact(2)
            .zip(fractions)
            .map(|(pair, fraction)| interpolate(&pair[0], &pair[1], fraction))
            .collect();
        let value = if quantiles.is_empty() { Value::Null } else { combine(&quantiles) };
        Ok(Metric::new(value).with_objection(neighbours.last().and_then(nan_objection)))
    }))
}

fn interpolate(low: &Value, high: &Value, fraction: BigDecimal) -> Value {
    match (low, low.to_decimal(), high.to_decimal()) {
        _ if fraction.is_zero() || low == high => low.clone(),
        (Value::Integer(_) | Value::Decimal(_), Some(low), Some(high)) => {
            Value::exact((&low + (high - &low) * fraction).normalized())
        }
        _ => {
            let [low, high, fraction] = [low, high, &Value::Decimal(fraction)]
                .map(|value| value.to_float().unwrap_or(f64::NAN));
            Value::Float(if (high - low).is_finite() {
                low + (high - low) * fraction
            } else {
                low * (1.0 - fraction) + high * fraction
            })
        }
    }
}
