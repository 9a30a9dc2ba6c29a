//! What every store of runs can do.

use std::collections::BTreeMap;

use chrono::{DateTime, TimeDelta, Utc};
use dq_core::{Result, Value};

use crate::run::{Run, RunKey, Series};

/// A store of runs. Each call sees whole runs only, and changes everything or nothing.
///
/// Any method that is added later will have a default.
#[doc(alias = "MetricsRepository", alias = "history")]
pub trait Repository: Send + Sync {
    /// Stores `run` in place of any with its key.
    fn save(&self, run: &Run) -> Result<()>;

    /// As [`save`](Self::save), but keeps the earlier run's other metrics, and its verdicts if `run`
    /// has none.
    fn append(&self, run: &Run) -> Result<()>;

    /// The runs that `query` selects, newest first.
    fn runs(&self, query: &Query) -> Result<Vec<Run>>;

    /// Removes the runs that `query` selects, and gives their number.
    fn forget(&self, query: &Query) -> Result<u64>;

    /// The values of a series in the runs before `key` that have its name and tags, oldest first.
    /// Null, NaN and the infinities are left out, and so are [retries](crate::StoredMetric::retry_of).
    fn past(
        &self,
        key: &RunKey,
        series: &Series,
        group: &[(String, Value)],
        window: Window,
    ) -> Result<Vec<Point>>;

    /// The run with `key`.
    fn load(&self, key: &RunKey) -> Result<Option<Run>> {
        Ok(self.runs(&Query::of(key).with_metrics().with_verdicts())?.pop())
    }
}

/// Which runs to take. The default is all of them, without their metrics and verdicts.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Query {
    /// Only runs of this name.
    pub name: Option<String>,
    /// Only runs that have these tags.
    pub tags: BTreeMap<String, String>,
    /// Whether they must have no others.
    pub exact_tags: bool,
    /// Only runs at or after this time.
    pub since: Option<DateTime<Utc>>,
    /// Only runs at or before this time.
    pub until: Option<DateTime<Utc>>,
    /// Only runs that ended so.
    pub status: Option<String>,
    /// Only runs that have this [`Series::metric`], and only that of their metrics and verdicts.
    pub metric: Option<String>,
    /// Only the newest few.
    pub limit: Option<usize>,
    /// Whether to fetch their metrics.
    pub metrics: bool,
    /// Whether to fetch their verdicts.
    pub verdicts: bool,
}

impl Query {
    /// The run with `key`.
    pub fn of(key: &RunKey) -> Self {
        Self { since: Some(key.at), until: Some(key.at), ..Self::before(key) }
    }

    /// The earlier runs with the name and tags of `key`.
    pub fn before(key: &RunKey) -> Self {
        let (name, until) = (Some(key.name.clone()), Some(key.at - TimeDelta::microseconds(1)));
        Self { name, tags: key.tags.clone(), exact_tags: true, until, ..Self::default() }
    }

    /// Sets [`limit`](Self::limit).
    pub fn newest(self, runs: usize) -> Self {
        Self { limit: Some(runs), ..self }
    }

    /// Sets [`metrics`](Self::metrics).
    pub fn with_metrics(self) -> Self {
        Self { metrics: true, ..self }
    }

    /// Sets [`verdicts`](Self::verdicts).
    pub fn with_verdicts(self) -> Self {
        Self { verdicts: true, ..self }
    }
}

/// Which of the earlier values of a series to take.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Window {
    /// Its start, inclusive.
    pub start: Option<DateTime<Utc>>,
    /// Its end, exclusive.
    pub end: Option<DateTime<Utc>>,
    /// Only the newest few.
    pub limit: Option<usize>,
}

impl Window {
    /// The newest `count` values.
    pub fn last(count: usize) -> Self {
        Self { start: None, end: None, limit: Some(count) }
    }

    /// The values from `start` up to, but without, `end`.
    pub fn between(start: DateTime<Utc>, end: DateTime<Utc>) -> Self {
        Self { start: Some(start), end: Some(end), limit: None }
    }

    pub(crate) fn end_before(self, key: &RunKey) -> DateTime<Utc> {
        self.end.map_or(key.at, |end| end.min(key.at))
    }
}

/// An earlier value of a series.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Point {
    /// The time of its run.
    pub at: DateTime<Utc>,
    /// The value.
    pub value: Value,
}

impl Point {
    /// The `value` of the run at a time.
    pub fn new(at: DateTime<Utc>, value: Value) -> Self {
        Self { at, value }
    }
}

/// Whether to take metrics from the run that is stored under the same key.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reuse {
    /// Compute them all.
    #[default]
    Never,
    /// Compute only those that are not stored.
    Available,
    /// Compute none, and fail if one is not stored.
    Required,
}
