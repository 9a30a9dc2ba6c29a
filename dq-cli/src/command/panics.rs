//! Reporting panics. Readers catch those that a damaged file causes in a library and report the file,
//! so a panic's own text is shown only if nothing catches it.

use std::sync::{Mutex, PoisonError};

use dq_core::Error;

/// Where the last one was, and what it said.
static LAST: Mutex<(String, String)> = Mutex::new((String::new(), String::new()));

/// Stores panics for [`last`] rather than printing them.
pub(super) fn capture() {
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        let text = panic.payload_as_str().unwrap_or_default().to_owned();
        *LAST.lock().unwrap_or_else(PoisonError::into_inner) = (place, text);
    }));
}

/// The last panic as an error. Its text may quote a cell.
pub(super) fn last(quote_cells: bool) -> Error {
    let (place, text) = LAST.lock().unwrap_or_else(PoisonError::into_inner).clone();
    let text = if quote_cells { format!(": {text}") } else { String::new() };
    Error::Invalid(format!("this is a bug in dq: it panicked at {place}{text}"))
}
