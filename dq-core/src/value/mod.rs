//! [`Value`]: one typed, exact scalar, with its order, its text and its stored form.

mod cell;
mod comparison;
mod display;
mod json;
mod order;
mod stored;
mod units;

use bigdecimal::{BigDecimal, ToPrimitive};
pub use comparison::Comparison;
use serde::{Deserialize, Serialize};
pub use units::{DAY, SECOND};

/// A typed, exact value: a metric, a bound or a cell.
///
/// Its serde form keeps the type, for storage. [`Value::json`] is the form that reports use.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[doc(alias = "scalar", alias = "ScalarValue")]
pub enum Value {
    /// No value.
    #[default]
    Null,
    /// True or false.
    Boolean(bool),
    /// A whole number.
    Integer(i128),
    /// A decimal with all its digits.
    Decimal(#[serde(with = "stored::decimal")] BigDecimal),
    /// A 64-bit float.
    Float(f64),
    /// A 32-bit float, kept apart so that a bound is read at its precision.
    Float32(f32),
    /// Text.
    Text(String),
    /// Days since 1970-01-01.
    Date(i32),
    /// Nanoseconds since 1970-01-01T00:00:00Z.
    Timestamp(i128),
    /// A length of time in nanoseconds.
    Duration(i128),
    /// Several values in order, such as the bins of a histogram.
    List(#[serde(deserialize_with = "stored::nested")] Vec<Value>),
    /// Named values, such as the counts of each type.
    Record(#[serde(deserialize_with = "stored::nested")] Vec<(String, Value)>),
    /// A time of day, in nanoseconds since midnight.
    Time(i64),
}

impl Value {
    /// `part / whole`, or null if the whole is nothing.
    pub fn ratio(part: u64, whole: u64) -> Self {
        if whole == 0 { Self::Null } else { Self::Float(part as f64 / whole as f64) }
    }

    /// An exact number: an integer if it has no decimal places and fits one.
    pub fn exact(number: BigDecimal) -> Self {
        match number.to_i128() {
            Some(integer) if number.fractional_digit_count() <= 0 => Self::Integer(integer),
            _ => Self::Decimal(number),
        }
    }

    /// The result of an exact division: a float, unless the decimal terminates and a float would
    /// lose some of its digits.
    pub fn quotient(number: &BigDecimal) -> Self {
        const NON_TERMINATING_DIGITS: u64 = 80;
        let number = number.normalized();
        let float = Self::Float(nearest_float(&number));
        if number.digits() >= NON_TERMINATING_DIGITS || float.to_decimal().as_ref() == Some(&number)
        {
            float
        } else {
            Self::exact(number)
        }
    }

    /// This value without trailing zeros in its decimals, for where their scale means nothing.
    pub fn trimmed(self) -> Self {
        match self {
            Self::Decimal(decimal) => {
                let trimmed = decimal.normalized();
                Self::Decimal(trimmed.with_scale(trimmed.fractional_digit_count().max(0)))
            }
            Self::List(values) => Self::List(values.into_iter().map(Self::trimmed).collect()),
            Self::Record(fields) => Self::Record(
                fields.into_iter().map(|(name, value)| (name, value.trimmed())).collect(),
            ),
            other => other,
        }
    }

    /// A record of the given fields.
    pub fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        Self::Record(fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }

    /// The field of a record.
    pub fn field(&self, name: &str) -> Option<&Value> {
        match self {
            Self::Record(fields) => {
                fields.iter().find(|(field, _)| field == name).map(|(_, value)| value)
            }
            _ => None,
        }
    }

    /// Whether there is no value.
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// Whether this is a float that is not a number.
    pub fn is_nan(&self) -> bool {
        matches!(self, Self::Float(_) | Self::Float32(_))
            && self.to_float().is_some_and(f64::is_nan)
    }

    /// The nearest float to a number. A duration is its seconds.
    pub fn to_float(&self) -> Option<f64> {
        match self {
            Self::Integer(integer) => Some(*integer as f64),
            Self::Decimal(decimal) => Some(nearest_float(decimal)),
            Self::Float(float) => Some(*float),
            Self::Float32(float) => Some(f64::from(*float)),
            Self::Duration(nanoseconds) => Some(*nanoseconds as f64 / 1e9),
            _ => None,
        }
    }

    /// A finite number as a decimal. A float gives the digits that it prints as, and a duration its
    /// seconds.
    pub fn to_decimal(&self) -> Option<BigDecimal> {
        match self {
            Self::Integer(integer) => Some(BigDecimal::from(*integer)),
            Self::Decimal(decimal) => Some(decimal.clone()),
            Self::Float(float) => format!("{float:e}").parse().ok(),
            Self::Float32(float) => format!("{float:e}").parse().ok(),
            Self::Duration(nanoseconds) => {
                Some(BigDecimal::new((*nanoseconds).into(), 9).normalized())
            }
            _ => None,
        }
    }
}

/// Goes through text, since that is the one conversion that is always correctly rounded.
fn nearest_float(decimal: &BigDecimal) -> f64 {
    decimal.to_scientific_notation().parse().unwrap_or(f64::NAN)
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

value_from!(bool => Boolean, i32 => Integer, i64 => Integer, u64 => Integer, f64 => Float, &str => Text, String => Text);

impl From<chrono::DateTime<chrono::Utc>> for Value {
    fn from(time: chrono::DateTime<chrono::Utc>) -> Self {
        let nanoseconds = i128::from(time.timestamp_subsec_nanos());
        Self::Timestamp(i128::from(time.timestamp()) * SECOND + nanoseconds)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quotient_keeps_digits_that_a_float_would_lose() {
        let quotient =
            |a: i64, b: i64| Value::quotient(&(BigDecimal::from(a) / BigDecimal::from(b)));
        assert_eq!(quotient(27, 5), Value::Float(5.4));
        assert_eq!(quotient(1, 3), Value::Float(1.0 / 3.0));
        assert_eq!(quotient(18014398509481987, 2).to_string(), "9007199254740993.5");
    }
}
