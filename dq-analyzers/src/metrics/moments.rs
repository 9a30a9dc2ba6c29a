//! Spread and shape, of the population. Nulls are skipped; NaN or an infinity makes each of them NaN.

use dq_core::{Metric, Numbers, Result};

use crate::states::{FindMoments, Moments};
use crate::{Binder, Definition, Measure, Parameter};

pub(crate) const VARIANCE: Definition =
    Definition::new("variance", "The population variance.", &[Parameter::COLUMN], |binder| {
        of_moments(binder, Moments::variance)
    })
    .with_example("variance(qty) < 400")
    .known_elsewhere_as(&["has_variance"]);

pub(crate) const STDDEV: Definition = Definition::new(
    "stddev",
    "The population standard deviation.",
    &[Parameter::COLUMN],
    |binder| of_moments(binder, Moments::stddev),
)
.with_example("stddev(total) < 1000")
.known_elsewhere_as(&["has_standard_deviation", "standard_deviation", "std"]);

pub(crate) const SKEWNESS: Definition = Definition::new(
    "skewness",
    "The population skewness; 0 for a constant column.",
    &[Parameter::COLUMN],
    |binder| of_moments(binder, |moments, _| moments.skewness()),
)
.with_example("skewness(total) between -5 and 5")
.known_elsewhere_as(&["has_skewness"]);

pub(crate) const KURTOSIS: Definition = Definition::new(
    "kurtosis",
    "The population's excess kurtosis; 0 for a constant column.",
    &[Parameter::COLUMN],
    |binder| of_moments(binder, |moments, _| moments.kurtosis()),
)
.with_example("kurtosis(total) < 30")
.known_elsewhere_as(&["has_kurtosis"]);

/// `value` also gets the column's number of decimal places.
fn of_moments(binder: &mut Binder, value: fn(&Moments, i8) -> Option<f64>) -> Result<Measure> {
    let column = binder.numeric_column()?;
    let scale = Numbers::scale(column.data_type());
    Ok(Measure::of(binder.fold(&column, FindMoments), move |moments| {
        Metric::new(value(moments, scale))
    }))
}
