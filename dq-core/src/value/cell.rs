//! Values out of Arrow arrays.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::{DataType, TimeUnit, i256};
use arrow::util::display::array_value_to_string;

use super::Value;
use crate::array::{Column, Numbers};
use crate::error::Result;

impl Value {
    /// The cell at `row`. Types that have no variant of their own become text.
    pub fn from_array(array: &ArrayRef, row: usize) -> Result<Self> {
        let cell = Column::from_array(&array.slice(row, 1))?.to_array()?;
        if cell.logical_null_count() > 0 {
            return Ok(Self::Null);
        }
        let data_type = cell.data_type();
        Ok(match data_type {
            DataType::Boolean => Self::Boolean(cell.as_boolean().value(0)),
            DataType::Utf8 => Self::Text(cell.as_string::<i32>().value(0).to_owned()),
            _ if Self::is_stored_as_number(data_type) || Self::is_elapsed_time(data_type) => {
                match Numbers::of(&cell)? {
                    Numbers::Integers(integers) => {
                        Self::from_integer(i256::from(integers[0]), data_type)
                    }
                    Numbers::Wide(wide) => Self::from_integer(wide[0], data_type),
                    Numbers::Floats(floats) => Self::from_float(floats[0], data_type),
                }
            }
            _ => Self::Text(array_value_to_string(&cell, 0)?),
        })
    }

    /// The value that an integer of [`Numbers`] stands for in a column of `data_type`.
    pub fn from_integer(stored: i256, data_type: &DataType) -> Self {
        match data_type {
            DataType::Date32 => Self::Date(stored.as_i128() as i32),
            DataType::Timestamp(unit, _) => {
                Self::Timestamp(i128::from(stored.as_i128() as i64) * Self::nanoseconds_in(*unit))
            }
            DataType::Duration(unit) => {
                Self::Duration(i128::from(stored.as_i128() as i64) * Self::nanoseconds_in(*unit))
            }
            DataType::Time32(unit) | DataType::Time64(unit) => Self::Time(
                (stored.as_i128() as i64).saturating_mul(Self::nanoseconds_in(*unit) as i64),
            ),
            _ if data_type.is_decimal() => {
                Self::exact(Numbers::decimal(stored, Numbers::scale(data_type)))
            }
            _ => Self::Integer(stored.as_i128()),
        }
    }

    /// The value that a float of [`Numbers`] stands for in a column of `data_type`.
    pub fn from_float(float: f64, data_type: &DataType) -> Self {
        match data_type {
            DataType::Float32 => Self::Float32(Numbers::canonical(float) as f32),
            _ => Self::Float(Numbers::canonical(float)),
        }
    }
}

#[doc(hidden)]
impl Value {
    /// Whether [`Numbers`] can hold a column of `data_type`: numbers, dates and timestamps.
    pub fn is_stored_as_number(data_type: &DataType) -> bool {
        data_type.is_numeric() || matches!(data_type, DataType::Date32 | DataType::Timestamp(..))
    }

    /// Whether `data_type` is a duration or a time of day. [`Numbers`] can hold those too, but keys
    /// are made of their text.
    pub fn is_elapsed_time(data_type: &DataType) -> bool {
        matches!(data_type, DataType::Duration(_) | DataType::Time32(_) | DataType::Time64(_))
    }

    /// The nanoseconds in one `unit`.
    pub fn nanoseconds_in(unit: TimeUnit) -> i128 {
        match unit {
            TimeUnit::Second => 1_000_000_000,
            TimeUnit::Millisecond => 1_000_000,
            TimeUnit::Microsecond => 1_000,
            TimeUnit::Nanosecond => 1,
        }
    }

    /// Some value of a column of `data_type`, to parse a bound in the same type; null for
    /// types that no bound can be written for.
    pub fn example_of(data_type: &DataType) -> Self {
        match data_type {
            DataType::Boolean => Self::Boolean(false),
            DataType::Utf8 => Self::Text(String::new()),
            _ if data_type.is_floating() => Self::from_float(0.0, data_type),
            _ if Self::is_stored_as_number(data_type) || Self::is_elapsed_time(data_type) => {
                Self::from_integer(i256::ZERO, data_type)
            }
            _ => Self::Null,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The key of a group in a state file may hold any integer.
    #[test]
    fn an_integer_too_wide_for_a_timestamp_does_not_overflow() {
        let seconds = DataType::Timestamp(TimeUnit::Second, None);
        let wide = i256::from_i128((1 << 120) + 2);
        assert_eq!(Value::from_integer(wide, &seconds), Value::Timestamp(2_000_000_000));
    }
}
