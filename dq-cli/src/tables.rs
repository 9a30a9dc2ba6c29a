//! Where a job's tables are, from its suite and its flags.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use dq_checks::{Settings, Suite, TableSpec};
use dq_core::{Error, Result, Source};
use dq_sources::TableOptions;

use crate::{CheckJob, suites};

pub(crate) struct Tables {
    /// It has no locations if the run is of stored states or metrics alone.
    pub(crate) main: Located,
    pub(crate) datasets: BTreeMap<String, Located>,
}

pub(crate) struct Located {
    pub(crate) locations: Vec<PathBuf>,
    pub(crate) options: TableOptions,
}

impl Located {
    pub(crate) fn new(
        locations: Vec<PathBuf>,
        spec: &TableSpec,
        settings: &Settings,
    ) -> Result<Self> {
        let mut options = TableOptions::default();
        options.timezone = settings.environment.timezone;
        options.vars = settings.environment.vars.clone();
        if let Some(engine) = &settings.sql {
            options.skip_files(&spec.filters, engine.clone(), settings.environment.clone());
        }
        for (name, values) in &spec.options {
            options.set(name, &values.iter().map(String::as_str).collect::<Vec<_>>())?;
        }
        spec.types.iter().try_for_each(|(column, type_name)| options.declare(column, type_name))?;
        Ok(Self { locations, options })
    }

    pub(crate) fn open(&self) -> Result<Arc<dyn Source>> {
        dq_sources::open(&self.locations, &self.options)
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
            let from_suite = || {
                spec.locations
                    .iter()
                    .map(|location| suites::resolve(location, suite, job.suite_file()))
                    .collect::<Result<_>>()
            };
            let mut table =
                Located::new(if given.is_empty() { from_suite()? } else { given }, spec, settings)?;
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
            datasets.insert(name.clone(), table);
        }
        Ok(Self { main, datasets })
    }

    pub(crate) fn locations(&self) -> impl Iterator<Item = &PathBuf> {
        self.datasets.values().chain([&self.main]).flat_map(|table| &table.locations)
    }
}
