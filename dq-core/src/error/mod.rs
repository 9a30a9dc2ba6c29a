//! Errors, the wording that they share, and the redaction of cells and secrets in them.

mod kinds;
mod message;
pub mod names;
pub(crate) mod secrets;

pub use kinds::{Error, Result};
pub use message::Message;
