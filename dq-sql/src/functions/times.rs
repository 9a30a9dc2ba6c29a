//! Dates and times: in the run's zone, with Java's patterns.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, Date32Array, Int64Array, StringArray, TimestampMicrosecondArray,
};
use arrow::compute::cast;
use arrow::compute::kernels::numeric;
use arrow::compute::kernels::temporal::{DatePart, date_part};
use arrow::datatypes::{DataType, Int32Type, TimeUnit};
use chrono::{DateTime, NaiveDate};
use datafusion::logical_expr::ScalarUDF;
use dq_core::text::TimeFormat;
use dq_core::{Environment, Result, Tz};

use super::arguments::{texts, with_patterns};
use crate::convert::{Purpose, convert, timestamp};
use crate::udf::function;

const MICROSECONDS: i64 = 1_000_000;

/// Each function that gives a part of a time, with what is added to Arrow's number.
const PARTS: [(&str, DatePart, i32); 11] = [
    ("year", DatePart::Year, 0),
    ("quarter", DatePart::Quarter, 0),
    ("month", DatePart::Month, 0),
    ("weekofyear", DatePart::Week, 0),
    ("day", DatePart::Day, 0),
    ("dayofmonth", DatePart::Day, 0),
    ("dayofyear", DatePart::DayOfYear, 0),
    ("dayofweek", DatePart::DayOfWeekSunday0, 1),
    ("hour", DatePart::Hour, 0),
    ("minute", DatePart::Minute, 0),
    ("second", DatePart::Second, 0),
];

/// The functions that [`run_dependent`] makes.
pub(crate) const RUN_DEPENDENT: [&str; 11] = [
    "now",
    "current_timestamp",
    "current_date",
    "curdate",
    "today",
    "current_time",
    "to_timestamp",
    "to_date",
    "date",
    "unix_timestamp",
    "date_format",
];

/// The functions that do not depend on the run.
pub(crate) fn all() -> Vec<Arc<ScalarUDF>> {
    let of_part = |(name, part, offset): (&str, DatePart, i32)| {
        let invoke = move |args: &[ArrayRef], _: &DataType| {
            let parts = date_part(&args[0], part)?;
            let parts =
                parts.as_primitive::<Int32Type>().unary::<_, Int32Type>(|part| part + offset);
            Ok(Arc::new(parts) as ArrayRef)
        };
        function(name, 1..=1, |_| DataType::Int32, invoke)
    };
    let make_date = function("make_date", 3..=3, |_| DataType::Date32, |args, _| Ok(dates(args)));
    PARTS.map(of_part).into_iter().chain([make_date]).collect()
}

/// The date of each year, month and day, or null if there is none.
fn dates(args: &[ArrayRef]) -> ArrayRef {
    let [years, months, days] = [0, 1, 2].map(|part| args[part].as_primitive::<Int32Type>());
    let dates = years.iter().zip(months).zip(days).map(|((year, month), day)| {
        let date = NaiveDate::from_ymd_opt(year?, month?.try_into().ok()?, day?.try_into().ok()?)?;
        Some(date.to_epoch_days())
    });
    Arc::new(dates.collect::<Date32Array>())
}

/// One date minus another.
pub(crate) fn days_between() -> Arc<ScalarUDF> {
    let invoke = |args: &[ArrayRef], to: &DataType| {
        Ok(numeric::sub(&cast(&args[0], to)?, &cast(&args[1], to)?)?)
    };
    function("days_between", 2..=2, |_| DataType::Int64, invoke)
}

/// The first argument as instants, or null. Text is read by the pattern in the second, if there is one.
fn instants(args: &[ArrayRef], zone: Tz) -> Result<ArrayRef> {
    let Some(patterns) = args.get(1).filter(|_| !args[0].data_type().is_temporal()) else {
        return convert(&args[0], &timestamp(TimeUnit::Microsecond, zone), Purpose::Cast, zone);
    };
    let texts = texts(&args[0])?;
    let instants = with_patterns(patterns, TimeFormat::new, |row, format| {
        let time = texts.is_valid(row).then(|| format.parse(texts.value(row))).flatten();
        Ok(time.and_then(|time| i64::try_from(time.instant(zone).div_euclid(1000)).ok()))
    })?;
    Ok(Arc::new(TimestampMicrosecondArray::from(instants).with_timezone(zone.name())))
}

/// The function called `name`, if it is one that depends on the run's time or zone.
pub(crate) fn run_dependent(name: &str, environment: &Environment) -> Option<Arc<ScalarUDF>> {
    let zone = environment.timezone;
    let now = || -> ArrayRef {
        let now = TimestampMicrosecondArray::from(vec![environment.now.timestamp_micros()]);
        Arc::new(now.with_timezone(zone.name()))
    };
    let now_as = |to: DataType| {
        let now = now();
        function(
            name,
            0..=0,
            move |_| to.clone(),
            move |_, to| convert(&now, to, Purpose::Cast, zone),
        )
    };
    let read_as = |to: DataType| {
        let invoke = move |args: &[ArrayRef], to: &DataType| {
            convert(&instants(args, zone)?, to, Purpose::Cast, zone)
        };
        function(name, 1..=2, move |_| to.clone(), invoke)
    };
    Some(match name {
        "now" | "current_timestamp" => now_as(timestamp(TimeUnit::Microsecond, zone)),
        "current_date" | "curdate" | "today" => now_as(DataType::Date32),
        "current_time" => now_as(DataType::Time64(TimeUnit::Microsecond)),
        "to_timestamp" => read_as(timestamp(TimeUnit::Microsecond, zone)),
        "to_date" | "date" => read_as(DataType::Date32),
        "unix_timestamp" => {
            let now = [now()];
            let invoke = move |args: &[ArrayRef], _: &DataType| {
                let instants = instants(if args.is_empty() { &now } else { args }, zone)?;
                let instants: &TimestampMicrosecondArray = instants.as_primitive();
                let seconds: Int64Array =
                    instants.unary(|instant| instant.div_euclid(MICROSECONDS));
                Ok(Arc::new(seconds) as ArrayRef)
            };
            function(name, 0..=2, |_| DataType::Int64, invoke)
        }
        "date_format" => {
            function(name, 2..=2, |_| DataType::Utf8, move |args, _| printed(args, zone))
        }
        _ => return None,
    })
}

fn printed(args: &[ArrayRef], zone: Tz) -> Result<ArrayRef> {
    let instants: &TimestampMicrosecondArray = args[0].as_primitive();
    let texts = with_patterns(&args[1], TimeFormat::new, |row, format| {
        let time =
            DateTime::from_timestamp_micros(instants.value(row)).filter(|_| instants.is_valid(row));
        Ok(time.and_then(|time| format.print(&time.with_timezone(&zone))))
    })?;
    Ok(Arc::new(StringArray::from(texts)))
}
