//! The one boundary at which analyzers and states lose their types.

mod any_analyzer;
mod any_state;
mod row_count;

pub(crate) use any_analyzer::{AnyAnalyzer, Input, InputKind, of_rows, of_values};
pub(crate) use any_state::{AnyState, foreign, into_typed, loaded, typed};
pub use row_count::add_rows;
pub(crate) use row_count::{impossible, other_rows};
