use std::collections::BTreeMap;

use dq_core::Value;
use dq_repository::{Run, Verdict};
use serde::Serialize;

use super::{History, Observation};
use crate::json::{Range, as_json, text, time};

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    format_version: u32,
    #[serde(flatten)]
    content: Content<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Content<'a> {
    Runs(Vec<ListedRun<'a>>),
    Series(Vec<Series<'a>>),
}

#[derive(Serialize)]
struct ListedRun<'a> {
    name: &'a str,
    at: String,
    tags: &'a BTreeMap<String, String>,
    status: &'a str,
    rows: u64,
    seconds: f64,
    verdicts: Vec<ListedVerdict<'a>>,
}

#[derive(Serialize)]
struct ListedVerdict<'a> {
    check: &'a str,
    level: &'a str,
    rule: &'a str,
    name: &'a Option<String>,
    status: &'a str,
    judged: bool,
    #[serde(serialize_with = "as_json")]
    value: &'a Value,
    #[serde(serialize_with = "as_json")]
    expected: &'a Value,
    expected_range: Option<Range>,
    formula: &'a Option<String>,
    operator: &'a Option<String>,
    threshold: &'a Option<String>,
    failing_rows: Option<u64>,
    failed_rows_file: &'a Option<String>,
    failing_since: Option<String>,
    message: &'a str,
}

#[derive(Serialize)]
struct Series<'a> {
    name: &'a str,
    tags: &'a BTreeMap<String, String>,
    metric: &'a str,
    scope: &'a str,
    #[serde(serialize_with = "as_json")]
    group: Value,
    points: Vec<Point<'a>>,
}

#[derive(Serialize)]
struct Point<'a> {
    at: String,
    #[serde(serialize_with = "as_json")]
    value: &'a Value,
    exact: bool,
    status: Option<&'a str>,
}

fn run(run: &Run) -> ListedRun<'_> {
    let (key, verdicts) = (&run.key, run.verdicts.iter().map(verdict).collect());
    ListedRun {
        name: &key.name,
        at: time(key.at),
        tags: &key.tags,
        status: &run.status,
        rows: run.rows,
        seconds: run.seconds,
        verdicts,
    }
}

fn verdict(verdict: &Verdict) -> ListedVerdict<'_> {
    ListedVerdict {
        check: &verdict.check,
        level: &verdict.level,
        rule: &verdict.rule,
        name: &verdict.name,
        status: &verdict.status,
        judged: verdict.judged,
        value: &verdict.actual,
        expected: &verdict.expected,
        expected_range: Range::of(verdict.range),
        formula: &verdict.formula,
        operator: &verdict.operator,
        threshold: &verdict.threshold,
        failing_rows: verdict.failing_rows,
        failed_rows_file: &verdict.failed_rows_file,
        failing_since: verdict.failing_since.map(time),
        message: &verdict.message,
    }
}

fn series<'a>(observations: &[Observation<'a>]) -> Option<Series<'a>> {
    let point = |Observation { run, stored, verdict }: &Observation<'a>| Point {
        at: time(run.key.at),
        value: &stored.metric.value,
        exact: stored.metric.exact,
        status: verdict.map(|verdict| verdict.status.as_str()),
    };
    let Observation { run, stored, .. } = observations.first()?;
    Some(Series {
        name: &run.key.name,
        tags: &run.key.tags,
        metric: &stored.series.metric,
        scope: &stored.series.scope,
        group: Value::Record(stored.group.clone()),
        points: observations.iter().map(point).collect(),
    })
}

impl History {
    /// For programs, oldest first.
    pub fn json(&self) -> String {
        let content = match self.is_of_metric {
            true => Content::Series(
                self.series().iter().filter_map(|observations| series(observations)).collect(),
            ),
            false => Content::Runs(self.runs.iter().rev().map(run).collect()),
        };
        text(&Document { format_version: FORMAT_VERSION, content })
    }
}
