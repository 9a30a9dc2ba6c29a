//! The page of one run.

use dq_checks::{ConstraintResult, Outcome, Report};
use dq_core::Result;
use dq_core::names::{counted, grouped};
use serde_json::{Value as Json, json};

use super::chart::chart;
use crate::examples::{Grid, cell};
use crate::summary::{self, Classified, ResultKind};
use crate::templates;

const MAX_GROUPS: usize = 20;

/// The groups that did worst.
fn groups(result: &ConstraintResult) -> Option<Json> {
    let mut groups: Vec<_> = result.groups.iter().collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.outcome));
    let rows = groups.iter().take(MAX_GROUPS).map(|group| {
        let cells: Vec<_> = group.key.iter().map(cell).chain([grouped(group.rows)]).collect();
        let status = if result.judged { group.outcome.to_string() } else { "measured".into() };
        json!({
            "cells": cells,
            "status": status,
            "has_failed": group.outcome >= Outcome::Failure,
            "message": group.message,
        })
    });
    let more = result.group_totals.groups.saturating_sub(rows.len() as u64);
    let more = (more > 0).then(|| counted(more, "more group"));
    (!groups.is_empty()).then(
        || json!({"headings": result.group_by, "rows": rows.collect::<Vec<_>>(), "more": more}),
    )
}

fn item((kind, check, result): &Classified, report: &Report) -> Json {
    let is_share = result.shown.ends_with('%');
    let has_value = !result.value.is_null() || result.group_totals.groups > 0;
    json!({
        "kind": kind.key(),
        "word": kind.word(),
        "is_open": kind.is_problem(),
        "label": result.label(),
        "rule": result.name.as_ref().map(|_| &result.rule),
        "check": check.name,
        "origin": result.origin,
        "change": summary::change(result),
        "value": if has_value { result.shown.as_str() } else { "" },
        "message": result.message.lines().collect::<Vec<_>>(),
        "causes": summary::causes(report, result),
        "hint": result.hint,
        "examples": Grid::of(result, report.rows_are_lines),
        "groups": groups(result),
        "chart": chart(&result.trend, is_share),
    })
}

/// `report` as one page that needs nothing else. Results that have a trend get a chart.
pub fn html(report: &Report) -> Result<String> {
    let (word, kind) = summary::verdict(report);
    let items: Vec<_> =
        summary::worst_first(report).iter().map(|classified| item(classified, report)).collect();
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
    let facts = [
        Some(summary::short_time(report.at)),
        Some(summary::rows_and_time(report)),
        Some(summary::tags(&report.tags)),
        before,
    ];
    templates::render(
        "report.html",
        json!({
            "title": report.name,
            "verdict": word,
            "kind": kind.key(),
            "summary": summary::counts(report),
            "facts": facts,
            "filters": super::filters(ResultKind::ALL.map(|kind| (kind.key(), kind.word())), &items),
            "fixed": summary::fixed(report).map(ConstraintResult::label).collect::<Vec<_>>(),
            "notes": written.chain(report.notes.iter().cloned()).collect::<Vec<_>>(),
            "items": items,
        }),
    )
}
