//! Values against fixed bounds.

use arrow::datatypes::DataType;
use dq_core::text::TextKind;
use dq_core::{Comparison, Error, Result, Tz, Value};

use super::predicates::{describe_conditions, ordered, text_within, value_for, within};
use crate::measure::Measure;
use crate::plan::{Binder, Definition};
use crate::spec::{Nulls, Parameter, ParameterKind};

pub(crate) const IS_NON_NEGATIVE: Definition = Definition::new(
    "is_non_negative",
    "The share of rows that are 0 or more. NaN fails.",
    &[Parameter::COLUMN, Parameter::NULLS],
    |binder| against_zero(binder, Comparison::GreaterOrEqual),
)
.ready_made()
.with_example("is_non_negative(total)")
.with_nulls("By default a null passes.")
.in_deequ(&["isNonNegative"]);

pub(crate) const IS_POSITIVE: Definition = Definition::new(
    "is_positive",
    "The share of rows that are above 0. NaN fails.",
    &[Parameter::COLUMN, Parameter::NULLS],
    |binder| against_zero(binder, Comparison::Greater),
)
.ready_made()
.with_example("is_positive(qty)")
.with_nulls("By default a null passes.")
.in_deequ(&["isPositive"]);

pub(crate) const IS_BETWEEN: Definition = Definition::new(
    "is_between",
    "The share of rows within two bounds, which may be numbers, dates, times or text. NaN fails, \
     and so does text that does not hold the kind of value that the bounds do.",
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
        Parameter::AS_TEXT,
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
    let column = ordered(binder, binder.column()?)?;
    let zone = binder.environment().timezone;
    let (min, max) = (binder.required("min")?, binder.required("max")?);
    let written = [value_for(&column, min, zone)?, value_for(&column, max, zone)?];
    let is_text = *column.data_type() == DataType::Utf8;
    let as_text = is_text && binder.flag("as_text") == Some(true);
    let kind = TextKind::of(min).or(TextKind::of(max)).filter(|_| is_text && !as_text);
    let bounds = match kind {
        Some(kind) => [bound_of_text(kind, min, zone)?, bound_of_text(kind, max, zone)?],
        None => written.clone(),
    };
    if bounds.iter().any(Value::is_nan) {
        return Err(Error::Invalid("a bound cannot be NaN".into()));
    }
    let is_reversed = bounds[0].compare(&bounds[1]).is_some_and(|order| order.is_gt());
    if is_reversed && !column.data_type().is_null() {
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
    let conditions = |[min, max]: [Value; 2]| vec![(above, min), (below, max)];
    let identity = describe_conditions(&conditions(written));
    let identity = if as_text { format!("{identity} as text") } else { identity };
    let test = match kind {
        Some(kind) => text_within(&column, kind, conditions(bounds), zone),
        None => within(&column, conditions(bounds)).1,
    };
    Ok(binder.share(&identity, test, Nulls::Pass))
}

fn bound_of_text(kind: TextKind, bound: &str, zone: Tz) -> Result<Value> {
    kind.read(bound, zone).ok_or_else(|| {
        Error::Invalid(format!(
            "the bound `{bound}` is not {}; give `as_text=true` to order text by its characters",
            kind.description()
        ))
    })
}
