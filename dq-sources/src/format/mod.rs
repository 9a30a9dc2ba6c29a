//! The third stage: a reader for each file format, which gives some files of that format as one
//! [`Source`](dq_core::Source).

mod compression;
pub(crate) mod csv;
mod detect;
mod encoding;
mod ipc;
mod json;
mod open;
pub(crate) mod parquet;
mod peek;
#[cfg(feature = "excel")]
mod workbook;

pub(crate) use self::ipc::ArrowTable;
pub(crate) use self::open::{open, with_io_threads};
pub(crate) use self::peek::peek;
