//! The resources of a job.

use std::num::NonZeroUsize;
use std::sync::Arc;

use dq_analyzers::Progress;
use dq_analyzers::internal::{Executor, LocalExecutor};

use crate::table::Host;

/// What a job may use of the machine.
///
/// On a shared [`Runtime`](crate::Runtime) the threads and the memory limit are the runtime's, and
/// a job that asks for others is refused.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Engine {
    /// Default: one for each core
    pub threads: Option<NonZeroUsize>,
    /// Past this many bytes, exact tables and groups spill to the temporary folder. Default: half of the memory
    pub memory_limit: Option<usize>,
    /// Scan even where a file's footer has the answer
    pub read_all: bool,
    /// For watching or stopping the job from another thread. A clone of the job shares it.
    pub progress: Arc<Progress>,
    /// Supplies tables that are not files or databases.
    pub host: Option<Arc<dyn Host>>,
}

impl Engine {
    pub(crate) fn executor(&self) -> Arc<dyn Executor> {
        match &self.host {
            Some(host) => host.clone().executor(),
            None => Arc::new(LocalExecutor),
        }
    }
}
