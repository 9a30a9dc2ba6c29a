//! How a run is carried out.

use std::path::PathBuf;
use std::sync::Arc;

use dq_core::{Environment, Error, Result, SqlEngine};

use super::Registry;
use crate::resources::{Progress, SharedMemory};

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
    /// The bytes that a run may hold before exact tables and groups spill. Default: no limit.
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
    pub keeps_states: bool,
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
