//! Standard output and standard error.

use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use dq_report::printable;

use crate::Error;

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

/// Writes one line to standard error, where a failure has nowhere left to be reported. A line break in
/// `text` is spelt out, since a CI server obeys commands at the start of a line.
pub(crate) fn say(prefix: &str, text: &str) {
    _ = writeln!(io::stderr(), "{prefix}{}", printable(text));
}

/// As [`say`], for text whose line breaks are dq's own.
pub(crate) fn say_lines(prefix: &str, text: &str) {
    let lines: String = text.lines().map(|line| printable(line) + "\n").collect();
    _ = write!(io::stderr(), "{prefix}{lines}");
}

pub(crate) fn say_error(error: &Error) {
    match error {
        Error::Suite(mistakes) => say_lines("error: ", &mistakes.to_string()),
        Error::AlertsFailed { cause, undelivered, .. } => {
            say_error(cause);
            for error in undelivered {
                say("an alert was not sent: ", &error.to_string());
            }
        }
        other => say("error: ", &other.to_string()),
    }
}

pub(crate) fn note<'a>(notes: impl IntoIterator<Item = &'a String>) {
    notes.into_iter().for_each(|note| say("note: ", note));
}

/// `verdict`, unless something could not be written, which this then reports.
pub(crate) fn exit_code(verdict: u8, unwritten: &[dq_core::Error]) -> u8 {
    unwritten.iter().for_each(|error| say("error: ", &error.to_string()));
    if unwritten.is_empty() { verdict } else { super::COULD_NOT_RUN }
}
