use std::path::PathBuf;

use dq_checks::{Settings, TableSpec};
use dq_core::{Result, TypeName, Tz};
use dq_profiler::{ColumnType, Profiler};

use crate::Reading;
use crate::tables::JobTable;

/// What to profile of a table.
#[derive(Debug, Clone, Default, clap::Args)]
#[non_exhaustive]
pub struct Profiling {
    /// Only these columns
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    pub columns: Vec<String>,
    /// The most different values for an exact histogram. Default: 120
    #[arg(long, value_name = "N")]
    pub histogram_threshold: Option<usize>,
    /// How to read the table.
    #[command(flatten, next_help_heading = "Reading the table")]
    pub reading: Reading,
}

impl Profiling {
    pub(crate) fn table(
        &self,
        locations: &[PathBuf],
        mut settings: Settings,
        engine: &crate::Engine,
    ) -> Result<JobTable> {
        settings.environment.timezone = self.zone()?;
        JobTable::new(
            locations.to_vec(),
            &self.reading.over(TableSpec::default()),
            &settings,
            engine,
        )
    }

    pub(crate) fn zone(&self) -> Result<Tz> {
        self.reading.zone(Tz::UTC)
    }

    pub(crate) fn profiler(&self, mut settings: Settings) -> Result<Profiler> {
        settings.environment.timezone = self.zone()?;
        let mut profiler =
            Profiler::new(settings).columns(self.columns.iter().map(|name| name.trim()));
        profiler =
            self.histogram_threshold.into_iter().fold(profiler, Profiler::histogram_threshold);
        for (column, type_name) in &self.reading.types {
            profiler = profiler
                .predefined(column, ColumnType::of(&type_name.parse::<TypeName>()?.data_type()?));
        }
        Ok(self.reading.filter.iter().fold(profiler, Profiler::filter))
    }
}
