//! Runs, metrics and verdicts as rows, and back.
//!
//! A value is stored twice: as text and a number for people's queries, which dq never reads, and in
//! `typed` with its type and every digit.

use std::collections::BTreeMap;

use chrono::DateTime;
use dq_core::{Metric, Value};
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::database::{Cell, Row};
use crate::repository::Point;
use crate::run::{Run, RunKey, Series, StoredMetric, Verdict, group_key, json};

pub(super) const RUN: &str = "name, run_at, tags, status, row_count, seconds";
pub(super) const METRIC: &str = "metric, scope, row_count, typed";
pub(super) const METRIC_COPIES: &str =
    "series, run_at, in_baseline, group_key, number, value, exact";
pub(super) const VERDICT: &str = "typed, check_name, level, rule, name, metric, status, judged, range_low, \
    range_high, formula, operator, threshold, failing_rows, failed_rows_file, failing_since, message";
pub(super) const VERDICT_COPIES: &str = "actual, actual_number, expected, expected_number";

macro_rules! row {
    ($($value:expr),* $(,)?) => { vec![$(Cell::from($value.clone())),*] };
}

pub(super) fn tags(tags: &BTreeMap<String, String>) -> String {
    json(&Value::Record(
        tags.iter().map(|(name, value)| (name.clone(), value.as_str().into())).collect(),
    ))
}

/// A hash, since an index cannot hold a long query.
pub(super) fn series(key: &RunKey, series: &Series, group: &str) -> i64 {
    xxh3_64(&typed(&(&key.name, &key.tags, &series.metric, &series.scope, group))) as i64
}

/// Writing to memory cannot fail for these types.
fn typed(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).unwrap_or_default()
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::List(_) | Value::Record(_) => Some(json(value)),
        plain => Some(plain.to_string()),
    }
}

pub(super) fn of_run(run: &Run) -> Vec<Cell> {
    row![run.key.name, run.key.at, tags(&run.key.tags), run.status, run.rows, run.seconds]
}

pub(super) fn run(row: &mut Row) -> Option<Run> {
    let key = RunKey {
        name: row.get()?,
        at: row.get()?,
        tags: serde_json::from_str(&row.get::<String>()?).ok()?,
    };
    Some(Run { status: row.get()?, rows: row.get()?, seconds: row.get()?, ..Run::new(key) })
}

pub(super) fn of_metric(key: &RunKey, stored: &StoredMetric) -> Vec<Cell> {
    let (StoredMetric { metric, settings, group, .. }, group_key) =
        (stored, group_key(&stored.group));
    let mut typed_metric = typed(&(metric, group, settings));
    // It comes last, where a reader that does not know of it never looks.
    if let Some(first_attempt) = stored.retry_of {
        typed_metric.extend(typed(&first_attempt.timestamp_micros()));
    }
    row![
        stored.series.metric,
        stored.series.scope,
        stored.rows,
        typed_metric,
        series(key, &stored.series, &group_key),
        key.at,
        stored.is_in_baseline(),
        group_key,
        metric.value.to_float(),
        text(&metric.value),
        metric.exact,
    ]
}

pub(super) fn metric(row: &mut Row) -> Option<StoredMetric> {
    let (series, rows) = (Series { metric: row.get()?, scope: row.get()? }, row.get()?);
    let typed = row.get::<Vec<u8>>()?;
    let ((metric, group, settings), rest) = postcard::take_from_bytes(&typed).ok()?;
    let retry_of = match rest {
        [] => None,
        time => Some(DateTime::from_timestamp_micros(postcard::from_bytes(time).ok()?)?),
    };
    Some(StoredMetric { series, settings, group, rows, metric, retry_of })
}

pub(super) fn point(row: &mut Row) -> Option<Point> {
    Some(Point {
        at: row.get()?,
        value: postcard::from_bytes::<Metric>(&row.get::<Vec<u8>>()?).ok()?.value,
    })
}

pub(super) fn of_verdict(verdict: &Verdict) -> Vec<Cell> {
    row![
        typed(&(&verdict.actual, &verdict.expected)),
        verdict.check,
        verdict.level,
        verdict.rule,
        verdict.name,
        verdict.metric,
        verdict.status,
        verdict.judged,
        verdict.range[0],
        verdict.range[1],
        verdict.formula,
        verdict.operator,
        verdict.threshold,
        verdict.failing_rows,
        verdict.failed_rows_file,
        verdict.failing_since,
        verdict.message,
        text(&verdict.actual),
        verdict.actual.to_float(),
        text(&verdict.expected),
        verdict.expected.to_float(),
    ]
}

pub(super) fn verdict(row: &mut Row) -> Option<Verdict> {
    let (actual, expected) = postcard::from_bytes(&row.get::<Vec<u8>>()?).ok()?;
    Some(Verdict {
        actual,
        expected,
        check: row.get()?,
        level: row.get()?,
        rule: row.get()?,
        name: row.get(),
        metric: row.get()?,
        status: row.get()?,
        judged: row.get()?,
        range: [row.get(), row.get()],
        formula: row.get(),
        operator: row.get(),
        threshold: row.get(),
        failing_rows: row.get(),
        failed_rows_file: row.get(),
        failing_since: row.get(),
        message: row.get()?,
    })
}
