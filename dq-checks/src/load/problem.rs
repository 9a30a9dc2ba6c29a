//! The mistakes in a suite, as they are reported.

use std::fmt;

use dq_core::text::printable;

use crate::notification::Notification;

/// The most problems that are printed.
const MAX_SHOWN: usize = 50;

/// A [`Problem`] before it has its place and its quoted line.
#[derive(Clone)]
pub(super) struct Mistake {
    pub(super) line: usize,
    pub(super) message: String,
    /// Whether its line may hold a secret, and so is not quoted.
    pub(super) is_secret: bool,
}

/// One mistake in a suite.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// Such as `dq.yaml:12`.
    pub place: String,
    /// From 1, or 0 if it is about no one line.
    pub line: usize,
    /// What stands on that line.
    pub text: String,
    /// What is wrong, and how to fix it.
    pub message: String,
}

/// All the mistakes in a suite.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct SuiteError {
    /// In order of their lines.
    pub problems: Vec<Problem>,
    /// The suite's name, as far as it could be read.
    pub name: String,
    /// Those entries of `notify` that could be read, since this error is sent to them too.
    pub notify: Vec<Notification>,
}

impl fmt::Display for SuiteError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the suite has {}",
            dq_core::names::counted(self.problems.len() as u64, "mistake")
        )?;
        for problem in self.problems.iter().take(MAX_SHOWN) {
            write!(f, "\n  {}: {}", printable(&problem.place), printable(&problem.message))?;
            if !problem.text.is_empty() {
                write!(f, "\n      {}", printable(&problem.text))?;
            }
        }
        if self.problems.len() > MAX_SHOWN {
            write!(f, "\n  and {} more", self.problems.len() - MAX_SHOWN)
        } else {
            Ok(())
        }
    }
}
