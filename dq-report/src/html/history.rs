//! The page of stored runs: a trend for each rule, and the table of results.

use std::collections::{BTreeSet, HashMap};

use dq_checks::{TrendPoint, rounded};
use dq_core::names::{counted, grouped};
use dq_core::{Result, Value};
use dq_repository::{Run, Verdict};
use serde_json::{Value as Json, json};

use super::chart::chart;
use crate::summary::{self, ResultKind};
use crate::templates;

/// A longer table is slow to open. Problems are the last to be left out.
const MAX_RESULTS: usize = 3000;

fn suite(run: &Run) -> String {
    format!("{} {}", run.key.name, summary::tags(&run.key.tags)).trim_end().to_owned()
}

fn shown(value: &Value) -> String {
    if value.is_null() { String::new() } else { rounded(value) }
}

fn result(run: &Run, verdict: &Verdict) -> Json {
    let kind = ResultKind::of_stored(verdict);
    let expected = match verdict.range.map(|end| end.map(|end| rounded(&end.into()))) {
        [Some(low), Some(high)] if verdict.expected.is_null() => format!("{low} to {high}"),
        _ => shown(&verdict.expected),
    };
    let change = verdict.failing_since.map(|since| {
        if since == run.key.at {
            "new".into()
        } else {
            format!("failing since {}", summary::short_time(since))
        }
    });
    json!({
        "kind": kind.key(),
        "word": kind.word(),
        "suite": suite(run),
        "label": verdict.name.as_ref().unwrap_or(&verdict.rule),
        "change": change,
        "message": kind.is_problem().then_some(&verdict.message),
        "actual": shown(&verdict.actual),
        "expected": expected,
        "formula": verdict.formula,
        "operator": verdict.operator,
        "threshold": verdict.threshold,
        "strategy": if verdict.level == "warning" { "alert" } else { "block" },
        "at": summary::short_time(run.key.at),
        "file": verdict.failed_rows_file,
    })
}

/// For each rule, its newest result with a chart of them all. The worst come first.
fn trends(runs: &[Run]) -> Vec<Json> {
    let mut rules = Vec::new();
    let mut positions = HashMap::new();
    for run in runs {
        let mut repeats = HashMap::new();
        for verdict in &run.verdicts {
            let rule = (&run.key.name, &run.key.tags, &verdict.check, &verdict.metric);
            let repeat = *repeats.entry(rule).and_modify(|repeat| *repeat += 1).or_insert(0);
            let position = *positions.entry((rule, repeat)).or_insert_with(|| {
                rules.push((run, verdict, Vec::new()));
                rules.len() - 1
            });
            rules[position].2.push(TrendPoint::of(run.key.at, verdict));
        }
    }
    rules.sort_by_key(|(_, newest, _)| ResultKind::of_stored(newest));
    let trend = |(run, newest, mut points): (&Run, &Verdict, Vec<TrendPoint>)| {
        points.reverse();
        let mut trend = result(run, newest);
        trend["chart"] = json!(chart(
            &points,
            newest.message.split([',', ';']).next().is_some_and(|value| value.ends_with('%'))
        ));
        trend["record"] = format!(
            "failed in {} of {}",
            points.iter().filter(|point| point.has_failed).count(),
            counted(points.len() as u64, "run")
        )
        .into();
        trend
    };
    rules.into_iter().map(trend).collect()
}

/// `runs` are newest first.
pub(crate) fn history_html(runs: &[Run], has_more: bool) -> Result<String> {
    let mut kept: Vec<_> = runs
        .iter()
        .flat_map(|run| run.verdicts.iter().map(move |verdict| (run, verdict)))
        .enumerate()
        .collect();
    let all = kept.len();
    kept.sort_by_key(|(_, (_, verdict))| !ResultKind::of_stored(verdict).is_problem());
    kept.truncate(MAX_RESULTS);
    kept.sort_by_key(|(position, _)| *position);
    let results: Vec<_> =
        kept.into_iter().map(|(_, (run, verdict))| result(run, verdict)).collect();

    let cut = (all > MAX_RESULTS).then(|| {
        format!(
            "the table has {} of {} results, problems and the newest first; --format csv gives all",
            grouped(MAX_RESULTS as u64),
            grouped(all as u64)
        )
    });
    let older = has_more.then(|| "older runs are left out; --limit shows more".to_owned());
    let span = runs.last().zip(runs.first()).map(|(first, last)| {
        format!("{} to {}", summary::short_time(first.key.at), summary::short_time(last.key.at))
    });
    templates::render(
        "history.html",
        json!({
            "title": "History",
            "summary": counted(runs.len() as u64, "run"),
            "facts": [span],
            "filters": super::filters(ResultKind::ALL.map(|kind| (kind.key(), kind.word())), &results),
            "suites": runs.iter().map(suite).collect::<BTreeSet<_>>(),
            "notes": cut.into_iter().chain(older).collect::<Vec<_>>(),
            "trends": trends(runs),
            "results": results,
        }),
    )
}
