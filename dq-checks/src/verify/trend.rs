//! The earlier verdicts on each of a report's constraints.

use std::collections::HashMap;

use dq_core::Result;
use dq_repository::{Query, Verdict};

use super::history::EarlierRuns;
use crate::{Outcome, Report, TrendPoint};

pub(super) fn add(history: &EarlierRuns, report: &mut Report, max_runs: usize) -> Result<()> {
    let Some(repository) = &history.repository else { return Ok(()) };
    let mut results: Vec<_> =
        report.checks.iter_mut().flat_map(|check| &mut check.constraints).collect();
    for run in
        repository.runs(&Query::before(&history.key).newest(max_runs).with_verdicts())?.iter().rev()
    {
        // In reverse, so that the first of several is the one that stays.
        let mut verdicts: HashMap<(&str, Option<&str>), &Verdict> = HashMap::new();
        for verdict in run.verdicts.iter().rev() {
            verdicts.insert((&verdict.metric, Some(&verdict.rule)), verdict);
            verdicts.insert((&verdict.metric, None), verdict);
        }
        for result in &mut results {
            // A rule whose threshold was tuned keeps its past.
            let find = |rule| verdicts.get(&(result.series.as_str(), rule)).copied();
            let verdict = find(Some(result.rule.as_str())).or_else(|| find(None));
            result.trend.extend(verdict.map(|verdict| TrendPoint::of(run.key.at, verdict)));
        }
    }
    for result in results.into_iter().filter(|result| !result.trend.is_empty()) {
        let has_failed = result.outcome >= Outcome::Failure;
        result.trend.push(TrendPoint {
            at: report.at,
            value: result.value.clone(),
            range: result.range,
            has_failed,
        });
    }
    Ok(())
}
