//! Redacting a suite's secrets from the messages about its mistakes.
//!
//! A message may quote any part of a value. So a suite that has both mistakes and secrets is read a
//! second time with the secrets hidden, and the lines that have any get their messages from that.

use std::collections::BTreeSet;

use dq_core::names::excerpt;
use dq_core::text::{HIDDEN, is_secret_name, without_passwords};

use super::problem::Mistake;
use super::yaml::{Content, Node};

/// `node` with its secrets hidden. Adds the lines that held any to `lines`.
pub(super) fn tree(node: &Node, is_sql: bool, lines: &mut BTreeSet<usize>) -> Node {
    let content = match &node.content {
        Content::Null => Content::Null,
        Content::Text(text) => Content::Text(value(text, is_sql, node.line, lines).into()),
        Content::List(items) => {
            Content::List(items.iter().map(|item| tree(item, is_sql, lines)).collect())
        }
        Content::Map(entries) => {
            let (mut hidden, mut follows_secret) = (Vec::new(), false);
            for (key, value) in entries.iter() {
                let name = key.text().unwrap_or_default();
                // In `{…}`, what follows a comma in a password is read as a key with no value.
                if follows_secret && value.is_null() {
                    lines.insert(key.line);
                    hidden.push((key.with_content(Content::Text(HIDDEN.into())), value.clone()));
                    continue;
                }
                let is_sql = is_sql || ["constraints", "where", "query"].contains(&name);
                let value = tree(value, is_sql, lines);
                follows_secret = is_secret_name(name) || lines.contains(&value.line);
                hidden.push((tree(key, false, lines), value));
            }
            Content::Map(hidden.into())
        }
    };
    node.with_content(content)
}

/// One value, or a rule line, with its secrets hidden. Adds `line` to `lines` if it held any.
pub(super) fn value(text: &str, is_sql: bool, line: usize, lines: &mut BTreeSet<usize>) -> String {
    // In SQL, `token = 'a'` compares a column, and hiding the rest would make new mistakes.
    let is_comparison = is_sql && !text.contains("://") && !text.contains(';');
    let shown = if is_comparison && text.contains([' ', '(']) {
        text.into()
    } else {
        without_passwords(text)
    };
    if shown != text {
        lines.insert(line);
    }
    shown.into_owned()
}

/// The `mistakes` of a suite, with those on secret `lines` as they are in its `redacted` reading.
pub(super) fn merged(
    mistakes: Vec<Mistake>,
    redacted: &[Mistake],
    lines: &BTreeSet<usize>,
) -> Vec<Mistake> {
    let mut merged = Vec::new();
    let mut replaced = BTreeSet::new();
    for mistake in mistakes {
        let line = mistake.line;
        let on_line = || redacted.iter().filter(|other| other.line == line);
        if !lines.contains(&line) || on_line().any(|other| other.message == mistake.message) {
            merged.push(mistake);
        } else if replaced.insert(line) {
            merged.extend(on_line().cloned());
            if on_line().next().is_none() {
                let message = "there is a mistake in a value that seems to hold a secret".into();
                merged.push(Mistake { message, ..mistake });
            }
        }
    }
    let mut seen = BTreeSet::new();
    merged.retain(|mistake| seen.insert((mistake.line, mistake.message.clone())));
    merged
}

/// How a message quotes `line`, which follows `previous`. It is empty if a secret cannot be told from
/// the rest.
pub(super) fn quoted_line(line: &str, previous: &str) -> String {
    let names_secret = |text: &str| {
        text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '-')).any(is_secret_name)
    };
    let shown = without_passwords(line.trim());
    let is_value_of_secret =
        previous.trim_end().trim_end_matches(['|', '>', '-', ' ']).ends_with(':')
            && names_secret(previous);
    if is_value_of_secret || (names_secret(&shown) && !shown.ends_with(HIDDEN)) {
        String::new()
    } else {
        excerpt(&shown)
    }
}
