//! The earlier verdicts on each of a report's constraints.

use std::collections::HashMap;

use dq_core::Result;
use dq_repository::{Query, Verdict};

use super::history::History;
use crate::{Outcome, Report, TrendPoint};

pub(super) fn add(history: &History, report: &mut Report, most_runs: usize) -> Result<()> {
    let Some(repository) = &history.repository else { return Ok(()) };
    let mut results: Vec<_> =
        report.checks.iter_mut().flat_map(|check| &mut check.constraints).collect();
    for run in repository
        .runs(&Query::before(&history.key).newest(most_runs).with_verdicts())?
        .iter()
        .rev()
    {
        let mut by_series: HashMap<&str, Vec<&Verdict>> = HashMap::new();
        run.verdicts
            .iter()
            .for_each(|verdict| by_series.entry(&verdict.metric).or_default().push(verdict));
        for result in &mut results {
            // A rule whose threshold was tuned keeps its past.
            let alike = by_series.get(result.series.as_str()).map_or(&[][..], Vec::as_slice);
            let verdict =
                alike.iter().find(|verdict| verdict.rule == result.rule).or(alike.first());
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
