//! Bounds as cells, so that a column is compared with them exactly and without conversion.

use arrow::array::Array;
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{DataType, i256};
use bigdecimal::{BigDecimal, RoundingMode};
use dq_core::{Comparison, Numbers, Value};

use super::Cells;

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

    /// The least and the greatest cell that pass or, for `!=`, that do not. `None` for text.
    pub(crate) fn cells(&self) -> Option<[i256; 2]> {
        self.cells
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
