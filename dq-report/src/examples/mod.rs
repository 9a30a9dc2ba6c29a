//! The example rows of a result, as a table.

mod grid;
mod plain;
mod rows;

pub(crate) use self::grid::Grid;
pub(crate) use self::plain::lines;
pub(crate) use self::rows::cell;
