//! The binary's own parts: its arguments, and its dealings with the terminal.

pub(crate) mod arguments;
pub(crate) mod console;
pub(crate) mod watch;
