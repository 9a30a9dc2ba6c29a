//! The second stage: which files make up a table, and the partition values of each.

mod data_file;
mod file_name;
mod listing;
mod local;
mod partitions;
#[cfg(feature = "s3")]
mod s3;
mod table_format;

pub(crate) use self::data_file::DataFile;
pub(crate) use self::file_name::{FileFormat, format_by_name};
pub(crate) use self::listing::{NO_TABLE, Snapshot, unsupported_scheme};
pub use self::local::covers;
pub(crate) use self::partitions::{PartitionColumn, partition_columns};
