//! Tests of single rows that need no SQL engine, and the shares and counts made of them.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, StringArray};
use arrow::buffer::BooleanBuffer;
use arrow::compute::cast;
use arrow::datatypes::DataType;
use dq_core::text::{TextKind, read_like};
use dq_core::{ColumnRef, Comparison, Metric, Predicate, Result, RowEvidence, Tz, Value};

use crate::batch::trues;
use crate::keys::{Cells, Threshold};
use crate::measure::{Measure, Offence};
use crate::plan::Binder;
use crate::spec::Nulls;
use crate::states::GroupedTestCounts;

type Evaluate = dyn Fn(&[ArrayRef], usize) -> Result<BooleanArray> + Send + Sync;

struct Closure {
    columns: Vec<ColumnRef>,
    evaluate: Box<Evaluate>,
}

impl Predicate for Closure {
    fn columns(&self) -> &[ColumnRef] {
        &self.columns
    }

    fn evaluate(&self, columns: &[ArrayRef], rows: usize) -> Result<BooleanArray> {
        (self.evaluate)(columns, rows)
    }
}

/// A test of several columns.
pub(crate) fn of_columns(
    columns: Vec<ColumnRef>,
    evaluate: impl Fn(&[ArrayRef], usize) -> Result<BooleanArray> + Send + Sync + 'static,
) -> Arc<dyn Predicate> {
    Arc::new(Closure { columns, evaluate: Box::new(evaluate) })
}

/// A test of one column's values. It is null where they are.
pub(crate) fn of_values(
    column: &ColumnRef,
    test: impl Fn(&ArrayRef) -> Result<BooleanBuffer> + Send + Sync + 'static,
) -> Arc<dyn Predicate> {
    of_columns(vec![column.clone()], move |columns, rows| match &columns[0] {
        empty if empty.data_type().is_null() => Ok(BooleanArray::new_null(rows)),
        array => Ok(BooleanArray::new(test(array)?, array.logical_nulls())),
    })
}

/// As [`of_values`], reading an integer as its digits.
pub(crate) fn of_text(
    column: &ColumnRef,
    test: impl Fn(&StringArray) -> Result<BooleanBuffer> + Send + Sync + 'static,
) -> Arc<dyn Predicate> {
    of_values(column, move |array| test(cast(array, &DataType::Utf8)?.as_string()))
}

/// True of the rows that pass `test`, or else of those that fail it.
pub(crate) fn rows_that(pass: bool, test: &Arc<dyn Predicate>, nulls: Nulls) -> Arc<dyn Predicate> {
    let test = test.clone();
    let with_nulls = nulls == if pass { Nulls::Pass } else { Nulls::Fail };
    of_columns(test.columns().to_vec(), move |columns, rows| {
        let outcomes = test.evaluate(columns, rows)?;
        let outcomes = if pass { outcomes } else { arrow::compute::not(&outcomes)? };
        Ok(match outcomes.nulls() {
            Some(valid) if with_nulls => (outcomes.values() | &!valid.inner()).into(),
            _ => trues(&outcomes).into(),
        })
    })
}

impl Binder<'_> {
    /// The share of rows that pass `test`. `identity` describes it, apart from its columns.
    pub(crate) fn share(
        &mut self,
        identity: &str,
        test: Arc<dyn Predicate>,
        default: Nulls,
    ) -> Measure {
        let nulls = self.nulls(default);
        let slot = self.test_count(identity, &test);
        Measure::of_share::<GroupedTestCounts>(slot, move |counts| counts.split(nulls))
            .with_offenders(move |offence| Ok(rows_that(*offence == Offence::Hits, &test, nulls)))
    }

    /// The number of rows that fail `test`.
    pub(crate) fn failures(
        &mut self,
        identity: &str,
        test: Arc<dyn Predicate>,
        default: Nulls,
    ) -> Measure {
        let nulls = self.nulls(default);
        Measure::of_count::<GroupedTestCounts>(self.test_count(identity, &test), move |counts| {
            let (_, bad) = counts.split(nulls);
            Metric::new(bad.rows).with_evidence(RowEvidence::BadRows(bad))
        })
        .with_offenders(move |_| Ok(rows_that(false, &test, nulls)))
    }

    /// The number of rows that pass `test`, which offend only if there may not be so many.
    pub(crate) fn passes(&mut self, identity: &str, test: Arc<dyn Predicate>) -> Measure {
        Measure::of_count::<GroupedTestCounts>(self.test_count(identity, &test), |counts| {
            let (counted, _) = counts.split(Nulls::Ignore);
            Metric::new(counted.rows).with_evidence(RowEvidence::Counted(counted))
        })
        .with_offenders(move |_| Ok(rows_that(true, &test, Nulls::Ignore)))
    }
}

/// Reads `text` as a value of `column`.
pub(crate) fn value_for(column: &ColumnRef, text: &str, zone: Tz) -> Result<Value> {
    match Value::example_of(column.data_type()) {
        _ if column.data_type().is_null() => Ok(Value::Text(text.to_owned())),
        Value::Null => Err(column.wrong_type("numbers, dates, text or booleans")),
        example => read_like(&example, text, zone).ok_or_else(|| {
            column.error(format!("holds {0}, and `{text}` is not {0}", example.kind()))
        }),
    }
}

/// A test that a column's values meet every condition, with its identity.
pub(crate) fn within(
    column: &ColumnRef,
    conditions: Vec<(Comparison, Value)>,
) -> (String, Arc<dyn Predicate>) {
    let identity = describe_conditions(&conditions);
    let thresholds: Vec<_> = conditions
        .into_iter()
        .map(|(operator, bound)| Threshold::new(operator, bound, column.data_type()))
        .collect();
    let test = of_values(column, move |array| {
        let cells = Cells::in_order(array)?;
        let outcomes = thresholds.iter().map(|threshold| threshold.test(&cells));
        Ok(outcomes.reduce(|a, b| &a & &b).unwrap_or_else(|| BooleanBuffer::new_set(array.len())))
    });
    (identity, test)
}

/// The identity of a test of `conditions`.
pub(crate) fn describe_conditions(conditions: &[(Comparison, Value)]) -> String {
    let each: Vec<_> = conditions
        .iter()
        .map(|(operator, bound)| {
            format!("{operator} {}", crate::spec::quote_text(&bound.to_string()))
        })
        .collect();
    each.join(" and ")
}

/// A test that the value which a column's text holds meets every condition. Text that holds no value
/// of this `kind` fails.
pub(crate) fn text_within(
    column: &ColumnRef,
    kind: TextKind,
    conditions: Vec<(Comparison, Value)>,
    zone: Tz,
) -> Arc<dyn Predicate> {
    let spelling = column.spelling();
    of_text(column, move |texts| {
        Ok(BooleanBuffer::collect_bool(texts.len(), |row| {
            let value = spelling.read(kind, texts.value(row), zone);
            let meets = |(operator, bound): &(Comparison, Value)| {
                let order = value.as_ref().and_then(|value| value.compare(bound));
                order.is_some_and(|order| operator.holds(order))
            };
            conditions.iter().all(meets)
        }))
    })
}

/// Why no assertion on the order of some numbers can hold, if the `greatest` of them is NaN.
pub(crate) fn nan_objection(greatest: &Value) -> Option<String> {
    greatest.is_nan().then(|| "a value is NaN".to_owned())
}

/// `column`, if its values have an order. One that is text only because of a stray value has none,
/// unless the rule asks for that of the characters.
pub(crate) fn ordered(binder: &Binder, column: ColumnRef) -> Result<ColumnRef> {
    match column.invalid_value().filter(|_| binder.flag("as_text") != Some(true)) {
        Some(invalid) => Err(column.error_because("would be ordered as text", Some(invalid))),
        None if Value::example_of(column.data_type()).is_null()
            && !column.data_type().is_null() =>
        {
            Err(column.wrong_type("numbers, dates, text or booleans"))
        }
        None => Ok(column),
    }
}
