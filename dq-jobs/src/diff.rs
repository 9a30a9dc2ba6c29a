//! The diff job.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use dq_checks::Settings;
use dq_connect::Location;
use dq_core::{Error as RunError, Result};
use dq_profiler::{Diff, Profile};

use crate::error::{Error, OptionError};
use crate::files::{check_outputs, commit_all, stage_all};
use crate::options::{Engine, Profiling, validate};
use crate::runtime::Runtime;
use crate::views::PageView;

/// What `dq diff` is asked to do.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct DiffJob {
    /// A table, or a profile that was saved as .json
    pub old: PathBuf,
    /// Another
    pub new: PathBuf,
    /// Also write the differences to an .html, .json or .txt file
    pub outputs: Vec<PathBuf>,
    /// What to compare.
    pub profiling: Profiling,
    /// What it may use of the machine.
    pub engine: Engine,
}

impl DiffJob {
    /// Refuses options that make no sense, without looking at any file. Running the job does this first.
    pub fn validate(&self) -> Result<(), OptionError> {
        for (option, location) in [("old", &self.old), ("new", &self.new)] {
            if location.as_os_str().is_empty() {
                return Err(OptionError::Missing {
                    option,
                    purpose: "to have two tables to compare",
                });
            }
        }
        validate::paths("output", &self.outputs)?;
        self.profiling.validate()
    }

    /// Profiles both tables, compares and writes.
    pub fn run(&self) -> Result<Diff, Error> {
        self.run_on(&Runtime::for_job(&self.engine))
    }

    /// As [`run`](Self::run), on a runtime that other jobs may be using.
    pub fn run_on(&self, runtime: &Runtime) -> Result<Diff, Error> {
        self.validate()?;
        runtime.validate(&self.engine)?;
        Ok(runtime.admit(&self.engine.progress)?.compute(|| self.execute(runtime))?)
    }

    fn execute(&self, runtime: &Runtime) -> Result<Diff> {
        for path in &self.outputs {
            PageView::of_file(path)?;
        }
        check_outputs(&self.outputs, [&self.old, &self.new])?;
        let settings = runtime.settings(&self.engine);
        let mut profiles =
            [self.profile(&self.old, &settings)?, self.profile(&self.new, &settings)?];
        // A column that only one table has is a finding, so columns are selected after profiling.
        keep_columns(&mut profiles, &self.profiling.columns)?;
        let [old, new] = profiles;
        let diff = dq_profiler::diff(old, new);
        commit_all(stage_all(&self.outputs, |path| PageView::of_file(path)?.diff(&diff, false))?)?;
        Ok(diff)
    }

    fn profile(&self, location: &Path, settings: &Settings) -> Result<Profile> {
        if let Some(json) = saved_profile(location)? {
            if self.profiling.reading.filter.is_some() {
                return Err(RunError::input(
                    location.display(),
                    "is a saved profile, which --where cannot narrow",
                ));
            }
            return Profile::from_json(&json, &location.display().to_string());
        }
        let mut profiling = self.profiling.clone();
        profiling.columns.clear();
        // When a file is compared with a database, these options are meant for the database alone.
        let is_database = |location: &Path| Location::parse(location).is_database();
        if !is_database(location) && (is_database(&self.old) || is_database(&self.new)) {
            profiling.reading.table = None;
            profiling.reading.query = None;
            profiling.reading.password_env = None;
        }
        let profiler = profiling.profiler(settings.clone(), &self.engine)?;
        let table = profiling.table(&[location.to_owned()], settings.clone(), &self.engine)?;
        Ok(profiler.run(table.open()?)?.into_profile())
    }
}

/// Keeps the `wanted` columns, each of which some profile must have. An empty list keeps all.
fn keep_columns(profiles: &mut [Profile], wanted: &[String]) -> Result<()> {
    let all = || profiles.iter().flat_map(|profile| &profile.columns).map(|column| &column.name);
    let known: HashSet<_> = all().map(|name| name.to_ascii_lowercase()).collect();
    let normalised = |name: &String| name.trim().to_ascii_lowercase();
    if let Some(unknown) = wanted.iter().find(|name| !known.contains(&normalised(name))) {
        return Err(RunError::unknown("column", unknown, all().cloned()));
    }
    let wanted: HashSet<_> = wanted.iter().map(normalised).collect();
    for profile in profiles.iter_mut().filter(|_| !wanted.is_empty()) {
        profile.columns.retain(|column| wanted.contains(&column.name.to_ascii_lowercase()));
    }
    Ok(())
}

/// The content of a file that starts as a saved profile does, and not as a table in JSON.
fn saved_profile(path: &Path) -> Result<Option<String>> {
    if !path.is_file() {
        return Ok(None);
    }
    let cannot_read = |error| RunError::io(format!("read {}", path.display()), error);
    let mut start = Vec::new();
    let file = std::fs::File::open(path).map_err(cannot_read)?;
    file.take(64).read_to_end(&mut start).map_err(cannot_read)?;
    start.retain(|byte| !byte.is_ascii_whitespace());
    let is_profile = [&b"{\"format_version\":"[..], b"{\"columns\":[{"]
        .iter()
        .any(|mark| start.starts_with(mark));
    is_profile.then(|| std::fs::read_to_string(path).map_err(cannot_read)).transpose()
}
