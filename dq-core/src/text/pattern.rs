use std::borrow::Cow;
use std::cell::RefCell;

use arrow::array::{Array, BooleanBufferBuilder, StringArray};
use arrow::buffer::BooleanBuffer;
use regex_syntax::hir::literal::{ExtractKind, Extractor};

use crate::error::names::{excerpt, grouped};
use crate::error::{Error, Result};

/// The longest pattern, in bytes.
const MAX_PATTERN_BYTES: usize = 100_000;
/// The most backtracking steps that look-around or a back-reference may take on one value.
const MAX_STEPS: usize = 1_000_000;
/// The most bytes that a pattern may compile to. Nested repeats multiply its size.
const MAX_COMPILED_BYTES: usize = 10 << 20;
/// The deepest nesting of groups, which is the limit of the backtracking engine.
const MAX_DEPTH: usize = 63;

/// A regular expression that is searched for anywhere in a value. `\d`, `\w` and `\s` are ASCII.
#[derive(Debug, Clone)]
pub struct Pattern {
    engine: Engine,
    /// Finds text that every match holds. One search over a whole array then rules out most values.
    required: Option<regex::bytes::Regex>,
}

#[derive(Debug, Clone)]
enum Engine {
    Linear(regex::Regex),
    Backtracking(Box<fancy_regex::Regex>),
}

impl Pattern {
    /// Compiles `pattern`.
    pub fn new(pattern: &str) -> Result<Self> {
        thread_local! {
            /// A rule that is repeated for many columns would otherwise compile its pattern for each.
            static LAST: RefCell<Option<(String, Pattern)>> = const { RefCell::new(None) };
        }
        LAST.with_borrow_mut(|last| match last {
            Some((text, compiled)) if text == pattern => Ok(compiled.clone()),
            _ => Ok(last.insert((pattern.to_owned(), Self::compiled(pattern)?)).1.clone()),
        })
    }

    fn compiled(pattern: &str) -> Result<Self> {
        if pattern.len() > MAX_PATTERN_BYTES {
            return Err(Error::Limit(format!(
                "the pattern is longer than the limit of {} bytes",
                grouped(MAX_PATTERN_BYTES as u64)
            )));
        }
        if let Some(control) = pattern.chars().find(|c| c.is_control()) {
            return Err(Error::Invalid(format!(
                "the pattern holds the control character U+{:04X}, which is what YAML's double quotes \
                 make of an escape such as \\b; use single quotes",
                u32::from(control)
            )));
        }
        let linear = with_ascii_classes(pattern, true);
        match regex::RegexBuilder::new(&linear).size_limit(MAX_COMPILED_BYTES).build() {
            Ok(regex) => {
                return Ok(Self {
                    engine: Engine::Linear(regex),
                    required: required_text(&linear),
                });
            }
            Err(regex::Error::CompiledTooBig(_)) => return Err(too_large()),
            Err(_) => {}
        }
        // The stretches between look-arounds and back-references are compiled one by one.
        let stretches = 1 + pattern.matches(['(', '\\']).count();
        let regex = fancy_regex::RegexBuilder::new(&with_ascii_classes(pattern, false))
            .backtrack_limit(MAX_STEPS)
            .delegate_size_limit(MAX_COMPILED_BYTES.min(10 * MAX_COMPILED_BYTES / stretches))
            .build()
            .map_err(|error| refusal(pattern, &error))?;
        Ok(Self { engine: Engine::Backtracking(Box::new(regex)), required: None })
    }

    /// Whether the pattern occurs in `text`.
    pub fn is_match(&self, text: &str) -> Result<bool> {
        match &self.engine {
            Engine::Linear(regex) => Ok(regex.is_match(text)),
            Engine::Backtracking(regex) => regex.is_match(text).map_err(|_| too_many_steps()),
        }
    }

    /// `pattern` as the regex crate must be given it to mean the same.
    pub fn for_regex_crate(pattern: &str) -> String {
        with_ascii_classes(pattern, true)
    }

    /// The number of capturing groups. Group 0, the whole match, is not among them.
    pub fn groups(&self) -> usize {
        match &self.engine {
            Engine::Linear(regex) => regex.captures_len() - 1,
            Engine::Backtracking(regex) => regex.captures_len() - 1,
        }
    }

    /// `text` with every match replaced by `template`, in which `${1}` is a group and `$$` a dollar.
    pub fn replace_all<'a>(&self, text: &'a str, template: &str) -> Result<Cow<'a, str>> {
        match &self.engine {
            Engine::Linear(regex) => Ok(regex.replace_all(text, template)),
            Engine::Backtracking(regex) => {
                regex.try_replacen(text, 0, template).map_err(|_| too_many_steps())
            }
        }
    }

    /// The text of `group` in the first match.
    pub fn group<'a>(&self, text: &'a str, group: usize) -> Result<Option<&'a str>> {
        Ok(match &self.engine {
            Engine::Linear(regex) => {
                regex.captures(text).and_then(|all| all.get(group)).map(|m| m.as_str())
            }
            Engine::Backtracking(regex) => {
                let all = regex.captures(text).map_err(|_| too_many_steps())?;
                all.and_then(|all| all.get(group)).map(|m| m.as_str())
            }
        })
    }

    /// Whether the pattern occurs in each of `texts`. The bit of a null means nothing.
    pub fn matches(&self, texts: &StringArray) -> Result<BooleanBuffer> {
        let mut found = BooleanBufferBuilder::new(texts.len());
        found.append_n(texts.len(), false);
        let offsets = texts.value_offsets();
        let bytes = &texts.value_data()[..offsets[texts.len()] as usize];
        let (mut row, mut searches) = (0, 0);
        while row < texts.len() {
            // Skipping ahead only pays while it skips most values.
            if let Some(required) = self.required.as_ref().filter(|_| searches < 16 + row / 4) {
                searches += 1;
                let Some(hit) = required.find_at(bytes, offsets[row] as usize) else { break };
                row += offsets[row + 1..].partition_point(|end| *end as usize <= hit.start());
            }
            if texts.is_valid(row) && self.is_match(texts.value(row))? {
                found.set_bit(row, true);
            }
            row += 1;
        }
        Ok(found.finish())
    }
}

fn refusal(pattern: &str, error: &fancy_regex::Error) -> Error {
    use fancy_regex::{CompileError, Error as Fault, ParseError};
    let is_about_size = |cause: &CompileError| matches!(cause, CompileError::InnerError(inner) if inner.size_limit().is_some());
    match error {
        Fault::CompileError(cause) if is_about_size(cause) => too_large(),
        Fault::ParseError(_, ParseError::RecursionExceeded) => {
            Error::Limit(format!("the pattern is nested deeper than the limit of {MAX_DEPTH}"))
        }
        _ => Error::Invalid(format!("the pattern `{}` is not valid: {error}", excerpt(pattern))),
    }
}

fn too_large() -> Error {
    Error::Limit(format!(
        "the pattern compiles to more than the limit of {} MB; lower the counts of its repeats",
        MAX_COMPILED_BYTES >> 20
    ))
}

fn too_many_steps() -> Error {
    Error::Limit(format!(
        "the pattern took more than the limit of {} steps on one value; simplify its look-around",
        grouped(MAX_STEPS as u64)
    ))
}

/// A search for the literals that every match starts with, or else ends with.
fn required_text(pattern: &str) -> Option<regex::bytes::Regex> {
    let parsed = regex_syntax::parse(pattern).ok()?;
    [ExtractKind::Prefix, ExtractKind::Suffix].into_iter().find_map(|kind| {
        let mut sequence = Extractor::new().kind(kind.clone()).extract(&parsed);
        match kind {
            ExtractKind::Prefix => sequence.optimize_for_prefix_by_preference(),
            _ => sequence.optimize_for_suffix_by_preference(),
        }
        let literals = sequence
            .literals()
            .filter(|all| (1..=16).contains(&all.len()) && all.iter().all(|one| !one.is_empty()))?;
        let escaped =
            |bytes: &[u8]| bytes.iter().map(|byte| format!("\\x{byte:02X}")).collect::<String>();
        let choices: Vec<_> = literals.iter().map(|literal| escaped(literal.as_bytes())).collect();
        regex::bytes::Regex::new(&format!("(?-u){}", choices.join("|"))).ok()
    })
}

/// Spells out the classes that both regex crates take as Unicode, and Java's `\Q…\E`.
fn with_ascii_classes(pattern: &str, linear: bool) -> String {
    let mut ascii = String::new();
    let mut rest = pattern;
    while let Some((before, after)) = rest.split_once('\\') {
        ascii.push_str(before);
        let mut letters = after.chars();
        let letter = letters.next();
        rest = letters.as_str();
        match letter {
            Some('d') => ascii.push_str("[0-9]"),
            Some('D') => ascii.push_str("[^0-9]"),
            Some('w') => ascii.push_str("[0-9A-Za-z_]"),
            Some('W') => ascii.push_str("[^0-9A-Za-z_]"),
            Some('s') => ascii.push_str(r"[\t\n\x0B\f\r\x20]"),
            Some('S') => ascii.push_str(r"[^\t\n\x0B\f\r\x20]"),
            Some('b') if linear => ascii.push_str(r"(?-u:\b)"),
            Some('b') => ascii.push_str(
                "(?:(?<=[0-9A-Za-z_])(?![0-9A-Za-z_])|(?<![0-9A-Za-z_])(?=[0-9A-Za-z_]))",
            ),
            Some('B') if linear => ascii.push_str(r"(?-u:\B)"),
            Some('B') => ascii.push_str(
                "(?:(?<=[0-9A-Za-z_])(?=[0-9A-Za-z_])|(?<![0-9A-Za-z_])(?![0-9A-Za-z_]))",
            ),
            Some('Q') => {
                let (literal, after) = rest.split_once(r"\E").unwrap_or((rest, ""));
                ascii.push_str(&regex::escape(literal));
                rest = after;
            }
            // In Java these are the plain characters; the regex crates read them as word edges.
            Some(plain @ ('<' | '>')) => ascii.push(plain),
            other => ascii.extend(['\\'].into_iter().chain(other)),
        }
    }
    ascii + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_are_ascii_in_both_engines() {
        for (pattern, text, expected) in [
            (r"^\d+$", "１２", false),
            (r"^[\w.]+$", "a.b_1", true),
            (r"^[^\d]+$", "１", true),
            (r"^(?=.*\d)\w+$", "é1", false),
            (r"^(?=.*\d)[\w-]+$", "e-1", true),
            (r"\bab\b(?!c)", "éab", true),
            (r"é\Ba", "éa", false),
            (r"é\Ba(?!c)", "éa", false),
            (r"a\Bb(?!c)", "ab", true),
            (r"^\\d$", r"\d", true),
            (r"^\Qa.b\E$", "axb", false),
        ] {
            assert_eq!(
                Pattern::new(pattern).unwrap().is_match(text).unwrap(),
                expected,
                "{pattern}"
            );
        }
    }

    #[test]
    fn searching_a_whole_array_equals_searching_each_value() {
        let words =
            ["", "ht", "tp://", "http://a", "x", "ftp:/", "/", "see ftp://b", "a@b.com", ".com"];
        let texts: StringArray =
            (0..500).map(|i| (i % 13 > 0).then_some(words[i * i % 97 % words.len()])).collect();
        let texts = texts.slice(3, 490);
        for pattern in ["(https?|ftp)://", "^ht", r"\w+\.com$", "x?", "zzz", "^$", "[^\\s\\S]"] {
            let pattern = Pattern::new(pattern).unwrap();
            let each: Vec<_> = texts
                .iter()
                .map(|text| text.is_some_and(|t| pattern.is_match(t).unwrap()))
                .collect();
            assert_eq!(pattern.matches(&texts).unwrap().iter().collect::<Vec<_>>(), each);
        }
    }

    #[test]
    fn a_pattern_that_nothing_can_match_is_not_in_empty_text() {
        let found = Pattern::new(r"[^\s\S]").unwrap().matches(&vec!["", ""].into()).unwrap();
        assert_eq!(found, BooleanBuffer::new_unset(2));
    }

    #[test]
    fn runaway_backtracking_is_an_error() {
        let error =
            Pattern::new(r"^(a|a?)+(?=b)\1").unwrap().is_match(&"a".repeat(64)).unwrap_err();
        assert!(error.to_string().contains("steps"), "{error}");
    }
}
