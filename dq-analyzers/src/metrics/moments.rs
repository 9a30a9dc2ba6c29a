//! Spread and shape, of the population. Nulls are skipped; NaN or an infinity makes each of them NaN.

use dq_core::{Metric, Numbers, Result};

use crate::states::{FindMoments, Moments};
use crate::{Binder, Definition, Measure, Parameter};

pub(crate) const VARIANCE: Definition =
    Definition::new("variance", "The population variance.", &[Parameter::COLUMN], |binder| {
        of_moments(binder, |moments, unit| moments.m2 / moments.count / (unit * unit))
    })
    .with_example("variance(qty) < 400")
    .known_elsewhere_as(&["has_variance"]);

pub(crate) const STDDEV: Definition = Definition::new(
    "stddev",
    "The population standard deviation.",
    &[Parameter::COLUMN],
    |binder| of_moments(binder, |moments, unit| (moments.m2 / moments.count).sqrt() / unit),
)
.with_example("stddev(total) < 1000")
.known_elsewhere_as(&["has_standard_deviation", "standard_deviation", "std"]);

pub(crate) const SKEWNESS: Definition = Definition::new(
    "skewness",
    "The population skewness; 0 for a constant column.",
    &[Parameter::COLUMN],
    |binder| {
        of_moments(binder, |moments, _| {
            if moments.m2 == 0.0 {
                0.0
            } else {
                moments.count.sqrt() * moments.m3 / moments.m2.powf(1.5)
            }
        })
    },
)
.with_example("skewness(total) between -5 and 5")
.known_elsewhere_as(&["has_skewness"]);

pub(crate) const KURTOSIS: Definition = Definition::new(
    "kurtosis",
    "The population's excess kurtosis; 0 for a constant column.",
    &[Parameter::COLUMN],
    |binder| {
        of_moments(binder, |moments, _| {
            if moments.m2 == 0.0 {
                0.0
            } else {
                moments.count * moments.m4 / (moments.m2 * moments.m2) - 3.0
            }
        })
    },
)
.with_example("kurtosis(total) < 30")
.known_elsewhere_as(&["has_kurtosis"]);

/// `value` also gets the number of unscaled units in 1.
fn of_moments(binder: &mut Binder, value: fn(&Moments, f64) -> f64) -> Result<Measure> {
    let column = binder.numeric_column()?;
    let unit = 10f64.powi(Numbers::scale(column.data_type()).into());
    Ok(Measure::of(binder.fold(&column, FindMoments), move |moments| {
        Metric::new((moments.count > 0.0).then(|| value(moments, unit)))
    }))
}
