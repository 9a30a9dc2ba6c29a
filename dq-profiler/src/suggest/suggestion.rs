//! Suggested rules.

use dq_checks::Level;

/// One rule, and why.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Suggestion {
    /// The column that it is about, unless it is about the table.
    pub column: Option<String>,
    /// As a rule line.
    pub rule: String,
    /// Warning for a guess.
    pub level: Level,
    /// What was seen.
    pub seen: String,
    /// How it failed on the rows that were held out, if it did. It is then no part of the suite.
    pub holdout_failure: Option<String>,
}

/// The rules for a table.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Suggestions {
    /// The rows that they were learnt from.
    pub rows: u64,
    /// The rows that they were then tried on, if any were held out.
    pub holdout_rows: Option<u64>,
    /// Those about the table, then those of each column.
    pub rules: Vec<Suggestion>,
    /// What a user should know about the reading.
    pub notes: Vec<String>,
}

impl Suggestion {
    pub(super) fn new(column: Option<&str>, rule: String, is_sure: bool, seen: String) -> Self {
        let level = if is_sure { Level::Error } else { Level::Warning };
        Self { column: column.map(str::to_owned), rule, level, seen, holdout_failure: None }
    }
}
