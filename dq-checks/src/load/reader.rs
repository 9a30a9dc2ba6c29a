//! Taking values out of the tree while collecting every problem.

use std::collections::BTreeSet;

use dq_core::text::without_passwords;
use dq_core::{Environment, Error, Result, names};

use super::yaml::{Content, Node};
use super::{Loader, Problem};

pub(super) struct Reader<'a> {
    pub(super) loader: &'a Loader,
    pub(super) environment: Environment,
    pub(super) used_vars: BTreeSet<String>,
    pub(super) problems: Vec<Problem>,
    /// The lines of the constraints that need earlier runs.
    pub(super) needing_history: Vec<usize>,
    origin: &'a str,
    lines: Vec<&'a str>,
}

/// A mapping whose keys are taken one by one. Those that are left are unknown.
pub(super) struct Keys<'a> {
    pub(super) line: usize,
    left: Vec<(String, &'a Node, &'a Node)>,
    known: Vec<&'static str>,
}

impl<'a> Keys<'a> {
    /// The value of `key`, in any letter case and with `-` for `_`.
    pub(super) fn take(&mut self, key: &'static str) -> Option<&'a Node> {
        self.known.push(key);
        let position = self.left.iter().position(|(known, ..)| known == key)?;
        Some(self.left.remove(position).2)
    }

    /// Advice on a key that is left and may be a misspelling of one of `wanted`.
    pub(super) fn near_miss(&self, wanted: &[&str]) -> String {
        let near = self.left.iter().find_map(|(key, ..)| Some((key, names::nearest(key, wanted)?)));
        near.map(|(key, near)| format!("; did you mean `{near}` for `{key}`?")).unwrap_or_default()
    }
}

impl<'a> Reader<'a> {
    /// With no `text`, problems have no line.
    pub(super) fn new(loader: &'a Loader, origin: &'a str, text: &'a str) -> Self {
        Self {
            loader,
            environment: Environment::default(),
            used_vars: BTreeSet::new(),
            problems: Vec::new(),
            needing_history: Vec::new(),
            origin,
            lines: text.lines().collect(),
        }
    }

    pub(super) fn place(&self, line: usize) -> String {
        if line == 0 { self.origin.to_owned() } else { format!("{}:{line}", self.origin) }
    }

    /// Line 0 stands for the suite as a whole.
    pub(super) fn report(&mut self, line: usize, problem: impl ToString) {
        let text = line
            .checked_sub(1)
            .and_then(|index| self.lines.get(index))
            .map(|text| names::excerpt(&without_passwords(text.trim())));
        self.problems.push(Problem {
            place: self.place(line),
            line,
            text: text.unwrap_or_default(),
            message: without_passwords(&problem.to_string()).into_owned(),
        });
    }

    pub(super) fn attempt<T>(&mut self, line: usize, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.report(line, error)).ok()
    }

    pub(super) fn entries<'n>(&mut self, node: &'n Node, what: &str) -> Vec<(&'n str, &'n Node)> {
        match &node.content {
            Content::Map(entries) => {
                entries.iter().map(|(key, value)| (key.text().unwrap_or("null"), value)).collect()
            }
            Content::Null => Vec::new(),
            _ => {
                self.report(node.line, format!("{what} needs a mapping of names to values"));
                Vec::new()
            }
        }
    }

    pub(super) fn keys<'n>(&mut self, node: &'n Node, what: &str) -> Option<Keys<'n>> {
        let Content::Map(entries) = &node.content else {
            self.report(node.line, format!("expected {what}"));
            return None;
        };
        let plain = |key: &Node| {
            key.text().unwrap_or_default().trim().to_lowercase().replace(['-', ' '], "_")
        };
        Some(Keys {
            line: node.line,
            left: entries.iter().map(|(key, value)| (plain(key), key, value)).collect(),
            known: Vec::new(),
        })
    }

    /// Reports the keys that nobody took.
    pub(super) fn finish(&mut self, keys: Keys, what: &str) {
        for (plain, key, _) in keys.left {
            let name = key.text().unwrap_or_default();
            match keys.known.contains(&plain.as_str()) {
                true => self.report(key.line, format!("the key `{plain}` is given twice")),
                false => self.report(
                    key.line,
                    format!(
                        "there is no key `{name}` in {what}{}",
                        names::advice(name, &keys.known)
                    ),
                ),
            }
        }
    }

    /// The one piece of text under `key`, with its line.
    pub(super) fn text<'n>(
        &mut self,
        keys: &mut Keys<'n>,
        key: &'static str,
    ) -> Option<(usize, &'n str)> {
        let node = keys.take(key)?;
        let text = node.text().filter(|text| !text.trim().is_empty());
        if text.is_none() {
            self.report(
                node.line,
                format!(
                    "`{key}` needs one value; put it in quotes if it starts with one of > * [ {{"
                ),
            );
        }
        Some((node.line, text?))
    }

    pub(super) fn owned_text(&mut self, keys: &mut Keys, key: &'static str) -> Option<String> {
        self.text(keys, key).map(|(_, text)| text.trim().to_owned())
    }

    /// One piece of text or a list of them.
    pub(super) fn texts(&mut self, node: Option<&Node>, key: &str) -> Vec<String> {
        let texts = node.map(|node| {
            (
                node.line,
                node.items()
                    .iter()
                    .map(|item| item.text().map(str::to_owned))
                    .collect::<Option<Vec<_>>>(),
            )
        });
        match texts {
            Some((_, Some(texts))) if !texts.is_empty() => return texts,
            Some((line, _)) => {
                self.report(line, format!("`{key}` needs a name or a list of names"))
            }
            None => {}
        }
        Vec::new()
    }

    pub(super) fn choice<T: Copy>(
        &mut self,
        keys: &mut Keys,
        key: &'static str,
        choices: &[(&str, T)],
    ) -> Option<T> {
        let (line, text) = self.text(keys, key)?;
        let found = choices
            .iter()
            .find(|(word, _)| word.eq_ignore_ascii_case(text.trim()))
            .map(|(_, choice)| *choice);
        let unknown = || {
            Error::Invalid(format!(
                "`{key}` cannot be `{text}`{}",
                names::advice(text, choices.iter().map(|(word, _)| word))
            ))
        };
        self.attempt(line, found.ok_or_else(unknown))
    }

    /// Checks each `${…}` in `text`, and gives whether all are sound. Variables work everywhere, and
    /// besides them only those whose names start as one of `others`.
    pub(super) fn check_placeholders(&mut self, line: usize, text: &str, others: &[&str]) -> bool {
        let checked = dq_core::text::expand(text, |placeholder| {
            match placeholder.strip_prefix("var.") {
                Some(name) => {
                    self.used_vars.insert(name.to_owned());
                    self.environment.var(name).map(|_| None)
                }
                None if others.iter().any(|start| placeholder.starts_with(start)) => Ok(None),
                None if placeholder.starts_with("env.") => Err(Error::Invalid(format!(
                    "${{{placeholder}}} works only in locations; pass the value with --var"
                ))),
                None => Err(Error::Invalid(format!(
                    "${{{placeholder}}} means nothing here; a variable is written ${{var.{placeholder}}}"
                ))),
            }
        });
        self.attempt(line, checked).is_some()
    }

    /// Checks the syntax of SQL, if there is an engine to do it. An unknown variable is reported elsewhere.
    pub(super) fn check_sql(&mut self, line: usize, sql: &str, is_query: bool) {
        let Some(engine) = &self.loader.sql else { return };
        match if is_query {
            engine.check_query(sql, &self.environment)
        } else {
            engine.check_predicate(sql, &self.environment)
        } {
            Ok(()) | Err(Error::Unknown { .. }) => {}
            Err(error) => self.report(line, error),
        }
    }
}
