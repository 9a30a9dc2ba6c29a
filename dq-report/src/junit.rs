//! JUnit XML, for CI servers: a suite for each check, and a case for each constraint.

use dq_checks::{CheckResult, Report};
use dq_core::Result;
use serde_json::{Value as Json, json};

use crate::marks::{self, Mark};
use crate::{table, templates};

/// `report` as JUnit XML. A failure at either level is a `failure`, of that level's type. What was
/// only measured is `skipped`, since a case with no verdict would count as passed.
pub fn junit(report: &Report) -> Result<String> {
    let suite = |check: &CheckResult| {
        let cases = check.constraints.iter().map(|result| {
            let examples = table::examples(result, report.rows_are_lines, Default::default());
            let words = [Some(result.rule.clone()), Some(result.message.clone()), marks::change(result), result.hint.as_ref().map(|hint| format!("hint: {hint}"))];
            let lines: Vec<_> = words.into_iter().flatten().chain(examples).collect();
            json!({"name": result.label(), "mark": Mark::of(check, result).key(), "message": result.message, "lines": lines})
        });
        json!({"name": format!("{}.{}", report.name, check.name), "level": check.level.to_string(), "counts": counts(std::slice::from_ref(check)), "cases": cases.collect::<Vec<_>>()})
    };
    templates::render(
        "junit.xml",
        json!({
            "name": report.name,
            "at": report.at.format("%Y-%m-%dT%H:%M:%S").to_string(),
            "seconds": format!("{:.3}", report.elapsed.as_secs_f64()),
            "counts": counts(&report.checks),
            "suites": report.checks.iter().map(suite).collect::<Vec<_>>(),
        }),
    )
}

fn counts(checks: &[CheckResult]) -> Json {
    let marks: Vec<_> = checks
        .iter()
        .flat_map(|check| check.constraints.iter().map(|result| Mark::of(check, result)))
        .collect();
    let count = |wanted: &[Mark]| marks.iter().filter(|mark| wanted.contains(mark)).count();
    json!({"tests": marks.len(), "failures": count(&[Mark::Failed, Mark::Warning]), "errors": count(&[Mark::Error]), "skipped": count(&[Mark::Skipped, Mark::Measured])})
}
