//! Standard output and standard error.

use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use dq_core::text::printable;
use dq_jobs::Error;

use crate::flags::flag_of;

pub(crate) const COULD_NOT_RUN: u8 = 2;

pub(crate) fn wants_colour() -> bool {
    AutoStream::choice(&io::stdout()) != ColorChoice::Never
}

/// A closed pipe is no error: the reader has seen what it wanted.
pub(crate) fn print(text: &str) -> dq_core::Result<()> {
    let mut out = AutoStream::always(io::stdout().lock());
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(dq_core::Error::io("write to standard output", error))
        }
        _ => Ok(()),
    }
}

/// Writes one line to standard error, and ignores a failure to do so. A line break in
/// `text` is escaped, since a CI server obeys commands at the start of a line.
pub(crate) fn eprint_line(prefix: &str, text: &str) {
    _ = writeln!(io::stderr(), "{prefix}{}", printable(text));
}

/// As [`eprint_line`], for text whose line breaks are dq's own.
pub(crate) fn eprint_lines(prefix: &str, text: &str) {
    let lines: String = text.lines().map(|line| printable(line) + "\n").collect();
    _ = write!(io::stderr(), "{prefix}{lines}");
}

pub(crate) fn eprint_error(error: &Error) {
    match error {
        Error::Suite(mistakes) => eprint_lines("error: ", &mistakes.to_string()),
        Error::Options(error) => eprint_line("error: ", &error.describe(flag_of)),
        Error::AlertsFailed { cause, undelivered, .. } => {
            eprint_error(cause);
            for error in undelivered {
                eprint_line("an alert was not sent: ", &error.to_string());
            }
        }
        other => eprint_line("error: ", &other.to_string()),
    }
}

pub(crate) fn note(text: &str) {
    eprint_line("note: ", text);
}

pub(crate) fn notes(texts: &[String]) {
    texts.iter().for_each(|text| note(text));
}

/// `verdict`, unless something could not be written, which this then reports.
pub(crate) fn exit_code(verdict: u8, unwritten: &[dq_core::Error]) -> u8 {
    unwritten.iter().for_each(|error| eprint_line("error: ", &error.to_string()));
    if unwritten.is_empty() { verdict } else { COULD_NOT_RUN }
}
