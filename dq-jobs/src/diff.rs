//! One run of `dq diff`.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use dq_core::{Error as RunError, Result};
use dq_profiler::{Diff, Profile};
use dq_sources::StagedFile;

use crate::outputs::{check_apart, staged};
use crate::tables::is_database;
use crate::{Engine, Error, PageView, Profiling};

/// What `dq diff` is asked to do. The fields are the command's flags.
#[derive(Debug, Clone, Default, clap::Args)]
#[non_exhaustive]
pub struct DiffJob {
    /// A table, or a profile that was saved as .json
    pub old: PathBuf,
    /// Another
    pub new: PathBuf,
    /// Also write the differences to an .html, .json or .txt file (repeatable)
    #[arg(long = "output", short, value_name = "FILE")]
    pub outputs: Vec<PathBuf>,
    /// What to compare.
    #[command(flatten)]
    pub profiling: Profiling,
    /// What it may use of the machine.
    #[command(flatten, next_help_heading = "Engine")]
    pub engine: Engine,
}

impl DiffJob {
    /// Profiles both tables, compares and writes.
    pub fn run(&self) -> Result<Diff, Error> {
        Ok(self.engine.run(|| self.run_here())?)
    }

    fn run_here(&self) -> Result<Diff> {
        self.outputs.iter().try_for_each(|path| PageView::of_file(path).map(drop))?;
        check_apart(self.outputs.iter(), [self.old.as_path(), &self.new].into_iter())?;
        let mut profiles = [self.profile(&self.old)?, self.profile(&self.new)?];
        // A column that only one table has is a finding, so the choice is made afterwards.
        keep_columns(&mut profiles, &self.profiling.columns)?;
        let [old, new] = profiles;
        let diff = dq_profiler::diff(old, new);
        let files = self
            .outputs
            .iter()
            .map(|path| staged(path, &PageView::of_file(path)?.diff(&diff, false)?));
        files.collect::<Result<Vec<_>>>()?.into_iter().try_for_each(StagedFile::commit)?;
        Ok(diff)
    }

    fn profile(&self, location: &Path) -> Result<Profile> {
        if let Some(json) = saved_profile(location)? {
            if self.profiling.reading.filter.is_some() {
                return Err(RunError::input(
                    location.display(),
                    "is a saved profile, which --where cannot narrow",
                ));
            }
            return Profile::from_json(&json, &location.display().to_string());
        }
        let profiler = self.profiling.profiler(self.engine.settings())?.columns([""; 0]);
        // Beside a database, a file has no use for the name of its table.
        let mut profiling = self.profiling.clone();
        if !is_database(location) && (is_database(&self.old) || is_database(&self.new)) {
            let reading = &mut profiling.reading;
            (reading.table, reading.query, reading.password_env) = (None, None, None);
        }
        let table =
            profiling.table(&[location.to_owned()], self.engine.settings(), &self.engine)?;
        Ok(profiler.run(table.open()?)?.into_profile())
    }
}

/// Leaves the `wanted` columns, each of which some profile must have. None means all.
fn keep_columns(profiles: &mut [Profile], wanted: &[String]) -> Result<()> {
    let all = || profiles.iter().flat_map(|profile| &profile.columns).map(|column| &column.name);
    let known: HashSet<_> = all().map(|name| name.to_ascii_lowercase()).collect();
    let folded = |name: &String| name.trim().to_ascii_lowercase();
    if let Some(unknown) = wanted.iter().find(|name| !known.contains(&folded(name))) {
        return Err(RunError::unknown("column", unknown, all().cloned()));
    }
    let wanted: HashSet<_> = wanted.iter().map(folded).collect();
    for profile in profiles.iter_mut().filter(|_| !wanted.is_empty()) {
        profile.columns.retain(|column| wanted.contains(&column.name.to_ascii_lowercase()));
    }
    Ok(())
}

/// The content of a file that starts as a saved profile does, and not as a table in JSON.
fn saved_profile(path: &Path) -> Result<Option<String>> {
    let (unread, mut start) =
        (|error| RunError::io(format!("read {}", path.display()), error), Vec::new());
    if path.is_file() {
        std::fs::File::open(path)
            .and_then(|file| file.take(64).read_to_end(&mut start))
            .map_err(unread)?;
    }
    start.retain(|byte| !byte.is_ascii_whitespace());
    let is_profile = [&b"{\"format_version\":"[..], b"{\"columns\":[{"]
        .iter()
        .any(|mark| start.starts_with(mark));
    is_profile.then(|| std::fs::read_to_string(path).map_err(unread)).transpose()
}
