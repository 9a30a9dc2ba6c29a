//! The report for programs. Fields may be added, but are never renamed or removed.

use chrono::SecondsFormat;
use dq_checks::{CheckResult, ConstraintResult, Example, GroupResult, Report, RowSplit};
use dq_core::Value;
use serde::{Serialize, Serializer};

const FORMAT_VERSION: u32 = 1;

/// `report` as JSON.
pub fn json(report: &Report) -> serde_json::Result<String> {
    let run = Run {
        format_version: FORMAT_VERSION,
        name: &report.name,
        at: report.at.to_rfc3339_opts(SecondsFormat::AutoSi, true),
        status: report.status().to_string(),
        rows: report.rows,
        seconds: report.elapsed.as_secs_f64(),
        notes: &report.notes,
        quarantine: report.split.as_ref().map(Quarantine::of),
        checks: report.checks.iter().map(Check::of).collect(),
    };
    // The same text to a JSON parser, but no command to DolphinScheduler, which reads a task's output.
    Ok(serde_json::to_string_pretty(&run)?.replace("{setValue(", "{setValue\\u0028") + "\n")
}

fn as_json<S: Serializer>(value: &Value, to: S) -> Result<S::Ok, S::Error> {
    value.json().serialize(to)
}

#[derive(Serialize)]
struct Run<'a> {
    format_version: u32,
    name: &'a str,
    at: String,
    status: String,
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
    failed_file: &'a Option<String>,
    valid_file: &'a Option<String>,
    withheld_by: &'a Option<String>,
}

impl<'a> Quarantine<'a> {
    fn of(split: &'a RowSplit) -> Self {
        let RowSplit { failed_rows, valid_rows, failed_file, valid_file, withheld_by, .. } = split;
        Self {
            failed_rows: *failed_rows,
            valid_rows: *valid_rows,
            failed_file,
            valid_file,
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
struct Constraint<'a> {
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
    rows: Option<u64>,
    failing_rows: Option<u64>,
    message: &'a str,
    hint: &'a Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    groups: Option<Vec<Group<'a>>>,
    examples: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct FailIf {
    formula: String,
    is: String,
}

impl<'a> Constraint<'a> {
    fn of(result: &'a ConstraintResult) -> Self {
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
            rows: result.rows,
            failing_rows: result.failing_rows,
            message: &result.message,
            hint: &result.hint,
            groups: (!result.group_by.is_empty()).then(|| {
                result.groups.iter().map(|group| Group::of(group, &result.group_by)).collect()
            }),
            examples: result.examples.iter().map(Row::of).collect(),
        }
    }
}

#[derive(Serialize)]
struct Group<'a> {
    #[serde(serialize_with = "as_json")]
    key: Value,
    #[serde(serialize_with = "as_json")]
    value: &'a Value,
    status: String,
    rows: u64,
    failing_rows: Option<u64>,
    message: &'a str,
}

impl<'a> Group<'a> {
    fn of(group: &'a GroupResult, columns: &[String]) -> Self {
        let key = Value::Record(columns.iter().cloned().zip(group.key.iter().cloned()).collect());
        Self {
            key,
            value: &group.value,
            status: group.outcome.to_string(),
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
