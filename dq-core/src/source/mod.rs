//! Tables: how they are read, how their columns are found and combined, and SQL over them.

mod column_ref;
mod environment;
mod memory;
mod sql;
mod statistics;
mod table;
pub mod unify;

pub use column_ref::{ColumnFinder, ColumnRef};
pub use environment::{Environment, timezone};
pub use memory::MemorySource;
pub use sql::{Predicate, Query, RowsQuery, SqlEngine};
pub use statistics::{ColumnStatistics, PruningStatistics};
pub use table::{BATCH_ROWS, Batch, Batches, Form, Rejected, Request, Source, TableInput};
