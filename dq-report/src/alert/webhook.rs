//! The body for any webhook. Fields may be added, but are never renamed or removed.

use dq_checks::Report;
use serde_json::{Map, Value as Json, json};

use super::{chat_text, headline, message};
use crate::marks::{self, Mark, Marked};
use crate::text::fitted;

const FORMAT_VERSION: u32 = 1;

/// The bytes for the problems, and as many again for what is fixed. Few services take under 64 KB.
const BUDGET: usize = 24 << 10;
const LONGEST_TEXT: usize = 1000;

fn problem((_, check, result): &Marked, with_cells: bool) -> Json {
    let whole = json!(crate::json::Constraint::of(result));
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
    const MOST_ITEMS: usize = 20;
    match json {
        Json::String(text) => {
            *text = fitted(&text.chars().take(LONGEST_TEXT + 1).collect::<String>(), LONGEST_TEXT)
        }
        Json::Array(items) => {
            items.truncate(MOST_ITEMS);
            items.iter_mut().for_each(shorten);
        }
        Json::Object(members) => members.values_mut().for_each(shorten),
        _ => {}
    }
}

/// Those of `items` that fit the budget.
fn fitting(items: impl Iterator<Item = Json>) -> Vec<Json> {
    let mut left = BUDGET;
    items
        .filter(|item| {
            left.checked_sub(item.to_string().len()).inspect(|rest| left = *rest).is_some()
        })
        .collect()
}

pub(super) fn body(report: &Report, with_cells: bool) -> Json {
    let all: Vec<_> =
        marks::marked(report).into_iter().filter(|(mark, ..)| mark.is_problem()).collect();
    let problems = fitting(all.iter().map(|marked| problem(marked, with_cells)));
    json!({
        "format_version": FORMAT_VERSION,
        "text": chat_text(&headline(report), LONGEST_TEXT),
        "name": report.name,
        "at": crate::json::time(report.at),
        "tags": report.tags,
        "status": report.status().to_string(),
        "previous_status": report.previous_status.map(|status| status.to_string()),
        "trial": report.is_trial,
        "rows": report.rows,
        "counts": Mark::ALL.into_iter().map(|mark| (mark.key().to_owned(), mark.count(report).into())).collect::<Map<_, _>>(),
        "problems_left_out": all.len() - problems.len(),
        "problems": problems,
        "fixed": fitting(marks::fixed(report).map(|result| result.label().into())),
    })
}
