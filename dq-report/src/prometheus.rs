//! Prometheus's text format, for the node exporter's textfile collector.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use dq_checks::{Change, ConstraintResult, Report, Status};

use crate::summary::ResultKind;
use crate::text::printable;

/// The labels of each sample, with its value if it has one.
type Samples = Vec<(String, Option<f64>)>;

fn label(name: &str, value: &str) -> String {
    format!("{name}=\"{}\"", printable(value).replace('\\', "\\\\").replace('"', "\\\""))
}

/// `wanted`, with a number after it if that is taken. A repeat would make the collector drop the file.
/// Each name in `taken` has the last number that was put after it.
fn unique(
    wanted: String,
    numbered: impl Fn(usize) -> String,
    taken: &mut HashMap<String, usize>,
) -> String {
    let mut name = wanted.clone();
    let mut number = taken.get(&wanted).copied().unwrap_or(1);
    while taken.contains_key(&name) {
        number += 1;
        name = numbered(number);
    }
    taken.extend([(name.clone(), 1), (wanted, number)]);
    name
}

/// `report` as gauges. No label holds a value, a time or a threshold, so a series continues when
/// those change.
pub fn prometheus(report: &Report) -> String {
    let labels = run_labels(report);
    // A dry run must not look as if the table was checked.
    let of_run = if report.is_dry_run { String::new() } else { run_gauges(report, &labels) };
    of_run + &constraint_gauges(report, &labels)
}

fn run_labels(report: &Report) -> String {
    let mut taken = HashMap::new();
    let mut labels = vec![label("suite", &report.name)];
    for (name, value) in &report.tags {
        let name = format!("tag_{}", name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"));
        let name = unique(name.clone(), |number| format!("{name}_{number}"), &mut taken);
        labels.push(label(&name, value));
    }
    labels.join(",")
}

fn seconds(at: DateTime<Utc>) -> f64 {
    at.timestamp_millis() as f64 / 1000.0
}

fn run_gauges(report: &Report, run: &str) -> String {
    let once = |value: f64| vec![(run.to_owned(), Some(value))];
    let statuses =
        [Status::Success, Status::Warning, Status::Failure, Status::Error].map(|status| {
            (format!("{run},status=\"{status}\""), Some(f64::from(status == report.status())))
        });
    let outcomes = ResultKind::ALL
        .map(|kind| (format!("{run},outcome=\"{}\"", kind.key()), Some(kind.count(report) as f64)));
    [
        gauge("dq_last_run_timestamp_seconds", "The time of the run.", once(seconds(report.at))),
        gauge("dq_run_duration_seconds", "How long it took.", once(report.elapsed.as_secs_f64())),
        gauge("dq_run_rows", "The rows of the table.", once(report.rows as f64)),
        gauge("dq_run_status", "1 for the status that the run ended with.", statuses.into()),
        gauge("dq_run_constraints", "The constraints by how they ended.", outcomes.into()),
    ]
    .concat()
}

fn constraint_gauges(report: &Report, run: &str) -> String {
    let mut taken = HashMap::new();
    let mut results = Vec::new();
    for (check, result) in report.results() {
        let check_label = label("check", &check.name);
        let level_label = label("level", &check.level.to_string());
        let labels =
            |rule: &str| format!("{run},{check_label},{level_label},{}", label("rule", rule));
        let rule = match &result.name {
            Some(name) => name,
            None if result.series.is_empty() => &result.rule,
            None => &result.series,
        };
        let labels =
            unique(labels(rule), |number| labels(&format!("{rule} #{number}")), &mut taken);
        results.push((labels, ResultKind::of(check, result), result));
    }
    let each = |value: &dyn Fn(ResultKind, &ConstraintResult) -> Option<f64>| {
        results
            .iter()
            .map(|(labels, kind, result)| (labels.clone(), value(*kind, result)))
            .collect()
    };
    [
        gauge(
            "dq_constraint_passed",
            "1 if it holds, and 0 if it does not or could not run. Absent if it was not judged.",
            each(&|kind, _| {
                (kind == ResultKind::Passed || kind.is_problem())
                    .then_some(f64::from(kind == ResultKind::Passed))
            }),
        ),
        gauge(
            "dq_constraint_value",
            "Its metric, where that is one number.",
            each(&|_, result| result.value.to_float()),
        ),
        gauge(
            "dq_constraint_failing_rows",
            "The rows that offend it.",
            each(&|_, result| result.failing_rows.map(|rows| rows as f64)),
        ),
        gauge(
            "dq_constraint_failing_since_timestamp_seconds",
            "The first of the runs in a row that it has failed in. A new failure has this run's time.",
            each(&|_, result| match result.change? {
                Change::New => Some(seconds(report.at)),
                Change::FailingSince(since) => Some(seconds(since)),
                _ => None,
            }),
        ),
        gauge(
            "dq_constraint_fixed",
            "1 if it holds, and failed in the run before.",
            each(&|_, result| (result.change? == Change::Fixed).then_some(1.0)),
        ),
    ]
.concat()
}

fn gauge(name: &str, help: &str, samples: Samples) -> String {
    let number = |value: f64| {
        if value.is_infinite() {
            format!("{}Inf", if value > 0.0 { '+' } else { '-' })
        } else {
            value.to_string()
        }
    };
    let lines: String = samples
        .into_iter()
        .filter_map(|(labels, value)| Some(format!("{name}{{{labels}}} {}\n", number(value?))))
        .collect();
    if lines.is_empty() {
        lines
    } else {
        format!("# HELP {name} {help}\n# TYPE {name} gauge\n{lines}")
    }
}
