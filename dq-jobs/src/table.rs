//! One of a job's tables, and the program that may supply it.

use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::Arc;

use dq_analyzers::internal::{Executor, LocalExecutor};
use dq_checks::{Settings, TableSpec};
use dq_core::{Result, Source};
use dq_sources::TableOptions;

/// The start of a location that stands for a table which only a [`Host`] has.
pub const IN_MEMORY: &str = "memory://";

/// A program that runs jobs on tables of its own, as Python and Spark do.
pub trait Host: Debug + Send + Sync {
    /// The table, or `None` to leave it to dq.
    fn open(&self, table: &JobTable) -> Result<Option<Arc<dyn Source>>>;

    /// What runs plans on the tables that it opens.
    #[doc(hidden)]
    fn executor(self: Arc<Self>) -> Arc<dyn Executor> {
        Arc::new(LocalExecutor)
    }
}

/// Where one of a job's tables is, and how to read it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct JobTable {
    /// `data`, or the name of a dataset.
    pub name: String,
    /// With paths relative to the working folder.
    pub locations: Vec<PathBuf>,
    /// The same, before a suite's folder is put in front.
    pub as_written: Vec<PathBuf>,
    /// How to read it.
    pub options: TableOptions,
    host: Option<Arc<dyn Host>>,
}

impl JobTable {
    pub(crate) fn new(
        locations: Vec<PathBuf>,
        spec: &TableSpec,
        settings: &Settings,
        host: Option<Arc<dyn Host>>,
    ) -> Result<Self> {
        let mut options = TableOptions::default();
        options.timezone = settings.environment.timezone;
        options.vars = settings.environment.vars.clone();
        if let Some(sql) = &settings.sql {
            options.skip_files(&spec.filters, sql.clone(), settings.environment.clone());
        }
        for (name, values) in &spec.options {
            options.set(name, &values.iter().map(String::as_str).collect::<Vec<_>>())?;
        }
        for (column, type_name) in &spec.types {
            options.declare(column, type_name)?;
        }
        Ok(Self { name: "data".into(), as_written: locations.clone(), locations, options, host })
    }

    pub(crate) fn open(&self) -> Result<Arc<dyn Source>> {
        if let Some(host) = &self.host
            && let Some(source) = host.open(self)?
        {
            return Ok(source);
        }
        dq_sources::open(&self.locations, &self.options)
    }

    /// As [`open`](Self::open), with types inferred from all the rows and not from a sample.
    pub(crate) fn open_settled(&self) -> Result<Arc<dyn Source>> {
        let source = self.open()?;
        Ok(source.settled()?.unwrap_or(source))
    }
}
