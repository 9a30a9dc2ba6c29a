//! The body for an incoming webhook of Slack. All of it is plain text, in which nothing is markup.

use dq_checks::Report;
use dq_core::names::grouped;
use serde_json::{Value as Json, json};

use super::{chat_text, headline, message};
use crate::examples::Grid;
use crate::summary::{self, Classified};

/// Slack takes 50 blocks, 150 characters in a header and 3,000 in a section. Long messages are
/// refused below those limits too, so these stay well inside them.
const MAX_PROBLEMS: usize = 10;
const MAX_HEADER_CHARS: usize = 150;
const MAX_LINE_CHARS: usize = 240;
const MAX_EXAMPLES: usize = 3;

fn plain(lines: impl IntoIterator<Item = String>, max_chars: usize) -> Json {
    let text =
        lines.into_iter().map(|line| chat_text(&line, max_chars)).collect::<Vec<_>>().join("\n");
    json!({"type": "plain_text", "text": text, "emoji": false})
}

fn section(lines: impl IntoIterator<Item = String>) -> Json {
    json!({"type": "section", "text": plain(lines, MAX_LINE_CHARS)})
}

fn problem((kind, check, result): &Classified, report: &Report, with_cells: bool) -> Json {
    let facts = [Some(kind.word().to_owned()), Some(check.name.clone()), summary::change(result)]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>();
    let title = format!(
        "{} {} ({})",
        kind.emoji(),
        crate::text::truncate(result.label(), MAX_LINE_CHARS / 2),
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
            grid.rows.into_iter().take(MAX_EXAMPLES).map(line)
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
        summary::worst_first(report).into_iter().filter(|(kind, ..)| kind.is_problem()).collect();
    let mut blocks =
        vec![json!({"type": "header", "text": plain([headline(report)], MAX_HEADER_CHARS)})];
    blocks.extend(
        problems
            .iter()
            .take(MAX_PROBLEMS)
            .map(|classified| problem(classified, report, with_cells)),
    );
    let more = |all: usize| {
        (all > MAX_PROBLEMS).then(|| format!("… and {} more", grouped((all - MAX_PROBLEMS) as u64)))
    };
    blocks.extend(more(problems.len()).map(|line| section([line])));
    let fixed: Vec<_> =
        summary::fixed(report).map(|result| format!("✅ Fixed: {}", result.label())).collect();
    blocks.extend(
        (!fixed.is_empty())
            .then(|| section(fixed.iter().take(MAX_PROBLEMS).cloned().chain(more(fixed.len())))),
    );
    let before = report.previous_status.map(|status| format!("the run before: {status}"));
    let facts = [
        Some(summary::rows_and_time(report)),
        Some(summary::short_time(report.at)),
        before,
        Some(summary::tags(&report.tags)),
    ];
    let facts: Vec<_> = facts.into_iter().flatten().filter(|fact| !fact.is_empty()).collect();
    blocks
        .push(json!({"type": "context", "elements": [plain([facts.join(" · ")], MAX_LINE_CHARS)]}));
    json!({"text": chat_text(&headline(report), MAX_LINE_CHARS), "mrkdwn": false, "unfurl_links": false, "blocks": blocks})
}
