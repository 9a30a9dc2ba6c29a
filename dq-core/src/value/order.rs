//! How values compare.

use std::cmp::Ordering;

use super::Value;
use crate::array::Numbers;

impl Value {
    /// Orders two values of one kind, with NaN greatest. Numbers of different types compare in the
    /// narrower one, so that the float `0.1` equals the decimal `0.1`. Null compares with nothing.
    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        let floats = |a: f64, b: f64| Numbers::sort_key(a).cmp(&Numbers::sort_key(b));
        let single = |exact: &Self| exact.to_float().map(|float| f64::from(float as f32));
        Some(match (self, other) {
            (Self::Boolean(a), Self::Boolean(b)) => a.cmp(b),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Date(a), Self::Date(b)) => a.cmp(b),
            (Self::Time(a), Self::Time(b)) => a.cmp(b),
            (Self::Integer(a), Self::Integer(b))
            | (Self::Timestamp(a), Self::Timestamp(b))
            | (Self::Duration(a), Self::Duration(b)) => a.cmp(b),
            (Self::Duration(_), _) | (_, Self::Duration(_)) => return None,
            (Self::Float32(a), Self::Integer(_) | Self::Decimal(_)) => {
                floats(f64::from(*a), single(other)?)
            }
            (Self::Integer(_) | Self::Decimal(_), Self::Float32(b)) => {
                floats(single(self)?, f64::from(*b))
            }
            (Self::Float(_) | Self::Float32(_), _) | (_, Self::Float(_) | Self::Float32(_)) => {
                floats(self.to_float()?, other.to_float()?)
            }
            _ => self.to_decimal()?.cmp(&other.to_decimal()?),
        })
    }

    /// What kind of value this is, for messages.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean(_) => "true or false",
            Self::Integer(_) | Self::Decimal(_) | Self::Float(_) | Self::Float32(_) => "a number",
            Self::Text(_) => "text",
            Self::Date(_) => "a date",
            Self::Timestamp(_) => "a time",
            Self::Duration(_) => "a duration",
            Self::Time(_) => "a time of day",
            Self::List(_) => "a list",
            Self::Record(_) => "a set of counts",
        }
    }
}
