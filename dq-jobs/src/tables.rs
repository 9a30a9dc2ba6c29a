//! Where a job's tables are, from its suite and its flags.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dq_checks::{Settings, Suite, TableSpec};
use dq_core::{Error, Result, Source};
use dq_sources::TableOptions;

use crate::{CheckJob, Engine, Host, IN_MEMORY, suites};

pub(crate) fn is_database(location: &Path) -> bool {
    let text = location.to_string_lossy().to_ascii_lowercase();
    text.contains("://") && !text.starts_with("s3") && !text.starts_with(IN_MEMORY)
}

pub(crate) struct Tables {
    /// It has no locations if the run is of stored states or metrics alone.
    pub(crate) main: JobTable,
    pub(crate) datasets: BTreeMap<String, JobTable>,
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
        engine: &Engine,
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
        spec.types.iter().try_for_each(|(column, type_name)| options.declare(column, type_name))?;
        Ok(Self {
            name: "data".into(),
            as_written: locations.clone(),
            locations,
            options,
            host: engine.host.clone(),
        })
    }

    pub(crate) fn open(&self) -> Result<Arc<dyn Source>> {
        let hosted = self.host.as_ref().map(|host| host.open(self)).transpose()?.flatten();
        hosted.map_or_else(|| dq_sources::open(&self.locations, &self.options), Ok)
    }

    /// As [`open`](Self::open), with no type guessed from a sample.
    pub(crate) fn open_settled(&self) -> Result<Arc<dyn Source>> {
        let source = self.open()?;
        Ok(source.settled()?.unwrap_or(source))
    }
}

impl Tables {
    pub(crate) fn locate(job: &CheckJob, suite: &Suite, settings: &Settings) -> Result<Self> {
        let located = |spec: &TableSpec, given: Vec<PathBuf>| {
            let resolved = |file| match given.is_empty() {
                true => spec
                    .locations
                    .iter()
                    .map(|location| suites::resolve(location, suite, file))
                    .collect(),
                false => Ok(given.clone()),
            };
            let mut table =
                JobTable::new(resolved(job.suite_file())?, spec, settings, &job.engine)?;
            table.as_written = resolved(None)?;
            table.options.quote_cells = job.examples() > 0;
            Ok::<_, Error>(table)
        };
        let mut main = located(&suite.data, job.data.clone())?;
        main.options.set_aside_misfits = job.writes_rows();
        if main.locations.is_empty()
            && (job.writes_rows()
                || (job.states.merged.is_empty() && job.recording.reuse.is_none()))
        {
            return Err(Error::Invalid("there is no table to check; name one after `dq check`, or add `data:` to the suite".into()));
        }

        let mut datasets = BTreeMap::new();
        for name in suite.datasets.keys().chain(job.datasets.iter().map(|(name, _)| name)) {
            if name.eq_ignore_ascii_case("data") {
                return Err(Error::Invalid(
                    "`data` is the name of the main table; call the dataset something else".into(),
                ));
            }
            let given = job
                .datasets
                .iter()
                .filter(|(given, _)| given == name)
                .map(|(_, location)| location.clone());
            let table = located(
                suite.datasets.get(name).unwrap_or(&TableSpec::default()),
                given.collect(),
            )?;
            if table.locations.is_empty() {
                return Err(Error::Invalid(format!(
                    "the dataset `{name}` has no location; give one with --dataset {name}=LOCATION"
                )));
            }
            datasets.insert(name.clone(), JobTable { name: name.clone(), ..table });
        }
        Ok(Self { main, datasets })
    }

    pub(crate) fn locations(&self) -> impl Iterator<Item = &PathBuf> {
        self.datasets.values().chain([&self.main]).flat_map(|table| &table.locations)
    }
}
