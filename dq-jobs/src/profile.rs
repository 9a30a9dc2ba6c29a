//! The profile job.

use std::path::{Path, PathBuf};

use dq_checks::Settings;
use dq_core::Error as RunError;
use dq_profiler::{KllOptions, Profile, Profiled, Profiler};
use dq_repository::{Incremental, RunKey};
use dq_sources::StagedFile;

use crate::error::{Error, OptionError};
use crate::files::{check_outputs, commit_all, stage_all};
use crate::options::{Engine, Profiling, Recording, States, tag_map, validate};
use crate::runtime::{Runtime, on_job_thread};
use crate::table::JobTable;
use crate::views::PageView;
use crate::{repository, suites};

/// What `dq profile` is asked to do.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ProfileJob {
    /// Files, folders, globs or s3:// prefixes, read as one table; a database's address; or -
    pub data: Vec<PathBuf>,
    /// Also write the profile to an .html, .json or .txt file
    pub outputs: Vec<PathBuf>,
    /// Add buckets and percentiles to numbers
    pub kll: bool,
    /// The items on the top level of the quantile sketch; implies `kll`. Default: 2048
    pub kll_sketch_size: Option<usize>,
    /// Each level's size over that of the one above; implies `kll`. Default: 0.64
    pub kll_shrinking_factor: Option<f64>,
    /// The number of buckets; implies `kll`. Default: 100
    pub kll_buckets: Option<usize>,
    /// What to profile.
    pub profiling: Profiling,
    /// Where the profile is kept.
    pub recording: Recording,
    /// What it builds on.
    pub states: States,
    /// What it may use of the machine.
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
    /// Refuses options that make no sense, without looking at any file. Running the job does this first.
    pub fn validate(&self) -> Result<(), OptionError> {
        validate::paths("data", &self.data)?;
        validate::paths("output", &self.outputs)?;
        validate::in_range("kll_sketch_size", self.kll_sketch_size, KllOptions::SKETCH_SIZES)?;
        validate::in_range("kll_buckets", self.kll_buckets, KllOptions::BUCKET_COUNTS)?;
        validate::fraction("kll_shrinking_factor", self.kll_shrinking_factor)?;
        self.profiling.validate()?;
        self.recording.validate()?;
        self.recording.require_name()?;
        self.states.validate(&self.recording)
    }

    /// Opens, profiles, writes and records.
    pub fn run(&self) -> Result<Described, Error> {
        self.run_on(&Runtime::for_job(&self.engine))
    }

    /// As [`run`](Self::run), on a runtime that other jobs may be using.
    pub fn run_on(&self, runtime: &Runtime) -> Result<Described, Error> {
        self.validate()?;
        runtime.validate(&self.engine)?;
        self.check_files()?;
        on_job_thread(|| {
            let _lock = self.states.lock(&self.engine.progress)?;
            runtime.admit(&self.engine.progress)?.compute(|| self.execute(runtime))
        })
    }

    /// The profiler that the job would use, apart from its states and its history.
    pub fn profiler(&self, settings: Settings) -> dq_core::Result<Profiler> {
        let profiler = self.profiling.profiler(settings, &self.engine)?;
        Ok(match self.kll_options() {
            Some(options) => profiler.kll(options),
            None => profiler,
        })
    }

    fn check_files(&self) -> dq_core::Result<()> {
        if self.data.is_empty() && self.states.merged.is_empty() && !self.recording.reuses() {
            return Err(RunError::Invalid("there is no table to profile; name one".into()));
        }
        for path in &self.outputs {
            PageView::of_file(path)?;
        }
        let inputs = self.data.iter().chain(&self.recording.repository);
        check_outputs(self.outputs.iter().chain(&self.states.save_state), inputs)
    }

    fn execute(&self, runtime: &Runtime) -> Result<Described, Error> {
        let mut settings = runtime.settings(&self.engine);
        settings.environment.now = self.recording.time(self.profiling.zone()?)?;
        settings.keeps_states = self.states.are_kept();
        let default_name = suites::default_name(&self.data, &self.profiling.reading);
        let name = self.recording.name.as_deref().unwrap_or(default_name);
        let key =
            RunKey::new(name, settings.environment.now).with_tags(tag_map(&self.recording.tags)?);
        let incremental = self.incremental(&key)?;
        let table = self.profiling.table(&self.data, settings.clone(), &self.engine)?;
        let reuse = self.recording.reuse.unwrap_or_default();
        let mut profiler = self.profiler(settings)?.incremental(incremental).reuse(reuse);

        let mut unwritten = Vec::new();
        match self.recording.repository.as_deref().map(repository::open) {
            Some(Ok(repository)) => profiler = profiler.repository(repository, key),
            Some(Err(error)) if self.recording.reuses() => return Err(error.into()),
            Some(Err(error)) => unwritten.push(error),
            None => {}
        }
        let profiled = self.scan(profiler, &table)?;
        self.engine.progress.check()?;
        Ok(self.store(profiled, unwritten))
    }

    fn incremental(&self, key: &RunKey) -> Result<Incremental, Error> {
        let filter = self.profiling.reading.filter.as_deref().unwrap_or_default();
        let columns = &self.profiling.columns;
        // A trial has its own part of the cache, so that it does not evict a full run's states.
        let owner = format!("profile {:?} {:?}{filter}{}", key.name, key.tags, columns.join(","));
        let is_partial = !filter.is_empty() || !columns.is_empty();
        self.states.incremental(&owner, is_partial)
    }

    fn scan(&self, profiler: Profiler, table: &JobTable) -> dq_core::Result<Profiled> {
        if self.data.is_empty() {
            profiler.run_without_data()
        } else if self.states.need_settled_types() {
            profiler.run(table.open_settled()?)
        } else {
            profiler.run(table.open()?)
        }
    }

    /// Writes and records the profile, and adds what fails to `unwritten`.
    fn store(&self, profiled: Profiled, mut unwritten: Vec<RunError>) -> Described {
        let state_file = self.write(&profiled).unwrap_or_else(|error| {
            unwritten.push(error);
            None
        });
        let is_trial = self.profiling.reading.filter.is_some();
        if !self.recording.no_record && !is_trial {
            unwritten.extend(profiled.record().err());
        }
        // States are committed last, so that a failed job can be run again without its rows being
        // counted twice in a running total.
        if let Some(file) = state_file
            && unwritten.is_empty()
        {
            unwritten.extend(file.commit().err());
        }
        let mut profile = profiled.into_profile();
        if !self.recording.no_record && is_trial && self.recording.repository.is_some() {
            profile.notes.push("with --where this is a trial, so it is not recorded".into());
        }
        Described { profile, unwritten }
    }

    fn kll_options(&self) -> Option<KllOptions> {
        let is_wanted = self.kll
            || self.kll_sketch_size.is_some()
            || self.kll_shrinking_factor.is_some()
            || self.kll_buckets.is_some();
        let mut options = KllOptions::default();
        options.sketch_size = self.kll_sketch_size.unwrap_or(options.sketch_size);
        options.shrinking_factor = self.kll_shrinking_factor.unwrap_or(options.shrinking_factor);
        options.buckets = self.kll_buckets.unwrap_or(options.buckets);
        is_wanted.then_some(options)
    }

    /// The state file is left for the caller to commit.
    fn write(&self, profiled: &Profiled) -> dq_core::Result<Option<StagedFile>> {
        let mut state_file =
            self.states.save_state.as_deref().map(StagedFile::create).transpose()?;
        if let Some(file) = &mut state_file {
            file.write_with(|to| profiled.save_states(to))?;
        }
        let render = |path: &Path| PageView::of_file(path)?.profile(profiled.profile(), false);
        commit_all(stage_all(&self.outputs, render)?)?;
        Ok(state_file)
    }
}
