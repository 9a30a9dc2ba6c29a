//! The options of a profile.

use std::sync::Arc;

use dq_analyzers::Settings;
use dq_analyzers::internal::{Executor, LocalExecutor};
use dq_core::{Error, Result};
use dq_repository::{Incremental, Repository, Reuse, RunKey};

use super::kll::KllOptions;
use crate::profile::ColumnType;

/// How to profile a table.
#[derive(Clone)]
pub struct Profiler {
    pub(crate) settings: Settings,
    pub(crate) filters: Vec<String>,
    pub(super) columns: Vec<String>,
    pub(super) histogram_threshold: usize,
    pub(super) kll: Option<KllOptions>,
    pub(super) predefined: Vec<(String, ColumnType)>,
    pub(crate) executor: Arc<dyn Executor>,
    pub(super) incremental: Incremental,
    pub(super) repository: Option<(Arc<dyn Repository>, RunKey)>,
    pub(super) reuse: Reuse,
}

impl Profiler {
    /// The greatest [`histogram_threshold`](Self::histogram_threshold).
    pub const MAX_HISTOGRAM_THRESHOLD: usize = 100_000;

    /// Profiles every column, with a histogram of up to 120 values.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            filters: Vec::new(),
            columns: Vec::new(),
            histogram_threshold: 120,
            kll: None,
            predefined: Vec::new(),
            executor: Arc::new(LocalExecutor),
            incremental: Incremental::default(),
            repository: None,
            reuse: Reuse::Never,
        }
    }

    /// Profiles only these columns.
    pub fn columns(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: columns.into_iter().map(Into::into).collect(), ..self }
    }

    /// Profiles only the rows for which `sql` is true.
    pub fn filter(mut self, sql: impl Into<String>) -> Self {
        self.filters.push(sql.into());
        self
    }

    /// The most different values that a column may have and get an exact histogram.
    pub fn histogram_threshold(self, histogram_threshold: usize) -> Self {
        Self { histogram_threshold, ..self }
    }

    /// Adds buckets and percentiles to numbers.
    pub fn kll(self, options: KllOptions) -> Self {
        Self { kll: Some(options), ..self }
    }

    /// Takes a text column to hold `data_type`, with no detection. Values that do not fit are invalid values.
    pub fn predefined(mut self, column: impl Into<String>, data_type: ColumnType) -> Self {
        self.predefined.push((column.into(), data_type));
        self
    }

    /// Says where the plan is run. Default: in this process.
    #[doc(hidden)]
    pub fn executor(self, executor: Arc<dyn Executor>) -> Self {
        Self { executor, ..self }
    }

    /// Builds on stored states or a cache.
    pub fn incremental(self, incremental: Incremental) -> Self {
        Self { incremental, ..self }
    }

    /// Where [`Profiled::record`](crate::Profiled::record) stores the profile, and where it is reused from.
    pub fn repository(self, repository: Arc<dyn Repository>, key: RunKey) -> Self {
        Self { repository: Some((repository, key)), ..self }
    }

    /// Whether to take columns from the profile that is stored under the key. Default: never.
    pub fn reuse(self, reuse: Reuse) -> Self {
        Self { reuse, ..self }
    }

    pub(super) fn validate(&self) -> Result<()> {
        if self.histogram_threshold > Self::MAX_HISTOGRAM_THRESHOLD {
            let max = Self::MAX_HISTOGRAM_THRESHOLD;
            return Err(Error::Invalid(format!("the histogram threshold may be at most {max}")));
        }
        self.kll.unwrap_or_default().validate()
    }
}
