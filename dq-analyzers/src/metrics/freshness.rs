use arrow::datatypes::DataType;
use dq_core::text::{DAY, Time};
use dq_core::{Metric, Value};

use crate::measure::Measure;
use crate::plan::Definition;
use crate::spec::Parameter;

pub(crate) const FRESHNESS: Definition = Definition::new(
    "freshness",
    "The time from the newest value to the run's time; in JSON, seconds. A date counts from its \
     start. A newest value in the future fails.",
    &[Parameter::COLUMN],
    |binder| {
        let column = binder.column()?;
        if !matches!(
            column.data_type(),
            DataType::Date32 | DataType::Timestamp(..) | DataType::Null
        ) {
            return Err(column.wrong_type("dates or timestamps"));
        }
        let (now, zone) = (Value::from(binder.environment().now), binder.environment().timezone);
        binder.depends_on_time();
        Ok(Measure::of(binder.extremes(&column), move |extremes| {
            let age = match (&now, &extremes.max) {
                (Value::Timestamp(now), Value::Timestamp(newest)) => now - newest,
                (Value::Timestamp(now), Value::Date(day)) => {
                    now - Time::unzoned(i128::from(*day) * DAY).instant(zone)
                }
                _ => return Metric::new(Value::Null),
            };
            Metric::new(Value::Duration(age))
                .with_detail(Some(format!("the newest value is {}", extremes.max)))
                .with_objection((age < 0).then(|| {
                    format!("the newest value is in the future, after the run's time of {now}")
                }))
        }))
    },
)
.with_example("freshness(ordered) < 36h")
.with_nulls("Nulls are skipped.");
