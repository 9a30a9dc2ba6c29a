//! Prometheus's text format, for the node exporter's textfile collector.

use std::collections::HashMap;

use dq_checks::{Change, Report, Status};

use crate::marks::Mark;
use crate::text::printable;

type Samples = Vec<(String, Option<f64>)>;

fn label(name: &str, value: &str) -> String {
    format!("{name}=\"{}\"", printable(value).replace('\\', "\\\\").replace('"', "\\\""))
}

/// `wanted`, with a number after it if that is taken. A repeat would make the collector drop the file.
/// Each name in `taken` has the last number that was put after it.
fn unused(
    wanted: String,
    numbered: impl Fn(usize) -> String,
    taken: &mut HashMap<String, usize>,
) -> String {
    let (mut name, mut number) = (wanted.clone(), taken.get(&wanted).copied().unwrap_or(1));
    while taken.contains_key(&name) {
        number += 1;
        name = numbered(number);
    }
    taken.extend([(name.clone(), 1), (wanted, number)]);
    name
}

/// `report` as gauges. No label holds a value, a time or a threshold, so a series outlasts those.
pub fn prometheus(report: &Report) -> String {
    let mut taken = HashMap::new();
    let tags = report.tags.iter().map(|(name, value)| {
        let name = format!("tag_{}", name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"));
        label(&unused(name.clone(), |number| format!("{name}_{number}"), &mut taken), value)
    });
    let run = [label("suite", &report.name)].into_iter().chain(tags).collect::<Vec<_>>().join(",");
    let results: Vec<_> = report
        .results()
        .map(|(check, result)| {
            let labels = |rule: &str| {
                format!(
                    "{run},{},{},{}",
                    label("check", &check.name),
                    label("level", &check.level.to_string()),
                    label("rule", rule)
                )
            };
            let rule = result.name.as_ref().unwrap_or(if result.series.is_empty() {
                &result.rule
            } else {
                &result.series
            });
            (
                unused(labels(rule), |number| labels(&format!("{rule} #{number}")), &mut taken),
                Mark::of(check, result),
                result,
            )
        })
        .collect();

    let once = |value: f64| vec![(run.clone(), Some(value))];
    let each = |value: &dyn Fn(Mark, &dq_checks::ConstraintResult) -> Option<f64>| {
        results
            .iter()
            .map(|(labels, mark, result)| (labels.clone(), value(*mark, result)))
            .collect()
    };
    let seconds = |at: chrono::DateTime<chrono::Utc>| at.timestamp_millis() as f64 / 1000.0;
    let statuses = [Status::Success, Status::Warning, Status::Failure, Status::Error];
    let gauges: [(&str, &str, Samples); 10] = [
        ("dq_last_run_timestamp_seconds", "The time of the run.", once(seconds(report.at))),
        ("dq_run_duration_seconds", "How long it took.", once(report.elapsed.as_secs_f64())),
        ("dq_run_rows", "The rows of the table.", once(report.rows as f64)),
        (
            "dq_run_status",
            "1 for the status that the run ended with.",
            statuses
                .map(|status| {
                    (
                        format!("{run},status=\"{status}\""),
                        Some(f64::from(status == report.status())),
                    )
                })
                .into(),
        ),
        (
            "dq_run_constraints",
            "The constraints by how they ended.",
            Mark::ALL
                .map(|mark| {
                    (format!("{run},outcome=\"{}\"", mark.key()), Some(mark.count(report) as f64))
                })
                .into(),
        ),
        (
            "dq_constraint_passed",
            "1 if it holds, and 0 if it does not or could not run. Absent if it was not judged.",
            each(&|mark, _| {
                (mark == Mark::Passed || mark.is_problem())
                    .then_some(f64::from(mark == Mark::Passed))
            }),
        ),
        (
            "dq_constraint_value",
            "Its metric, where that is one number.",
            each(&|_, result| result.value.to_float()),
        ),
        (
            "dq_constraint_failing_rows",
            "The rows that offend it.",
            each(&|_, result| result.failing_rows.map(|rows| rows as f64)),
        ),
        (
            "dq_constraint_failing_since_timestamp_seconds",
            "The first of the runs in a row that it has failed in. A new failure has this run's time.",
            each(&|_, result| match result.change? {
                Change::New => Some(seconds(report.at)),
                Change::FailingSince(since) => Some(seconds(since)),
                _ => None,
            }),
        ),
        (
            "dq_constraint_fixed",
            "1 if it holds, and failed in the run before.",
            each(&|_, result| (result.change? == Change::Fixed).then_some(1.0)),
        ),
    ];
    // A dry run is no sign that the table was checked.
    gauges
        .into_iter()
        .filter(|(name, ..)| !report.is_dry_run || name.starts_with("dq_constraint"))
        .map(|(name, help, samples)| gauge(name, help, samples))
        .collect()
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
