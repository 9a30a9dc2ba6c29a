//! The verdict as output parameters of a DolphinScheduler task.

use dq_checks::Report;

use crate::summary::ResultKind;

/// A line `${setValue(dq_KEY=VALUE)}` for the status, the rows and each count. None holds users' text.
pub fn set_values(report: &Report) -> String {
    let whole = [("status", report.status().to_string()), ("rows", report.rows.to_string())];
    let counts = ResultKind::ALL.map(|kind| (kind.key(), kind.count(report).to_string()));
    whole
        .into_iter()
        .chain(counts)
        .map(|(key, value)| format!("${{setValue(dq_{key}={value})}}\n"))
        .collect()
}
