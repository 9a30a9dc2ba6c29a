//! CSV and TSV files as a table whose parts are byte ranges.
//!
//! A large table starts out *provisional*: its schema is inferred from its first rows, and it is
//! split at line breaks that probably end records. A read checks both as it goes. If either is
//! wrong, [`settled`](dq_core::Source::settled) infers the schema from every row and the run starts
//! again. So a clean file is read once, and every column still has one type throughout.

mod blocks;
mod cells;
mod error;
mod file;
mod footer;
#[cfg(fuzzing)]
pub mod fuzzing;
mod inference;
mod notes;
mod open;
mod reader;
mod rows;
mod sizes;
mod sniff;
mod source;
mod table;
mod text_nulls;
mod texts;
mod tokenize;
mod totals;

pub(super) use self::table::CsvTable;
