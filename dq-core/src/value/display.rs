//! Values as text, with every digit.

use std::fmt;

use arrow::temporal_conversions::time64ns_to_time;
use chrono::{DateTime, NaiveDate, SecondsFormat};

use super::Value;
use super::units::{DAY, SECOND};

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Boolean(boolean) => write!(f, "{boolean}"),
            Self::Integer(integer) => write!(f, "{integer}"),
            Self::Decimal(decimal) => decimal.write_plain_string(f),
            Self::Float(float) if *float != 0.0 && !(1e-6..1e21).contains(&float.abs()) => {
                write!(f, "{float:e}")
            }
            Self::Float(float) => write!(f, "{float}"),
            Self::Float32(float) => write!(f, "{float}"),
            Self::Text(text) => f.write_str(text),
            Self::Date(days) => match NaiveDate::from_epoch_days(*days) {
                Some(date) => write!(f, "{date}"),
                None => write!(f, "{days} days from 1970"),
            },
            Self::Timestamp(nanoseconds) => {
                let (seconds, rest) =
                    (nanoseconds.div_euclid(SECOND), nanoseconds.rem_euclid(SECOND));
                match i64::try_from(seconds)
                    .ok()
                    .and_then(|s| DateTime::from_timestamp(s, rest as u32))
                {
                    Some(time) => f.write_str(&time.to_rfc3339_opts(SecondsFormat::AutoSi, true)),
                    None => write!(f, "{seconds} seconds from 1970"),
                }
            }
            Self::Time(nanoseconds) => match time64ns_to_time(*nanoseconds) {
                Some(time) => write!(f, "{time}"),
                None => duration(f, i128::from(*nanoseconds)),
            },
            Self::Duration(nanoseconds) => duration(f, *nanoseconds),
            Self::List(values) => {
                let values: Vec<_> = values.iter().map(Self::to_string).collect();
                write!(f, "[{}]", values.join(", "))
            }
            Self::Record(fields) => {
                let fields: Vec<_> =
                    fields.iter().map(|(name, value)| format!("{name}: {value}")).collect();
                write!(f, "{{{}}}", fields.join(", "))
            }
        }
    }
}

/// Such as `1d12h30s`, as durations are written in suites.
fn duration(f: &mut fmt::Formatter<'_>, nanoseconds: i128) -> fmt::Result {
    if nanoseconds < 0 {
        f.write_str("-")?;
    }
    let mut rest = nanoseconds.abs();
    for (unit, length) in [("d", DAY), ("h", 3600 * SECOND), ("m", 60 * SECOND)] {
        if rest >= length {
            write!(f, "{}{unit}", rest / length)?;
            rest %= length;
        }
    }
    if rest > 0 || nanoseconds == 0 {
        write!(f, "{}s", rest as f64 / 1e9)?;
    }
    Ok(())
}
