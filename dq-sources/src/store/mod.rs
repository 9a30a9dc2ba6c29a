//! The first stage: listing and reading files, on this machine or in an object store. It knows
//! nothing of what they hold.

mod error;
mod file;
pub(crate) mod local;
mod path;
mod pattern;
mod remote;
#[cfg(feature = "s3")]
pub(crate) mod s3;

pub(crate) use self::file::{Handle, InputFile, describe_all};
pub(crate) use self::path::resolved;
#[cfg(feature = "s3")]
pub(crate) use self::pattern::Pattern;
pub(crate) use self::pattern::is_ignored;
