//! Standard output and standard error.

use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use dq_report::printable;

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

/// Each line of `text`, with nothing in it that a terminal would obey.
pub(crate) fn printable_lines(text: &str) -> String {
    text.lines().map(|line| printable(line) + "\n").collect()
}

/// Writes to standard error, where a failure has nowhere left to be reported.
pub(crate) fn say(prefix: &str, text: &str) {
    _ = write!(io::stderr(), "{prefix}{}", printable_lines(text));
}

pub(crate) fn note<'a>(notes: impl IntoIterator<Item = &'a String>) {
    notes.into_iter().for_each(|note| say("note: ", note));
}

/// `verdict`, unless something could not be written, which this then reports.
pub(crate) fn exit_code(verdict: u8, unwritten: &[dq_core::Error]) -> u8 {
    unwritten.iter().for_each(|error| say("error: ", &error.to_string()));
    if unwritten.is_empty() { verdict } else { super::COULD_NOT_RUN }
}
