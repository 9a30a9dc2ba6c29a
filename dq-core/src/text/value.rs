//! Parsing text as a [`Value`].

use chrono_tz::Tz;

use super::class::boolean;
use super::duration::{clock, duration_or_clock};
use super::number::{number_shape, special_float};
use super::time::unambiguous_time;
use crate::value::{DAY, Value};

impl Value {
    /// Reads `text` as a value that compares with this one, or `None` if it is not one.
    ///
    /// A date may be given for a timestamp, and means the start of that day in `zone`.
    pub(super) fn parse_like(&self, text: &str, zone: Tz) -> Option<Self> {
        match self {
            Self::Text(_) => Some(Self::Text(text.to_owned())),
            Self::Boolean(_) => boolean(text.trim().as_bytes()).map(Self::Boolean),
            Self::Integer(_) | Self::Decimal(_) | Self::Float(_) | Self::Float32(_) => {
                Self::number(text)
            }
            Self::Timestamp(_) => Some(Self::Timestamp(unambiguous_time(text)?.instant(zone))),
            Self::Date(_) => {
                let local = unambiguous_time(text)?.local;
                (local % DAY == 0).then_some(Self::Date((local / DAY) as i32))
            }
            Self::Duration(_) => duration_or_clock(text).map(Self::Duration),
            Self::Time(_) => {
                clock(text.trim()).filter(|it| *it <= DAY).map(|it| Self::Time(it as i64))
            }
            Self::Null | Self::List(_) | Self::Record(_) => None,
        }
    }

    /// Reads a number exactly as it is written.
    pub fn number(text: &str) -> Option<Self> {
        /// Beyond any float or decimal, and small enough that arithmetic on it stays quick.
        const MAX_DIGITS: usize = 400;
        let text = text.trim();
        if let Some(special) = special_float(text.as_bytes()) {
            return Some(Self::Float(special));
        }
        number_shape(text.as_bytes()).filter(|_| text.len() <= MAX_DIGITS)?;
        let decimal: bigdecimal::BigDecimal = text.parse().ok()?;
        (decimal.fractional_digit_count().unsigned_abs() <= MAX_DIGITS as u64)
            .then(|| Self::exact(decimal))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_is_read_in_the_type_of_the_value() {
        let against = |value: Value, bound: &str| {
            value.compare(&value.parse_like(bound, Tz::UTC).unwrap()).unwrap()
        };
        assert!(against(Value::Integer(9007199254740993), "9007199254740992").is_gt());
        assert!(against(Value::Integer(3), "2.5").is_gt());
        assert!(against(Value::Float(0.8), "0.8").is_eq());
        assert!(against(Value::Float32(0.1), "0.1").is_eq());
        assert!(against(Value::Float(-0.0), "0").is_eq());
        assert!(against(Value::Float(f64::NAN), "inf").is_gt());
        assert!(against(Value::Date(19753), "2024-01-31").is_eq());
    }

    #[test]
    fn refuses_numbers_that_would_take_forever() {
        assert_eq!(Value::number("1e999999999"), None);
    }
}
