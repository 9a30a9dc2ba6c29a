//! One run of `dq profile`.

use std::path::{Path, PathBuf};

use dq_checks::Settings;
use dq_core::{Error as RunError, Result};
use dq_profiler::{KllOptions, Profile, Profiled, Profiler};
use dq_repository::{Reuse, RunKey};
use dq_sources::StagedFile;

use crate::flags::{open_repository, tag_map};
use crate::outputs::{check_apart, staged};
use crate::{Engine, Error, PageView, Profiling, Recording, States, suites};

/// What `dq profile` is asked to do. The fields are the command's flags.
#[derive(Debug, Clone, Default, clap::Args)]
#[non_exhaustive]
pub struct ProfileJob {
    /// Files, folders, globs or s3:// prefixes, read as one table; a database's address; or -
    pub data: Vec<PathBuf>,
    /// Also write the profile to an .html, .json or .txt file (repeatable)
    #[arg(long = "output", short, value_name = "FILE")]
    pub outputs: Vec<PathBuf>,
    /// Add buckets and percentiles to numbers
    #[arg(long)]
    pub kll: bool,
    /// The items on the top level of the quantile sketch; implies --kll. Default: 2048
    #[arg(long, value_name = "N")]
    pub kll_sketch_size: Option<usize>,
    /// Each level's size over that of the one above; implies --kll. Default: 0.64
    #[arg(long, value_name = "FACTOR")]
    pub kll_shrinking_factor: Option<f64>,
    /// The number of buckets; implies --kll. Default: 100
    #[arg(long, value_name = "N")]
    pub kll_buckets: Option<usize>,
    /// What to profile.
    #[command(flatten)]
    pub profiling: Profiling,
    /// Where the profile is kept.
    #[command(flatten, next_help_heading = "History")]
    pub recording: Recording,
    /// What it builds on.
    #[command(flatten, next_help_heading = "States")]
    pub states: States,
    /// What it may use of the machine.
    #[command(flatten, next_help_heading = "Engine")]
    pub engine: Engine,
}

/// A job that reached a profile.
#[derive(Debug)]
#[non_exhaustive]
pub struct Described {
    /// The profile.
    pub profile: Profile,
    /// Why the outputs could not be written, or the profile not recorded. If there is any, the job has failed.
    pub unwritten: Vec<RunError>,
}

impl ProfileJob {
    /// Opens, profiles, writes and records.
    pub fn run(&self) -> Result<Described, Error> {
        Ok(self.engine.run(|| self.run_here())?)
    }

    fn run_here(&self) -> Result<Described> {
        let (recording, zone, reuse) =
            (&self.recording, self.profiling.zone()?, self.recording.reuse.unwrap_or_default());
        recording.require_name()?;
        if self.data.is_empty() && self.states.merged.is_empty() && reuse == Reuse::Never {
            return Err(RunError::Invalid(
                "there is no table to profile; name one after `dq profile`".into(),
            ));
        }
        self.outputs.iter().try_for_each(|path| PageView::of_file(path).map(drop))?;
        check_apart(
            self.outputs.iter().chain(&self.states.save_state),
            self.data.iter().chain(&recording.repository).map(PathBuf::as_path),
        )?;

        let mut settings = self.engine.settings();
        settings.environment.now = recording.time(zone)?;
        settings.keeps_states = self.states.are_kept();
        let name = recording
            .name
            .as_deref()
            .unwrap_or(suites::default_name(&self.data, &self.profiling.reading));
        let key = RunKey::new(name, settings.environment.now).with_tags(tag_map(&recording.tags)?);
        // A trial must not evict the states of the whole.
        let filter = self.profiling.reading.filter.as_deref().unwrap_or_default();
        let owner =
            format!("profile {name:?} {:?}{filter}{}", key.tags, self.profiling.columns.join(","));
        let is_partial = !filter.is_empty() || !self.profiling.columns.is_empty();
        let _turn = self.states.lock(&self.engine.progress)?;
        let incremental = self.states.incremental(&owner, is_partial)?;
        let table = self.profiling.table(&self.data, settings.clone(), &self.engine)?;
        let mut profiler = self.profiler(settings)?.incremental(incremental).reuse(reuse);
        let mut unwritten = Vec::new();
        match recording.repository.as_deref().map(open_repository) {
            Some(Ok(repository)) => profiler = profiler.repository(repository, key),
            Some(Err(error)) if reuse != Reuse::Never => return Err(error),
            unopened => unwritten.extend(unopened.and_then(Result::err)),
        }

        let profiled = match self.states.need_settled_types() {
            _ if self.data.is_empty() => profiler.run_without_data()?,
            true => profiler.run(table.open_settled()?)?,
            false => profiler.run(table.open()?)?,
        };
        self.engine.progress.check()?;
        let state_file = self.write(&profiled).unwrap_or_else(|error| {
            unwritten.push(error);
            None
        });
        let is_trial = self.profiling.reading.filter.is_some();
        if !recording.no_record && !is_trial {
            unwritten.extend(profiled.record().err());
        }
        // Last, so that a job that failed can be run again without its rows being in a running total.
        if let Some(file) = state_file.filter(|_| unwritten.is_empty()) {
            unwritten.extend(file.commit().err());
        }
        let mut profile = profiled.into_profile();
        if !recording.no_record && is_trial && recording.repository.is_some() {
            profile.notes.push("with --where this is a trial, so it is not recorded".into());
        }
        Ok(Described { profile, unwritten })
    }

    /// What it would profile with, apart from states and history.
    #[doc(hidden)]
    pub fn profiler(&self, settings: Settings) -> Result<Profiler> {
        Ok(self.kll_options().into_iter().fold(self.profiling.profiler(settings)?, Profiler::kll))
    }

    fn kll_options(&self) -> Option<KllOptions> {
        let mut options = KllOptions::default();
        options.sketch_size = self.kll_sketch_size.unwrap_or(options.sketch_size);
        options.shrinking_factor = self.kll_shrinking_factor.unwrap_or(options.shrinking_factor);
        options.buckets = self.kll_buckets.unwrap_or(options.buckets);
        (self.kll
            || self.kll_sketch_size.or(self.kll_buckets).is_some()
            || self.kll_shrinking_factor.is_some())
        .then_some(options)
    }

    /// The state file is left for the caller to commit.
    fn write(&self, profiled: &Profiled) -> Result<Option<StagedFile>> {
        let view = |path: &PathBuf| {
            staged(path, &PageView::of_file(path)?.profile(profiled.profile(), false)?)
        };
        let states = |path: &Path| {
            let mut file = StagedFile::create(path)?;
            file.write_with(|to| profiled.save_states(to)).map(|()| file)
        };
        let state_file = self.states.save_state.as_deref().map(states).transpose()?;
        let views = self.outputs.iter().map(view).collect::<Result<Vec<_>>>()?;
        views.into_iter().try_for_each(StagedFile::commit)?;
        Ok(state_file)
    }
}
