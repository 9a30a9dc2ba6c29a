//! The store in memory.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, MutexGuard, PoisonError};

use dq_core::{Result, Value};

use crate::repository::{Point, Query, Repository, Window};
use crate::run::{Run, RunKey, Series, group_key, group_keys};

/// Runs that last as long as the process.
#[derive(Debug, Default)]
pub struct MemoryRepository(Mutex<BTreeMap<RunKey, IndexedRun>>);

#[derive(Debug)]
struct IndexedRun {
    run: Run,
    /// The position of each series and group among the run's metrics, since each group asks for its own.
    positions: HashMap<(Series, String), usize>,
}

impl IndexedRun {
    fn new(run: Run) -> Self {
        let keys = run.metrics.iter().map(|one| (one.series.clone(), group_key(&one.group)));
        Self { positions: keys.zip(0..).collect(), run }
    }
}

impl MemoryRepository {
    fn locked(&self) -> MutexGuard<'_, BTreeMap<RunKey, IndexedRun>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn matching<'a>(
    runs: &'a BTreeMap<RunKey, IndexedRun>,
    query: &'a Query,
) -> impl Iterator<Item = &'a IndexedRun> {
    let is_picked = |IndexedRun { run, .. }: &&IndexedRun| {
        let RunKey { at, name, tags } = &run.key;
        query.name.as_ref().is_none_or(|wanted| wanted == name)
            && query.tags.iter().all(|(tag, value)| tags.get(tag) == Some(value))
            && (!query.exact_tags || tags.len() == query.tags.len())
            && query.since.is_none_or(|since| *at >= since)
            && query.until.is_none_or(|until| *at <= until)
            && query.status.as_ref().is_none_or(|wanted| *wanted == run.status)
            && query
                .metric
                .as_ref()
                .is_none_or(|wanted| run.metrics.iter().any(|one| one.series.metric == *wanted))
    };
    runs.values().rev().filter(is_picked).take(query.limit.unwrap_or(usize::MAX))
}

impl Repository for MemoryRepository {
    fn save(&self, run: &Run) -> Result<()> {
        self.locked().insert(run.key.clone(), IndexedRun::new(run.merged_with(None)));
        Ok(())
    }

    fn append(&self, run: &Run) -> Result<()> {
        let mut runs = self.locked();
        let earlier = runs.remove(&run.key).map(|kept| kept.run);
        runs.insert(run.key.clone(), IndexedRun::new(run.merged_with(earlier)));
        Ok(())
    }

    fn runs(&self, query: &Query) -> Result<Vec<Run>> {
        let is_wanted =
            |metric: &String| query.metric.as_ref().is_none_or(|wanted| wanted == metric);
        let trimmed = |kept: &IndexedRun| {
            let mut run = kept.run.clone();
            run.metrics.retain(|one| query.metrics && is_wanted(&one.series.metric));
            run.verdicts.retain(|verdict| query.verdicts && is_wanted(&verdict.metric));
            run
        };
        Ok(matching(&self.locked(), query).map(trimmed).collect())
    }

    fn forget(&self, query: &Query) -> Result<u64> {
        let mut runs = self.locked();
        let keys: Vec<_> = matching(&runs, query).map(|kept| kept.run.key.clone()).collect();
        Ok(keys.iter().filter_map(|key| runs.remove(key)).count() as u64)
    }

    fn past(
        &self,
        key: &RunKey,
        series: &Series,
        group: &[(String, Value)],
        window: Window,
    ) -> Result<Vec<Point>> {
        let wanted: Vec<_> =
            group_keys(group).into_iter().map(|key| (series.clone(), key)).collect();
        let runs = self.locked();
        let query = Query {
            since: window.start,
            ..Query::before(&RunKey { at: window.end_before(key), ..key.clone() })
        };
        let points = matching(&runs, &query).filter_map(|IndexedRun { run, positions }| {
            let found = &run.metrics[*wanted.iter().find_map(|key| positions.get(key))?];
            found
                .is_in_baseline()
                .then(|| Point { at: run.key.at, value: found.metric.value.clone() })
        });
        let mut points: Vec<_> = points.take(window.limit.unwrap_or(usize::MAX)).collect();
        points.reverse();
        Ok(points)
    }
}
