//! GitHub's Markdown, for a pull request or a job summary.

use dq_checks::Report;
use dq_core::names::{counted, grouped};

use crate::examples::Grid;
use crate::summary::{self, Classified};
use crate::text::{printable, truncate, without_mentions};

// The bytes that each section may take. Together they fit a comment, which takes 65,536 characters.
const PROBLEMS_BUDGET: usize = 40_000;
const FIXED_BUDGET: usize = 4_000;
const OTHERS_BUDGET: usize = 16_000;
const NOTES_BUDGET: usize = 2_000;
/// The part of the problems' budget that one table of examples may take.
const EXAMPLES_BUDGET: usize = 4_000;

const MAX_TEXT_LENGTH: usize = 1000;

/// Users' text with nothing in it that is markup, a mention or a reference.
fn text(text: &str) -> String {
    let characters: Vec<char> =
        without_mentions(&truncate(&printable(text), MAX_TEXT_LENGTH)).chars().collect();
    let is_in_word = |at: usize| {
        at > 0
            && characters[at - 1].is_alphanumeric()
            && characters.get(at + 1).is_some_and(|next| next.is_alphanumeric())
    };
    let escaped = characters.iter().enumerate().map(|(at, c)| match c {
        '<' => "&lt;".to_owned(),
        '&' => "&amp;".to_owned(),
        '|' => "&#124;".to_owned(),
        '#' => "\\#\u{200b}".to_owned(),
        '_' if is_in_word(at) => c.to_string(),
        '\\' | '`' | '*' | '_' | '~' | '[' | ']' | '{' | '}' | '$' | '!' => format!("\\{c}"),
        _ => c.to_string(),
    });
    escaped.collect()
}

/// A code span, or escaped text if `content` could end the span or the table cell, or act as markup.
fn code(content: &str) -> String {
    let is_safe = !content.trim().is_empty() && !content.contains(['`', '|', '<', '@']);
    if is_safe {
        format!("`{}`", truncate(&printable(content), MAX_TEXT_LENGTH))
    } else {
        text(content)
    }
}

/// As many of `blocks` as fit `budget`, and then how many did not.
fn within(budget: usize, blocks: impl ExactSizeIterator<Item = String>) -> String {
    let (all, mut used) = (blocks.len(), 0);
    let kept: Vec<_> = blocks
        .take_while(|block| {
            used += block.len();
            used <= budget
        })
        .collect();
    let more = (kept.len() < all)
        .then(|| format!("\n… and {} more\n", grouped((all - kept.len()) as u64)));
    kept.into_iter().chain(more).collect()
}

fn problem((kind, check, result): &Classified, report: &Report) -> String {
    let facts = [
        Some(kind.word().to_owned()),
        Some(text(&check.name)),
        summary::change(result).map(|change| format!("**{change}**")),
    ];
    let rule = result
        .name
        .as_ref()
        .map(|_| format!("- Rule: {}\n", code(&result.rule)))
        .unwrap_or_default();
    let causes = summary::causes(report, result);
    let causes: String = causes.iter().map(|cause| format!("- Why: {}\n", text(cause))).collect();
    let hint =
        result.hint.as_ref().map(|hint| format!("- Hint: {}\n", text(hint))).unwrap_or_default();
    let examples = Grid::of(result, report.rows_are_lines).map(|grid| {
        let line = |cells: &Vec<String>| {
            let cell = |(cell, is_subject): (&String, &bool)| {
                if *is_subject { format!("**{}**", code(cell)) } else { code(cell) }
            };
            format!(
                "| {} |\n",
                cells.iter().zip(&grid.is_subject).map(cell).collect::<Vec<_>>().join(" | ")
            )
        };
        format!(
            "\n{}|{}\n{}",
            line(&grid.headings),
            "---|".repeat(grid.headings.len()),
            within(EXAMPLES_BUDGET, grid.rows.iter().map(line))
        )
    });
    let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
    format!(
        "\n### {} {} ({facts})\n\n{rule}- Result: {}\n{causes}{hint}{}",
        kind.emoji(),
        code(result.label()),
        text(&result.message),
        examples.unwrap_or_default()
    )
}

/// `report` as Markdown that fits a comment on a pull request.
pub fn markdown(report: &Report) -> String {
    let (word, kind) = summary::verdict(report);
    let results = summary::worst_first(report);
    let (problems, others) =
        results.split_at(results.partition_point(|(kind, ..)| kind.is_problem()));
    let facts = [
        summary::counts(report),
        summary::rows_and_time(report),
        summary::short_time(report.at),
        text(&summary::tags(&report.tags)),
    ];
    let facts: Vec<_> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
    let mut page =
        format!("## {} {word}: {}\n\n{}\n", kind.emoji(), text(&report.name), facts.join(" · "));
    page += &within(PROBLEMS_BUDGET, problems.iter().map(|classified| problem(classified, report)));

    let fixed: Vec<_> =
        summary::fixed(report).map(|result| format!("- {}\n", code(result.label()))).collect();
    if !fixed.is_empty() {
        page += &format!(
            "\n### Fixed since the run before\n\n{}",
            within(FIXED_BUDGET, fixed.into_iter())
        );
    }
    if !others.is_empty() {
        let row = |(kind, check, result): &Classified| {
            format!(
                "| {} {} | {} | {} | {} |\n",
                kind.emoji(),
                kind.word(),
                text(&check.name),
                code(result.label()),
                text(&result.message)
            )
        };
        let title = counted(
            others.len() as u64,
            if problems.is_empty() { "constraint" } else { "other constraint" },
        );
        let rows = within(OTHERS_BUDGET, others.iter().map(row));
        page += &format!(
            "\n<details><summary>{title}</summary>\n\n| Status | Check | Rule | Result |\n|---|---|---|---|\n{rows}\n</details>\n"
        );
    }
    page + &within(
        NOTES_BUDGET,
        report.notes.iter().map(|note| format!("\nNote: {}\n", text(note))),
    )
}
