use std::sync::Arc;

use arrow::datatypes::DataType;
use dq_core::names::counted;
use dq_core::text::{DAY, TextKind, Time};
use dq_core::{Comparison, Error, Metric, Numbers, Predicate, Result, RowEvidence, Value};

use super::predicates::{nan_objection, ordered, rows_that, text_within, within};
use crate::measure::{CellType, Measure, Offence, Slot, StateView};
use crate::plan::{Binder, Definition};
use crate::spec::{Nulls, Parameter};
use crate::states::{Extremes, FindTextExtremes, GroupedExtremes};

const PARAMETERS: &[Parameter] = &[Parameter::COLUMN, Parameter::NULLS, Parameter::AS_TEXT];

pub(crate) const MIN: Definition = Definition::new(
    "min",
    "The least number, date, time or text. NaN sorts last, but fails any assertion.",
    PARAMETERS,
    |binder| extreme_value(binder, RowEvidence::Lowest),
)
.with_example("min(ordered) >= '2020-01-01'")
.known_elsewhere_as(&["minimum"])
.with_nulls("By default nulls are ignored.")
.in_deequ(&["hasMin"]);

pub(crate) const MAX: Definition = Definition::new(
    "max",
    "The greatest number, date, time or text, which is NaN if any value is.",
    PARAMETERS,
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
        Ok(Measure::of(binder.extremes(&column), |extremes| {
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
    let column = ordered(binder, binder.column()?)?;
    let zone = binder.environment().timezone;
    let is_text = *column.data_type() == DataType::Utf8;
    let stored = binder.extremes(&column);
    let by_value = (is_text && binder.flag("as_text") == Some(false))
        .then(|| binder.fold(&column, FindTextExtremes { zone, spelling: column.spelling() }));
    let name = column.name().to_owned();
    let extremes = move |states: StateView| {
        let stored = states.get(stored)?;
        let by_value = match by_value {
            Some(slot) => states.get(slot)?.by_value(&name)?,
            None => None,
        };
        let Extremes { min, max, .. } = by_value.unwrap_or(stored);
        Ok(Extremes { min: min.clone(), max: max.clone(), nulls: stored.nulls })
    };
    let data_type = column.data_type().clone();
    Ok(extreme(binder, (stored, data_type), extremes, end, move |operator, bound| {
        if !is_text || matches!(bound, Value::Text(_)) {
            return within(&column, vec![(operator, bound)]).1;
        }
        let (kind, bound) = match bound {
            Value::Date(day) => {
                let start = Time::unzoned(i128::from(day) * DAY).instant(zone);
                (TextKind::Time, Value::Timestamp(start))
            }
            Value::Timestamp(_) => (TextKind::Time, bound),
            Value::Duration(_) => (TextKind::Duration, bound),
            _ => (TextKind::Number, bound),
        };
        text_within(&column, kind, vec![(operator, bound)], zone)
    }))
}

/// One `end` of some `extremes`, which are those in `slot`, of `data_type`, unless they are of text.
/// `test` makes the test that a row is within a bound.
pub(super) fn extreme(
    binder: &Binder,
    (slot, data_type): (Slot<Extremes>, DataType),
    extremes: impl Fn(StateView) -> Result<Extremes> + Send + Sync + 'static,
    end: RowEvidence,
    test: impl Fn(Comparison, Value) -> Arc<dyn Predicate> + Send + Sync + 'static,
) -> Measure {
    let nulls = binder.nulls(Nulls::Ignore);
    let greatest =
        if data_type.is_floating() { Numbers::sort_key(f64::INFINITY) } else { i64::MAX };
    Measure::new(move |states| {
        let Extremes { min, max, nulls: null_rows } = extremes(states)?;
        let (value, hidden_nan) = match end {
            RowEvidence::Lowest => (min, nan_objection(&max)),
            _ => (max, None),
        };
        let objection = (nulls == Nulls::Fail && null_rows > 0)
            .then(|| format!("null in {}", counted(null_rows, "row")));
        Ok(Metric::new(value).with_evidence(end).with_objection(objection.or(hidden_nan)))
    })
    .with_cells(slot, CellType::exact(data_type), move |_: &GroupedExtremes, found| {
        let has_objection = found.max > greatest || (nulls == Nulls::Fail && found.nulls > 0);
        let cell = if end == RowEvidence::Lowest { found.min } else { found.max };
        (found.min <= found.max && !has_objection).then_some((cell, end))
    })
    .with_offenders(move |offence| match offence {
        Offence::Beyond(operator, bound) => {
            Ok(rows_that(false, &test(*operator, bound.clone()), nulls))
        }
        _ => Err(Error::Invalid("only a bound says which rows offend an extreme".into())),
    })
}
