//! Tests of single rows that need no SQL engine, and the shares and counts made of them.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, StringArray};
use arrow::buffer::BooleanBuffer;
use arrow::compute::cast;
use arrow::datatypes::{DataType, i256};
use bigdecimal::{BigDecimal, RoundingMode};
use dq_core::text::{TextKind, read_like};
use dq_core::{ColumnRef, Comparison, Metric, Numbers, Predicate, Result, RowEvidence, Tz, Value};

use crate::keys::Cells;
use crate::scan::trues;
use crate::{Binder, Measure, Nulls, Offence};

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
        Measure::of(self.outcomes(identity, &test), move |outcomes| {
            let (hits, misses) = outcomes.split(nulls);
            Metric::share(hits, misses)
        })
        .with_offenders(move |_, offence, _| Ok(rows_that(*offence == Offence::Hits, &test, nulls)))
    }

    /// The number of rows that fail `test`.
    pub(crate) fn failures(
        &mut self,
        identity: &str,
        test: Arc<dyn Predicate>,
        default: Nulls,
    ) -> Measure {
        let nulls = self.nulls(default);
        Measure::of(self.outcomes(identity, &test), move |outcomes| {
            let (_, bad) = outcomes.split(nulls);
            Metric::new(bad.rows).with_evidence(RowEvidence::BadRows(bad))
        })
        .with_offenders(move |_, _, _| Ok(rows_that(false, &test, nulls)))
    }

    /// The number of rows that pass `test`, which offend only if there may not be so many.
    pub(crate) fn passes(&mut self, identity: &str, test: Arc<dyn Predicate>) -> Measure {
        Measure::of(self.outcomes(identity, &test), |outcomes| {
            let (counted, _) = outcomes.split(Nulls::Ignore);
            Metric::new(counted.rows).with_evidence(RowEvidence::Counted(counted))
        })
        .with_offenders(move |_, _, _| Ok(rows_that(true, &test, Nulls::Ignore)))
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

/// The nearest [cells](Cells) at or below `bound` and at or above it, in a column of `data_type`.
/// They are equal if the column can hold the bound itself.
pub(crate) fn cells_round(bound: &Value, data_type: &DataType) -> Option<[i256; 2]> {
    let stored = match (bound, data_type) {
        (_, DataType::Float32) => {
            BigDecimal::from(Numbers::sort_key(f64::from(bound.to_float()? as f32)))
        }
        (_, DataType::Float64) => BigDecimal::from(Numbers::sort_key(bound.to_float()?)),
        (Value::Boolean(boolean), _) => BigDecimal::from(u8::from(*boolean)),
        (Value::Date(days), _) => BigDecimal::from(*days),
        (Value::Time(nanoseconds), DataType::Time32(unit) | DataType::Time64(unit)) => {
            BigDecimal::from(*nanoseconds) / BigDecimal::from(Value::nanoseconds_in(*unit))
        }
        (Value::Timestamp(nanoseconds), DataType::Timestamp(unit, _))
        | (Value::Duration(nanoseconds), DataType::Duration(unit)) => {
            BigDecimal::from(*nanoseconds) / BigDecimal::from(Value::nanoseconds_in(*unit))
        }
        (Value::Float(endless), _) if !endless.is_finite() => {
            return Some([if *endless < 0.0 { i256::MIN } else { i256::MAX }; 2]);
        }
        _ => bound.to_decimal()? * BigDecimal::new(1.into(), -i64::from(Numbers::scale(data_type))),
    };
    let beyond = if stored < 0 { i256::MIN } else { i256::MAX };
    let round = |mode| {
        i256::from_string(&stored.with_scale_round(0, mode).to_plain_string()).unwrap_or(beyond)
    };
    Some([round(RoundingMode::Floor), round(RoundingMode::Ceiling)])
}

/// An exact comparison of a column's values with a bound. NaN is neither above nor below any.
pub(crate) struct Threshold {
    operator: Comparison,
    bound: Value,
    /// The cells that pass or, for `!=`, that do not.
    cells: Option<[i256; 2]>,
}

impl Threshold {
    pub(crate) fn new(operator: Comparison, bound: Value, data_type: &DataType) -> Self {
        let step = |cell: i256, by: i256| cell.checked_add(by).unwrap_or(cell);
        let cells = cells_round(&bound, data_type).map(|[below, above]| match operator {
            Comparison::Equal | Comparison::NotEqual => [above, below],
            Comparison::Less => [i256::MIN, step(above, i256::MINUS_ONE)],
            Comparison::LessOrEqual => [i256::MIN, below],
            Comparison::Greater => [step(below, i256::ONE), i256::MAX],
            Comparison::GreaterOrEqual => [above, i256::MAX],
        });
        let cells = cells.map(|[low, high]| match data_type.is_floating() {
            true => [low, high.min(Numbers::sort_key(f64::INFINITY).into())],
            false => [low, high],
        });
        Self { operator, bound, cells }
    }

    pub(crate) fn test(&self, cells: &Cells) -> BooleanBuffer {
        let [low, high] = self.cells.unwrap_or([i256::MAX, i256::MIN]);
        let within = match cells {
            Cells::Bytes(bytes) => {
                let bound = self.bound.to_string();
                return BooleanBuffer::collect_bool(bytes.len(), |row| {
                    self.operator.holds(bytes.value(row).cmp(bound.as_bytes()))
                });
            }
            Cells::Wide(wide) => {
                BooleanBuffer::collect_bool(wide.len(), |row| (low..=high).contains(&wide[row]))
            }
            Cells::Integers(integers) => {
                match [low.max(i64::MIN.into()), high.min(i64::MAX.into())] {
                    [low, high] if low > high => BooleanBuffer::new_unset(integers.len()),
                    range => {
                        let [low, high] = range.map(|end| end.as_i128() as i64);
                        BooleanBuffer::collect_bool(integers.len(), |row| {
                            (low <= integers[row]) & (integers[row] <= high)
                        })
                    }
                }
            }
        };
        if self.operator == Comparison::NotEqual { !&within } else { within }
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
        .map(|(operator, bound)| format!("{operator} {}", crate::quote_text(&bound.to_string())))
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
        Some(misfit) => Err(column.error_because("would be ordered as text", Some(misfit))),
        None if Value::example_of(column.data_type()).is_null()
            && !column.data_type().is_null() =>
        {
            Err(column.wrong_type("numbers, dates, text or booleans"))
        }
        None => Ok(column),
    }
}
