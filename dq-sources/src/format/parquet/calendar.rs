//! Dates that older Spark and Hive counted in the Julian calendar.
//!
//! Before October 1582 their day numbers are up to ten days away from those that the same dates
//! have in the Gregorian calendar, which everything else uses for all time.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, make_array};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Date32Type, Field, Int64Type, TimeUnit};
use chrono::{NaiveDate, Offset, TimeZone};
use dq_core::schema::children_of;
use dq_core::text::{DAY, SECOND, Time};
use dq_core::{Result, Tz, Value};
use parquet::file::metadata::KeyValue;

/// Field metadata: present on a leaf that is to be rebased.
pub(super) const JULIAN: &str = "dq.julian";

/// 15 October 1582, in days since 1970.
const FIRST_GREGORIAN_DAY: i64 = -141_427;
/// Before this day, 1 January 1900, Java's old classes also had other offsets for each zone.
const FIRST_DAY_OF_TRUE_OFFSETS: i128 = -25_567;

/// Which of a file's values are Julian.
pub(super) struct Calendar {
    /// Dates, and timestamps of 64 bits.
    pub(super) is_julian: bool,
    pub(super) is_int96_julian: bool,
    /// The zone in which the writer turned times into dates.
    zone: Tz,
}

impl Calendar {
    /// If the file names no time zone, the table's is used, as in Spark.
    pub(super) fn of(metadata: &[KeyValue], table_zone: Tz) -> Self {
        let entry = |key: &str| metadata.iter().find(|entry| entry.key == key);
        let value = |key: &str| entry(key)?.value.as_deref();
        let version = value("org.apache.spark.version").and_then(|version| {
            let mut numbers = version.split('.').map(str::parse::<u32>);
            Some([numbers.next()?.ok()?, numbers.next()?.ok()?])
        });
        // Spark did not write its version until 2.4.
        let unversioned = entry("org.apache.spark.sql.parquet.row.metadata").map(|_| [2, 0]);
        let is_before = |first: [u32; 2]| version.or(unversioned).is_some_and(|it| it < first);
        let zone = value("org.apache.spark.timeZone").and_then(|zone| zone.parse().ok());
        Self {
            is_julian: is_before([3, 0])
                || entry("org.apache.spark.legacyDateTime").is_some()
                || value("writer.date.proleptic") == Some("false"),
            is_int96_julian: is_before([3, 1]) || entry("org.apache.spark.legacyINT96").is_some(),
            zone: zone.unwrap_or(table_zone),
        }
    }

    /// `array` with the leaves that `field` marks as [`JULIAN`] in the Gregorian calendar.
    pub(super) fn rebased(&self, array: &ArrayRef, field: &Field) -> Result<ArrayRef> {
        match array.data_type() {
            _ if !has_julian(field) => Ok(array.clone()),
            DataType::Date32 => {
                let days = array.as_primitive::<Date32Type>();
                Ok(Arc::new(days.unary::<_, Date32Type>(|day| gregorian_day(day.into()) as i32)))
            }
            DataType::Timestamp(unit, _) => {
                let ticks = cast(array, &DataType::Int64)?;
                let ticks = ticks.as_primitive::<Int64Type>();
                let rebased = ticks.unary::<_, Int64Type>(|tick| self.gregorian_time(tick, *unit));
                Ok(cast(&rebased, array.data_type())?)
            }
            _ => {
                let data = array.to_data();
                let children = data.child_data().iter().zip(children_of(field.data_type()));
                let children = children.map(|(child, field)| {
                    Ok(self.rebased(&make_array(child.clone()), field)?.to_data())
                });
                let children = children.collect::<Result<_>>()?;
                Ok(make_array(data.into_builder().child_data(children).build()?))
            }
        }
    }

    /// Rebases a timestamp, keeping the local date and time that the writer meant.
    fn gregorian_time(&self, ticks: i64, unit: TimeUnit) -> i64 {
        let tick = Value::nanoseconds_in(unit);
        let instant = i128::from(ticks) * tick;
        if instant >= FIRST_DAY_OF_TRUE_OFFSETS * DAY {
            return ticks;
        }
        let clock = instant + self.standard_offset();
        let day = gregorian_day(clock.div_euclid(DAY) as i64);
        let rebased = Time::unzoned(i128::from(day) * DAY + clock.rem_euclid(DAY));
        i64::try_from(rebased.instant(self.zone).div_euclid(tick)).unwrap_or(ticks)
    }

    /// The zone's present offset without daylight saving, which the writer used for all early times.
    fn standard_offset(&self) -> i128 {
        let in_month = |month| {
            let time = NaiveDate::from_ymd_opt(2030, month, 1)?.and_hms_opt(0, 0, 0)?;
            Some(self.zone.offset_from_utc_datetime(&time).fix().local_minus_utc())
        };
        i128::from(in_month(1).min(in_month(7)).unwrap_or(0)) * SECOND
    }
}

/// Whether `field`, or any field inside it, is marked as [`JULIAN`].
pub(super) fn has_julian(field: &Field) -> bool {
    field.metadata().contains_key(JULIAN)
        || children_of(field.data_type()).iter().any(|child| has_julian(child))
}

/// The Gregorian number of the date that has this Julian one. Both count from 1970. A leap day that
/// only the Julian calendar has becomes 1 March.
fn gregorian_day(julian: i64) -> i64 {
    /// From 1 March of the Julian year 0, so that a leap day ends its year.
    const DAYS_BEFORE_1970: i64 = 719_470;
    const DAYS_IN_FOUR_YEARS: i64 = 1461;
    if julian >= FIRST_GREGORIAN_DAY {
        return julian;
    }
    let days = julian + DAYS_BEFORE_1970;
    let year = (4 * days + 3).div_euclid(DAYS_IN_FOUR_YEARS);
    let day_of_year = days - (DAYS_IN_FOUR_YEARS * year).div_euclid(4);
    let march = i32::try_from(year).ok().and_then(|year| NaiveDate::from_ymd_opt(year, 3, 1));
    march.map_or(julian, |march| i64::from(march.to_epoch_days()) + day_of_year)
}
