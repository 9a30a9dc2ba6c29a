use std::fmt;
use std::str::FromStr;

use arrow::datatypes::{DataType, TimeUnit};

use super::types::describe;
use crate::error::{Error, Result};

/// A type as a suite names it: a family such as `integer`, or one member such as `int32`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TypeName(Kind);

#[derive(Debug, Clone, PartialEq, Eq)]
enum Kind {
    Any,
    Integer,
    Float,
    Decimal,
    Number,
    /// Every type that [`describe`] calls this.
    Described(&'static str),
    Exactly(DataType),
}

/// Each type with its spellings. The first is the one that is printed.
const NAMES: [(&[&str], Kind); 25] = [
    (&["string", "text", "str", "varchar", "utf8"], Kind::Exactly(DataType::Utf8)),
    (&["integer", "int", "integral"], Kind::Integer),
    (&["float", "fractional"], Kind::Float),
    (&["decimal"], Kind::Decimal),
    (&["number", "numeric"], Kind::Number),
    (&["boolean", "bool"], Kind::Exactly(DataType::Boolean)),
    (&["date", "date32"], Kind::Exactly(DataType::Date32)),
    (&["timestamp", "datetime"], Kind::Described("timestamp")),
    (&["any"], Kind::Any),
    (&["time"], Kind::Described("time")),
    (&["binary"], Kind::Described("binary")),
    (&["list", "array"], Kind::Described("list")),
    (&["struct"], Kind::Described("struct")),
    (&["map"], Kind::Described("map")),
    (&["int8", "tinyint"], Kind::Exactly(DataType::Int8)),
    (&["int16", "smallint"], Kind::Exactly(DataType::Int16)),
    (&["int32"], Kind::Exactly(DataType::Int32)),
    (&["int64", "bigint", "long"], Kind::Exactly(DataType::Int64)),
    (&["uint8"], Kind::Exactly(DataType::UInt8)),
    (&["uint16"], Kind::Exactly(DataType::UInt16)),
    (&["uint32"], Kind::Exactly(DataType::UInt32)),
    (&["uint64"], Kind::Exactly(DataType::UInt64)),
    (&["float32", "real"], Kind::Exactly(DataType::Float32)),
    (&["float64", "double"], Kind::Exactly(DataType::Float64)),
    (&["duration"], Kind::Described("duration")),
];

impl TypeName {
    /// Whether a column of `data_type` is of this type.
    pub fn matches(&self, data_type: &DataType) -> bool {
        match &self.0 {
            Kind::Any => true,
            Kind::Integer => data_type.is_integer(),
            Kind::Float => data_type.is_floating(),
            Kind::Decimal => data_type.is_decimal(),
            Kind::Number => data_type.is_numeric(),
            Kind::Described(word) => describe(data_type).split('(').next() == Some(word),
            Kind::Exactly(exact) => describe(exact) == describe(data_type),
        }
    }

    /// The type to give a column that is declared as this.
    pub fn data_type(&self) -> Result<DataType> {
        match &self.0 {
            Kind::Integer => Ok(DataType::Int64),
            Kind::Float | Kind::Number => Ok(DataType::Float64),
            Kind::Described("timestamp") => Ok(DataType::Timestamp(TimeUnit::Microsecond, None)),
            Kind::Exactly(exact) => Ok(exact.clone()),
            Kind::Decimal => Err(Error::Invalid(
                "give a decimal its digits and places, as in decimal(12, 2)".into(),
            )),
            _ => Err(Error::Invalid(format!(
                "a column cannot be declared as {self}; use string, integer, float, decimal(p, s), \
                 boolean, date or timestamp"
            ))),
        }
    }
}

impl FromStr for TypeName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_lowercase();
        if let Some((_, kind)) = NAMES.iter().find(|(names, _)| names.contains(&name.as_str())) {
            return Ok(Self(kind.clone()));
        }
        match name.strip_suffix(')').and_then(|name| name.split_once('(')) {
            Some((word, digits)) if matches!(word.trim(), "decimal" | "numeric") => {
                let (precision, scale) = digits.split_once(',').unwrap_or((digits, "0"));
                match (precision.trim().parse::<u8>(), scale.trim().parse::<u8>()) {
                    (Ok(p @ 1..=38), Ok(s)) if s <= p => {
                        Ok(Self(Kind::Exactly(DataType::Decimal128(p, s as i8))))
                    }
                    (Ok(p @ 39..=76), Ok(s)) if s <= p => {
                        Ok(Self(Kind::Exactly(DataType::Decimal256(p, s as i8))))
                    }
                    _ => Err(Error::Invalid(format!(
                        "`{text}` needs 1 to 76 digits and no more places than digits, as in decimal(12, 2)"
                    ))),
                }
            }
            _ => Err(Error::unknown("type", text, NAMES.iter().map(|(names, _)| names[0]))),
        }
    }
}

impl fmt::Display for TypeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.0, NAMES.iter().find(|(_, kind)| *kind == self.0)) {
            (_, Some((names, _))) => f.write_str(names[0]),
            (Kind::Exactly(exact), None) => f.write_str(&describe(exact)),
            (other, None) => write!(f, "{other:?}"),
        }
    }
}
