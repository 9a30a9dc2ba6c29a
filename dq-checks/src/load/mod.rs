//! Suites from YAML, JSON or rule lines. Every mistake is reported at once, before any data is read.

mod constraint;
mod loader;
mod notify;
mod problem;
mod reader;
mod redact;
mod suite;
mod yaml;

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;

use dq_core::text::without_passwords;

pub use self::loader::Loader;
pub use self::problem::{Problem, SuiteError};
use self::reader::Reader;
use crate::limits::MAX_FILE_BYTES;
use crate::suite::{Check, Suite};

impl Loader {
    /// Reads a YAML or JSON file. The suite's default name is the file's stem.
    pub fn load(&self, path: &Path) -> Result<Suite, SuiteError> {
        let origin = without_passwords(&path.to_string_lossy()).into_owned();
        let refusal = |text: &str, line: usize, problem: String| {
            let mut reader = Reader::new(self, &origin);
            reader.report(line, problem);
            SuiteError {
                problems: reader.into_problems(text),
                name: origin.clone(),
                notify: Vec::new(),
            }
        };
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| refusal("", 0, format!("cannot be read: {error}")))?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(refusal(
                "",
                0,
                format!("is larger than the limit of {} MB", MAX_FILE_BYTES >> 20),
            ));
        }
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if is_malformed {
            let index = text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER));
            let problem = "the text is not UTF-8; save the file as UTF-8";
            return Err(refusal(&text, index.map_or(0, |index| index + 1), problem.into()));
        }
        self.parse(&text, &origin, &path.file_stem().unwrap_or_default().to_string_lossy())
    }

    /// Reads YAML or JSON. Problems are placed in `origin`.
    pub fn parse(&self, text: &str, origin: &str, default_name: &str) -> Result<Suite, SuiteError> {
        let (mut reader, mut suite) = (Reader::new(self, origin), Suite::new(default_name));
        match yaml::parse(text) {
            Ok(root) => {
                reader.suite(&root, &mut suite);
                self.redact_mistakes(&mut reader, |again, lines| {
                    let redacted = redact::tree(&root, false, lines);
                    if !lines.is_empty() {
                        again.suite(&redacted, &mut Suite::new(default_name));
                    }
                });
            }
            Err((line, problem)) => reader.report(line, problem),
        }
        self.finish(reader, text, suite)
    }

    /// A suite of one error-level check with these rule lines.
    pub fn from_rules(&self, name: &str, lines: &[impl AsRef<str>]) -> Result<Suite, SuiteError> {
        let text = lines
            .iter()
            .map(|line| line.as_ref().replace(['\r', '\n'], " "))
            .collect::<Vec<_>>()
            .join("\n");
        let mut reader = Reader::new(self, "rule");
        let check = self.rules(&mut reader, lines);
        self.redact_mistakes(&mut reader, |again, secret_lines| {
            let redacted = (1..)
                .zip(lines)
                .map(|(line, text)| redact::value(text.as_ref(), true, line, secret_lines));
            let redacted: Vec<_> = redacted.collect();
            if !secret_lines.is_empty() {
                self.rules(again, &redacted);
            }
        });
        self.finish(
            reader,
            &text,
            Suite { vars: self.vars.clone(), ..Suite::new(name) }.check(check),
        )
    }

    fn rules(&self, reader: &mut Reader, lines: &[impl AsRef<str>]) -> Check {
        let mut check = Check::error("rules");
        reader.environment.vars = self.vars.clone();
        for (line, text) in (1..).zip(lines) {
            if !reader.admits_constraint(line) {
                break;
            }
            reader.check_placeholders(line, text.as_ref(), constraint::TABLE_PLACEHOLDERS);
            check.constraints.extend(reader.constraint_from_line(line, text.as_ref(), None));
        }
        check
    }

    /// `read_redacted` reads the suite again with its secrets hidden, and notes the lines that had any.
    fn redact_mistakes(
        &self,
        reader: &mut Reader,
        read_redacted: impl FnOnce(&mut Reader, &mut BTreeSet<usize>),
    ) {
        if reader.mistakes.is_empty() {
            return;
        }
        let (mut again, mut lines) = (Reader::new(self, reader.origin), BTreeSet::new());
        read_redacted(&mut again, &mut lines);
        let mistakes = std::mem::take(&mut reader.mistakes);
        reader.mistakes = redact::merged(mistakes, &again.mistakes, &lines);
    }

    fn finish(&self, mut reader: Reader, text: &str, suite: Suite) -> Result<Suite, SuiteError> {
        if let Some(line) = reader
            .needing_history
            .first()
            .filter(|_| !self.has_repository && suite.repository.is_none())
        {
            let remedy = "add the line `repository: .dq/history.db` to the suite, or give --repository .dq/history.db";
            reader.report(
                *line,
                format!("this needs earlier runs, but there is nowhere to keep them; {remedy}"),
            );
        }
        // A mistyped override would leave the default in force.
        let known = std::mem::take(&mut reader.used_vars);
        let is_used_outside = |name: &str| {
            self.other_uses.iter().any(|text| text.contains(&format!("${{var.{name}}}")))
        };
        let unused = self.vars.keys().find(|name| !known.contains(*name) && !is_used_outside(name));
        if let Some(name) = unused.filter(|_| reader.mistakes.is_empty()) {
            reader.report(
                0,
                format!(
                    "the variable `{}` was given, but the suite has no such variable{}",
                    without_passwords(name),
                    dq_core::names::advice(name, &known)
                ),
            );
        }
        let problems = reader.into_problems(text);
        if problems.is_empty() {
            Ok(suite)
        } else {
            Err(SuiteError { problems, name: suite.name, notify: suite.notify })
        }
    }
}
