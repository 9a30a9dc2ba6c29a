//! Which columns are profiled, and how.

use std::path::PathBuf;

use dq_checks::{Settings, TableSpec};
use dq_core::{Result, TypeName, Tz};
use dq_profiler::{ColumnType, Profiler};

use super::engine::Engine;
use super::reading::Reading;
use super::validate;
use crate::error::OptionError;
use crate::table::JobTable;

/// What to profile of a table.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Profiling {
    /// Only these columns
    pub columns: Vec<String>,
    /// The most different values for an exact histogram. Default: 120
    pub histogram_threshold: Option<usize>,
    /// How to read the table.
    pub reading: Reading,
}

impl Profiling {
    pub(crate) fn validate(&self) -> Result<(), OptionError> {
        let thresholds = 0..=Profiler::MAX_HISTOGRAM_THRESHOLD;
        validate::in_range("histogram_threshold", self.histogram_threshold, thresholds)?;
        self.reading.validate()
    }

    pub(crate) fn table(
        &self,
        locations: &[PathBuf],
        mut settings: Settings,
        engine: &Engine,
    ) -> Result<JobTable> {
        settings.environment.timezone = self.zone()?;
        let spec = self.reading.apply_to(TableSpec::default());
        JobTable::new(locations.to_vec(), &spec, &settings, engine.host.clone())
    }

    pub(crate) fn zone(&self) -> Result<Tz> {
        self.reading.zone(Tz::UTC)
    }

    pub(crate) fn profiler(&self, mut settings: Settings, engine: &Engine) -> Result<Profiler> {
        settings.environment.timezone = self.zone()?;
        let mut profiler = Profiler::new(settings)
            .executor(engine.executor())
            .columns(self.columns.iter().map(|name| name.trim()));
        if let Some(threshold) = self.histogram_threshold {
            profiler = profiler.histogram_threshold(threshold);
        }
        for (column, type_name) in &self.reading.types {
            let data_type = type_name.parse::<TypeName>()?.data_type()?;
            profiler = profiler.predefined(column, ColumnType::of(&data_type));
        }
        if let Some(filter) = &self.reading.filter {
            profiler = profiler.filter(filter);
        }
        Ok(profiler)
    }
}
