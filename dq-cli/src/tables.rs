//! Where a job's tables are, from its suite and its flags.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dq_checks::{Suite, TableSpec};
use dq_core::text::expand;
use dq_core::{Error, Result, Source};
use dq_sources::TableOptions;

use crate::CheckJob;

pub(crate) struct Tables {
    pub(crate) main: Located,
    pub(crate) datasets: BTreeMap<String, Located>,
}

pub(crate) struct Located {
    pub(crate) locations: Vec<PathBuf>,
    options: TableOptions,
}

impl Located {
    pub(crate) fn open(&self) -> Result<Arc<dyn Source>> {
        dq_sources::open(&self.locations, &self.options)
    }
}

impl Tables {
    pub(crate) fn locate(job: &CheckJob, suite: &Suite) -> Result<Self> {
        let folder = job.suite_file().and_then(Path::parent).unwrap_or(Path::new(""));
        let located = |spec: &TableSpec, given: Vec<PathBuf>, missing: String| {
            let from_suite = || {
                spec.locations
                    .iter()
                    .map(|location| Ok(within(folder, expanded(location, suite)?)))
                    .collect::<Result<Vec<_>>>()
            };
            let locations = if given.is_empty() { from_suite()? } else { given };
            if locations.is_empty() {
                return Err(Error::Invalid(missing));
            }
            let mut options = TableOptions::default();
            (options.timezone, options.quote_cells) = (suite.timezone, job.examples > 0);
            for (name, values) in &spec.options {
                options.set(name, &values.iter().map(String::as_str).collect::<Vec<_>>())?;
            }
            spec.types
                .iter()
                .try_for_each(|(column, type_name)| options.declare(column, type_name))?;
            Ok(Located { locations, options })
        };

        let mut main = located(
            &suite.data,
            job.data.clone(),
            "there is no table to check; name one after `dq check`, or add `data:` to the suite"
                .into(),
        )?;
        main.options.set_aside_misfits = job.writes_rows();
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
                .map(|(_, location)| location.clone())
                .collect();
            let missing = format!(
                "the dataset `{name}` has no location; give one with --dataset {name}=LOCATION"
            );
            datasets.insert(
                name.clone(),
                located(suite.datasets.get(name).unwrap_or(&TableSpec::default()), given, missing)?,
            );
        }
        Ok(Self { main, datasets })
    }
}

/// A suite's paths are relative to its file.
fn within(folder: &Path, location: String) -> PathBuf {
    if location.contains("://") { location.into() } else { folder.join(location) }
}

fn expanded(location: &str, suite: &Suite) -> Result<String> {
    expand(location, |placeholder| match placeholder.split_once('.') {
        Some(("var", name)) => Ok(suite.vars.get(name).cloned()),
        Some(("env", name)) => match std::env::var(name) {
            Ok(value) if !value.is_empty() => Ok(Some(value)),
            _ => Err(Error::Invalid(format!(
                "the location `{location}` needs the environment variable {name}, which is not set"
            ))),
        },
        _ => Ok(None),
    })
}
