//! Parquet files as a table whose parts are row groups.

mod arrow_pages;
mod bit_packing;
mod calendar;
mod chunk;
mod coded_page;
mod cursor;
mod file;
#[cfg(fuzzing)]
pub mod fuzzing;
mod pages;
mod rle;
mod snappy;
mod statistics;
mod table;
mod text_page;
mod writers;

pub(super) use self::table::ParquetTable;
