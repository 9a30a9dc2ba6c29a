//! The words that all views use for a result and for the whole run.

use chrono::{DateTime, NaiveTime, Utc};
use dq_checks::dq_analyzers::internal::quote_text;
use dq_checks::{Cause, Change, CheckResult, ConstraintResult, Level, Outcome, Report, Status};
use dq_core::Value;
use dq_core::names::{counted, grouped};

/// A result's outcome combined with its level. Views list results in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ResultKind {
    Error,
    Failed,
    Warning,
    Skipped,
    Passed,
    Measured,
}

impl ResultKind {
    pub(crate) const ALL: [Self; 6] =
        [Self::Error, Self::Failed, Self::Warning, Self::Skipped, Self::Passed, Self::Measured];

    pub(crate) fn of(check: &CheckResult, result: &ConstraintResult) -> Self {
        match (result.outcome, check.level) {
            (Outcome::Error, _) => Self::Error,
            (Outcome::Failure, Level::Error) => Self::Failed,
            (Outcome::Failure, Level::Warning) => Self::Warning,
            (Outcome::Skipped, _) => Self::Skipped,
            (Outcome::Success, _) if result.judged => Self::Passed,
            (Outcome::Success, _) => Self::Measured,
        }
    }

    pub(crate) fn of_stored(verdict: &dq_repository::Verdict) -> Self {
        match (verdict.status.as_str(), verdict.level.as_str()) {
            ("failure", "warning") => Self::Warning,
            ("failure", _) => Self::Failed,
            ("skipped", _) => Self::Skipped,
            ("success", _) if verdict.judged => Self::Passed,
            ("success", _) => Self::Measured,
            _ => Self::Error,
        }
    }

    pub(crate) fn is_problem(self) -> bool {
        self <= Self::Warning
    }

    /// For programs.
    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Failed => "failed",
            Self::Warning => "warned",
            Self::Skipped => "skipped",
            Self::Passed => "passed",
            Self::Measured => "measured",
        }
    }

    /// For people.
    pub(crate) fn word(self) -> &'static str {
        if self == Self::Error { "could not run" } else { self.key() }
    }

    pub(crate) fn emoji(self) -> &'static str {
        match self {
            Self::Error => "⛔",
            Self::Failed => "❌",
            Self::Warning => "⚠️",
            Self::Skipped => "⏭️",
            Self::Passed => "✅",
            Self::Measured => "📏",
        }
    }

    pub(crate) fn count(self, report: &Report) -> u64 {
        report.results().filter(|(check, result)| Self::of(check, result) == self).count() as u64
    }
}

pub(crate) type Classified<'a> = (ResultKind, &'a CheckResult, &'a ConstraintResult);

/// The worst first, and otherwise in the suite's order.
pub(crate) fn worst_first(report: &Report) -> Vec<Classified<'_>> {
    let mut results: Vec<_> = report
        .results()
        .map(|(check, result)| (ResultKind::of(check, result), check, result))
        .collect();
    results.sort_by_key(|(kind, ..)| *kind);
    results
}

/// The run's verdict, and the kind of result whose colour and emoji it has.
pub(crate) fn verdict(report: &Report) -> (&'static str, ResultKind) {
    match report.status() {
        Status::Success if report.is_dry_run => ("DRY RUN", ResultKind::Skipped),
        Status::Success if ResultKind::Passed.count(report) > 0 => ("PASSED", ResultKind::Passed),
        Status::Success => ("NOTHING JUDGED", ResultKind::Skipped),
        Status::Warning => ("WARNING", ResultKind::Warning),
        Status::Failure => ("FAILED", ResultKind::Failed),
        Status::Error => ("ERROR", ResultKind::Error),
    }
}

/// Such as `1 failed, 7 passed`.
pub(crate) fn counts(report: &Report) -> String {
    let counts = ResultKind::ALL
        .map(|kind| (kind.count(report), kind.word()))
        .into_iter()
        .filter(|(count, _)| *count > 0);
    counts.map(|(count, word)| format!("{} {word}", grouped(count))).collect::<Vec<_>>().join(", ")
}

/// Such as `12 rows in 2 ms`.
pub(crate) fn rows_and_time(report: &Report) -> String {
    let rows =
        if report.is_dry_run { "schema checked".to_owned() } else { counted(report.rows, "row") };
    match report.elapsed.as_millis() {
        milliseconds @ ..1000 => format!("{rows} in {milliseconds} ms"),
        _ => format!("{rows} in {:.1} s", report.elapsed.as_secs_f64()),
    }
}

/// To the minute, or just the day if it is midnight.
pub(crate) fn short_time(at: DateTime<Utc>) -> String {
    at.format(if at.time() == NaiveTime::MIN { "%Y-%m-%d" } else { "%Y-%m-%d %H:%M UTC" })
        .to_string()
}

/// How a result compares with that of the run before.
pub(crate) fn change(result: &ConstraintResult) -> Option<String> {
    Some(match result.change? {
        Change::FailingSince(since) => format!("failing since {}", short_time(since)),
        Change::Fixed => "fixed".to_owned(),
        _ => "new".to_owned(),
    })
}

pub(crate) fn fixed(report: &Report) -> impl Iterator<Item = &ConstraintResult> {
    report.results().map(|(_, result)| result).filter(|result| result.change == Some(Change::Fixed))
}

pub(crate) fn tags(tags: &std::collections::BTreeMap<String, String>) -> String {
    tags.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
}

/// Each cause as a sentence, such as "all 500 have app = 'v3', which is 14% of the table".
pub(crate) fn causes(report: &Report, result: &ConstraintResult) -> Vec<String> {
    let describe = |cause: &Cause| {
        let all = grouped(cause.all_failing_rows);
        let failing = if cause.failing_rows == cause.all_failing_rows {
            format!("all {all}")
        } else {
            format!("{} of {all}", grouped(cause.failing_rows))
        };
        let condition = match &cause.value {
            Value::Null => format!("a null {}", cause.column),
            Value::Text(text) => format!("{} = {}", cause.column, quote_text(text)),
            other => format!("{} = {other}", cause.column),
        };
        let percent = 100.0 * cause.rows as f64 / cause.all_rows as f64;
        let share = if percent < 1.0 { "under 1%".into() } else { format!("{percent:.0}%") };
        let whole = if cause.all_rows == report.rows { "the table" } else { "the rows checked" };
        format!("{failing} have {condition}, which is {share} of {whole}")
    };
    result.causes.iter().map(describe).collect()
}
