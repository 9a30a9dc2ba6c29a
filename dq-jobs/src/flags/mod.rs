//! The groups of flags that several jobs share. Each field is one flag.

mod engine;
mod profiling;
mod reading;
mod recording;
mod states;

use chrono::{DateTime, Utc};
use dq_core::text::{SECOND, Time, holds_secret, unambiguous_time, without_passwords};
use dq_core::{Error, Result, Tz};

pub use self::engine::Engine;
pub use self::profiling::Profiling;
pub use self::reading::Reading;
pub use self::recording::Recording;
pub(crate) use self::recording::{open_repository, tag_map};
pub use self::states::States;

/// Splits `NAME=VALUE`.
pub fn pair<T: for<'a> From<&'a str>>(text: &str) -> Result<(String, T), String> {
    // An address with no name before it has its own `=`, after `?table`.
    let is_name =
        |name: &str| !name.trim().is_empty() && !name.contains("://") && !holds_secret(name);
    let pair = text.split_once('=').filter(|(name, _)| is_name(name));
    pair.map(|(name, value)| (name.trim().to_owned(), value.into()))
        .ok_or_else(|| "it needs a name, `=` and a value".to_owned())
}

/// The value of `flag` as it was written.
pub(crate) fn written_time(flag: &str, text: &str) -> Result<Time> {
    unambiguous_time(text).ok_or_else(|| {
        let text = without_passwords(text);
        Error::Invalid(format!("{flag} needs a time such as 2024-03-08T09:00:00Z, not `{text}`"))
    })
}

pub(crate) fn instant(time: Time, zone: Tz) -> DateTime<Utc> {
    let instant = time.instant(zone);
    // A written year has four digits, which is well within range.
    DateTime::from_timestamp(instant.div_euclid(SECOND) as i64, instant.rem_euclid(SECOND) as u32)
        .unwrap_or_default()
}
