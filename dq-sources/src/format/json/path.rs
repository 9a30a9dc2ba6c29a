//! Finding the arrays that the option `records` names, without holding the document in memory.

use std::io::BufRead;
use std::ops::Range;

use dq_core::{Error, Result};

use super::error::error_at_line;
use super::value::MAX_DEPTH;
use crate::store::InputFile;

/// The most paths that an error suggests.
const MAX_SUGGESTIONS: usize = 20;
const MAX_KEY_BYTES: usize = 1024;

/// A byte range of a file that holds only rows.
pub(super) struct Span {
    pub(super) bytes: Range<u64>,
    pub(super) lines_before: u64,
}

/// Finds the arrays at `path`, whose keys are separated by dots. An array along the path matches in
/// each of its items. Every document in the file must have the path; null there means no rows.
pub(super) fn arrays_at(input: &InputFile, path: &str) -> Result<Vec<Span>> {
    let mut scanner = Scanner { wanted: path.to_lowercase(), ..Scanner::default() };
    let mut reader = input.reader()?;
    loop {
        let bytes = reader.fill_buf().map_err(|error| input.failed(error))?;
        if bytes.is_empty() {
            break;
        }
        for byte in bytes {
            scanner.step(*byte).map_err(|problem| scanner.error(problem, input, path))?;
            scanner.offset += 1;
        }
        let length = bytes.len();
        reader.consume(length);
    }
    if !scanner.open.is_empty() || scanner.is_in_string {
        return Err(input.error("its document never ends; the file may be truncated"));
    }
    Ok(scanner.spans)
}

enum Problem {
    Missing,
    NotAList,
    Unbalanced,
}

/// An object or an array that has been opened.
struct Open {
    closer: u8,
    /// The length of the path to it.
    path_length: usize,
}

#[derive(Default)]
struct Scanner {
    wanted: String,
    offset: u64,
    lines: u64,
    open: Vec<Open>,
    /// The keys that lead to the current value, in lower case.
    path: String,
    is_in_string: bool,
    is_escaped: bool,
    /// The start of the last string with its quotes, which is a key if a colon follows.
    string: Vec<u8>,
    /// Whether the next value is at the wanted path.
    is_wanted: bool,
    /// While inside a wanted array, the depth that it ends at.
    rows_depth: Option<usize>,
    is_found: bool,
    spans: Vec<Span>,
    /// The paths of other arrays, to suggest if the wanted one is missing.
    suggestions: Vec<String>,
}

impl Scanner {
    fn step(&mut self, byte: u8) -> Result<(), Problem> {
        self.lines += u64::from(byte == b'\n');
        if self.is_in_string {
            if self.rows_depth.is_none() && self.string.len() < MAX_KEY_BYTES {
                self.string.push(byte);
            }
            self.is_in_string = self.is_escaped || byte != b'"';
            self.is_escaped = !self.is_escaped && byte == b'\\';
            return Ok(());
        }
        if self.is_wanted && !byte.is_ascii_whitespace() {
            self.start_wanted_value(byte)?;
        }
        match byte {
            b'"' => {
                self.is_in_string = true;
                self.string.clear();
                self.string.push(byte);
            }
            b':' if self.rows_depth.is_none() => self.enter_key(),
            b'{' | b'[' => self.open(byte)?,
            b'}' | b']' => self.close(byte)?,
            _ => {}
        }
        Ok(())
    }

    fn enter_key(&mut self) {
        let key: String = serde_json::from_slice(&self.string).unwrap_or_default();
        self.path.truncate(self.open.last().map_or(0, |open| open.path_length));
        if !self.path.is_empty() {
            self.path.push('.');
        }
        self.path.push_str(&key.to_lowercase());
        self.is_wanted = self.path == self.wanted;
    }

    fn start_wanted_value(&mut self, first: u8) -> Result<(), Problem> {
        self.is_wanted = false;
        self.is_found = true;
        match first {
            b'[' => {
                self.rows_depth = Some(self.open.len());
                self.spans.push(Span { bytes: self.offset..self.offset, lines_before: self.lines });
                Ok(())
            }
            b'n' => Ok(()),
            _ => Err(Problem::NotAList),
        }
    }

    fn open(&mut self, opener: u8) -> Result<(), Problem> {
        // Rows are checked against `MAX_DEPTH` later, so this only has to bound the stack.
        if self.open.len() > 2 * MAX_DEPTH {
            return Err(Problem::Unbalanced);
        }
        let is_other_list = opener == b'[' && self.rows_depth.is_none() && !self.path.is_empty();
        if is_other_list
            && self.suggestions.len() < MAX_SUGGESTIONS
            && !self.suggestions.contains(&self.path)
        {
            self.suggestions.push(self.path.clone());
        }
        let closer = if opener == b'[' { b']' } else { b'}' };
        self.open.push(Open { closer, path_length: self.path.len() });
        Ok(())
    }

    fn close(&mut self, closer: u8) -> Result<(), Problem> {
        let open =
            self.open.pop().filter(|open| open.closer == closer).ok_or(Problem::Unbalanced)?;
        self.path.truncate(open.path_length);
        if let Some(span) =
            self.spans.last_mut().filter(|_| self.rows_depth == Some(self.open.len()))
        {
            span.bytes.end = self.offset + 1;
            self.rows_depth = None;
        }
        if self.open.is_empty() && !std::mem::take(&mut self.is_found) {
            return Err(Problem::Missing);
        }
        Ok(())
    }

    fn error(&self, problem: Problem, input: &InputFile, path: &str) -> Error {
        let problem = match problem {
            Problem::Missing => {
                let advice = dq_core::names::advice(path, &self.suggestions);
                format!("the document that ends here has no `{path}` for `records`{advice}")
            }
            Problem::NotAList => {
                format!("`{path}` is not a list; set `records` to the path of the rows")
            }
            Problem::Unbalanced => format!(
                "the brackets do not match, or are nested deeper than the limit of {MAX_DEPTH}"
            ),
        };
        error_at_line(input, self.lines + 1, problem)
    }
}
