//! Where a check's tables are, from its suite and its options.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use dq_checks::{Settings, Suite, TableSpec};
use dq_core::{Error, Result};

use super::job::CheckJob;
use crate::suites;
use crate::table::JobTable;

pub(super) struct Tables {
    /// It has no locations if the run is of stored states or metrics alone.
    pub(super) main: JobTable,
    pub(super) datasets: BTreeMap<String, JobTable>,
}

impl Tables {
    pub(super) fn locate(job: &CheckJob, suite: &Suite, settings: &Settings) -> Result<Self> {
        // Locations that the job gives take the place of the suite's.
        let locate = |spec: &TableSpec, given: Vec<PathBuf>| -> Result<JobTable> {
            let relative_to = |file: Option<&Path>| {
                if !given.is_empty() {
                    return Ok(given.clone());
                }
                spec.locations.iter().map(|place| suites::resolve(place, suite, file)).collect()
            };
            let locations = relative_to(job.suite_file())?;
            let mut table = JobTable::new(locations, spec, settings, job.engine.host.clone())?;
            table.as_written = relative_to(None)?;
            table.options.quote_cells = job.quotes_cells();
            Ok(table)
        };

        let mut main = locate(&suite.data, job.data.clone())?;
        main.options.set_aside_misfits = job.writes_rows();
        let has_stored_input = !job.states.merged.is_empty() || job.recording.reuse.is_some();
        if main.locations.is_empty() && (job.writes_rows() || !has_stored_input) {
            let problem = "there is no table to check; name one, or add `data:` to the suite";
            return Err(Error::Invalid(problem.into()));
        }

        let mut datasets = BTreeMap::new();
        let no_spec = TableSpec::default();
        for name in suite.datasets.keys().chain(job.datasets.iter().map(|(name, _)| name)) {
            if name.eq_ignore_ascii_case("data") {
                return Err(Error::Invalid(
                    "`data` is the name of the main table; call the dataset something else".into(),
                ));
            }
            let given = job.datasets.iter().filter(|(given, _)| given == name);
            let given = given.map(|(_, location)| location.clone()).collect();
            let mut table = locate(suite.datasets.get(name).unwrap_or(&no_spec), given)?;
            if table.locations.is_empty() {
                return Err(Error::Invalid(format!(
                    "the dataset `{name}` has no location; give one with --dataset {name}=LOCATION"
                )));
            }
            table.name = name.clone();
            datasets.insert(name.clone(), table);
        }
        Ok(Self { main, datasets })
    }

    pub(super) fn locations(&self) -> impl Iterator<Item = &PathBuf> {
        self.datasets.values().chain([&self.main]).flat_map(|table| &table.locations)
    }
}
