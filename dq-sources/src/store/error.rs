//! The errors that every store gives in the same words.

use std::io;

use dq_core::Error;

pub(crate) fn cannot_read(name: &str, error: io::Error) -> Error {
    Error::io(format!("read {name}"), error)
}

pub(crate) fn changed(name: &str) -> Error {
    Error::input(name, "changed while it was being read; run again when its writer has finished")
}
