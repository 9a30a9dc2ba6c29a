use arrow::array::Array;
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::DataType;
use dq_core::text::{DAY, SECOND, Time, TimeFormat, unambiguous_time};
use dq_core::{Comparison, Error, Metric, Numbers, Result, RowEvidence, Value};

use super::predicates::{of_text, of_values, rows_that, within};
use crate::measure::Measure;
use crate::plan::{Binder, Definition};
use crate::spec::{Nulls, Parameter, ParameterKind};
use crate::states::GroupedTestCounts;

pub(crate) const TIME_RANGE_COUNT: Definition = Definition::new(
    "time_range_count",
    "The rows from `begin` to `end`, both included, to the second. These are the good rows: the \
     offenders are the others, nulls and text that is no time among them.",
    &[
        Parameter::COLUMN,
        Parameter::required(
            "begin",
            ParameterKind::Value,
            "The first time. A day means its midnight.",
        ),
        Parameter::required(
            "end",
            ParameterKind::Value,
            "The last time. A day means its midnight.",
        ),
        Parameter::optional(
            "format",
            ParameterKind::TimeFormat,
            "Reads both bounds, and the column if it is text. Default: any common spelling.",
        ),
    ],
    time_range_count,
)
.with_example("time_range_count(ordered, '2024-01-01', '2024-12-31') > 0")
.with_nulls("A null is outside the range.")
.in_dolphinscheduler(&["timeliness_check"]);

fn time_range_count(binder: &mut Binder) -> Result<Measure> {
    let zone = binder.environment().timezone;
    let pattern = binder.text("format").unwrap_or_default();
    let format = binder.text("format").map(TimeFormat::new).transpose()?;
    let read = move |text: &str| {
        let time =
            format.as_ref().map_or_else(|| unambiguous_time(text), |format| format.parse(text));
        time.map(|time| time.instant(zone))
    };
    let bound = |name: &str| {
        let text = binder.required(name)?;
        let spelling = if pattern.is_empty() { "such as 2024-01-31 23:59:59" } else { pattern };
        read(text).ok_or_else(|| {
            Error::Invalid(format!(
                "`{name}` is `{text}`, which is not a time of the form {spelling}"
            ))
        })
    };
    let (begin, end) = (bound("begin")?, bound("end")?);
    if begin > end {
        return Err(Error::Invalid("`begin` is after `end`".into()));
    }
    // The whole of the last second is inside.
    let inside = begin.div_euclid(SECOND) * SECOND..(end.div_euclid(SECOND) + 1) * SECOND;
    let identity = format!(
        "from {} until {} as '{pattern}'",
        Value::Timestamp(inside.start),
        Value::Timestamp(inside.end)
    );

    // Only a format can say what dates such as 03/04/2024 mean.
    let column = if pattern.is_empty() { binder.column()? } else { binder.any_column()? };
    let is_readable = column.clone().readable().is_ok();
    let test = match column.data_type() {
        DataType::Timestamp(..) if is_readable => {
            let conditions = vec![
                (Comparison::GreaterOrEqual, Value::Timestamp(inside.start)),
                (Comparison::Less, Value::Timestamp(inside.end)),
            ];
            within(&column, conditions).1
        }
        DataType::Date32 if is_readable => of_values(&column, move |array| {
            let days = Numbers::of(array)?.to_floats(0);
            Ok(BooleanBuffer::collect_bool(days.len(), |row| {
                inside.contains(&Time::unzoned(days[row] as i128 * DAY).instant(zone))
            }))
        }),
        _ => {
            let (spelling, has_format) = (column.spelling(), !pattern.is_empty());
            let read = move |text: &str| {
                if has_format { read(text) } else { Some(spelling.time(text)?.instant(zone)) }
            };
            of_text(&binder.text_column()?, move |texts| {
                Ok(BooleanBuffer::collect_bool(texts.len(), |row| {
                    read(texts.value(row)).is_some_and(|time| inside.contains(&time))
                }))
            })
        }
    };
    Ok(Measure::of_count::<GroupedTestCounts>(binder.test_count(&identity, &test), |counts| {
        let (inside, outside) = counts.split(Nulls::Fail);
        Metric::new(inside.rows).with_evidence(RowEvidence::BadRows(outside))
    })
    .with_offenders(move |_| Ok(rows_that(false, &test, Nulls::Fail))))
}
