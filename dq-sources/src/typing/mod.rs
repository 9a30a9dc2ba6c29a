//! Inferring and parsing the types of values that are stored as text. CSV, JSON, workbooks and
//! partition folders all use it, so a value means the same in each of them.
//!
//! A reader gathers [`TypeStatistics`] of each column, [`Inference`] turns them into [`ColumnType`]s,
//! and a [`TypedBuilder`] parses cells into Arrow arrays. Inference never changes a value: a column
//! stays text if no type holds all of it exactly.

mod builder;
mod cell;
mod column_type;
mod explain;
mod fast;
mod infer;
mod nulls;
mod statistics;
mod times;

pub(crate) use self::builder::{TypedBuilder, parse_cells};
pub(crate) use self::cell::{Cell, CellKind, Cells};
pub(crate) use self::column_type::ColumnType;
pub(crate) use self::explain::notes_on;
pub(crate) use self::infer::Inference;
pub(crate) use self::nulls::{
    NullWords, is_always_null, is_null, is_null_word, is_spreadsheet_error, may_be_null_word,
};
pub(crate) use self::statistics::{MARKS, Position, TypeStatistics};
pub(crate) use self::times::parse_iso;
