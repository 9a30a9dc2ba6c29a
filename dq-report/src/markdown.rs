//! GitHub's Markdown, for a pull request or a job summary.

use dq_checks::Report;
use dq_core::names::{counted, grouped};

use crate::marks::{self, Marked};
use crate::table::Grid;
use crate::text::{fitted, printable, without_mentions};

/// The bytes for problems, for what is fixed, and for the other results. Together they leave room
/// in a comment, which takes 65,536 characters.
const BUDGETS: [usize; 3] = [40_000, 4_000, 16_000];
const LONGEST_TEXT: usize = 1000;

/// Users' text with nothing in it that is markup, a mention or a reference.
fn text(text: &str) -> String {
    let characters: Vec<char> =
        without_mentions(&fitted(&printable(text), LONGEST_TEXT)).chars().collect();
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

/// In code type, unless it holds what could end that or be mistaken outside it.
fn code(content: &str) -> String {
    let is_tame = !content.trim().is_empty() && !content.contains(['`', '|', '<', '@']);
    if is_tame { format!("`{}`", fitted(&printable(content), LONGEST_TEXT)) } else { text(content) }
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

fn problem((mark, check, result): &Marked, report: &Report) -> String {
    let facts = [
        Some(mark.word().to_owned()),
        Some(text(&check.name)),
        marks::change(result).map(|change| format!("**{change}**")),
    ];
    let rule = result
        .name
        .as_ref()
        .map(|_| format!("- Rule: {}\n", code(&result.rule)))
        .unwrap_or_default();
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
            within(BUDGETS[1], grid.rows.iter().map(line))
        )
    });
    let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
    format!(
        "\n### {} {} ({facts})\n\n{rule}- Result: {}\n{hint}{}",
        mark.emoji(),
        code(result.label()),
        text(&result.message),
        examples.unwrap_or_default()
    )
}

/// `report` as Markdown that fits a comment on a pull request.
pub fn markdown(report: &Report) -> String {
    let ((word, mark), results) = (marks::verdict(report), marks::marked(report));
    let (problems, others) =
        results.split_at(results.partition_point(|(mark, ..)| mark.is_problem()));
    let facts = [
        marks::counts(report),
        marks::effort(report),
        marks::moment(report.at),
        text(&marks::tags(&report.tags)),
    ];
    let facts: Vec<_> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
    let mut page =
        format!("## {} {word}: {}\n\n{}\n", mark.emoji(), text(&report.name), facts.join(" · "));
    page += &within(BUDGETS[0], problems.iter().map(|marked| problem(marked, report)));

    let fixed: Vec<_> =
        marks::fixed(report).map(|result| format!("- {}\n", code(result.label()))).collect();
    if !fixed.is_empty() {
        page += &format!(
            "\n### Fixed since the run before\n\n{}",
            within(BUDGETS[1], fixed.into_iter())
        );
    }
    if !others.is_empty() {
        let row = |(mark, check, result): &Marked| {
            format!(
                "| {} {} | {} | {} | {} |\n",
                mark.emoji(),
                mark.word(),
                text(&check.name),
                code(result.label()),
                text(&result.message)
            )
        };
        let title = counted(
            others.len() as u64,
            if problems.is_empty() { "constraint" } else { "other constraint" },
        );
        let rows = within(BUDGETS[2], others.iter().map(row));
        page += &format!(
            "\n<details><summary>{title}</summary>\n\n| Status | Check | Rule | Result |\n|---|---|---|---|\n{rows}\n</details>\n"
        );
    }
    page + &within(
        BUDGETS[1] / 2,
        report.notes.iter().map(|note| format!("\nNote: {}\n", text(note))),
    )
}
