//! The result of a run, of which every output is a view.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use chrono::{DateTime, Utc};
use dq_analyzers::{Cause, Example};
use dq_core::Value;

use crate::anomaly::Anomaly;
use crate::fail_if::FailIf;
use crate::level::Level;

/// The result of verifying a suite.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The suite's name.
    pub name: String,
    /// The run's time.
    pub at: DateTime<Utc>,
    /// The run's tags.
    pub tags: BTreeMap<String, String>,
    /// In the suite's order.
    pub checks: Vec<CheckResult>,
    /// The rows of the table.
    pub rows: u64,
    /// How long the run took.
    pub elapsed: Duration,
    /// What a user should know about the reading, such as rows that were skipped.
    pub notes: Vec<String>,
    /// Whether rows are numbered by their line in a text file.
    pub rows_are_lines: bool,
    /// Where rows were written, if they were.
    pub split: Option<RowSplit>,
    /// How the run before ended, if runs are kept and there is one.
    pub previous_status: Option<Status>,
    /// Whether the suite was only checked against the schema, and no row was read.
    pub is_dry_run: bool,
    /// Whether it is of only some of the rows or of the checks, and so says nothing of the whole.
    pub is_trial: bool,
}

/// The failed and the valid rows that a run wrote.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "quarantine")]
pub struct RowSplit {
    /// The rows that were quarantined.
    pub failed_rows: u64,
    /// The others.
    pub valid_rows: u64,
    /// Where the failed rows went.
    pub failed_file: Option<String>,
    /// Where the valid rows went.
    pub valid_file: Option<String>,
    /// The rule that kept the valid rows from being written.
    pub withheld_by: Option<String>,
}

/// The results of one check.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct CheckResult {
    /// Its name.
    pub name: String,
    /// Its level.
    pub level: Level,
    /// In the suite's order, with one for each column of a `for_each`.
    pub constraints: Vec<ConstraintResult>,
}

/// The result of one constraint.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct ConstraintResult {
    /// As a rule line.
    pub rule: String,
    /// The name that the suite gives it.
    pub name: Option<String>,
    /// The file and line that it is written on.
    pub origin: Option<String>,
    /// The metric's name.
    pub metric: String,
    /// What is measured, as a rule line with no assertion. It stays the same when a threshold is tuned.
    pub series: String,
    /// The columns that it is about.
    pub columns: Vec<String>,
    /// How it ended.
    pub outcome: Outcome,
    /// False if it was only measured.
    pub judged: bool,
    /// Null if there was nothing to measure, if it could not run, or if it has groups.
    pub value: Value,
    /// The value as it is shown to people: rounded, but never onto a bound.
    pub shown: String,
    /// False for an estimate.
    pub exact: bool,
    /// Its `fail_if`.
    pub fail_if: Option<FailIf>,
    /// The expected value of that.
    pub expected: Value,
    /// Its `anomaly`.
    pub anomaly: Option<Anomaly>,
    /// Whether earlier runs set its bounds.
    pub uses_history: bool,
    /// The least and the greatest value that would pass, where those are numbers.
    pub range: [Option<f64>; 2],
    /// How it compares with the run before, if runs are kept.
    pub change: Option<Change>,
    /// Its earlier values and then this one, if [`Verified::add_trends`](crate::Verified::add_trends) found any.
    pub trend: Vec<TrendPoint>,
    /// The rows in its scope.
    pub rows: Option<u64>,
    /// The rows that offend it, where single rows can.
    pub failing_rows: Option<u64>,
    /// The verdict in words.
    pub message: String,
    /// The same, redacted: no cell of the table is quoted, beyond the value and the keys of groups.
    #[doc(alias = "redacted_message")]
    pub discreet_message: String,
    /// The suite's advice for a failure.
    pub hint: Option<String>,
    /// The columns that it is grouped by.
    pub group_by: Vec<String>,
    /// In order of their keys. Past 100,000 groups, only those that did not pass, and at most a million.
    pub groups: Vec<GroupResult>,
    /// How many groups there are, listed or not.
    pub group_totals: GroupTotals,
    /// The first offending rows of a failure.
    pub examples: Vec<Example>,
    /// Whether those are rows of a query's result, and not of the table.
    pub examples_are_of_query: bool,
    /// What its offending rows have in common, best first, if [that was asked](crate::Verification::why).
    pub causes: Vec<Cause>,
}

/// The numbers of a constraint's groups.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GroupTotals {
    /// All of them.
    pub groups: u64,
    /// Those in which it failed or could not run.
    pub failing: u64,
    /// Those in which it was skipped.
    pub skipped: u64,
}

/// The result of a constraint in one group.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct GroupResult {
    /// A value for each column that is grouped by.
    pub key: Vec<Value>,
    /// The metric's value there.
    pub value: Value,
    /// How it ended there.
    pub outcome: Outcome,
    /// The group's rows.
    pub rows: u64,
    /// The least and the greatest value that would pass there, where those are numbers.
    pub range: [Option<f64>; 2],
    /// The rows that offend.
    pub failing_rows: Option<u64>,
    /// The verdict in words.
    pub message: String,
}

/// How a constraint ended in one run.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct TrendPoint {
    /// The run's time.
    pub at: DateTime<Utc>,
    /// The value that was judged.
    pub value: Value,
    /// The least and the greatest value that would have passed, where those are numbers.
    pub range: [Option<f64>; 2],
    /// Whether it failed, or could not run.
    pub has_failed: bool,
}

impl TrendPoint {
    /// A stored verdict of the run at `at`.
    pub fn of(at: DateTime<Utc>, verdict: &dq_repository::Verdict) -> Self {
        Self {
            at,
            value: verdict.actual.clone(),
            range: verdict.range,
            has_failed: matches!(verdict.status.as_str(), "failure" | "error"),
        }
    }
}

/// How a result compares with that of the run before. A constraint that could not run counts as failing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// It fails, and did not.
    New,
    /// It has failed in every run since this time.
    FailingSince(DateTime<Utc>),
    /// It failed, and now holds.
    Fixed,
}

/// How a constraint ended. Later variants are worse.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// There was nothing to judge. It does not block.
    Skipped,
    /// It holds, or was only measured.
    Success,
    /// It does not hold.
    Failure,
    /// It could not run.
    #[default]
    Error,
}

/// How a check or a run ended. Later variants are worse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// Nothing failed.
    Success,
    /// Only warning-level constraints failed.
    Warning,
    /// An error-level constraint failed.
    Failure,
    /// A constraint could not run.
    Error,
}

impl Report {
    /// The report of a run that reached no verdict, for the views that would otherwise go on showing
    /// the last one. It has one constraint, which could not run.
    pub fn of_error(name: &str, at: DateTime<Utc>, error: &dq_core::Error) -> Self {
        let (message, discreet_message) = (error.to_string(), error.redacted().to_string());
        let result = ConstraintResult {
            rule: "the run".into(),
            series: "the run".into(),
            judged: true,
            message,
            discreet_message,
            ..ConstraintResult::default()
        };
        Self::new(
            name,
            at,
            vec![CheckResult { name: "dq".into(), level: Level::Error, constraints: vec![result] }],
        )
    }

    pub(crate) fn new(name: &str, at: DateTime<Utc>, checks: Vec<CheckResult>) -> Self {
        Self {
            name: name.into(),
            at,
            tags: BTreeMap::new(),
            checks,
            rows: 0,
            elapsed: Duration::ZERO,
            notes: Vec::new(),
            rows_are_lines: false,
            split: None,
            previous_status: None,
            is_dry_run: false,
            is_trial: false,
        }
    }

    /// The worst status of its checks.
    pub fn status(&self) -> Status {
        self.checks.iter().map(CheckResult::status).max().unwrap_or(Status::Error)
    }

    /// Every result with its check.
    pub fn results(&self) -> impl Iterator<Item = (&CheckResult, &ConstraintResult)> {
        self.checks
            .iter()
            .flat_map(|check| check.constraints.iter().map(move |result| (check, result)))
    }
}

impl CheckResult {
    /// The status that the worst outcome of its constraints gives at its level.
    pub fn status(&self) -> Status {
        match (self.constraints.iter().map(|result| result.outcome).max(), self.level) {
            (Some(Outcome::Error), _) => Status::Error,
            (Some(Outcome::Failure), Level::Error) => Status::Failure,
            (Some(Outcome::Failure), Level::Warning) => Status::Warning,
            _ => Status::Success,
        }
    }
}

impl ConstraintResult {
    /// Its name, or else its rule.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.rule)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Skipped => "skipped",
            Self::Success => "success",
            Self::Failure => "failure",
            Self::Error => "error",
        })
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Success => "success",
            Self::Warning => "warning",
            Self::Failure => "failure",
            Self::Error => "error",
        })
    }
}
