//! CSV and TSV files as a table whose parts are byte ranges.
//!
//! A large table starts out *provisional*: its types come from its first rows, and its parts are cut
//! at line breaks that probably end records. A read checks both as it goes. If either proves wrong,
//! [`settled`](dq_core::Source::settled) scans every row and the run starts again. So a tidy file is read once, and
//! an untidy one still has one type for each whole column.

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
