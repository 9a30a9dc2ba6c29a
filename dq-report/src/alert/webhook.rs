//! The body for any webhook. Fields may be added, but are never renamed or removed.

use dq_checks::Report;
use serde_json::{Map, Value as Json, json};

use super::{chat_text, headline, message};
use crate::summary::{self, Classified, ResultKind};
use crate::text::truncate;

const FORMAT_VERSION: u32 = 1;

/// The bytes for the problems, and as many again for what is fixed. Nearly all services accept 64 KB.
const BUDGET: usize = 24 << 10;
const MAX_TEXT_LENGTH: usize = 1000;

fn problem((_, check, result): &Classified, with_cells: bool) -> Json {
    let whole = json!(crate::json::Constraint::without_groups(result));
    let mut problem = json!({"check": check.name, "level": check.level.to_string(), "message": message(result, with_cells)});
    let keys = [
        "rule",
        "name",
        "status",
        "value",
        "expected_range",
        "failing_rows",
        "change",
        "failing_since",
        "hint",
    ];
    for key in keys.into_iter().chain(with_cells.then_some("examples")) {
        problem[key] = whole[key].clone();
    }
    shorten(&mut problem);
    problem
}

fn shorten(json: &mut Json) {
    const MAX_ITEMS: usize = 20;
    match json {
        Json::String(text) => {
            *text = truncate(
                &text.chars().take(MAX_TEXT_LENGTH + 1).collect::<String>(),
                MAX_TEXT_LENGTH,
            )
        }
        Json::Array(items) => {
            items.truncate(MAX_ITEMS);
            items.iter_mut().for_each(shorten);
        }
        Json::Object(members) => members.values_mut().for_each(shorten),
        _ => {}
    }
}

/// Those of `items` that fit the budget.
fn fitting(items: impl Iterator<Item = Json>) -> Vec<Json> {
    let mut left = BUDGET;
    let mut kept = Vec::new();
    for item in items {
        if let Some(rest) = left.checked_sub(item.to_string().len()) {
            left = rest;
            kept.push(item);
        }
    }
    kept
}

pub(super) fn body(report: &Report, with_cells: bool) -> Json {
    let all: Vec<_> =
        summary::worst_first(report).into_iter().filter(|(kind, ..)| kind.is_problem()).collect();
    let problems = fitting(all.iter().map(|classified| problem(classified, with_cells)));
    let count = |kind: ResultKind| (kind.key().to_owned(), kind.count(report).into());
    let counts: Map<_, _> = ResultKind::ALL.into_iter().map(count).collect();
    json!({
        "format_version": FORMAT_VERSION,
        "text": chat_text(&headline(report), MAX_TEXT_LENGTH),
        "name": report.name,
        "at": crate::json::time(report.at),
        "tags": report.tags,
        "status": report.status().to_string(),
        "previous_status": report.previous_status.map(|status| status.to_string()),
        "trial": report.is_trial,
        "rows": report.rows,
        "counts": counts,
        "problems_left_out": all.len() - problems.len(),
        "problems": problems,
        "fixed": fitting(summary::fixed(report).map(|result| result.label().into())),
    })
}
