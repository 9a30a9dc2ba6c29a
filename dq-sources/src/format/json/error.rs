//! Errors at a line of a JSON file.

use dq_core::{Error, Message};

use crate::store::InputFile;

pub(super) fn error_at_line(input: &InputFile, line: u64, problem: impl Into<Message>) -> Error {
    Error::data_at(format!("{}, line {line}", input.name), problem.into())
}
