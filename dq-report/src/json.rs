//! The report for programs. Fields may be added, but are never renamed or removed.

use std::collections::BTreeMap;

use chrono::{DateTime, SecondsFormat, Utc};
use dq_checks::{
    Anomaly, Change, CheckResult, ConstraintResult, Example, GroupResult, Report, RowSplit,
};
use dq_core::Value;
use serde::{Serialize, Serializer};

const FORMAT_VERSION: u32 = 1;

/// `report` as JSON.
pub fn json(report: &Report) -> String {
    let run = Run {
        format_version: FORMAT_VERSION,
        name: &report.name,
        at: time(report.at),
        tags: &report.tags,
        status: report.status().to_string(),
        previous_status: report.previous_status.map(|status| status.to_string()),
        dry_run: report.is_dry_run,
        trial: report.is_trial,
        rows: report.rows,
        seconds: report.elapsed.as_secs_f64(),
        notes: &report.notes,
        quarantine: report.split.as_ref().map(Quarantine::of),
        checks: report.checks.iter().map(Check::of).collect(),
    };
    text(&run)
}

pub(crate) fn text(document: &impl Serialize) -> String {
    // Nothing here can fail to be JSON: every key is text, and every number is finite or spelt out.
    let text = serde_json::to_string_pretty(document).unwrap_or_default();
    // The same text to a JSON parser, but no command to DolphinScheduler, which reads a task's output.
    text.replace("{setValue(", "{setValue\\u0028") + "\n"
}

pub(crate) fn time(at: DateTime<Utc>) -> String {
    at.to_rfc3339_opts(SecondsFormat::AutoSi, true)
}

#[derive(Serialize)]
pub(crate) struct Range {
    low: Option<f64>,
    high: Option<f64>,
}

impl Range {
    pub(crate) fn of([low, high]: [Option<f64>; 2]) -> Option<Self> {
        low.or(high).map(|_| Self { low, high })
    }
}

pub(crate) fn as_json<S: Serializer>(value: &Value, to: S) -> Result<S::Ok, S::Error> {
    value.json().serialize(to)
}

#[derive(Serialize)]
struct Run<'a> {
    format_version: u32,
    name: &'a str,
    at: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    tags: &'a BTreeMap<String, String>,
    status: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    previous_status: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    dry_run: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    trial: bool,
    rows: u64,
    seconds: f64,
    notes: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    quarantine: Option<Quarantine<'a>>,
    checks: Vec<Check<'a>>,
}

#[derive(Serialize)]
struct Quarantine<'a> {
    failed_rows: u64,
    valid_rows: u64,
    failed_rows_file: &'a Option<String>,
    valid_rows_file: &'a Option<String>,
    withheld_by: &'a Option<String>,
}

impl<'a> Quarantine<'a> {
    fn of(split: &'a RowSplit) -> Self {
        let RowSplit { failed_rows, valid_rows, failed_file, valid_file, withheld_by, .. } = split;
        Self {
            failed_rows: *failed_rows,
            valid_rows: *valid_rows,
            failed_rows_file: failed_file,
            valid_rows_file: valid_file,
            withheld_by,
        }
    }
}

#[derive(Serialize)]
struct Check<'a> {
    name: &'a str,
    level: String,
    status: String,
    constraints: Vec<Constraint<'a>>,
}

impl<'a> Check<'a> {
    fn of(check: &'a CheckResult) -> Self {
        let constraints = check.constraints.iter().map(Constraint::of).collect();
        Self {
            name: &check.name,
            level: check.level.to_string(),
            status: check.status().to_string(),
            constraints,
        }
    }
}

#[derive(Serialize)]
pub(crate) struct Constraint<'a> {
    rule: &'a str,
    name: &'a Option<String>,
    metric: &'a str,
    columns: &'a [String],
    status: String,
    judged: bool,
    #[serde(serialize_with = "as_json")]
    value: &'a Value,
    exact: bool,
    #[serde(serialize_with = "as_json")]
    expected: &'a Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    fail_if: Option<FailIf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    strategy: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expected_range: Option<Range>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    failing_since: Option<String>,
    rows: Option<u64>,
    failing_rows: Option<u64>,
    message: &'a str,
    hint: &'a Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    group_totals: Option<GroupTotals>,
    #[serde(skip_serializing_if = "Option::is_none")]
    groups: Option<Vec<Group<'a>>>,
    examples: Vec<Row<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    causes: Vec<Cause<'a>>,
}

#[derive(Serialize)]
struct Cause<'a> {
    column: &'a str,
    #[serde(serialize_with = "as_json")]
    value: &'a Value,
    failing_rows: u64,
    rows: u64,
}

impl<'a> Cause<'a> {
    fn of(cause: &'a dq_checks::Cause) -> Self {
        let (failing_rows, rows) = (cause.failing_rows, cause.rows);
        Self { column: &cause.column, value: &cause.value, failing_rows, rows }
    }
}

#[derive(Serialize)]
struct FailIf {
    formula: String,
    is: String,
}

/// Any other range is in the rule, with all its digits.
fn has_range(result: &ConstraintResult) -> bool {
    result.uses_history || result.anomaly.is_some()
}

impl<'a> Constraint<'a> {
    fn of(result: &'a ConstraintResult) -> Self {
        let group = |group| Group::of(group, &result.group_by, has_range(result));
        let groups =
            (!result.group_by.is_empty()).then(|| result.groups.iter().map(group).collect());
        Self { groups, ..Self::without_groups(result) }
    }

    pub(crate) fn without_groups(result: &'a ConstraintResult) -> Self {
        Self {
            rule: &result.rule,
            name: &result.name,
            metric: &result.metric,
            columns: &result.columns,
            status: result.outcome.to_string(),
            judged: result.judged,
            value: &result.value,
            exact: result.exact,
            expected: &result.expected,
            fail_if: result.fail_if.as_ref().map(|fail_if| FailIf {
                formula: fail_if.formula().to_string(),
                is: fail_if.condition(),
            }),
            strategy: result.anomaly.as_ref().map(Anomaly::strategy),
            expected_range: Range::of(result.range).filter(|_| has_range(result)),
            change: result.change.map(|change| match change {
                Change::New => "new",
                Change::Fixed => "fixed",
                _ => "still_failing",
            }),
            failing_since: if let Some(Change::FailingSince(since)) = result.change {
                Some(time(since))
            } else {
                None
            },
            rows: result.rows,
            failing_rows: result.failing_rows,
            message: &result.message,
            hint: &result.hint,
            group_totals: (!result.group_by.is_empty()).then_some(GroupTotals {
                groups: result.group_totals.groups,
                failing: result.group_totals.failing,
                skipped: result.group_totals.skipped,
            }),
            groups: None,
            examples: result.examples.iter().map(Row::of).collect(),
            causes: result.causes.iter().map(Cause::of).collect(),
        }
    }
}

#[derive(Serialize)]
struct GroupTotals {
    groups: u64,
    failing: u64,
    skipped: u64,
}

#[derive(Serialize)]
struct Group<'a> {
    #[serde(serialize_with = "as_json")]
    key: Value,
    #[serde(serialize_with = "as_json")]
    value: &'a Value,
    status: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    expected_range: Option<Range>,
    rows: u64,
    failing_rows: Option<u64>,
    message: &'a str,
}

impl<'a> Group<'a> {
    fn of(group: &'a GroupResult, columns: &[String], has_range: bool) -> Self {
        let key = Value::Record(columns.iter().cloned().zip(group.key.iter().cloned()).collect());
        Self {
            key,
            value: &group.value,
            status: group.outcome.to_string(),
            expected_range: Range::of(group.range).filter(|_| has_range),
            rows: group.rows,
            failing_rows: group.failing_rows,
            message: &group.message,
        }
    }
}

#[derive(Serialize)]
struct Row<'a> {
    file: &'a Option<String>,
    row: u64,
    #[serde(serialize_with = "as_json")]
    values: Value,
}

impl<'a> Row<'a> {
    fn of(example: &'a Example) -> Self {
        Self {
            file: &example.file,
            row: example.row,
            values: Value::Record(example.values.clone()),
        }
    }
}
