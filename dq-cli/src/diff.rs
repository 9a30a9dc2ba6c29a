//! One run of `dq diff`.

use std::io::Read;
use std::path::{Path, PathBuf};

use dq_core::{Error as RunError, Result};
use dq_profiler::{Diff, Profile};
use dq_sources::StagedFile;

use crate::outputs::{check_apart, staged};
use crate::{Engine, Error, PageView, Profiling};

/// What `dq diff` is asked to do. Each field is the flag of the same name.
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
        let is_named = |column: &str, name: &str| column.eq_ignore_ascii_case(name.trim());
        let all: Vec<_> = profiles
            .iter()
            .flat_map(|profile| &profile.columns)
            .map(|column| column.name.clone())
            .collect();
        let wanted = &self.profiling.columns;
        if let Some(unknown) =
            wanted.iter().find(|name| !all.iter().any(|column| is_named(column, name)))
        {
            return Err(RunError::unknown("column", unknown, all));
        }
        for profile in profiles.iter_mut().filter(|_| !wanted.is_empty()) {
            profile.columns.retain(|column| wanted.iter().any(|name| is_named(&column.name, name)));
        }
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
        let (mut profiling, is_database) = (self.profiling.clone(), |side: &Path| {
            side.to_string_lossy().contains("://") && !side.starts_with("s3:")
        });
        if !is_database(location) && (is_database(&self.old) || is_database(&self.new)) {
            (profiling.reading.table, profiling.reading.query) = (None, None);
        }
        Ok(profiler
            .run(
                profiling
                    .table(&[location.to_owned()], self.engine.settings(), &self.engine)?
                    .open()?,
            )?
            .into_profile())
    }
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
