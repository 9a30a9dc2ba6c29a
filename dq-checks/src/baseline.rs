//! Expected values that come from earlier runs.

use std::cmp::Ordering;
use std::fmt;

use bigdecimal::ToPrimitive;
use chrono::{DateTime, Datelike, Days, NaiveDate, Utc};
use dq_core::text::{DAY, SECOND, Time};
use dq_core::{BigDecimal, Error, Result, Tz, Value};
use dq_repository::Window;

/// DolphinScheduler's averages over calendar windows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Average {
    /// Today's earlier runs.
    Daily,
    /// This week's runs, from Monday to yesterday.
    Weekly,
    /// This month's runs, up to yesterday.
    Monthly,
    /// The runs of the 7 days before today.
    Last7Days,
    /// The runs of the 30 days before today.
    Last30Days,
}

impl Average {
    /// Each by its name in suites.
    #[doc(hidden)]
    pub const ALL: [(&str, Self); 5] = [
        ("daily_average", Self::Daily),
        ("weekly_average", Self::Weekly),
        ("monthly_average", Self::Monthly),
        ("last_7_days_average", Self::Last7Days),
        ("last_30_days_average", Self::Last30Days),
    ];

    /// Days start in `zone`.
    pub(crate) fn window(self, now: DateTime<Utc>, zone: Tz) -> Window {
        let today = now.with_timezone(&zone).date_naive();
        let start_of = |day: NaiveDate| {
            let instant = Time::unzoned(i128::from(day.to_epoch_days()) * DAY).instant(zone);
            DateTime::from_timestamp((instant / SECOND) as i64, 0).unwrap_or(now)
        };
        let days_back = match self {
            Self::Daily => return Window::between(start_of(today), now),
            Self::Weekly => today.weekday().num_days_from_monday(),
            Self::Monthly => today.day0(),
            Self::Last7Days => 7,
            Self::Last30Days => 30,
        };
        let first = today.checked_sub_days(Days::new(days_back.into())).unwrap_or(today);
        Window::between(start_of(first), start_of(today))
    }
}

impl fmt::Display for Average {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            Self::ALL.iter().find(|(_, average)| average == self).map_or("", |(name, _)| name),
        )
    }
}

/// An aggregate function over the values of the last few runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Aggregate {
    Mean,
    Median,
    Min,
    Max,
    /// Of the population, as the metric is.
    Stddev,
}

impl Aggregate {
    pub(crate) const ALL: [(&str, Self); 6] = [
        ("avg", Self::Mean),
        ("mean", Self::Mean),
        ("median", Self::Median),
        ("min", Self::Min),
        ("max", Self::Max),
        ("stddev", Self::Stddev),
    ];

    /// `values` are of one kind, and there is at least one.
    pub(crate) fn of(self, values: &[Value]) -> Result<Value> {
        let mut sorted = Vec::new();
        if !matches!(self, Self::Mean | Self::Stddev) {
            sorted.extend(values);
            sorted.sort_by(|a, b| a.compare(b).unwrap_or(Ordering::Equal));
        }
        let (count, kind) = (values.len(), values.first().map_or("null", Value::kind));
        let number = |value: &Value| {
            value.to_decimal().ok_or_else(|| {
                Error::Invalid(format!(
                    "the value is {kind}, so it has no `{self}`; use `min` or `max`"
                ))
            })
        };
        let mean = |values: &mut dyn Iterator<Item = &Value>, count: usize| {
            Ok::<_, Error>(
                values.map(number).sum::<Result<BigDecimal>>()? / BigDecimal::from(count as u64),
            )
        };
        let outcome = match self {
            Self::Min => return Ok(sorted[0].clone()),
            Self::Max => return Ok(sorted[count - 1].clone()),
            Self::Median if count % 2 == 1 || sorted[0].to_float().is_none() => {
                return Ok(sorted[(count - 1) / 2].clone());
            }
            Self::Median => mean(&mut sorted[count / 2 - 1..=count / 2].iter().copied(), 2)?,
            Self::Mean => mean(&mut values.iter(), count)?,
            Self::Stddev => {
                let mean = mean(&mut values.iter(), count)?.with_prec(50);
                let squares = values.iter().map(|value| Ok((number(value)? - &mean).square()));
                (squares.sum::<Result<BigDecimal>>()? / BigDecimal::from(count as u64))
                    .sqrt()
                    .unwrap_or_default()
            }
        };
        Ok(match values[0] {
            Value::Duration(_) => {
                Value::Duration((outcome * BigDecimal::from(SECOND)).to_i128().unwrap_or(i128::MAX))
            }
            _ => Value::quotient(&outcome),
        })
    }
}

impl fmt::Display for Aggregate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            Self::ALL.iter().find(|(_, reducer)| reducer == self).map_or("", |(name, _)| name),
        )
    }
}
