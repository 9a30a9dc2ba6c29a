//! Mapping MySQL's types and values to Arrow's.

use arrow::compute::kernels::cast_utils::parse_decimal;
use arrow::datatypes::{DataType, Decimal128Type, Decimal256Type, TimeUnit};
use chrono::NaiveDate;
use mysql::consts::{ColumnFlags, ColumnType};
use mysql::{Column, Value};

use crate::database::builder::{Builder, Values, decimal};
use crate::database::driver::SelectedColumn;

/// The character set of bytes that are not text.
const BINARY: u16 = 63;

/// `reference` is how SQL names the column.
pub(super) fn selected(
    column: &Column,
    reference: String,
    has_ambiguous_times: bool,
) -> SelectedColumn {
    use ColumnType::*;
    let name = column.name_str();
    let length = i64::from(column.column_length());
    let is_unsigned = column.flags().contains(ColumnFlags::UNSIGNED_FLAG);
    let by_sign = |signed, unsigned| if is_unsigned { unsigned } else { signed };
    let data_type = match column.column_type() {
        // BOOLEAN is another name for TINYINT(1), which can hold other numbers too.
        MYSQL_TYPE_TINY if length == 1 => {
            return SelectedColumn {
                is_provisional: true,
                ..SelectedColumn::new(&name, DataType::Boolean, reference)
            };
        }
        MYSQL_TYPE_TINY => by_sign(DataType::Int8, DataType::UInt8),
        MYSQL_TYPE_SHORT => by_sign(DataType::Int16, DataType::UInt16),
        MYSQL_TYPE_YEAR => DataType::Int16,
        MYSQL_TYPE_INT24 | MYSQL_TYPE_LONG => by_sign(DataType::Int32, DataType::UInt32),
        MYSQL_TYPE_LONGLONG => by_sign(DataType::Int64, DataType::UInt64),
        MYSQL_TYPE_BIT => {
            return SelectedColumn::new(
                &name,
                if length == 1 { DataType::Boolean } else { DataType::UInt64 },
                format!("CAST({reference} AS UNSIGNED)"),
            );
        }
        MYSQL_TYPE_FLOAT => DataType::Float32,
        MYSQL_TYPE_DOUBLE => DataType::Float64,
        MYSQL_TYPE_DECIMAL | MYSQL_TYPE_NEWDECIMAL => {
            let places = i64::from(column.decimals());
            let digits = length - i64::from(places > 0) - i64::from(!is_unsigned);
            decimal(digits.clamp(places.clamp(1, 76), 76), places).unwrap_or(DataType::Utf8)
        }
        MYSQL_TYPE_DATE | MYSQL_TYPE_NEWDATE => DataType::Date32,
        MYSQL_TYPE_DATETIME | MYSQL_TYPE_DATETIME2 => {
            DataType::Timestamp(TimeUnit::Microsecond, None)
        }
        MYSQL_TYPE_TIMESTAMP | MYSQL_TYPE_TIMESTAMP2 => {
            let data_type = DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()));
            let selected =
                SelectedColumn::new(&name, data_type, instant(&reference, has_ambiguous_times));
            return SelectedColumn { is_provisional: has_ambiguous_times, ..selected };
        }
        MYSQL_TYPE_TIME | MYSQL_TYPE_TIME2 => {
            return SelectedColumn::new(
                &name,
                DataType::Utf8,
                format!("CAST({reference} AS CHAR)"),
            );
        }
        MYSQL_TYPE_GEOMETRY | MYSQL_TYPE_VECTOR => {
            return SelectedColumn::new(&name, DataType::Utf8, format!("HEX({reference})"))
                .unreadable("is a geometry or a vector, which dq cannot read");
        }
        MYSQL_TYPE_JSON | MYSQL_TYPE_NULL => DataType::Utf8,
        _ if column.character_set() == BINARY => DataType::Binary,
        _ => DataType::Utf8,
    };
    SelectedColumn::new(&name, data_type, reference)
}

/// SQL for a `TIMESTAMP` as microseconds since 1970, since the server would send local time. A zero
/// date gives 0, and an ambiguous local time gives a negative number.
fn instant(reference: &str, is_ambiguous: bool) -> String {
    let seconds = format!("UNIX_TIMESTAMP({reference})");
    let scale = if is_ambiguous {
        let twins =
            [-3600, -1800, 1800, 3600].map(|shift| format!("FROM_UNIXTIME({seconds} + {shift})"));
        format!("IF(FROM_UNIXTIME({seconds}) IN ({}), -1000000, 1000000)", twins.join(", "))
    } else {
        "1000000".to_owned()
    };
    format!("IF({reference} IS NULL, NULL, CAST(COALESCE({seconds}, 0) * {scale} AS SIGNED))")
}

/// SQL that is true of a row that does not fit the provisional type of a TINYINT(1) or of a
/// `TIMESTAMP` that may be ambiguous.
pub(super) fn counterexample(column: &SelectedColumn) -> String {
    match column.field.data_type() {
        DataType::Boolean => format!("{} NOT IN (0, 1)", column.expression),
        _ => format!("{} < 0", column.expression),
    }
}

pub(super) fn settle(column: &mut SelectedColumn, is_disproved: bool) {
    column.is_provisional = false;
    match column.field.data_type() {
        _ if !is_disproved => {}
        DataType::Boolean => {
            column.field.set_data_type(DataType::Int16);
            column.note =
                Some("holds numbers other than 0 and 1, so it is read as integers".into());
        }
        _ => {
            let problem = "has times from an hour that is repeated when the clocks go back, which MySQL cannot tell apart \
                in a view or a query; check the table itself, or add ?time_zone=+00:00 to the address";
            column.expression = format!("ABS({})", column.expression);
            *column = column.clone().unchecked(problem.into());
        }
    }
}

/// Appends `value`. Returns its size in bytes, or `None` if it does not fit the column's type.
pub(super) fn push(value: &Value, builder: &mut Builder) -> Option<usize> {
    let mut size = 8;
    match (value, &mut builder.values, &builder.data_type) {
        (Value::NULL, ..) => {
            builder.push_null();
            return Some(0);
        }
        (Value::Int(..0 | 2..) | Value::UInt(2..), _, DataType::Boolean) => return None,
        (Value::Int(..0), _, DataType::Timestamp(..)) => return None,
        (Value::Int(0), _, DataType::Timestamp(..)) => {
            builder.has_substitutes = true;
            return push(&Value::NULL, builder);
        }
        (Value::Int(value), Values::Integers(values), _) => values.push(*value),
        (Value::UInt(value), Values::Integers(values), _) => values.push(value.cast_signed()),
        (Value::Float(value), Values::Floats(values), _) => values.push((*value).into()),
        (Value::Double(value), Values::Floats(values), _) => values.push(*value),
        (Value::Bytes(text), Values::Decimals(values), DataType::Decimal128(digits, places)) => {
            values.push(
                parse_decimal::<Decimal128Type>(str::from_utf8(text).ok()?, *digits, *places)
                    .ok()?,
            );
        }
        (
            Value::Bytes(text),
            Values::WideDecimals(values),
            DataType::Decimal256(digits, places),
        ) => {
            values.push(
                parse_decimal::<Decimal256Type>(str::from_utf8(text).ok()?, *digits, *places)
                    .ok()?,
            );
        }
        (Value::Bytes(bytes), Values::Bytes(all, lengths), _) => {
            all.extend_from_slice(bytes);
            lengths.push(bytes.len());
            size += bytes.len();
        }
        (
            &Value::Date(year, month, day, hour, minute, second, microsecond),
            Values::Integers(values),
            data_type,
        ) => {
            let date = NaiveDate::from_ymd_opt(year.into(), month.into(), day.into());
            let Some(time) = date.and_then(|date| {
                date.and_hms_micro_opt(hour.into(), minute.into(), second.into(), microsecond)
            }) else {
                builder.has_substitutes = true;
                return push(&Value::NULL, builder);
            };
            values.push(if *data_type == DataType::Date32 {
                time.date().to_epoch_days().into()
            } else {
                time.and_utc().timestamp_micros()
            });
        }
        _ => return None,
    }
    builder.end_value();
    Some(size)
}
