//! Dates and times: in the run's zone, with Java's patterns, and null for what cannot be read.

use std::fmt::Write;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array, StringArray, TimestampMicrosecondArray};
use arrow::compute::cast;
use arrow::compute::kernels::temporal::{DatePart, date_part};
use arrow::datatypes::{DataType, Int32Type, Int64Type, TimeUnit, TimestampMicrosecondType};
use chrono::DateTime;
use datafusion::logical_expr::ScalarUDF;
use dq_core::text::{Time, TimeFormat, unambiguous_time};
use dq_core::{Environment, Result, Tz};

use super::{function, texts, with_patterns};

const MICROSECONDS: i64 = 1_000_000;

fn zoned(zone: Tz) -> DataType {
    DataType::Timestamp(TimeUnit::Microsecond, Some(zone.name().into()))
}

/// The first argument as instants. Text is read by the pattern in the second, if there is one.
fn instants(args: &[ArrayRef], zone: Tz) -> Result<TimestampMicrosecondArray> {
    let instant = |time: Time| i64::try_from(time.instant(zone) / 1000).ok();
    let instants: TimestampMicrosecondArray = match (args[0].data_type(), args.get(1)) {
        (DataType::Timestamp(_, Some(_)), _) => {
            cast(&args[0], &zoned(zone))?.as_primitive().clone()
        }
        (DataType::Date32 | DataType::Timestamp(..), _) => {
            let clocks = cast(&args[0], &DataType::Timestamp(TimeUnit::Microsecond, None))?;
            clocks
                .as_primitive::<TimestampMicrosecondType>()
                .unary_opt(|clock| instant(Time::unzoned(i128::from(clock) * 1000)))
        }
        (_, Some(patterns)) => {
            let texts = texts(&args[0])?;
            with_patterns(patterns, TimeFormat::new, |row, format| {
                Ok(texts.is_valid(row).then(|| instant(format.parse(texts.value(row))?)).flatten())
            })?
            .into()
        }
        (seconds, None) if seconds.is_numeric() => cast(&args[0], &DataType::Int64)?
            .as_primitive::<Int64Type>()
            .unary_opt(|seconds| seconds.checked_mul(MICROSECONDS)),
        (_, None) => {
            texts(&args[0])?.iter().map(|text| instant(unambiguous_time(text?)?)).collect()
        }
    };
    Ok(instants.with_timezone(zone.name()))
}

pub(crate) fn to_timestamp(zone: Tz) -> Arc<ScalarUDF> {
    function(
        "to_timestamp",
        1..=2,
        move |_| zoned(zone),
        move |args, _| Ok(Arc::new(instants(args, zone)?)),
    )
}

/// The function called `name`, if it is one of these. They depend on the run, so they are made when asked for.
pub(crate) fn named(name: &str, environment: &Environment) -> Option<Arc<ScalarUDF>> {
    let zone = environment.timezone;
    let now: ArrayRef = Arc::new(
        TimestampMicrosecondArray::from(vec![environment.now.timestamp_micros()])
            .with_timezone(zone.name()),
    );
    let part = |part: DatePart, offset: i32| {
        function(
            name,
            1..=1,
            |_| DataType::Int32,
            move |args, _| {
                let parts = if *args[0].data_type() == DataType::Date32 {
                    date_part(&args[0], part)
                } else {
                    date_part(&instants(args, zone)?, part)
                };
                Ok(Arc::new(
                    parts?.as_primitive::<Int32Type>().unary::<_, Int32Type>(|part| part + offset),
                ))
            },
        )
    };
    Some(match name {
        "now" | "current_timestamp" => {
            function(name, 0..=0, move |_| zoned(zone), move |_, _| Ok(now.clone()))
        }
        "current_date" | "curdate" | "today" => {
            function(name, 0..=0, |_| DataType::Date32, move |_, wanted| Ok(cast(&now, wanted)?))
        }
        "to_timestamp" => to_timestamp(zone),
        "to_date" | "date" => function(
            name,
            1..=2,
            |_| DataType::Date32,
            move |args, wanted| match args[0].data_type() {
                DataType::Date32 => Ok(args[0].clone()),
                _ => Ok(cast(&instants(args, zone)?, wanted)?),
            },
        ),
        "unix_timestamp" => function(
            name,
            0..=2,
            |_| DataType::Int64,
            move |args, _| {
                let instants = instants(
                    if args.is_empty() { std::slice::from_ref(&now) } else { args },
                    zone,
                )?;
                let seconds: Int64Array =
                    instants.unary(|instant| instant.div_euclid(MICROSECONDS));
                Ok(Arc::new(seconds))
            },
        ),
        "date_format" => function(
            name,
            2..=2,
            |_| DataType::Utf8,
            move |args, _| {
                let instants = instants(&args[..1], zone)?;
                let print = |row: usize, format: &TimeFormat| {
                    let (time, mut text) = (
                        DateTime::from_timestamp_micros(instants.value(row))
                            .filter(|_| instants.is_valid(row))?,
                        String::new(),
                    );
                    write!(
                        text,
                        "{}",
                        time.with_timezone(&zone).format(&format.strftime().replace("%#z", "%:z"))
                    )
                    .ok()
                    .map(|()| text)
                };
                Ok(Arc::new(StringArray::from(with_patterns(
                    &args[1],
                    TimeFormat::new,
                    |row, format| Ok(print(row, format)),
                )?)))
            },
        ),
        "year" => part(DatePart::Year, 0),
        "quarter" => part(DatePart::Quarter, 0),
        "month" => part(DatePart::Month, 0),
        "weekofyear" => part(DatePart::Week, 0),
        "day" | "dayofmonth" => part(DatePart::Day, 0),
        "dayofyear" => part(DatePart::DayOfYear, 0),
        "dayofweek" => part(DatePart::DayOfWeekSunday0, 1),
        "hour" => part(DatePart::Hour, 0),
        "minute" => part(DatePart::Minute, 0),
        "second" => part(DatePart::Second, 0),
        _ => return None,
    })
}
