//! Lengths of text, in code points.

use std::sync::Arc;

use arrow::datatypes::DataType;
use dq_core::{ColumnRef, Comparison, Error, Predicate, Result, RowEvidence, Value};

use super::extremes::extreme;
use super::predicates::of_text;
use crate::keys::{Cells, Threshold};
use crate::measure::{Measure, StateView};
use crate::plan::{Binder, Definition};
use crate::spec::{Nulls, Parameter, ParameterKind, condition};
use crate::states::lengths;

pub(crate) const MIN_LENGTH: Definition = Definition::new(
    "min_length",
    "The length of the shortest value, in code points.",
    &[Parameter::COLUMN, Parameter::NULLS],
    |binder| extreme_length(binder, RowEvidence::Lowest),
)
.with_example("min_length(zip) >= 5")
.with_nulls("By default nulls are ignored.")
.in_deequ(&["hasMinLength"]);

pub(crate) const MAX_LENGTH: Definition = Definition::new(
    "max_length",
    "The length of the longest value, in code points.",
    &[Parameter::COLUMN, Parameter::NULLS],
    |binder| extreme_length(binder, RowEvidence::Highest),
)
.with_example("max_length(email) <= 254")
.with_nulls("By default nulls are ignored.")
.in_deequ(&["hasMaxLength"]);

pub(crate) const LENGTH_COUNT: Definition = Definition::new(
    "length_count",
    "The rows whose length meets a condition, so that `> 5` counts the overlong ones.",
    &[
        Parameter::COLUMN,
        Parameter::required("length", ParameterKind::Condition, "An operator and a number."),
        Parameter::NULLS,
    ],
    |binder| {
        let (operator, bound) = condition(binder.required("length")?)
            .ok_or_else(|| Error::Invalid("`length` is no condition".into()))?;
        let identity = format!("length {} {bound}", operator.negated());
        let test = length_is(&binder.text_column()?, operator.negated(), bound);
        Ok(binder.failures(&identity, test, Nulls::Ignore))
    },
)
.with_example("length_count(zip, '!= 5') = 0")
.with_nulls("By default a null is not counted.")
.in_dolphinscheduler(&["field_length_check"]);

fn length_is(column: &ColumnRef, operator: Comparison, bound: Value) -> Arc<dyn Predicate> {
    let threshold = Threshold::new(operator, bound, &DataType::Int64);
    of_text(column, move |texts| Ok(threshold.test(&Cells::Integers(lengths(texts).into()))))
}

fn extreme_length(binder: &mut Binder, end: RowEvidence) -> Result<Measure> {
    let column = binder.text_column()?;
    let slot = binder.lengths(&column);
    let extremes = move |states: StateView| states.get(slot).cloned();
    Ok(extreme(binder, (slot, DataType::Int64), extremes, end, move |operator, bound| {
        length_is(&column, operator, bound)
    }))
}
