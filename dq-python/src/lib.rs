//! `dq._native`, which the Python package in `python/dq` wraps. It runs the jobs of `dq-jobs`, on
//! tables that Python or Spark has.

mod arguments;
mod caller;
mod errors;
mod host;
mod jobs;
mod results;
mod serialized_plan;
mod spark;
mod task;

use pyo3::prelude::*;

/// As in the binary. Python's own allocations do not come here.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::host::{Filters, location_scheme};
    #[pymodule_export]
    use crate::jobs::{check, command, diff, profile, suggest};
    #[pymodule_export]
    use crate::results::{Checked, Page};
    #[pymodule_export]
    use crate::task::{Task, Tester};
    #[pymodule_export]
    const MAX_SHARDS: usize = dq_analyzers::internal::distributed::MAX_SHARDS;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const IN_MEMORY: &str = dq_jobs::IN_MEMORY;
    #[pymodule_export]
    const UNREADABLE: &str = dq_core::schema::UNREADABLE;
}
