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
    "The share of rows within two bounds, or within one that is given by name, as in `min=1`. \
     They may be numbers, dates, times or text. NaN fails, and so does text that does not hold the \
     kind of value that the bounds do.",
    &[
        Parameter::COLUMN,
        Parameter::range_end("min", "The lower bound. Default: none."),
        Parameter::range_end("max", "The upper bound. Default: none."),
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
    let given = given_bounds(binder)?;
    let is_text = *column.data_type() == DataType::Utf8;
    let as_text = is_text && binder.flag("as_text") == Some(true);
    let kind =
        given.iter().find_map(|(_, bound)| TextKind::of(bound)).filter(|_| is_text && !as_text);

    let mut written = Vec::new();
    let mut conditions = Vec::new();
    for (operator, text) in &given {
        let value = value_for(&column, text, zone)?;
        let bound = kind.map_or(Ok(value.clone()), |kind| bound_of_text(kind, text, zone))?;
        if bound.is_nan() {
            return Err(Error::Invalid("a bound cannot be NaN".into()));
        }
        written.push((*operator, value));
        conditions.push((*operator, bound));
    }
    if let [(_, low), (_, high)] = &conditions[..]
        && low.compare(high).is_some_and(|order| order.is_gt())
        && !column.data_type().is_null()
    {
        let (min, max) = (given[0].1, given[1].1);
        return Err(Error::Invalid(format!(
            "the lower bound {min} is above the upper bound {max}"
        )));
    }

    let identity = describe_conditions(&written);
    let identity = if as_text { format!("{identity} as text") } else { identity };
    let test = match kind {
        Some(kind) => text_within(&column, kind, conditions, zone),
        None => within(&column, conditions).1,
    };
    Ok(binder.share(&identity, test, Nulls::Pass))
}

/// The lower and the upper bound, or either, each with the way that values must compare with it.
fn given_bounds<'a>(binder: &'a Binder) -> Result<Vec<(Comparison, &'a str)>> {
    let ends = [
        ("min", "include_min", Comparison::GreaterOrEqual, Comparison::Greater),
        ("max", "include_max", Comparison::LessOrEqual, Comparison::Less),
    ];
    let mut bounds = Vec::new();
    for (name, flag, inclusive, exclusive) in ends {
        match (binder.text(name), binder.flag(flag)) {
            (Some(bound), Some(false)) => bounds.push((exclusive, bound)),
            (Some(bound), _) => bounds.push((inclusive, bound)),
            (None, Some(_)) => return Err(Error::Invalid(format!("`{flag}` needs `{name}`"))),
            (None, None) => {}
        }
    }
    if bounds.is_empty() {
        let example = IS_BETWEEN.example;
        return Err(Error::Invalid(format!("`is_between` needs `min` or `max`, as in {example}")));
    }
    Ok(bounds)
}

fn bound_of_text(kind: TextKind, bound: &str, zone: Tz) -> Result<Value> {
    kind.read(bound, zone).ok_or_else(|| {
        Error::Invalid(format!(
            "the bound `{bound}` is not {}; give `as_text=true` to order text by its characters",
            kind.description()
        ))
    })
}
