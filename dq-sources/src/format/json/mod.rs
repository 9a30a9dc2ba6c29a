//! JSON Lines and arrays of JSON objects as a table. Every row is scanned for the columns and their
//! types, so a key that first appears on the last line is a column too.

mod column;
mod envelope;
mod error;
mod inference;
mod path;
mod records;
mod shape;
mod table;
mod tape;
mod value;

pub(super) use self::table::JsonTable;
