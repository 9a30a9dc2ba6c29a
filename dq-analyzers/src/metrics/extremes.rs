use std::sync::Arc;

use dq_core::names::counted;
use dq_core::{Comparison, Error, Metric, Predicate, Result, RowEvidence, Value};

use crate::predicates::{ordered, rows_that, within};
use crate::states::{Extremes, FindExtremes};
use crate::{Binder, Definition, Measure, Nulls, Offence, Parameter, Slot};

pub(crate) const MIN: Definition = Definition::new(
    "min",
    "The least number, date, time or text. NaN sorts last.",
    &[Parameter::COLUMN, Parameter::NULLS],
    |binder| extreme_value(binder, RowEvidence::Lowest),
)
.with_example("min(ordered) >= '2020-01-01'")
.known_elsewhere_as(&["minimum"])
.with_nulls("By default nulls are ignored.")
.in_deequ(&["hasMin"]);

pub(crate) const MAX: Definition = Definition::new(
    "max",
    "The greatest number, date, time or text, which is NaN if any value is.",
    &[Parameter::COLUMN, Parameter::NULLS],
    |binder| extreme_value(binder, RowEvidence::Highest),
)
.with_example("max(qty) <= 50")
.known_elsewhere_as(&["maximum"])
.with_nulls("By default nulls are ignored.")
.in_deequ(&["hasMax"]);

pub(crate) const RANGE: Definition = Definition::new(
    "range",
    "The greatest number less the least.",
    &[Parameter::COLUMN],
    |binder| {
        let column = binder.numeric_column()?;
        Ok(Measure::of(binder.fold(&column, FindExtremes), |extremes| {
            Metric::new(difference(&extremes.max, &extremes.min))
        }))
    },
)
.with_example("range(total) < 10000")
.with_nulls("Nulls are skipped.")
.in_deequ(&["hasRange"]);

/// `high - low`, exactly unless one is a float.
pub(super) fn difference(high: &Value, low: &Value) -> Value {
    match (high, low) {
        (Value::Integer(_) | Value::Decimal(_), Value::Integer(_) | Value::Decimal(_)) => high
            .to_decimal()
            .zip(low.to_decimal())
            .map(|(high, low)| Value::exact(high - low))
            .into(),
        _ => high.to_float().zip(low.to_float()).map(|(high, low)| high - low).into(),
    }
}

fn extreme_value(binder: &mut Binder, end: RowEvidence) -> Result<Measure> {
    let column = ordered(binder.column()?)?;
    let slot = binder.fold(&column, FindExtremes);
    Ok(extreme(binder, slot, end, move |operator, bound| {
        within(&column, vec![(operator, bound)]).1
    }))
}

/// One `end` of the extremes in `slot`. `test` makes the test that a row is within a bound.
pub(super) fn extreme(
    binder: &Binder,
    slot: Slot<Extremes>,
    end: RowEvidence,
    test: impl Fn(Comparison, Value) -> Arc<dyn Predicate> + Send + Sync + 'static,
) -> Measure {
    let nulls = binder.nulls(Nulls::Ignore);
    Measure::of(slot, move |extremes| {
        let value = if end == RowEvidence::Lowest { &extremes.min } else { &extremes.max };
        let objection = (nulls == Nulls::Fail && extremes.nulls > 0)
            .then(|| format!("null in {}", counted(extremes.nulls, "row")));
        Metric::new(value.clone()).with_evidence(end).with_objection(objection)
    })
    .with_offenders(move |_, offence, _| match offence {
        Offence::Beyond(operator, bound) => {
            Ok(rows_that(false, &test(*operator, bound.clone()), nulls))
        }
        _ => Err(Error::Invalid("only a bound says which rows offend an extreme".into())),
    })
}
