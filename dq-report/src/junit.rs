//! JUnit XML, for CI servers: a suite for each check, and a case for each constraint.

use dq_checks::{CheckResult, ConstraintResult, Report};
use dq_core::Result;
use serde_json::{Value as Json, json};

use crate::summary::{self, ResultKind};
use crate::{examples, templates};

/// `report` as JUnit XML. A failure at either level is a `failure`, of that level's type. What was
/// only measured is `skipped`, since a case with no verdict would count as passed.
pub fn junit(report: &Report) -> Result<String> {
    let suite = |check: &CheckResult| {
        let cases = check.constraints.iter().map(|result| case(report, check, result));
        json!({
            "name": format!("{}.{}", report.name, check.name),
            "level": check.level.to_string(),
            "counts": counts(std::slice::from_ref(check)),
            "cases": cases.collect::<Vec<_>>(),
        })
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

fn case(report: &Report, check: &CheckResult, result: &ConstraintResult) -> Json {
    let mut lines = vec![result.rule.clone(), result.message.clone()];
    lines.extend(summary::change(result));
    lines.extend(summary::causes(report, result).iter().map(|cause| format!("why: {cause}")));
    lines.extend(result.hint.as_ref().map(|hint| format!("hint: {hint}")));
    lines.extend(examples::lines(result, report.rows_are_lines, Default::default()));
    json!({
        "name": result.label(),
        "mark": ResultKind::of(check, result).key(),
        "message": result.message,
        "lines": lines,
    })
}

fn counts(checks: &[CheckResult]) -> Json {
    let kinds: Vec<_> = checks
        .iter()
        .flat_map(|check| check.constraints.iter().map(|result| ResultKind::of(check, result)))
        .collect();
    let count = |wanted: &[ResultKind]| kinds.iter().filter(|kind| wanted.contains(kind)).count();
    json!({"tests": kinds.len(), "failures": count(&[ResultKind::Failed, ResultKind::Warning]), "errors": count(&[ResultKind::Error]), "skipped": count(&[ResultKind::Skipped, ResultKind::Measured])})
}
