//! Telling a retry from a new run, so that data is never its own baseline.
//!
//! A retry is judged against the runs before its first attempt, and so gets that attempt's verdict.
//! It is recorded, but is no part of later baselines. docs/history.md has the rules.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, TimeDelta, Utc};
use dq_analyzers::internal::GroupId;
use dq_analyzers::{Kind, Measurement};
use dq_core::{Metric, Result, Value};
use dq_repository::{Run, Series, StoredMetric};

use super::basis::Basis;
use super::bind::BoundSuite;
use super::history;
use super::item::Item;
use super::measured::Measurements;

/// How long after the first attempt has ended a run with no time of its own is a retry, whatever the
/// verdict was. It is short, so that hourly runs on a table that stays the same build history.
const ANY_VERDICT: TimeDelta = TimeDelta::minutes(30);
/// How long a failure stands against runs that name their time. The next day's is a new run.
const DATED_FAILURE: TimeDelta = TimeDelta::hours(12);

/// Rows may come in another order, which changes the last digits of a sum and more of an estimate.
const FLOAT_TOLERANCE: f64 = 1e-9;
const ESTIMATE_TOLERANCE: f64 = 0.02;

/// For each series that a run is a retry of, the time of the first attempt.
pub(super) type Retries = HashMap<Series, DateTime<Utc>>;

/// `measured` has an entry for each of the suite's items, and `rows` are those of the main table.
pub(super) fn find(
    bound: &BoundSuite,
    measured: &[Result<Measurements>],
    rows: u64,
) -> Result<Retries> {
    let mut retries = Retries::new();
    let items = bound.items.iter().zip(measured);
    let mut undecided: Vec<_> = items
        .filter(|(item, _)| item.constraint.needs_history())
        .filter_map(|(item, measured)| Some((item, measured.as_ref().ok()?)))
        .collect();
    // The run before may lack a series, as when a dataset could not be read.
    for earlier in &bound.history.earlier {
        undecided.retain(|(item, _)| earlier.rows == rows || !reads_main_table(bound, item));
        if undecided.is_empty() {
            break;
        }
        let Some(earlier) = bound.history.load(&earlier.key)? else { continue };
        let mut stored = Stored::new();
        for metric in &earlier.metrics {
            stored.entry(&metric.series).or_default().push(metric);
        }
        let changed = changed_tables(bound, measured, &stored);
        undecided.retain(|(item, measured)| {
            if changed.contains(&table_of(item)) && reads_own_table(bound, item) {
                return false;
            }
            let Some(metrics) = stored.get(&item.series) else { return true };
            let first_attempt = metrics[0].retry_of.unwrap_or(earlier.key.at);
            if measures_the_same(bound, item, measured, metrics)
                && is_retry(bound, &earlier, &item.series, first_attempt)
            {
                retries.insert(item.series.clone(), first_attempt);
            }
            false
        });
    }
    Ok(retries)
}

/// The metrics of an earlier run.
type Stored<'a> = HashMap<&'a Series, Vec<&'a StoredMetric>>;

/// The dataset that a rule is on, or `None` for the main table.
fn table_of(item: &Item) -> Option<String> {
    item.constraint.metric.dataset.as_ref().map(|name| name.to_lowercase())
}

fn kind_of(bound: &BoundSuite, item: &Item) -> Option<Kind> {
    let definition = bound.verification.settings.registry.get(&item.constraint.metric.name);
    definition.ok().map(|definition| definition.kind)
}

/// A query need not: it may name only datasets.
fn reads_own_table(bound: &BoundSuite, item: &Item) -> bool {
    let mut words = item.series.metric.split(|c: char| !c.is_alphanumeric() && c != '_');
    kind_of(bound, item) != Some(Kind::Query)
        || words.any(|word| word.eq_ignore_ascii_case("data") || word == "src_table")
}

fn reads_main_table(bound: &BoundSuite, item: &Item) -> bool {
    item.constraint.metric.dataset.is_none() && reads_own_table(bound, item)
}

/// `earlier` is the latest attempt on the same data.
fn is_retry(
    bound: &BoundSuite,
    earlier: &Run,
    series: &Series,
    first_attempt: DateTime<Utc>,
) -> bool {
    let has_failed = earlier.verdicts.iter().any(|verdict| {
        verdict.metric == series.metric && matches!(verdict.status.as_str(), "failure" | "error")
    });
    let waited = bound.history.key.at - first_attempt;
    if bound.verification.is_dated {
        has_failed && waited < DATED_FAILURE
    } else {
        has_failed || waited.as_seconds_f64() - earlier.seconds < ANY_VERDICT.as_seconds_f64()
    }
}

/// The tables that some metric shows to have changed. A metric that rests on anything else that may
/// have changed, such as another table or a variable, shows nothing.
fn changed_tables(
    bound: &BoundSuite,
    measured: &[Result<Measurements>],
    stored: &Stored,
) -> HashSet<Option<String>> {
    let mut changed = HashSet::new();
    for (item, measured) in bound.items.iter().zip(measured) {
        let (Ok(measured), Some(stored)) = (measured, stored.get(&item.series)) else { continue };
        let reads_others = matches!(kind_of(bound, item), Some(Kind::TwoTables | Kind::Query));
        let has_other_variables = item.series.metric.contains("${")
            && !Basis::of(&bound.verification, &item.series).is_stored_as(&stored[0].settings);
        if !reads_others
            && !has_other_variables
            && !item.is_failed_row_share()
            && !measures_the_same(bound, item, measured, stored)
        {
            changed.insert(table_of(item));
        }
    }
    changed
}

fn measures_the_same(
    bound: &BoundSuite,
    item: &Item,
    measured: &Measurements,
    stored: &[&StoredMetric],
) -> bool {
    if item.is_failed_row_share() {
        return true;
    }
    // A run keeps the size of its main table. Of a dataset, only the rows in scope are known.
    let rows_now: u64 = measured.actual.iter().map(|now| now.rows).sum();
    let rows_then: u64 = stored.iter().map(|then| then.rows).sum();
    if item.constraint.metric.dataset.is_some() && rows_now != rows_then {
        return false;
    }
    if item.planned().is_some_and(|metric| bound.plan.depends_on_time(metric)) {
        // An age grows while the newest value, which its detail names, stays the same.
        item.constraint.metric.name != "freshness"
            || are_alike(bound, &measured.actual, stored, |a, b| a.detail == b.detail)
    } else {
        are_alike(bound, &measured.actual, stored, have_same_value)
    }
}

fn are_alike(
    bound: &BoundSuite,
    measurements: &[Measurement],
    stored: &[&StoredMetric],
    is_same: impl Fn(&Metric, &Metric) -> bool,
) -> bool {
    let zone = bound.plan.settings().environment.timezone;
    // A group with no rows is stored only because of how it was judged.
    let mut earlier: HashMap<_, _> = stored
        .iter()
        .filter(|stored| stored.group.is_empty() || stored.rows > 0)
        .map(|stored| (GroupId::of(&history::key_of(stored), zone), &stored.metric))
        .collect();
    let mut now = measurements.iter().filter(|now| now.key.is_empty() || now.rows > 0);
    let is_unchanged = |now: &Measurement| {
        earlier.remove(&GroupId::of(&now.key, zone)).is_some_and(|then| is_same(&now.metric, then))
    };
    now.all(is_unchanged) && earlier.is_empty()
}

fn have_same_value(now: &Metric, then: &Metric) -> bool {
    match (&now.value, &then.value) {
        (Value::Float(a), Value::Float(b)) if a.is_finite() && b.is_finite() => {
            let tolerance = if now.exact { FLOAT_TOLERANCE } else { ESTIMATE_TOLERANCE };
            (a - b).abs() <= tolerance * a.abs().max(b.abs())
        }
        (Value::List(_), Value::List(_)) if !now.exact => true,
        // The extremes of one text column may have been taken both by value and as text.
        (a, b) if !a.is_null() && !b.is_null() && a.kind() != b.kind() => true,
        (a, b) => {
            a.compare(b).map_or_else(|| a.to_string() == b.to_string(), |order| order.is_eq())
        }
    }
}
