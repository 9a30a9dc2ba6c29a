//! The last stage: the table that a run scans. It prunes a snapshot's files by their partition values,
//! opens the rest, and adds the partition columns. Arrow batches become a table here too.

mod batches;
mod collector;
mod fill;
mod open;
mod partitioned;
mod pruned;

pub use self::batches::{from_batches, from_projected_batches};
pub use self::collector::Collector;
pub(crate) use self::open::open;
