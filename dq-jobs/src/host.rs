//! A program that runs jobs on tables of its own, as Python and Spark do.

use std::fmt::Debug;
use std::sync::Arc;

use dq_analyzers::spread::Cluster;
use dq_core::{Result, Source};

use crate::JobTable;

/// A location that starts so stands for a table that only a [`Host`] has.
pub const IN_MEMORY: &str = "memory://";

/// Supplies a job's tables.
pub trait Host: Debug + Send + Sync {
    /// The table, or `None` to leave it to dq.
    fn open(&self, table: &JobTable) -> Result<Option<Arc<dyn Source>>>;

    /// The cluster that has the rows of the tables that it opens, if they are not here.
    fn cluster(self: Arc<Self>) -> Option<Arc<dyn Cluster>> {
        None
    }
}
