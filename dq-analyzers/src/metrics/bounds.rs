//! Values against fixed bounds.

use dq_core::{Comparison, Error, Result, Value};

use crate::predicates::{ordered, value_for, within};
use crate::{Binder, Definition, Measure, Nulls, Parameter, ParameterKind};

pub(crate) const IS_NON_NEGATIVE: Definition = Definition::new(
    "is_non_negative",
    "The share of rows that are 0 or more. NaN sorts greatest, and so passes.",
    &[Parameter::COLUMN, Parameter::NULLS],
    |binder| against_zero(binder, Comparison::GreaterOrEqual),
)
.ready_made()
.with_example("is_non_negative(total)")
.with_nulls("By default a null passes.")
.in_deequ(&["isNonNegative"]);

pub(crate) const IS_POSITIVE: Definition = Definition::new(
    "is_positive",
    "The share of rows that are above 0. NaN sorts greatest, and so passes.",
    &[Parameter::COLUMN, Parameter::NULLS],
    |binder| against_zero(binder, Comparison::Greater),
)
.ready_made()
.with_example("is_positive(qty)")
.with_nulls("By default a null passes.")
.in_deequ(&["isPositive"]);

pub(crate) const IS_BETWEEN: Definition = Definition::new(
    "is_between",
    "The share of rows within two bounds, which may be numbers, dates, times or text.",
    &[
        Parameter::COLUMN,
        Parameter::required("min", ParameterKind::Value, "The lower bound."),
        Parameter::required("max", ParameterKind::Value, "The upper bound."),
        Parameter::optional(
            "include_min",
            ParameterKind::Flag,
            "Whether the lower bound itself passes. Default: true.",
        ),
        Parameter::optional(
            "include_max",
            ParameterKind::Flag,
            "Whether the upper bound itself passes. Default: true.",
        ),
        Parameter::NULLS,
    ],
    is_between,
)
.ready_made()
.with_example("is_between(qty, 1, 50)")
.with_nulls("By default a null passes.")
.in_deequ(&["isContainedIn"]);

pub(crate) const ZEROS_COUNT: Definition =
    Definition::new("zeros_count", "The rows that equal 0.", &[Parameter::COLUMN], |binder| {
        let (identity, test) =
            within(&binder.numeric_column()?, vec![(Comparison::Equal, Value::Integer(0))]);
        Ok(binder.passes(&identity, test))
    })
    .with_example("zeros_count(total) = 0")
    .with_nulls("A null is not counted.")
    .in_deequ(&["hasZerosCount"]);

fn against_zero(binder: &mut Binder, operator: Comparison) -> Result<Measure> {
    let (identity, test) = within(&binder.numeric_column()?, vec![(operator, Value::Integer(0))]);
    Ok(binder.share(&identity, test, Nulls::Pass))
}

fn is_between(binder: &mut Binder) -> Result<Measure> {
    let column = ordered(binder.column()?)?;
    let bound = |name| value_for(&column, binder.required(name)?, binder.environment().timezone);
    let (min, max) = (bound("min")?, bound("max")?);
    if let (Value::Text(min), Value::Text(max), false) = (&min, &max, column.data_type().is_null())
        && Value::number(min).and(Value::number(max)).is_some()
    {
        return Err(column.wrong_type("numbers, as its bounds are"));
    }
    if !column.data_type().is_null() && min.compare(&max).is_some_and(|order| order.is_gt()) {
        return Err(Error::Invalid(format!(
            "the lower bound {min} is above the upper bound {max}"
        )));
    }
    let above = if binder.flag("include_min") == Some(false) {
        Comparison::Greater
    } else {
        Comparison::GreaterOrEqual
    };
    let below = if binder.flag("include_max") == Some(false) {
        Comparison::Less
    } else {
        Comparison::LessOrEqual
    };
    let (identity, test) = within(&column, vec![(above, min), (below, max)]);
    Ok(binder.share(&identity, test, Nulls::Pass))
}
