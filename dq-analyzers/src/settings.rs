//! How a run is carried out.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use dq_core::{Environment, Error, Result, SqlEngine};

use crate::Registry;
use crate::spread::Cluster;

/// Everything that a [`Plan`](crate::Plan) needs besides its tables.
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings {
    /// The run's time, zone and variables.
    pub environment: Environment,
    /// The metrics that can be named.
    pub registry: Registry,
    /// Compiles filters, predicates and queries. Without it, whatever uses SQL is an error.
    pub sql: Option<Arc<dyn SqlEngine>>,
    /// The bytes that a run may hold before exact tables spill. Default: no limit.
    pub memory_limit: Option<usize>,
    /// Makes that one limit for all the runs that are given this. Default: each plan has its own.
    pub shared_memory: Option<SharedMemory>,
    /// Where they spill. The files have no name there, so they go when the process does.
    pub spill_folder: PathBuf,
    /// Whether to scan even where a footer has the answer.
    pub read_all: bool,
    /// Whether messages may quote cells. Default: true.
    pub quote_cells: bool,
    /// Whether the states may be stored, or merged with stored ones. Estimates of distinct numbers
    /// then do more work, so that they merge across types. Default: true.
    #[doc(hidden)]
    pub keeps_states: bool,
    /// Where the tables' rows are, if they are not to be read from their sources.
    #[doc(hidden)]
    pub cluster: Option<Arc<dyn Cluster>>,
    /// Shared with whoever watches or stops the run.
    pub progress: Arc<Progress>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            environment: Environment::default(),
            registry: Registry::default(),
            sql: None,
            memory_limit: None,
            shared_memory: None,
            spill_folder: std::env::temp_dir(),
            read_all: false,
            quote_cells: true,
            keeps_states: true,
            cluster: None,
            progress: Arc::default(),
        }
    }
}

impl Settings {
    pub(crate) fn sql_engine(&self) -> Result<&dyn SqlEngine> {
        let missing = || {
            Error::Sql(
                "this needs a SQL engine; set `Settings::sql`, for instance from dq-sql".into(),
            )
        };
        self.sql.as_deref().ok_or_else(missing)
    }
}

/// One account of memory for several runs. Its clones are the same account.
#[derive(Debug, Clone)]
pub struct SharedMemory {
    pub(crate) held: Arc<AtomicUsize>,
    pub(crate) concurrent_runs: NonZeroUsize,
}

impl SharedMemory {
    /// For runs of which at most `concurrent_runs` compute at a time. Their tables draw on one
    /// pool, and each has an equal part of the working memory.
    pub fn new(concurrent_runs: NonZeroUsize) -> Self {
        Self { held: Arc::default(), concurrent_runs }
    }

    /// The bytes that the runs' tables hold in memory now.
    pub fn held_bytes(&self) -> usize {
        self.held.load(Relaxed)
    }
}

/// How far a run has come, and the way to stop it from another thread.
#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicU64,
    total: AtomicU64,
    cancelled: AtomicBool,
}

impl Progress {
    /// Units of work that are done, and that are known of. Each pass over a table adds more.
    pub fn units(&self) -> (u64, u64) {
        (self.done.load(Relaxed), self.total.load(Relaxed))
    }

    /// Makes the run end with [`Error::Cancelled`] at its next batch.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Fails once the run is cancelled.
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub(crate) fn expect(&self, units: usize) {
        self.total.fetch_add(units as u64, Relaxed);
    }

    pub(crate) fn advance(&self) {
        self.done.fetch_add(1, Relaxed);
    }
}
