//! The page of one run.

use dq_checks::{ConstraintResult, Outcome, Report};
use dq_core::Result;
use dq_core::names::{counted, grouped};
use serde_json::{Value as Json, json};

use super::chart::chart;
use crate::marks::{self, Mark, Marked};
use crate::table::{Grid, cell};
use crate::templates;

const MOST_GROUPS: usize = 20;

/// The groups that did worst.
fn groups(result: &ConstraintResult) -> Option<Json> {
    let mut groups: Vec<_> = result.groups.iter().collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.outcome));
    let rows = groups.iter().take(MOST_GROUPS).map(|group| {
        let cells: Vec<_> = group.key.iter().map(cell).chain([grouped(group.rows)]).collect();
        json!({"cells": cells, "status": if result.judged { group.outcome.to_string() } else { "measured".into() }, "has_failed": group.outcome >= Outcome::Failure, "message": group.message})
    });
    let more = groups
        .len()
        .checked_sub(MOST_GROUPS)
        .filter(|more| *more > 0)
        .map(|more| counted(more as u64, "more group"));
    (!groups.is_empty()).then(
        || json!({"headings": result.group_by, "rows": rows.collect::<Vec<_>>(), "more": more}),
    )
}

fn item((mark, check, result): &Marked, report: &Report) -> Json {
    let is_share = result.shown.ends_with('%');
    json!({
        "kind": mark.key(), "word": mark.word(), "is_open": mark.is_problem(),
        "label": result.label(), "rule": result.name.as_ref().map(|_| &result.rule),
        "check": check.name, "origin": result.origin, "change": marks::change(result),
        "value": if result.shown.is_empty() || result.value.is_null() && result.groups.is_empty() { String::new() } else { result.shown.clone() },
        "message": result.message.lines().collect::<Vec<_>>(), "hint": result.hint,
        "examples": Grid::of(result, report.rows_are_lines), "groups": groups(result), "chart": chart(&result.trend, is_share),
    })
}

/// `report` as one page that needs nothing else. Results that have a trend get a chart.
pub fn html(report: &Report) -> Result<String> {
    let ((word, mark), items) = (
        marks::verdict(report),
        marks::marked(report).iter().map(|marked| item(marked, report)).collect::<Vec<_>>(),
    );
    let written = report.split.iter().flat_map(|split| {
        [
            (split.failed_rows, "failed row", &split.failed_file),
            (split.valid_rows, "valid row", &split.valid_file),
        ]
    });
    let written = written.filter_map(|(rows, kind, file)| {
        Some(format!("{} written to {}", counted(rows, kind), file.as_ref()?))
    });
    let before = report.previous_status.map(|status| format!("the run before: {status}"));
    templates::render(
        "report.html",
        json!({
            "title": report.name, "verdict": word, "kind": mark.key(), "summary": marks::counts(report),
            "facts": [Some(marks::moment(report.at)), Some(marks::effort(report)), Some(marks::tags(&report.tags)), before],
            "filters": super::filters(Mark::ALL.map(|mark| (mark.key(), mark.word())), &items),
            "fixed": marks::fixed(report).map(ConstraintResult::label).collect::<Vec<_>>(),
            "notes": written.chain(report.notes.iter().cloned()).collect::<Vec<_>>(),
            "items": items,
        }),
    )
}
