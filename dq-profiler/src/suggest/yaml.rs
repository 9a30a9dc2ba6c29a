//! Suggestions as a suite file with comments.

use dq_checks::{Level, Suite};
use dq_core::Tz;
use dq_core::names::{counted, grouped};

use super::suggestion::{Suggestion, Suggestions};

/// Comments are lined up after rules of up to this width.
const RULE_WIDTH: usize = 56;

/// Whether YAML, a terminal or a scheduler that reads our output would treat `c` specially.
fn needs_escape(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if needs_escape(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>().replace("{setValue(", "{setValue\\u0028"))
}

/// Plain where that reads back the same.
fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
        && !text.ends_with([' ', ':'])
        && !text.eq_ignore_ascii_case("null")
        && !text.contains(needs_escape)
        && ![": ", "#", "{setValue("].iter().any(|mark| text.contains(mark));
    if is_plain { text.to_owned() } else { quoted(text) }
}

fn comment(text: &str) -> String {
    text.replace(needs_escape, " ").replace("{setValue(", "{setValue (")
}

fn list(items: &[String]) -> String {
    match items {
        [only] => scalar(only),
        _ => format!("[{}]", items.iter().map(|item| quoted(item)).collect::<Vec<_>>().join(", ")),
    }
}

fn line(suggestion: &Suggestion) -> String {
    let rule = scalar(&suggestion.rule);
    match &suggestion.holdout_failure {
        None => format!("      - {rule:RULE_WIDTH$}  # {}", comment(&suggestion.seen)),
        Some(failure) => format!(
            "    # - {rule:RULE_WIDTH$}  # failed on the rows held out: {}",
            comment(failure)
        ),
    }
}

/// The lines above `checks:`.
fn settings(suite: &Suite) -> Vec<String> {
    let table = &suite.data;
    let mut lines = vec![format!("name: {}", scalar(&suite.name))];
    if !table.locations.is_empty() {
        lines.push(format!("data: {}", list(&table.locations)));
    }
    if suite.timezone != Tz::UTC {
        lines.push(format!("timezone: {}", suite.timezone));
    }
    if let Some(sql) = table.filters.iter().cloned().reduce(|a, b| format!("({a}) and ({b})")) {
        lines.push(format!("where: {}", scalar(&sql)));
    }
    for (name, values) in &table.options {
        lines.push(format!("{name}: {}", list(values)));
    }
    if !table.types.is_empty() {
        lines.push("types:".to_owned());
    }
    for (column, data_type) in &table.types {
        lines.push(format!("  {}: {}", scalar(column), scalar(data_type)));
    }
    lines
}

impl Suggestions {
    /// A suite file of these rules, with the name, zone and table of `head`.
    pub fn to_yaml(&self, head: &Suite) -> String {
        let learnt_from = counted(self.rows, "row");
        let tried = self.holdout_rows.map(|rows| format!(", and tried on {} more", grouped(rows)));
        let tried = tried.unwrap_or_default();
        let mut lines =
            vec![format!("# Suggested from {learnt_from}{tried}. Keep what is true of your data.")];
        lines.extend(settings(head));
        lines.push("checks:".into());
        for (name, level) in [("expected", Level::Error), ("guesses", Level::Warning)] {
            let rules: Vec<_> =
                self.rules.iter().filter(|suggestion| suggestion.level == level).collect();
            if rules.iter().any(|suggestion| suggestion.holdout_failure.is_none()) {
                lines.push(format!("  - name: {name}\n    level: {level}\n    constraints:"));
            }
            lines.extend(rules.into_iter().map(line));
        }
        lines.join("\n") + "\n"
    }
}
