//! The report for people: what went wrong first, with its evidence, and the verdict last.

use anstyle::{AnsiColor, Style};
use dq_checks::{CheckResult, ConstraintResult, Report, RowSplit};
use dq_core::names::counted;
use unicode_width::UnicodeWidthStr;

use crate::examples;
use crate::summary::{self, ResultKind};
use crate::text::{padding, printable, truncate};

const INDENT: &str = "       ";
/// Rules up to this width have their values lined up.
const RULE_WIDTH: usize = 64;
const MAX_LABEL_WIDTH: usize = 200;

/// The tag on a result's line, and its colour.
fn tag_and_style(kind: ResultKind) -> (&'static str, Style) {
    match kind {
        ResultKind::Error => ("ERROR", AnsiColor::Magenta.on_default().bold()),
        ResultKind::Failed => ("FAIL", AnsiColor::Red.on_default().bold()),
        ResultKind::Warning => ("WARN", AnsiColor::Yellow.on_default().bold()),
        ResultKind::Skipped => ("skip", AnsiColor::Yellow.on_default()),
        ResultKind::Passed => ("pass", AnsiColor::Green.on_default()),
        ResultKind::Measured => ("value", AnsiColor::Cyan.on_default()),
    }
}

struct Page<'a> {
    report: &'a Report,
    in_colour: bool,
    lines: Vec<String>,
}

/// `report` as text, with colour codes if `in_colour`.
pub fn terminal(report: &Report, in_colour: bool) -> String {
    let results = summary::worst_first(report);
    let (problems, others) =
        results.split_at(results.partition_point(|(kind, ..)| kind.is_problem()));

    let mut page = Page { report, in_colour, lines: Vec::new() };
    problems.iter().for_each(|(kind, check, result)| page.problem(*kind, check, result));
    let width = others
        .iter()
        .map(|(.., result)| printable(result.label()).width())
        .filter(|width| *width <= RULE_WIDTH)
        .max();
    others.iter().for_each(|(kind, _, result)| page.one_line(*kind, result, width.unwrap_or(0)));
    if !others.is_empty() {
        page.lines.push(String::new());
    }
    report.split.iter().for_each(|split| page.split(split));
    page.lines.extend(
        summary::fixed(report).map(|result| {
            format!("fixed: {}", truncate(&printable(result.label()), MAX_LABEL_WIDTH))
        }),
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

    fn tag(&self, kind: ResultKind) -> String {
        let (tag, style) = tag_and_style(kind);
        self.painted(tag, style) + &padding(tag, INDENT.len())
    }

    fn problem(&mut self, kind: ResultKind, check: &CheckResult, result: &ConstraintResult) {
        let bold = Style::new().bold();
        let dim = Style::new().dimmed();
        let origin = result.origin.as_ref().map(|origin| format!(", {origin}")).unwrap_or_default();
        let place = self.painted(&format!("({}{origin})", check.name), dim);
        let change = summary::change(result)
            .map(|change| format!("  {}", self.painted(&change, tag_and_style(kind).1)))
            .unwrap_or_default();
        self.lines.push(format!(
            "{}{}  {place}{change}",
            self.tag(kind),
            self.painted(&truncate(result.label(), MAX_LABEL_WIDTH), bold)
        ));
        let rule = result
            .name
            .as_ref()
            .map(|_| self.painted(&truncate(&result.rule, MAX_LABEL_WIDTH), dim));
        let causes = summary::causes(self.report, result);
        let causes = causes.iter().map(|cause| format!("why: {}", printable(cause)));
        let hint = result.hint.as_ref().map(|hint| format!("hint: {}", printable(hint)));
        let examples = examples::lines(
            result,
            self.report.rows_are_lines,
            [self.style(dim), self.style(bold)],
        );
        let body = rule
            .into_iter()
            .chain([printable(&result.message)])
            .chain(causes)
            .chain(hint)
            .chain(examples);
        self.lines.extend(body.map(|line| format!("{INDENT}{line}")).chain([String::new()]));
    }

    fn one_line(&mut self, kind: ResultKind, result: &ConstraintResult, width: usize) {
        // The value alone is enough, unless some rows fail within the tolerance or the bound was computed.
        let is_plain = kind == ResultKind::Passed
            && result.fail_if.is_none()
            && result.anomaly.is_none()
            && !result.uses_history
            && !result.message.contains("; ")
            && !result.value.is_null();
        let label = truncate(&printable(result.label()), MAX_LABEL_WIDTH);
        let detail = if is_plain { &result.shown } else { &result.message };
        self.lines.push(format!(
            "{}{label}{}  {}",
            self.tag(kind),
            padding(&label, width),
            self.painted(detail, Style::new().dimmed())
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
        let (word, kind) = summary::verdict(self.report);
        let word = self.painted(word, tag_and_style(kind).1.bold());
        let name = printable(&self.report.name);
        self.lines.push(format!(
            "{word} {name}: {} · {}",
            summary::counts(self.report),
            summary::rows_and_time(self.report)
        ));
    }
}
