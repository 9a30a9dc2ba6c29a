//! What is kept of a run.

use std::collections::{BTreeMap, HashSet};

use chrono::{DateTime, SubsecRound, Utc};
use dq_core::{Metric, Value};

/// A run with the same key takes the place of the earlier one.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct RunKey {
    /// The run's time, to the microsecond.
    pub at: DateTime<Utc>,
    /// The suite's name.
    pub name: String,
    /// Runs with other tags are in other series.
    pub tags: BTreeMap<String, String>,
}

impl RunKey {
    /// A key with no tags.
    pub fn new(name: impl Into<String>, at: DateTime<Utc>) -> Self {
        Self { at: at.trunc_subsecs(6), name: name.into(), tags: BTreeMap::new() }
    }

    /// Adds tags.
    pub fn with_tags(
        mut self,
        tags: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        self.tags.extend(tags.into_iter().map(|(name, value)| (name.into(), value.into())));
        self
    }
}

/// What was measured, before variables are filled in. With a run's name and tags it makes a series.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Series {
    /// As a rule line with no assertion.
    pub metric: String,
    /// The filters of the tables that it reads, or nothing.
    pub scope: String,
}

impl Series {
    /// `metric` of the rows that `scope` describes.
    pub fn new(metric: impl Into<String>, scope: impl Into<String>) -> Self {
        Self { metric: metric.into(), scope: scope.into() }
    }
}

/// A metric's value in one run, for the whole table or for one group.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct StoredMetric {
    /// What was measured.
    pub series: Series,
    /// What else the value depends on, such as variables. It is reused only if this is the same.
    pub settings: String,
    /// Each column that is grouped by, with the group's value there.
    pub group: Vec<(String, Value)>,
    /// The rows in scope.
    pub rows: u64,
    /// The value.
    pub metric: Metric,
    /// If its run was a retry, the time of the first attempt. Only that attempt is part of baselines.
    pub retry_of: Option<DateTime<Utc>>,
}

impl StoredMetric {
    /// A value for the whole table.
    pub fn new(series: Series, rows: u64, metric: Metric) -> Self {
        Self { series, settings: String::new(), group: Vec::new(), rows, metric, retry_of: None }
    }

    /// Null, NaN and the infinities would spoil every average that they entered, and a retry
    /// would count twice.
    pub(crate) fn is_in_baseline(&self) -> bool {
        self.retry_of.is_none()
            && !self.metric.value.is_null()
            && self.metric.value.to_float().is_none_or(f64::is_finite)
    }
}

/// A group as a JSON object, or nothing for the whole table.
pub(crate) fn group_key(group: &[(String, Value)]) -> String {
    if group.is_empty() { String::new() } else { json(&Value::Record(group.to_vec())) }
}

/// Each [`group_key`] that `group` may be stored under. The key 2 is an integer on a day when a text
/// file has only whole numbers in its column, and 2.0 on other days.
pub(crate) fn group_keys(group: &[(String, Value)]) -> Vec<String> {
    /// Each variant of the key costs a query.
    const MAX_VARIANTS: usize = 16;
    let mut spellings = vec![group.to_vec()];
    for (position, (_, value)) in group.iter().enumerate() {
        let other = match *value {
            Value::Integer(whole) if whole.unsigned_abs() < 1 << 53 => Value::Float(whole as f64),
            Value::Float(float) if float.fract() == 0.0 && float.abs() < 2f64.powi(53) => {
                Value::Integer(float as i128)
            }
            _ => continue,
        };
        if spellings.len() < MAX_VARIANTS {
            let mut others = spellings.clone();
            others.iter_mut().for_each(|spelling| spelling[position].1 = other.clone());
            spellings.extend(others);
        }
    }
    spellings.iter().map(|spelling| group_key(spelling)).collect()
}

pub(crate) fn json(value: &Value) -> String {
    serde_json::to_string(&value.json()).unwrap_or_else(|_| value.to_string())
}

/// How one constraint ended.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
#[doc(alias = "constraint result")]
pub struct Verdict {
    /// The name of its check.
    pub check: String,
    /// `error` or `warning`.
    pub level: String,
    /// As a rule line.
    pub rule: String,
    /// The name that the suite gives it.
    pub name: Option<String>,
    /// As [`Series::metric`].
    pub metric: String,
    /// `success`, `failure`, `skipped` or `error`.
    pub status: String,
    /// False if it was only measured.
    pub judged: bool,
    /// The value that was judged.
    pub actual: Value,
    /// What it was compared with.
    pub expected: Value,
    /// The least and the greatest value that would have passed, where those are numbers.
    pub range: [Option<f64>; 2],
    /// A `fail_if`'s formula, or an anomaly's strategy.
    pub formula: Option<String>,
    /// Such as `>=` or `between`.
    pub operator: Option<String>,
    /// What follows the operator.
    pub threshold: Option<String>,
    /// The rows that offend it.
    pub failing_rows: Option<u64>,
    /// The file that those rows were written to.
    pub failed_rows_file: Option<String>,
    /// If it fails, the first of the consecutive runs in which it has failed.
    pub failing_since: Option<DateTime<Utc>>,
    /// The verdict in words.
    pub message: String,
}

/// One run.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Run {
    /// What identifies it.
    pub key: RunKey,
    /// `success`, `warning`, `failure` or `error`; or `measured` if nothing was judged.
    pub status: String,
    /// The rows of the table.
    pub rows: u64,
    /// How long it took.
    pub seconds: f64,
    /// One for each series and group.
    pub metrics: Vec<StoredMetric>,
    /// In the suite's order.
    pub verdicts: Vec<Verdict>,
}

impl Run {
    /// A run that holds nothing yet.
    pub fn new(key: RunKey) -> Self {
        Self {
            key,
            status: "measured".into(),
            rows: 0,
            seconds: 0.0,
            metrics: Vec::new(),
            verdicts: Vec::new(),
        }
    }

    /// This run as it is stored: with what only `earlier` has, and with each metric once, in order.
    pub(crate) fn merged_with(&self, earlier: Option<Run>) -> Self {
        let mut run = self.clone();
        if let Some(earlier) = earlier {
            let fresh: HashSet<_> = self.metrics.iter().map(|metric| &metric.series).collect();
            run.metrics.extend(
                earlier.metrics.into_iter().filter(|metric| !fresh.contains(&metric.series)),
            );
            if run.verdicts.is_empty() {
                (run.verdicts, run.status) = (earlier.verdicts, earlier.status);
            }
        }
        let mut seen = HashSet::new();
        run.metrics.retain(|metric| seen.insert((metric.series.clone(), group_key(&metric.group))));
        run
    }
}
