use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::DataType;
use dq_core::{ColumnRef, Predicate, Result, RowCount};

use super::predicates::{of_columns, of_text, of_values, rows_that};
use crate::measure::{Measure, Offence};
use crate::plan::{Binder, Definition};
use crate::spec::{Nulls, Parameter};
use crate::states::GroupedNullCounts;

pub(crate) const COMPLETENESS: Definition = Definition::new(
    "completeness",
    "The share of rows that are not null. NaN and empty text are values. Takes nested columns \
     too.",
    &[Parameter::COLUMN],
    completeness,
)
.with_example("completeness(email) >= 98%")
.with_nulls("A null is a miss.")
.in_deequ(&["hasCompleteness"]);

pub(crate) const IS_COMPLETE: Definition = Definition::new(
    "is_complete",
    "`completeness`, which must be 1 unless an assertion says otherwise.",
    &[Parameter::COLUMN],
    completeness,
)
.ready_made()
.with_example("is_complete(id)")
.known_elsewhere_as(&["not_null", "is_not_null"])
.with_nulls("A null is a miss.")
.in_deequ(&["isComplete"]);

pub(crate) const ARE_COMPLETE: Definition = Definition::new(
    "are_complete",
    "The share of rows in which none of the columns is null.",
    &[Parameter::COLUMNS],
    |binder| several(binder, "all present", |a, b| &a & &b),
)
.ready_made()
.with_example("are_complete(id, status)")
.with_nulls("A null in any column is a miss.")
.in_deequ(&["areComplete", "haveCompleteness"]);

pub(crate) const ARE_ANY_COMPLETE: Definition = Definition::new(
    "are_any_complete",
    "The share of rows in which at least one of the columns is not null.",
    &[Parameter::COLUMNS],
    |binder| several(binder, "any present", |a, b| &a | &b),
)
.ready_made()
.with_example("are_any_complete(email, zip)")
.with_nulls("Nulls in all the columns are a miss.")
.in_deequ(&["areAnyComplete", "haveAnyCompleteness"]);

pub(crate) const NULL_OR_EMPTY_COUNT: Definition = Definition::new(
    "null_or_empty_count",
    "The rows that are null or empty text. Spaces and the number 0 are values.",
    &[Parameter::COLUMN],
    |binder| {
        let test = has_content(binder, |text| !text.is_empty())?;
        Ok(binder.failures("not empty", test, Nulls::Fail))
    },
)
.with_example("null_or_empty_count(email) <= 10")
.known_elsewhere_as(&["null_count"])
.with_nulls("A null is counted.")
.in_dolphinscheduler(&["null_check"]);

pub(crate) const IS_NOT_BLANK: Definition = Definition::new(
    "is_not_blank",
    "The share of rows that hold more than white space. Spaces of any script, tabs, line breaks \
     and zero-width spaces are blank. Any value that is not text passes.",
    &[Parameter::COLUMN, Parameter::NULLS],
    |binder| {
        let is_blank =
            |c: char| c.is_whitespace() || matches!(c, '\u{200B}' | '\u{2060}' | '\u{FEFF}');
        let test = has_content(binder, move |text| !text.chars().all(is_blank))?;
        Ok(binder.share("not blank", test, Nulls::Fail))
    },
)
.ready_made()
.with_example("is_not_blank(status)")
.known_elsewhere_as(&["not_empty_string", "not_blank"])
.with_nulls("By default a null fails.");

/// A test of the binder's column that is `test` for text, and true of any other value.
fn has_content(
    binder: &Binder,
    test: impl Fn(&str) -> bool + Send + Sync + 'static,
) -> Result<Arc<dyn Predicate>> {
    let column = binder.readable_or_written(binder.any_column()?)?;
    Ok(match column.data_type() {
        DataType::Utf8 => of_text(&column, move |texts| {
            Ok(BooleanBuffer::collect_bool(texts.len(), |row| test(texts.value(row))))
        }),
        _ => of_values(&column, |array| Ok(BooleanBuffer::new_set(array.len()))),
    })
}

fn completeness(binder: &mut Binder) -> Result<Measure> {
    let column = binder.readable_or_written(binder.any_column()?)?;
    let present = of_values(&column, |array| Ok(BooleanBuffer::new_set(array.len())));
    let share = Measure::of_share::<GroupedNullCounts>(binder.null_count(&column), |count| {
        (RowCount::new(count.values, 0), RowCount::new(0, count.nulls))
    });
    Ok(share.with_offenders(move |offence| {
        Ok(rows_that(*offence == Offence::Hits, &present, Nulls::Fail))
    }))
}

fn several(
    binder: &mut Binder,
    identity: &str,
    combine: fn(BooleanBuffer, BooleanBuffer) -> BooleanBuffer,
) -> Result<Measure> {
    let columns =
        binder.any_columns()?.into_iter().map(|column| binder.readable_or_written(column));
    let test = of_columns(columns.collect::<Result<Vec<ColumnRef>>>()?, move |columns, rows| {
        let present = |array: &ArrayRef| {
            array
                .logical_nulls()
                .map_or_else(|| BooleanBuffer::new_set(rows), |nulls| nulls.into_inner())
        };
        // Null rather than false, so that the offenders are reported as nulls.
        Ok(BooleanArray::new(
            BooleanBuffer::new_set(rows),
            columns.iter().map(present).reduce(combine).map(Into::into),
        ))
    });
    Ok(binder.share(identity, test, Nulls::Fail))
}
