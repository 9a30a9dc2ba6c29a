//! Taking values out of the tree while collecting every problem.

use std::collections::BTreeSet;

use dq_core::{Environment, Error, Result, names};

use super::loader::Loader;
use super::problem::{Mistake, Problem};
use super::redact;
use super::yaml::{Content, Node};
use crate::limits::{self, MAX_CONSTRAINTS, MAX_EXPANDED_BYTES, MAX_MISTAKES};

pub(super) struct Reader<'a> {
    pub(super) loader: &'a Loader,
    pub(super) environment: Environment,
    pub(super) used_vars: BTreeSet<String>,
    pub(super) mistakes: Vec<Mistake>,
    /// The lines of the constraints that need earlier runs.
    pub(super) needing_history: Vec<usize>,
    /// The lines that give variables their values, any of which may be a password.
    pub(super) lines_of_vars: BTreeSet<usize>,
    pub(super) origin: &'a str,
    constraints: usize,
    /// The bytes that variables add when they are filled in.
    filled: usize,
    /// Whether a limit was passed, after which nothing more is read or reported.
    has_stopped: bool,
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
    pub(super) fn new(loader: &'a Loader, origin: &'a str) -> Self {
        Self {
            loader,
            environment: Environment::default(),
            used_vars: BTreeSet::new(),
            mistakes: Vec::new(),
            needing_history: Vec::new(),
            lines_of_vars: BTreeSet::new(),
            origin,
            constraints: 0,
            filled: 0,
            has_stopped: false,
        }
    }

    pub(super) fn place(&self, line: usize) -> String {
        if line == 0 { self.origin.to_owned() } else { format!("{}:{line}", self.origin) }
    }

    /// Line 0 stands for the suite as a whole.
    pub(super) fn report(&mut self, line: usize, problem: impl ToString) {
        if self.has_stopped {
            return;
        }
        self.has_stopped = self.mistakes.len() == MAX_MISTAKES;
        let (line, message) = if self.has_stopped {
            let limit = names::grouped(MAX_MISTAKES as u64);
            (0, format!("reading stopped at the limit of {limit} mistakes"))
        } else {
            (line, problem.to_string())
        };
        self.mistakes.push(Mistake { line, message, is_secret: false });
    }

    fn stop(&mut self, line: usize, limit: impl ToString) {
        self.report(line, limit);
        self.has_stopped = true;
    }

    /// Counts a constraint, and gives whether to read it.
    pub(super) fn admits_constraint(&mut self, line: usize) -> bool {
        self.constraints += 1;
        if self.constraints > MAX_CONSTRAINTS {
            self.stop(line, limits::too_many_constraints());
        }
        !self.has_stopped
    }

    /// The mistakes in order, each with its line of `text`.
    pub(super) fn into_problems(mut self, text: &str) -> Vec<Problem> {
        self.mistakes.sort_by_key(|mistake| mistake.line);
        let mut lines = (1..).zip(text.lines().zip([""].into_iter().chain(text.lines())));
        let mut problems = Vec::new();
        for on_line in self.mistakes.chunk_by(|a, b| a.line == b.line) {
            let line = on_line[0].line;
            let is_quoted = line > 0
                && !self.lines_of_vars.contains(&line)
                && !on_line.iter().any(|mistake| mistake.is_secret);
            let quoted = is_quoted.then(|| lines.find(|(number, _)| *number == line)).flatten();
            let quoted = quoted.map(|(_, (text, previous))| redact::quoted_line(text, previous));
            problems.extend(on_line.iter().map(|mistake| Problem {
                place: self.place(line),
                line,
                text: quoted.clone().unwrap_or_default(),
                message: mistake.message.clone(),
            }));
        }
        problems.dedup();
        problems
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
        if self.has_stopped {
            return None;
        }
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

    /// Reports the keys that were not taken as unknown.
    pub(super) fn finish(&mut self, keys: Keys, what: &str) {
        for (plain, key, _) in keys.left.into_iter().take(MAX_MISTAKES + 1) {
            let name = key.text().unwrap_or_default();
            if keys.known.contains(&plain.as_str()) {
                self.report(key.line, format!("the key `{plain}` is given twice"));
                continue;
            }
            let before = self.mistakes.len();
            let advice = names::advice(name, &keys.known);
            self.report(key.line, format!("there is no key `{name}` in {what}{advice}"));
            // Unless it is a misspelling of a harmless key, its value may be a login.
            let is_harmless = names::nearest(name, &keys.known)
                .is_some_and(|near| near != "password_env" && near.len().abs_diff(name.len()) <= 2);
            self.mistakes[before..].iter_mut().for_each(|mistake| mistake.is_secret = !is_harmless);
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

    /// Checks each `${…}` in `text`, and gives whether all are valid. Variables work everywhere, and
    /// besides them only those whose names start as one of `others`.
    pub(super) fn check_placeholders(&mut self, line: usize, text: &str, others: &[&str]) -> bool {
        if self.has_stopped {
            return false;
        }
        let checked = dq_core::text::expand(text, |placeholder| {
            match placeholder.strip_prefix("var.") {
                Some(name) => {
                    self.used_vars.insert(name.to_owned());
                    self.filled += self.environment.var(name)?.len();
                    Ok(None)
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
        if self.filled > MAX_EXPANDED_BYTES {
            let limit = MAX_EXPANDED_BYTES >> 20;
            self.stop(
                line,
                format!("the variables fill in more text than the limit of {limit} MB"),
            );
        }
        self.attempt(line, checked).is_some() && !self.has_stopped
    }

    /// Checks the syntax of SQL, if there is an engine to do it. An unknown variable is reported elsewhere.
    pub(super) fn check_sql(&mut self, line: usize, sql: &str, is_query: bool) {
        let Some(engine) = self.loader.sql.as_ref().filter(|_| !self.has_stopped) else { return };
        let checked = if is_query {
            engine.check_query(sql, &self.environment)
        } else {
            engine.check_predicate(sql, &self.environment)
        };
        match checked {
            Ok(()) | Err(Error::Unknown { .. }) => {}
            Err(error) => self.report(line, error),
        }
    }
}
