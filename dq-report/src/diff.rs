//! Views of the differences between two tables.

use anstyle::{AnsiColor, Style};
use dq_core::Value;
use dq_core::names::{counted, grouped};
use dq_profiler::{Diff, Distances, Finding, FindingKind};

use crate::columns::{Cell, align_columns};
use crate::text::{printable, truncate};

const FORMAT_VERSION: u64 = 1;

/// The verdict in one line.
pub(crate) fn summary(diff: &Diff) -> String {
    let drifted: std::collections::HashSet<_> = diff
        .findings
        .iter()
        .filter(|finding| finding.is_drift)
        .map(|finding| &finding.column)
        .collect();
    let verdict = if drifted.is_empty() {
        "no drift".to_owned()
    } else {
        format!("drift in {}", counted(drifted.len() as u64, "column"))
    };
    format!("{verdict} · {} → {}", grouped(diff.old.rows), counted(diff.new.rows, "row"))
}

/// `diff` as text, with colour codes if `in_colour`.
pub fn diff_terminal(diff: &Diff, in_colour: bool) -> String {
    let row = |finding: &Finding| {
        let (mark, style) = if finding.is_drift {
            ("DRIFT", AnsiColor::Yellow.on_default().bold())
        } else {
            ("minor", Style::new().dimmed())
        };
        let column =
            Cell::left(truncate(&printable(&finding.column), 32)).styled(Style::new().bold());
        vec![
            Cell::left(mark).styled(style),
            column,
            Cell::left(label(finding.kind)),
            Cell::left(&finding.message),
        ]
    };
    let mut lines = align_columns(&diff.findings.iter().map(row).collect::<Vec<_>>(), in_colour);
    lines.extend((!lines.is_empty()).then(String::new));
    lines.push(summary(diff) + "\n");
    lines.join("\n")
}

/// `diff` as JSON. Fields may be added, but are never renamed or removed.
pub fn diff_json(diff: &Diff) -> String {
    let finding = |finding: &Finding| {
        let values = finding.values.iter().map(|(value, count)| {
            Value::record([("value", value.clone()), ("count", (*count).into())])
        });
        Value::record([
            ("column", finding.column.as_str().into()),
            ("kind", finding.kind.to_string().into()),
            ("size", finding.size.into()),
            ("message", finding.message.as_str().into()),
            ("values", Value::List(values.collect())),
        ])
    };
    let findings = |is_drift: bool| {
        Value::List(
            diff.findings
                .iter()
                .filter(|finding| finding.is_drift == is_drift)
                .map(finding)
                .collect(),
        )
    };
    let distances = |(column, distances): &(String, Distances)| {
        Value::record([
            ("column", column.as_str().into()),
            ("l_infinity", distances.l_infinity.into()),
            ("psi", distances.psi.into()),
            ("chi_square", unless_nan(distances.chi_square)),
            ("chi_square_p_value", unless_nan(distances.chi_square_p_value)),
        ])
    };
    let document = Value::record([
        ("format_version", FORMAT_VERSION.into()),
        ("drift", diff.has_drift().into()),
        ("old_rows", diff.old.rows.into()),
        ("new_rows", diff.new.rows.into()),
        ("findings", findings(true)),
        ("minor", findings(false)),
        ("distances", Value::List(diff.distances.iter().map(distances).collect())),
    ]);
    crate::json::text(&document.json())
}

/// A test that compared nothing has no value.
fn unless_nan(number: f64) -> Value {
    (!number.is_nan()).then_some(number).into()
}

/// A kind of finding for people. JSON has the kind's own name, which programs rely on.
pub(crate) fn label(kind: FindingKind) -> String {
    match kind {
        FindingKind::Came => "values added".into(),
        FindingKind::Went => "values removed".into(),
        other => other.to_string(),
    }
}
