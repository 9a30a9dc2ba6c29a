//! Small pieces of time arithmetic that conversions share.

use std::sync::Arc;

use arrow::datatypes::{DataType, TimeUnit};
use dq_core::text::{DAY, SECOND};
use dq_core::{Tz, Value};

use super::purpose::Purpose;

/// The type of timestamps in `zone`.
pub(crate) fn timestamp(unit: TimeUnit, zone: Tz) -> DataType {
    DataType::Timestamp(unit, Some(Arc::from(zone.name())))
}

/// `nanoseconds` in `unit`, if 64 bits hold that.
pub(super) fn in_unit(nanoseconds: i128, unit: TimeUnit, purpose: Purpose) -> Option<i64> {
    let ticks = nanoseconds.div_euclid(Value::nanoseconds_in(unit));
    match purpose {
        Purpose::Comparison => Some(ticks.clamp(i64::MIN.into(), i64::MAX.into()) as i64),
        _ => ticks.try_into().ok(),
    }
}

/// Nanoseconds since midnight on the clocks of `zone`.
pub(super) fn time_of_day(instant: i128, zone: Tz) -> Option<i128> {
    let seconds = i64::try_from(instant.div_euclid(SECOND)).ok()?;
    let clock = chrono::DateTime::from_timestamp(seconds, 0)?.with_timezone(&zone).naive_local();
    Some(
        (i128::from(clock.and_utc().timestamp()) * SECOND).rem_euclid(DAY)
            + instant.rem_euclid(SECOND),
    )
}
