use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use dq_core::{Result, Value};

use crate::run::group_key;
use crate::{Point, Query, Repository, Run, RunKey, Series, Window};

/// Runs that last as long as the process.
#[derive(Debug, Default)]
pub struct MemoryRepository(Mutex<BTreeMap<RunKey, Run>>);

impl MemoryRepository {
    fn locked(&self) -> MutexGuard<'_, BTreeMap<RunKey, Run>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn picked<'a>(runs: &'a BTreeMap<RunKey, Run>, query: &'a Query) -> impl Iterator<Item = &'a Run> {
    let is_picked = |run: &&Run| {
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
        self.locked().insert(run.key.clone(), run.over(None));
        Ok(())
    }

    fn append(&self, run: &Run) -> Result<()> {
        let mut runs = self.locked();
        let earlier = runs.remove(&run.key);
        runs.insert(run.key.clone(), run.over(earlier));
        Ok(())
    }

    fn runs(&self, query: &Query) -> Result<Vec<Run>> {
        let is_wanted =
            |metric: &String| query.metric.as_ref().is_none_or(|wanted| wanted == metric);
        let trimmed = |run: &Run| {
            let mut run = run.clone();
            run.metrics.retain(|one| query.metrics && is_wanted(&one.series.metric));
            run.verdicts.retain(|verdict| query.verdicts && is_wanted(&verdict.metric));
            run
        };
        Ok(picked(&self.locked(), query).map(trimmed).collect())
    }

    fn forget(&self, query: &Query) -> Result<u64> {
        let mut runs = self.locked();
        let keys: Vec<_> = picked(&runs, query).map(|run| run.key.clone()).collect();
        Ok(keys.iter().filter_map(|key| runs.remove(key)).count() as u64)
    }

    fn past(
        &self,
        key: &RunKey,
        series: &Series,
        group: &[(String, Value)],
        window: Window,
    ) -> Result<Vec<Point>> {
        let (runs, group) = (self.locked(), group_key(group));
        let query = Query {
            since: window.start,
            ..Query::before(&RunKey { at: window.end_before(key), ..key.clone() })
        };
        let points = picked(&runs, &query).filter_map(|run| {
            let found = run
                .metrics
                .iter()
                .find(|one| one.series == *series && group_key(&one.group) == group)?;
            found
                .is_in_baseline()
                .then(|| Point { at: run.key.at, value: found.metric.value.clone() })
        });
        let mut points: Vec<_> = points.take(window.limit.unwrap_or(usize::MAX)).collect();
        points.reverse();
        Ok(points)
    }
}
