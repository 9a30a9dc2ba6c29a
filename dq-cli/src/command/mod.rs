//! The binary's own parts: its commands, and its dealings with the terminal.

pub(crate) mod arguments;
pub(crate) mod check;
pub(crate) mod console;
pub(crate) mod history;
pub(crate) mod profile;
pub(crate) mod reference;
pub(crate) mod watch;

pub(crate) const COULD_NOT_RUN: u8 = 2;
