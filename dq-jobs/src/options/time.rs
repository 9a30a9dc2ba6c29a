//! Options whose values are times.

use chrono::{DateTime, Utc};
use dq_core::Tz;
use dq_core::text::{DAY, SECOND, Time, unambiguous_time, without_passwords};

use crate::error::OptionError;

const MICROSECOND: i128 = SECOND / 1_000_000;

/// The time that `text` names. A date alone is the start of that day.
pub(crate) fn start_of(
    option: &'static str,
    text: &str,
    zone: Tz,
) -> Result<DateTime<Utc>, OptionError> {
    Ok(in_utc(parse(option, text)?, zone))
}

/// As [`start_of`], but a date alone is the last microsecond of that day.
pub(crate) fn end_of(
    option: &'static str,
    text: &str,
    zone: Tz,
) -> Result<DateTime<Utc>, OptionError> {
    let mut time = parse(option, text)?;
    if !time.has_clock {
        time.local += DAY - MICROSECOND;
    }
    Ok(in_utc(time, zone))
}

fn parse(option: &'static str, text: &str) -> Result<Time, OptionError> {
    unambiguous_time(text).ok_or_else(|| {
        let text = without_passwords(text);
        let problem = format!("needs a time such as 2024-03-08T09:00:00Z, not `{text}`");
        OptionError::invalid(option, problem)
    })
}

fn in_utc(time: Time, zone: Tz) -> DateTime<Utc> {
    let instant = time.instant(zone);
    // A written year has four digits, which is well within range.
    DateTime::from_timestamp(instant.div_euclid(SECOND) as i64, instant.rem_euclid(SECOND) as u32)
        .unwrap_or_default()
}
