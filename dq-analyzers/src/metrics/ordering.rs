//! One column against another.

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::{DataType, i256};
use dq_core::text::{Spelling, compare_by_value};
use dq_core::unify::{comparable, widen};
use dq_core::{Comparison, Numbers, Result, Tz, Value};

use super::predicates::{of_columns, ordered};
use crate::keys::Cells;
use crate::measure::Measure;
use crate::plan::{Binder, Definition};
use crate::spec::{Nulls, Parameter};

const PARAMETERS: &[Parameter] = &[Parameter::PAIR, Parameter::NULLS, Parameter::AS_TEXT];

pub(crate) const IS_LESS_THAN: Definition = Definition::new(
    "is_less_than",
    "The share of rows in which the first column is below the second. NaN fails, and so does a \
     row with text of two kinds, such as a date and a word.",
    PARAMETERS,
    |binder| compare(binder, Comparison::Less),
)
.ready_made()
.with_example("is_less_than(discount, total)")
.with_nulls("By default a null fails.")
.in_deequ(&["isLessThan"]);

pub(crate) const IS_LESS_THAN_OR_EQUAL_TO: Definition = Definition::new(
    "is_less_than_or_equal_to",
    "As `is_less_than`, but equal values pass.",
    PARAMETERS,
    |binder| compare(binder, Comparison::LessOrEqual),
)
.ready_made()
.with_example("is_less_than_or_equal_to(ordered, shipped)")
.with_nulls("By default a null fails.")
.in_deequ(&["isLessThanOrEqualTo"]);

pub(crate) const IS_GREATER_THAN: Definition = Definition::new(
    "is_greater_than",
    "The share of rows in which the first column is above the second.",
    PARAMETERS,
    |binder| compare(binder, Comparison::Greater),
)
.ready_made()
.with_example("is_greater_than(total, discount)")
.with_nulls("By default a null fails.")
.in_deequ(&["isGreaterThan"]);

pub(crate) const IS_GREATER_THAN_OR_EQUAL_TO: Definition = Definition::new(
    "is_greater_than_or_equal_to",
    "As `is_greater_than`, but equal values pass.",
    PARAMETERS,
    |binder| compare(binder, Comparison::GreaterOrEqual),
)
.ready_made()
.with_example("is_greater_than_or_equal_to(shipped, ordered)")
.with_nulls("By default a null fails.")
.in_deequ(&["isGreaterThanOrEqualTo"]);

fn compare(binder: &mut Binder, operator: Comparison) -> Result<Measure> {
    let columns = binder.columns()?.into_iter().map(|column| ordered(binder, column));
    let columns = columns.collect::<Result<Vec<_>>>()?;
    let common = comparable(&columns[0], &columns[1])?;
    let is_text = common == DataType::Utf8;
    let as_text = is_text && binder.flag("as_text") == Some(true);
    let zone = binder.environment().timezone;
    let spellings = [columns[0].spelling(), columns[1].spelling()];
    let test = of_columns(columns, move |columns, _| {
        let holds = if is_text && !as_text {
            let (left, right) = (widen(&columns[0], &common)?, widen(&columns[1], &common)?);
            compare_text(&left, operator, &right, &spellings, zone)
        } else {
            compare_cells(&columns[0], operator, &columns[1], &common)?
        };
        let nulls = [0, 1].map(|side| columns[side].logical_nulls());
        Ok(BooleanArray::new(holds, NullBuffer::union(nulls[0].as_ref(), nulls[1].as_ref())))
    });
    let identity = if as_text { format!("{operator} as text") } else { operator.to_string() };
    Ok(binder.share(&identity, test, Nulls::Fail))
}

fn compare_text(
    left: &ArrayRef,
    operator: Comparison,
    right: &ArrayRef,
    [of_left, of_right]: &[Spelling; 2],
    zone: Tz,
) -> BooleanBuffer {
    let (left, right) = (left.as_string::<i32>(), right.as_string::<i32>());
    BooleanBuffer::collect_bool(left.len(), |row| {
        let order =
            compare_by_value((left.value(row), of_left), (right.value(row), of_right), zone);
        order.is_some_and(|order| operator.holds(order))
    })
}

fn compare_cells(
    left: &ArrayRef,
    operator: Comparison,
    right: &ArrayRef,
    common: &DataType,
) -> Result<BooleanBuffer> {
    let rows = left.len();
    let wide = |cells: &Cells, row: usize| match cells {
        Cells::Integers(integers) => i256::from(integers[row]),
        Cells::Wide(wide) => wide[row],
        Cells::Bytes(_) => i256::ZERO,
    };
    let cells = |array: &ArrayRef| {
        if Value::is_elapsed_time(common) {
            return Cells::in_order(&widen(array, common)?);
        }
        Cells::in_type(array, common, widen)
    };
    Ok(match (cells(left)?, cells(right)?) {
        (Cells::Integers(a), Cells::Integers(b)) if common.is_floating() => {
            // Only NaN sorts above infinity.
            let infinity = Numbers::sort_key(f64::INFINITY);
            BooleanBuffer::collect_bool(rows, |row| {
                operator.holds(a[row].cmp(&b[row])) & (a[row].max(b[row]) <= infinity)
            })
        }
        (Cells::Integers(a), Cells::Integers(b)) => {
            BooleanBuffer::collect_bool(rows, |row| operator.holds(a[row].cmp(&b[row])))
        }
        (Cells::Bytes(a), Cells::Bytes(b)) => {
            BooleanBuffer::collect_bool(rows, |row| operator.holds(a.value(row).cmp(b.value(row))))
        }
        (a, b) => BooleanBuffer::collect_bool(rows, |row| {
            operator.holds(wide(&a, row).cmp(&wide(&b, row)))
        }),
    })
}
