//! Executors, which run a plan: in this process, or on a cluster.

pub mod distributed;
mod executor;
mod local;

pub use executor::{Capability, Example, Executor, Found, Search};
pub use local::{LocalExecutor, RowOutcomes};
