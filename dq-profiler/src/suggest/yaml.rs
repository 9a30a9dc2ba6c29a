//! Suggestions as a suite file with comments.

use dq_checks::{Level, Suite};
use dq_core::Tz;
use dq_core::names::counted;

use super::{Suggestion, Suggestions};

/// Comments are lined up after rules of up to this width.
const RULE_WIDTH: usize = 56;

/// Whether YAML, a terminal or a scheduler that reads our output could make something of `c`.
fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if is_active(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>().replace("{setValue(", "{setValue\\u0028"))
}

/// Plain where that reads back the same.
fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
        && !text.ends_with([' ', ':'])
        && !text.eq_ignore_ascii_case("null")
        && !text.contains(is_active)
        && ![": ", "#", "{setValue("].iter().any(|mark| text.contains(mark));
    if is_plain { text.to_owned() } else { quoted(text) }
}

fn comment(text: &str) -> String {
    text.replace(is_active, " ").replace("{setValue(", "{setValue (")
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

impl Suggestions {
    /// A suite file of these rules, with the name, zone and table of `head`.
    pub fn to_yaml(&self, head: &Suite) -> String {
        let (table, mut lines) = (&head.data, Vec::new());
        let tried = self
            .holdout_rows
            .map(|rows| format!(", and tried on {} more", dq_core::names::grouped(rows)));
        lines.push(format!(
            "# Suggested from {}{}. Keep what is true of your data.",
            counted(self.rows, "row"),
            tried.unwrap_or_default()
        ));
        lines.push(format!("name: {}", scalar(&head.name)));
        lines.extend(
            (!table.locations.is_empty()).then(|| format!("data: {}", list(&table.locations))),
        );
        lines.extend((head.timezone != Tz::UTC).then(|| format!("timezone: {}", head.timezone)));
        lines.extend(
            table
                .filters
                .iter()
                .cloned()
                .reduce(|a, b| format!("({a}) and ({b})"))
                .map(|sql| format!("where: {}", scalar(&sql))),
        );
        lines
            .extend(table.options.iter().map(|(name, values)| format!("{name}: {}", list(values))));
        lines.extend((!table.types.is_empty()).then(|| "types:".to_owned()));
        lines.extend(
            table
                .types
                .iter()
                .map(|(column, data_type)| format!("  {}: {}", scalar(column), scalar(data_type))),
        );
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
