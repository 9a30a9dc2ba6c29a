//! Spread and shape. Nulls are skipped; NaN or an infinity makes each of them NaN.

use dq_core::{Metric, Numbers, Result};

use crate::measure::Measure;
use crate::plan::{Binder, Definition};
use crate::spec::{Parameter, ParameterKind};
use crate::states::Moments;

const SPREAD: &[Parameter] = &[
    Parameter::COLUMN,
    Parameter::optional(
        "sample",
        ParameterKind::Flag,
        "Whether to divide by n − 1, as SQL's `var_samp` does. One value then gives none. Default: false.",
    ),
];

pub(crate) const VARIANCE: Definition = Definition::new(
    "variance",
    "The variance of the population, or of a sample.",
    SPREAD,
    |binder| {
        of_moments(
            binder,
            if is_sample(binder) { Moments::sample_variance } else { Moments::variance },
        )
    },
)
.with_example("variance(qty) < 400")
.with_nulls("Nulls are skipped.")
.in_deequ(&["hasVariance"]);

pub(crate) const STDDEV: Definition = Definition::new(
    "stddev",
    "The standard deviation of the population, or of a sample.",
    SPREAD,
    |binder| {
        of_moments(binder, if is_sample(binder) { Moments::sample_stddev } else { Moments::stddev })
    },
)
.with_example("stddev(total) < 1000")
.known_elsewhere_as(&["standard_deviation", "std"])
.with_nulls("Nulls are skipped.")
.in_deequ(&["hasStandardDeviation"]);

pub(crate) const SKEWNESS: Definition = Definition::new(
    "skewness",
    "The population skewness; 0 for a constant column.",
    &[Parameter::COLUMN],
    |binder| of_moments(binder, |moments, _| moments.skewness()),
)
.with_example("skewness(total) between -5 and 5")
.with_nulls("Nulls are skipped.")
.in_deequ(&["hasSkewness"]);

pub(crate) const KURTOSIS: Definition = Definition::new(
    "kurtosis",
    "The population's excess kurtosis; 0 for a constant column.",
    &[Parameter::COLUMN],
    |binder| of_moments(binder, |moments, _| moments.kurtosis()),
)
.with_example("kurtosis(total) < 30")
.with_nulls("Nulls are skipped.")
.in_deequ(&["hasKurtosis"]);

fn is_sample(binder: &Binder) -> bool {
    binder.flag("sample") == Some(true)
}

/// `value` also gets the column's number of decimal places.
fn of_moments(binder: &mut Binder, value: fn(&Moments, i8) -> Option<f64>) -> Result<Measure> {
    let column = binder.numeric_column()?;
    let scale = Numbers::scale(column.data_type());
    Ok(Measure::of(binder.moments(&column), move |moments| Metric::new(value(moments, scale))))
}
