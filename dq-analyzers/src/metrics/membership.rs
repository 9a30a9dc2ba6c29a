//! Values against a list.

use std::sync::Arc;

use arrow::array::Array;
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::i256;
use dq_core::text::number_shape;
use dq_core::{ColumnRef, Predicate, Result};
use hashbrown::HashSet;

use super::predicates::{of_values, value_for};
use crate::keys::{Cells, cells_round};
use crate::plan::{Binder, Definition};
use crate::spec::{Arg, Nulls, Parameter, ParameterKind};

const PARAMETERS: &[Parameter] = &[
    Parameter::COLUMN,
    Parameter::required("values", ParameterKind::Values, "The values that are allowed."),
    Parameter::NULLS,
];

pub(crate) const IS_CONTAINED_IN: Definition = Definition::new(
    "is_contained_in",
    "The share of rows whose value is in a list. Letter case and spaces count.",
    PARAMETERS,
    |binder| {
        let (identity, test) =
            among(binder, &binder.arg("values").map(Arg::texts).unwrap_or_default())?;
        Ok(binder.share(&identity, test, Nulls::Pass))
    },
)
.ready_made()
.with_example("is_contained_in(status, ['new', 'paid', 'shipped'])")
.known_elsewhere_as(&["accepted_values", "is_in"])
.with_nulls("By default a null passes.")
.in_deequ(&["isContainedIn"]);

pub(crate) const NOT_IN_SET_COUNT: Definition = Definition::new(
    "not_in_set_count",
    "The rows whose value is outside a list.",
    PARAMETERS,
    |binder| {
        let (identity, test) =
            among(binder, &binder.arg("values").map(Arg::texts).unwrap_or_default())?;
        Ok(binder.failures(&identity, test, Nulls::Fail))
    },
)
.with_example("not_in_set_count(status, ['new', 'paid', 'shipped']) = 0")
.with_nulls("By default a null is counted.")
.in_dolphinscheduler(&["enumeration_check"]);

/// A test that the binder's column holds one of `listed`, with its identity.
pub(super) fn among(binder: &Binder, listed: &[&str]) -> Result<(String, Arc<dyn Predicate>)> {
    let read = |column: &ColumnRef| {
        listed
            .iter()
            .map(|text| value_for(column, text, binder.environment().timezone))
            .collect::<Result<Vec<_>>>()
    };
    let mut column = binder.any_column()?;
    // Codes such as 01 or X stay codes on a day when a text file happens to hold only plain numbers.
    let has_codes = listed
        .iter()
        .any(|text| number_shape(text.as_bytes()).is_some_and(|shape| shape.has_leading_zero));
    if has_codes || read(&column).is_err() {
        column = binder.as_written(column);
    }
    let column = column.readable()?;
    let values = read(&column)?;
    let texts: HashSet<Box<[u8]>> = listed.iter().map(|text| text.as_bytes().into()).collect();
    let held = values
        .iter()
        .filter_map(|value| cells_round(value, column.data_type()))
        .filter(|[below, above]| below == above);
    let numbers: HashSet<i256> = held.map(|[cell, _]| cell).collect();
    let small: HashSet<i64> =
        numbers.iter().filter_map(|cell| cell.to_i128()?.try_into().ok()).collect();
    let test = of_values(&column, move |array| {
        Ok(match Cells::in_order(array)? {
            Cells::Integers(integers) => {
                BooleanBuffer::collect_bool(array.len(), |row| small.contains(&integers[row]))
            }
            Cells::Wide(wide) => {
                BooleanBuffer::collect_bool(array.len(), |row| numbers.contains(&wide[row]))
            }
            Cells::Bytes(bytes) => {
                BooleanBuffer::collect_bool(array.len(), |row| texts.contains(bytes.value(row)))
            }
        })
    });
    Ok((format!("in {}", Arg::from(listed.to_vec())), test))
}
