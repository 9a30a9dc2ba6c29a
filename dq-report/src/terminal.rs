//! The report for people: what went wrong first, with its evidence, and the verdict last.

use anstyle::{AnsiColor, Style};
use dq_checks::{CheckResult, ConstraintResult, Report, RowSplit};
use dq_core::names::counted;
use unicode_width::UnicodeWidthStr;

use crate::marks::{self, Mark};
use crate::table;
use crate::text::{fitted, padding, printable};

const INDENT: &str = "       ";
/// Rules up to this width have their values lined up.
const RULE_WIDTH: usize = 64;

/// The tag on a result's line, and its colour.
fn looks(mark: Mark) -> (&'static str, Style) {
    match mark {
        Mark::Error => ("ERROR", AnsiColor::Magenta.on_default().bold()),
        Mark::Failed => ("FAIL", AnsiColor::Red.on_default().bold()),
        Mark::Warning => ("WARN", AnsiColor::Yellow.on_default().bold()),
        Mark::Skipped => ("skip", AnsiColor::Yellow.on_default()),
        Mark::Passed => ("pass", AnsiColor::Green.on_default()),
        Mark::Measured => ("value", AnsiColor::Cyan.on_default()),
    }
}

struct Page<'a> {
    report: &'a Report,
    in_colour: bool,
    lines: Vec<String>,
}

/// `report` as text, with colour codes if `in_colour`.
pub fn terminal(report: &Report, in_colour: bool) -> String {
    let results = marks::marked(report);
    let (problems, others) =
        results.split_at(results.partition_point(|(mark, ..)| mark.is_problem()));

    let mut page = Page { report, in_colour, lines: Vec::new() };
    problems.iter().for_each(|(mark, check, result)| page.problem(*mark, check, result));
    let width = others
        .iter()
        .map(|(.., result)| printable(result.label()).width())
        .filter(|width| *width <= RULE_WIDTH)
        .max();
    others.iter().for_each(|(mark, _, result)| page.one_line(*mark, result, width.unwrap_or(0)));
    if !others.is_empty() {
        page.lines.push(String::new());
    }
    report.split.iter().for_each(|split| page.split(split));
    page.lines.extend(
        marks::fixed(report)
            .map(|result| format!("fixed: {}", fitted(&printable(result.label()), 200))),
    );
    page.verdict();
    page.lines.join("\n") + "\n"
}

impl Page<'_> {
    fn style(&self, style: Style) -> Style {
        if self.in_colour { style } else { Style::new() }
    }

    fn painted(&self, text: &str, style: Style) -> String {
        let style = self.style(style);
        format!("{style}{}{style:#}", printable(text))
    }

    fn tag(&self, mark: Mark) -> String {
        let (tag, style) = looks(mark);
        self.painted(tag, style) + &padding(tag, INDENT.len())
    }

    fn problem(&mut self, mark: Mark, check: &CheckResult, result: &ConstraintResult) {
        let (bold, dim) = (Style::new().bold(), Style::new().dimmed());
        let origin = result.origin.as_ref().map(|origin| format!(", {origin}")).unwrap_or_default();
        let place = self.painted(&format!("({}{origin})", check.name), dim);
        let change = marks::change(result)
            .map(|change| format!("  {}", self.painted(&change, looks(mark).1)))
            .unwrap_or_default();
        self.lines.push(format!(
            "{}{}  {place}{change}",
            self.tag(mark),
            self.painted(&fitted(result.label(), 200), bold)
        ));
        let rule = result.name.as_ref().map(|_| self.painted(&fitted(&result.rule, 200), dim));
        let hint = result.hint.as_ref().map(|hint| format!("hint: {}", printable(hint)));
        let examples = table::examples(
            result,
            self.report.rows_are_lines,
            [self.style(dim), self.style(bold)],
        );
        let body = rule.into_iter().chain([printable(&result.message)]).chain(hint).chain(examples);
        self.lines.extend(body.map(|line| format!("{INDENT}{line}")).chain([String::new()]));
    }

    fn one_line(&mut self, mark: Mark, result: &ConstraintResult, width: usize) {
        // The value says it all, unless some rows fail within the tolerance or there is arithmetic to show.
        let is_plain = mark == Mark::Passed
            && result.fail_if.is_none()
            && result.anomaly.is_none()
            && !result.uses_history
            && !result.message.contains("; ")
            && !result.value.is_null();
        let (label, said) = (
            fitted(&printable(result.label()), 200),
            if is_plain { &result.shown } else { &result.message },
        );
        self.lines.push(format!(
            "{}{label}{}  {}",
            self.tag(mark),
            padding(&label, width),
            self.painted(said, Style::new().dimmed())
        ));
    }

    fn split(&mut self, split: &RowSplit) {
        let written = |rows: u64, kind: &str, file: &Option<String>| {
            file.as_ref().map(|file| format!("{} written to {file}", counted(rows, kind)))
        };
        let withheld = split.withheld_by.as_ref().map(|rule| {
            format!("no valid rows written: they cannot be trusted while `{rule}` does not hold")
        });
        let lines = [
            written(split.failed_rows, "failed row", &split.failed_file),
            written(split.valid_rows, "valid row", &split.valid_file),
            withheld,
        ];
        self.lines.extend(lines.iter().flatten().map(|line| printable(line)));
    }

    fn verdict(&mut self) {
        let (word, mark) = marks::verdict(self.report);
        let (word, name) = (self.painted(word, looks(mark).1.bold()), printable(&self.report.name));
        self.lines.push(format!(
            "{word} {name}: {} · {}",
            marks::counts(self.report),
            marks::effort(self.report)
        ));
    }
}
