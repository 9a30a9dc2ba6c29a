//! What a run takes from the repository: baselines, the run before, and metrics to reuse.

use std::collections::HashMap;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use dq_analyzers::{Kind, Measurement, MetricSpec};
use dq_core::{Error, Result, Value};
use dq_repository::{Point, Query, Repository, Reuse, Run, RunKey, Series, StoredMetric, Window};

use super::Verification;
use super::basis::Basis;
use super::item::Item;
use crate::{Report, Status, TableSpec, syntax};

/// Runs that only stored a profile, or could not start, may lie between two that judged.
const LOOKED_AT: usize = 50;

pub(super) struct EarlierRuns {
    pub(super) repository: Option<Arc<dyn Repository>>,
    pub(super) key: RunKey,
    /// The latest runs that judged anything, newest first, without their metrics and verdicts.
    pub(super) earlier: Vec<Run>,
    /// The first of those, with its verdicts.
    pub(super) previous: Option<Run>,
    /// How that ended, or the run that this one repeats.
    pub(super) previous_status: Option<Status>,
    /// The run with this very key, if its metrics may be reused.
    pub(super) stored: Option<Run>,
    stored_by_series: BySeries,
}

/// The positions of a run's metrics.
type BySeries = HashMap<Series, Vec<usize>>;

fn by_series(run: Option<&Run>) -> BySeries {
    let mut positions = BySeries::new();
    for (position, stored) in run.into_iter().flat_map(|run| &run.metrics).enumerate() {
        positions.entry(stored.series.clone()).or_default().push(position);
    }
    positions
}

/// The series of a metric. Paths, thresholds and the values of variables play no part.
pub(super) fn series(verification: &Verification, spec: &MetricSpec) -> Series {
    let (suite, registry) = (&verification.suite, &verification.settings.registry);
    let mut metric = syntax::print_metric(spec, "", registry);
    metric.extend(spec.dataset.iter().map(|dataset| format!(" in {dataset}")));
    let filters = |table: &TableSpec| {
        table.filters.iter().map(|sql| sql.trim()).collect::<Vec<_>>().join(" and ")
    };
    let reads_others = registry
        .get(&spec.name)
        .is_ok_and(|definition| matches!(definition.kind, Kind::TwoTables | Kind::Query));
    let others = suite.datasets.iter().filter(|(name, table)| {
        !table.filters.is_empty()
            && (reads_others
                || spec.dataset.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(name)))
    });
    let others = others.map(|(name, table)| format!("{name}: {}", filters(table)));
    let scope: Vec<_> =
        [filters(&suite.data)].into_iter().filter(|own| !own.is_empty()).chain(others).collect();
    Series::new(metric, scope.join("; "))
}

fn group(item: &Item, key: &[Value]) -> Vec<(String, Value)> {
    item.constraint.metric.group_by.iter().cloned().zip(key.iter().cloned()).collect()
}

pub(super) fn key_of(stored: &StoredMetric) -> Vec<Value> {
    stored.group.iter().map(|(_, value)| value.clone()).collect()
}

/// `None` if the run judged nothing.
fn status(run: &Run) -> Option<Status> {
    [Status::Success, Status::Warning, Status::Failure, Status::Error]
        .into_iter()
        .find(|status| status.to_string() == run.status)
}

/// Any other run takes some time.
fn is_unstarted(run: &Run) -> bool {
    status(run) == Some(Status::Error) && run.seconds == 0.0
}

impl Report {
    /// Keeps the status of a report [of an error](Self::of_error), so that the next run knows that it
    /// is a change, and fills in that of the run before. It replaces no run, and holds no metric.
    pub fn record_as_unstarted(&mut self, repository: &dyn Repository) -> Result<()> {
        let key = RunKey::new(&self.name, self.at).with_tags(self.tags.clone());
        let repeated = repository.runs(&Query::of(&key))?;
        self.previous_status = repeated
            .iter()
            .chain(&repository.runs(&Query::before(&key).newest(LOOKED_AT))?)
            .find_map(status);
        let mut run = Run::new(key);
        run.status = Status::Error.to_string();
        if repeated.is_empty() { repository.save(&run) } else { Ok(()) }
    }
}

impl EarlierRuns {
    pub(super) fn of(verification: &Verification) -> Result<Self> {
        let (suite, repository) = (&verification.suite, verification.repository.clone());
        let key = RunKey::new(&suite.name, verification.settings.environment.now)
            .with_tags(verification.tags.clone());
        let mut history = Self {
            repository,
            key,
            earlier: Vec::new(),
            previous: None,
            previous_status: None,
            stored: None,
            stored_by_series: BySeries::new(),
        };
        let mut constraints = suite.checks.iter().flat_map(|check| &check.constraints);
        let Some(repository) = &history.repository else {
            return match constraints.any(|constraint| constraint.needs_history())
                || verification.reuse != Reuse::Never
            {
                true => {
                    Err(Error::Invalid("this run needs earlier ones, but has no repository".into()))
                }
                false => Ok(history),
            };
        };
        // If the repository cannot be read, the rules that need it say so, and the others still run.
        let mut earlier =
            repository.runs(&Query::before(&history.key).newest(LOOKED_AT)).unwrap_or_default();
        let repeated = repository.runs(&Query::of(&history.key)).unwrap_or_default();
        history.previous_status = repeated.iter().chain(&earlier).find_map(status);
        earlier.retain(|run| status(run).is_some() && !is_unstarted(run));
        if let Some(previous) = earlier.first() {
            let query = Query::of(&previous.key).with_verdicts();
            history.previous = repository.runs(&query).unwrap_or_default().pop();
        }
        history.earlier = earlier;
        if verification.reuse != Reuse::Never {
            history.stored = repository.load(&history.key)?;
            history.stored_by_series = by_series(history.stored.as_ref());
        }
        Ok(history)
    }

    /// The run with `key`, whole.
    pub(super) fn load(&self, key: &RunKey) -> Result<Option<Run>> {
        self.repository.as_ref().map_or(Ok(None), |repository| repository.load(key))
    }

    fn key_at(&self, at: DateTime<Utc>) -> RunKey {
        RunKey::new(&self.key.name, at).with_tags(self.key.tags.clone())
    }

    /// The values of one group of `item` in the runs `before` a time.
    pub(super) fn past(
        &self,
        item: &Item,
        key: &[Value],
        window: Window,
        before: DateTime<Utc>,
    ) -> Result<Vec<Point>> {
        let Some(repository) = &self.repository else { return Ok(Vec::new()) };
        repository.past(&self.key_at(before), &item.series, &group(item, key), window)
    }

    /// The keys of the groups that `item` had when it was last measured `before` a time.
    pub(super) fn groups(&self, item: &Item, before: DateTime<Utc>) -> Result<Vec<Vec<Value>>> {
        let Some(repository) = &self.repository else { return Ok(Vec::new()) };
        let mut query = Query::before(&self.key_at(before)).newest(1).with_metrics();
        query.metric = Some(item.series.metric.clone());
        let runs = repository.runs(&query)?;
        let metrics = runs.iter().flat_map(|run| &run.metrics);
        Ok(metrics.filter(|stored| stored.series == item.series).map(key_of).collect())
    }

    pub(super) fn reusable(
        &self,
        verification: &Verification,
        spec: &MetricSpec,
    ) -> Option<Vec<Measurement>> {
        let (run, series) = (self.stored.as_ref()?, series(verification, spec));
        let (stored, basis) = (
            self.stored_by_series.get(&series)?.iter().map(|position| &run.metrics[*position]),
            Basis::of(verification, &series),
        );
        stored
            .map(|stored| {
                basis
                    .is_stored_as(&stored.settings)
                    .then(|| Measurement::known(key_of(stored), stored.rows, stored.metric.clone()))
            })
            .collect()
    }

    pub(super) fn not_stored(&self) -> Error {
        let (name, at) = (&self.key.name, Value::from(self.key.at));
        Error::Invalid(match self.stored {
            Some(_) => format!(
                "its metric is not stored with the run of `{name}` at {at}, and --reuse=required computes nothing"
            ),
            None => format!(
                "there is no run of `{name}` at {at} with these tags to reuse; check --at, --name and --tag"
            ),
        })
    }
}
