//! What only dq's own crates use. The crate root re-exports it, hidden, so it may change in any
//! release. The same goes for [`crate::text`].

pub use crate::array::{TextCoder, decimal, uuids};
pub use crate::error::names;
pub use crate::source::{ColumnFinder, unify};
