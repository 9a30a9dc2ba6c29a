//! Splitting bytes into records and fields. It knows nothing of files, headers or types.

mod dialect;
mod records;
mod split;
#[cfg(test)]
mod tests;

pub(super) use self::dialect::{Dialect, NO_QUOTE, NO_SEPARATOR};
pub(super) use self::records::Records;
pub(super) use self::split::Split;
