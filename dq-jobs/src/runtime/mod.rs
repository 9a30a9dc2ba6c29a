//! What jobs share: a thread pool, a memory budget and a SQL engine.
//!
//! A job has a thread of its own, on which it waits for locks and sends alerts, and hands its
//! computing to the pool. It must never wait for another job inside the pool: an idle worker runs other
//! work on top of its own stack, so the job that is waited for could be the one below.

mod machine;
mod semaphore;

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use dq_analyzers::{Progress, Settings, SharedMemory};
use dq_core::SqlEngine;
use rayon::{ThreadPool, ThreadPoolBuilder};

use self::semaphore::{Permit, Semaphore};
use crate::error::{Error, OptionError};
use crate::options::Engine;

/// SQL is parsed and evaluated by recursion.
const STACK_BYTES: usize = 16 << 20;

/// Enough to keep the pool busy while some jobs wait for a disk or a server.
const DEFAULT_CONCURRENT_JOBS: NonZeroUsize = NonZeroUsize::new(4).unwrap();

/// What the jobs of a [`Runtime`] may use together.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Limits {
    /// The threads that compute. Default: one for each core.
    pub threads: Option<NonZeroUsize>,
    /// The bytes past which exact tables spill to the temporary folder. Default: half of the memory.
    pub memory_limit: Option<usize>,
    /// The jobs that run at a time, while later ones wait. Each has an equal part of the memory for
    /// sorts, joins and SQL queries. Default: 4.
    pub concurrent_jobs: Option<NonZeroUsize>,
}

/// One thread pool, one memory budget and one SQL engine, for any number of jobs.
///
/// Call a job's `run_on` from as many threads as you like. Each job keeps its own
/// [`progress`](Engine::progress), by which it is watched and cancelled. A clone is the same
/// runtime. Nothing is started until a job needs it.
#[derive(Clone)]
pub struct Runtime(Arc<Shared>);

struct Shared {
    limits: Limits,
    pool: Mutex<Option<Arc<ThreadPool>>>,
    running_jobs: Semaphore,
    memory: SharedMemory,
    default_memory_limit: OnceLock<Option<usize>>,
    sql: Arc<dyn SqlEngine>,
}

impl Runtime {
    /// A runtime within `limits`.
    pub fn new(limits: Limits) -> Self {
        let concurrent_jobs = limits.concurrent_jobs.unwrap_or(DEFAULT_CONCURRENT_JOBS);
        Self(Arc::new(Shared {
            limits,
            pool: Mutex::new(None),
            running_jobs: Semaphore::new(concurrent_jobs.get()),
            memory: SharedMemory::new(concurrent_jobs),
            default_memory_limit: OnceLock::new(),
            sql: Arc::new(dq_sql::DataFusion::default()),
        }))
    }

    /// The runtime of a job that runs alone, with the threads and the memory limit of its `engine`.
    pub fn for_job(engine: &Engine) -> Self {
        Self::new(Limits {
            threads: engine.threads,
            memory_limit: engine.memory_limit,
            concurrent_jobs: Some(NonZeroUsize::MIN),
        })
    }

    /// The memory limit in bytes. There is none if none was given and the machine's memory is unknown.
    pub fn memory_limit(&self) -> Option<usize> {
        let half_of_memory = || machine::available_memory().map(|bytes| bytes / 2);
        let default = || *self.0.default_memory_limit.get_or_init(half_of_memory);
        self.0.limits.memory_limit.or_else(default)
    }

    /// The bytes that exact tables hold in memory now. A [`Checked`](crate::Checked) keeps its
    /// tables until it is dropped.
    pub fn memory_in_use(&self) -> usize {
        self.0.memory.held_bytes()
    }

    /// The settings that a job starts from. Spark's executors start from them too.
    #[doc(hidden)]
    pub fn settings(&self, engine: &Engine) -> Settings {
        let mut settings = Settings::default();
        settings.keeps_states = false;
        settings.sql = Some(self.0.sql.clone());
        settings.memory_limit = self.memory_limit();
        settings.shared_memory = Some(self.0.memory.clone());
        settings.read_all = engine.read_all;
        settings.progress = engine.progress.clone();
        settings
    }

    /// Refuses limits of a job's own that differ from the runtime's, since they would be ignored.
    pub(crate) fn validate(&self, engine: &Engine) -> Result<(), OptionError> {
        let limits = &self.0.limits;
        let problem = "belongs to the shared runtime; set it in the runtime's limits";
        if engine.threads.is_some() && engine.threads != limits.threads {
            return Err(OptionError::invalid("threads", problem));
        }
        if engine.memory_limit.is_some() && engine.memory_limit != limits.memory_limit {
            return Err(OptionError::invalid("memory_limit", problem));
        }
        Ok(())
    }

    /// Waits until the job may compute, or is cancelled. A job takes the lock of a state file before
    /// this, so that one which only waits keeps no other from running.
    pub(crate) fn admit(&self, progress: &Progress) -> dq_core::Result<Admitted<'_>> {
        let permit = self.0.running_jobs.acquire(progress)?;
        Ok(Admitted { pool: self.pool()?, _permit: permit })
    }

    /// Starts the pool on first use. A failure is not kept, so a later job tries again.
    fn pool(&self) -> dq_core::Result<Arc<ThreadPool>> {
        let mut pool = self.0.pool.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pool) = &*pool {
            return Ok(pool.clone());
        }
        let started = ThreadPoolBuilder::new()
            .num_threads(self.0.limits.threads.map_or(0, NonZeroUsize::get))
            .stack_size(STACK_BYTES)
            .build()
            .map_err(cannot_start_threads)?;
        Ok(pool.insert(Arc::new(started)).clone())
    }

    pub(crate) fn downgrade(&self) -> WeakRuntime {
        WeakRuntime { shared: Arc::downgrade(&self.0), limits: self.0.limits }
    }
}

impl Default for Runtime {
    fn default() -> Self {
        Self::new(Limits::default())
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runtime").field("limits", &self.0.limits).finish_non_exhaustive()
    }
}

/// A job's place among those that run, which it gives up when this is dropped.
pub(crate) struct Admitted<'a> {
    pool: Arc<ThreadPool>,
    _permit: Permit<'a>,
}

impl Admitted<'_> {
    /// Runs `work`, and whatever it does in parallel, in the runtime's pool.
    pub(crate) fn compute<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }
}

/// Lets a result compute again later, without keeping idle threads alive until then.
pub(crate) struct WeakRuntime {
    shared: Weak<Shared>,
    limits: Limits,
}

impl WeakRuntime {
    /// The runtime, or a new one with its limits if it is gone.
    pub(crate) fn upgrade(&self) -> Runtime {
        self.shared.upgrade().map_or_else(|| Runtime::new(self.limits), Runtime)
    }
}

/// Runs `job` on a new thread and waits for it. The caller's thread may have a small stack, or belong
/// to an async runtime, in which the blocking clients of databases and webhooks panic.
pub(crate) fn on_job_thread<T: Send>(
    job: impl FnOnce() -> Result<T, Error> + Send,
) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
        let thread = builder.spawn_scoped(scope, job).map_err(cannot_start_threads)?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn cannot_start_threads(error: impl fmt::Display) -> dq_core::Error {
    dq_core::Error::Invalid(format!("cannot start threads: {error}"))
}
