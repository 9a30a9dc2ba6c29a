//! The body for an incoming webhook of Slack. All of it is plain text, in which nothing is markup.

use dq_checks::Report;
use dq_core::names::grouped;
use serde_json::{Value as Json, json};

use super::{chat_text, headline, message};
use crate::marks::{self, Marked};
use crate::table::Grid;

/// Slack takes 50 blocks, 150 characters in a header and 3,000 in a section. Long messages are
/// refused below those limits too, so these stay well inside them.
const MOST_PROBLEMS: usize = 10;
const HEADER: usize = 150;
const LINE: usize = 240;
const MOST_EXAMPLES: usize = 3;

fn plain(lines: impl IntoIterator<Item = String>, most: usize) -> Json {
    let text = lines.into_iter().map(|line| chat_text(&line, most)).collect::<Vec<_>>().join("\n");
    json!({"type": "plain_text", "text": text, "emoji": false})
}

fn section(lines: impl IntoIterator<Item = String>) -> Json {
    json!({"type": "section", "text": plain(lines, LINE)})
}

fn problem((mark, check, result): &Marked, report: &Report, with_cells: bool) -> Json {
    let facts = [Some(mark.word().to_owned()), Some(check.name.clone()), marks::change(result)]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>();
    let title = format!(
        "{} {} ({})",
        mark.emoji(),
        crate::text::fitted(result.label(), LINE / 2),
        facts.join(", ")
    );
    let examples = Grid::of(result, report.rows_are_lines)
        .filter(|_| with_cells)
        .into_iter()
        .flat_map(|grid| {
            let line = move |row: Vec<String>| {
                grid.headings
                    .iter()
                    .zip(row)
                    .map(|(name, cell)| format!("{name}: {cell}"))
                    .collect::<Vec<_>>()
                    .join(", ")
            };
            grid.rows.into_iter().take(MOST_EXAMPLES).map(line)
        });
    let words = message(result, with_cells)
        .lines()
        .filter(|line| !line.trim().is_empty())
        .take(4)
        .map(str::to_owned);
    section(
        [title]
            .into_iter()
            .chain(words)
            .chain(result.hint.as_ref().map(|hint| format!("Hint: {hint}")))
            .chain(examples),
    )
}

pub(super) fn body(report: &Report, with_cells: bool) -> Json {
    let problems: Vec<_> =
        marks::marked(report).into_iter().filter(|(mark, ..)| mark.is_problem()).collect();
    let mut blocks = vec![json!({"type": "header", "text": plain([headline(report)], HEADER)})];
    blocks.extend(
        problems.iter().take(MOST_PROBLEMS).map(|marked| problem(marked, report, with_cells)),
    );
    let more = |all: usize| {
        (all > MOST_PROBLEMS)
            .then(|| format!("… and {} more", grouped((all - MOST_PROBLEMS) as u64)))
    };
    blocks.extend(more(problems.len()).map(|line| section([line])));
    let fixed: Vec<_> =
        marks::fixed(report).map(|result| format!("✅ Fixed: {}", result.label())).collect();
    blocks.extend(
        (!fixed.is_empty())
            .then(|| section(fixed.iter().take(MOST_PROBLEMS).cloned().chain(more(fixed.len())))),
    );
    let before = report.previous_status.map(|status| format!("the run before: {status}"));
    let facts = [
        Some(marks::effort(report)),
        Some(marks::moment(report.at)),
        before,
        Some(marks::tags(&report.tags)),
    ];
    let facts: Vec<_> = facts.into_iter().flatten().filter(|fact| !fact.is_empty()).collect();
    blocks.push(json!({"type": "context", "elements": [plain([facts.join(" · ")], LINE)]}));
    json!({"text": chat_text(&headline(report), LINE), "mrkdwn": false, "unfurl_links": false, "blocks": blocks})
}
