//! Mapping PostgreSQL's types to Arrow's.

use arrow::datatypes::{DataType, TimeUnit};
use tokio_postgres::Column;
use tokio_postgres::types::{Kind, Type};

use crate::database::builder::decimal;
use crate::database::driver::SelectedColumn;

/// Types that are read as text without losing anything. `char(n)` loses only its padding.
const AS_TEXT: [&str; 16] = [
    "bpchar", "char", "name", "citext", "uuid", "json", "jsonb", "xml", "inet", "cidr", "macaddr",
    "macaddr8", "time", "bit", "varbit", "unknown",
];

/// The decimal type for a `numeric` with a declared precision and scale.
fn stated(modifier: i32) -> Option<DataType> {
    let bits = modifier.checked_sub(4).filter(|bits| *bits >= 0)?;
    decimal((bits >> 16).into(), (bits & 0xFFFF).into())
}

pub(super) fn lacks_digits(column: &Column) -> bool {
    *column.type_() == Type::MONEY
        || (*column.type_() == Type::NUMERIC && stated(column.type_modifier()).is_none())
}

/// The Arrow type of a scalar, and the SQL type that it must be cast to, if any.
fn scalar(stored: &Type, modifier: i32) -> Option<(DataType, Option<&'static str>)> {
    let data_type = match *stored {
        Type::BOOL => DataType::Boolean,
        Type::INT2 => DataType::Int16,
        Type::INT4 => DataType::Int32,
        Type::INT8 => DataType::Int64,
        Type::OID => return Some((DataType::Int64, Some("int8"))),
        Type::FLOAT4 => DataType::Float32,
        Type::FLOAT8 => DataType::Float64,
        Type::NUMERIC => stated(modifier)?,
        Type::DATE => DataType::Date32,
        Type::TIMESTAMP => DataType::Timestamp(TimeUnit::Microsecond, None),
        Type::TIMESTAMPTZ => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        Type::TEXT | Type::VARCHAR => DataType::Utf8,
        Type::BYTEA => DataType::Binary,
        _ => match stored.kind() {
            Kind::Domain(base) => return scalar(base, -1),
            Kind::Enum(_) => DataType::Utf8,
            _ => return AS_TEXT.contains(&stored.name()).then_some((DataType::Utf8, Some("text"))),
        },
    };
    Some((data_type, None))
}

/// `reference` is how SQL names the column.
pub(super) fn selected(column: &Column, reference: &str) -> SelectedColumn {
    let cast = |data_type: DataType, to: Option<String>| {
        SelectedColumn::new(
            column.name(),
            data_type,
            to.map_or(reference.to_owned(), |to| format!("{reference}::{to}")),
        )
    };
    if lacks_digits(column) {
        return SelectedColumn {
            is_provisional: true,
            ..cast(DataType::Null, Some("numeric".into()))
        };
    }
    match (column.type_().kind(), scalar(column.type_(), column.type_modifier())) {
        // A cast would add /32 to an address.
        _ if *column.type_() == Type::INET => {
            SelectedColumn::new(column.name(), DataType::Utf8, format!("abbrev({reference})"))
        }
        _ if *column.type_() == Type::INET_ARRAY => {
            cast(DataType::new_list(DataType::Utf8, true), Some("text::text[]".into()))
        }
        // Any numeric may hold NaN.
        (_, Some((data_type, to))) => SelectedColumn {
            is_provisional: data_type.is_decimal(),
            ..cast(data_type, to.map(str::to_owned))
        },
        (Kind::Array(item), _) => {
            let (item, to) =
                scalar(item, column.type_modifier()).unwrap_or((DataType::Utf8, Some("text")));
            cast(DataType::new_list(item, true), to.map(|to| format!("{to}[]")))
        }
        _ => cast(DataType::Utf8, Some("text".into()))
            .unreadable(&format!("is of type {}, which dq cannot read", column.type_().name())),
    }
}

/// SQL for an array of the most whole digits, the most places, and the count of NaN and infinities.
pub(super) fn measures(numeric: &str) -> String {
    let places = format!("scale({numeric})");
    let whole = format!("trunc(max(abs({numeric})) FILTER (WHERE scale({numeric}) IS NOT NULL))");
    format!(
        "ARRAY[coalesce(length({whole}::text), 0), coalesce(max({places}), 0), count({numeric}) - count({places})]::int8[]"
    )
}

/// Gives a numeric the type that its [`measures`] need.
pub(super) fn fit_numeric(column: &mut SelectedColumn, measures: Vec<i64>, is_sample: bool) {
    let &[whole, places, not_finite] = measures.as_slice() else { return };
    let name = column.field.name();
    let with = |data_type: DataType, cast: &str| {
        SelectedColumn::new(name, data_type, format!("{}{cast}", column.expression))
    };
    *column = match decimal(if whole + places > 38 { 76.max(whole + places) } else { 38 }, places) {
        _ if not_finite > 0 => SelectedColumn {
            note: Some("holds NaN or an infinity, so it is read as floats".into()),
            ..with(DataType::Float64, "::float8")
        },
        _ if column.field.data_type().is_decimal()
            && !matches!(
                column.field.data_type(),
                DataType::Decimal128(38, _) | DataType::Decimal256(76, _)
            ) =>
        {
            with(column.field.data_type().clone(), "")
        }
        Some(data_type) => SelectedColumn { is_provisional: is_sample, ..with(data_type, "") },
        None => with(DataType::Utf8, "::text").unreadable("needs more than the limit of 76 digits"),
    };
}
