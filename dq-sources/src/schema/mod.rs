//! Merging the schemas of several files, and casting their columns to the merged one.

mod cast;
mod columns;
mod merge;

#[cfg(any(feature = "postgres", feature = "mysql"))]
pub(crate) use self::cast::cast_to_table_type;
pub(crate) use self::cast::{cast_or_nulls, cast_to_file_type, file_schema};
pub(crate) use self::columns::MergedColumns;
pub(crate) use self::merge::MergedSchema;
