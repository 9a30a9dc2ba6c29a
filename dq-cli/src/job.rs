//! One run of `dq check`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use chrono::{DateTime, SubsecRound, Utc};
use dq_analyzers::Progress;
use dq_checks::{Loader, Report, Settings, Suite, Verification, Verified};
use dq_core::text::{SECOND, unambiguous_time};
use dq_core::{Error as RunError, Tz};
use dq_sources::TableOptions;

use crate::outputs::{self, Outputs};
use crate::tables::Tables;
use crate::{Error, FailOn};

/// Where the constraints come from.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Rules {
    /// A suite file.
    File(PathBuf),
    /// Rule lines, as one error-level check.
    Lines(Vec<String>),
}

/// What `dq check` is asked to do. Each field is the flag of the same name.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CheckJob {
    /// The constraints.
    pub rules: Rules,
    /// Files, folders and globs, in place of the suite's `data`.
    pub data: Vec<PathBuf>,
    /// Other tables by name, in place of the suite's locations for them.
    pub datasets: Vec<(String, PathBuf)>,
    /// In place of the suite's variables.
    pub vars: BTreeMap<String, String>,
    /// SQL that narrows the table further.
    pub filter: Option<String>,
    /// In place of the suite's name.
    pub name: Option<String>,
    /// In place of the suite's zone.
    pub timezone: Option<String>,
    /// The run's time. Default: now.
    pub at: Option<String>,
    /// Options of the main table, each with its values.
    pub options: Vec<(String, Vec<String>)>,
    /// Columns of the main table with their types.
    pub types: Vec<(String, String)>,
    /// What blocks.
    pub fail_on: FailOn,
    /// The offending rows to show for each failure.
    pub examples: usize,
    /// Where to write the rows that are set aside.
    pub failed_rows: Option<PathBuf>,
    /// Where to write the others.
    pub valid_rows: Option<PathBuf>,
    /// Whether text in a failed-rows CSV is left as it is, even if a spreadsheet would run it.
    pub keep_formulas: bool,
    /// Files to write the report to, in the view that each one's extension names.
    pub outputs: Vec<PathBuf>,
    /// Default: one for each core.
    pub threads: Option<usize>,
    /// In bytes. Default: half of what the machine or container allows.
    pub memory_limit: Option<usize>,
    /// Whether to scan even where a footer has the answer.
    pub read_all: bool,
    /// Whether to fill in [`Checked::plan`].
    pub explain: bool,
    /// For watching or stopping the job from another thread.
    pub progress: Arc<Progress>,
}

/// A job that reached a verdict.
#[derive(Debug)]
#[non_exhaustive]
pub struct Checked {
    /// The verdict.
    pub report: Report,
    /// What was read and computed, if that was asked for.
    pub plan: Option<String>,
    /// Why the outputs could not be written. The job has then failed, whatever the verdict.
    pub unwritten: Option<dq_core::Error>,
}

impl CheckJob {
    /// A job with every default.
    pub fn new(rules: Rules) -> Self {
        Self {
            rules,
            data: Vec::new(),
            datasets: Vec::new(),
            vars: BTreeMap::new(),
            filter: None,
            name: None,
            timezone: None,
            at: None,
            options: Vec::new(),
            types: Vec::new(),
            fail_on: FailOn::default(),
            examples: 5,
            failed_rows: None,
            valid_rows: None,
            keep_formulas: false,
            outputs: Vec::new(),
            threads: None,
            memory_limit: None,
            read_all: false,
            explain: false,
            progress: Arc::default(),
        }
    }

    /// Opens, verifies and writes.
    pub fn run(&self) -> Result<Checked, Error> {
        // SQL is evaluated by recursion.
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.unwrap_or(0))
            .stack_size(16 << 20)
            .build();
        pool.map_err(|error| RunError::Invalid(format!("cannot start threads: {error}")))?
            .install(|| self.run_here())
    }

    fn run_here(&self) -> Result<Checked, Error> {
        let (started, mut settings) = (Instant::now(), self.settings());
        let suite = self.suite(&settings)?;
        settings.environment.now = self.time(suite.timezone)?;
        let tables = Tables::locate(self, &suite)?;
        let outputs = Outputs::check(self, &tables)?;

        let verified = self.verify(&suite, settings, &tables).inspect_err(|error| {
            // No rule ran, so valid rows from an earlier run must not pass for today's.
            if !matches!(error, RunError::Cancelled) {
                _ = outputs::withdraw(self.valid_rows.as_deref());
            }
        })?;
        let mut report = verified.report().clone();
        let unwritten = outputs.write(&verified, &mut report, started).err();
        if let Some(RunError::Cancelled) = unwritten {
            return Err(RunError::Cancelled.into());
        }
        Ok(Checked { report, plan: self.explain.then(|| verified.explain()), unwritten })
    }

    fn verify(
        &self,
        suite: &Suite,
        settings: Settings,
        tables: &Tables,
    ) -> dq_core::Result<Verified> {
        let mut verification = Verification::new(suite, settings)
            .examples(self.examples)
            .warnings_block(self.fail_on == FailOn::Warning);
        let mut source = tables.main.open()?;
        if self.writes_rows() {
            // Every column will be read, so no type may be a guess.
            source = source.settled()?.unwrap_or(source);
        }
        for (name, table) in &tables.datasets {
            verification = verification.dataset(name, table.open()?);
        }
        verification.run(source)
    }

    pub(crate) fn writes_rows(&self) -> bool {
        self.failed_rows.is_some() || self.valid_rows.is_some()
    }

    pub(crate) fn suite_file(&self) -> Option<&Path> {
        match &self.rules {
            Rules::File(path) => Some(path),
            Rules::Lines(_) => None,
        }
    }

    fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.sql = Some(Arc::new(dq_sql::DataFusion::default()));
        settings.environment.vars = self.vars.clone();
        settings.memory_limit =
            self.memory_limit.or_else(|| available_memory().map(|bytes| bytes / 2));
        settings.read_all = self.read_all;
        settings.progress = self.progress.clone();
        settings
    }

    fn suite(&self, settings: &Settings) -> Result<Suite, Error> {
        let loader = Loader::new(settings)
            .with_table_options(&TableOptions::NAMES, |name, values| {
                TableOptions::default().set(name, values)
            });
        let mut suite = match &self.rules {
            Rules::File(path) => loader.load(path)?,
            Rules::Lines(lines) => {
                let stem = self
                    .data
                    .first()
                    .and_then(|data| data.file_stem())
                    .filter(|_| self.data.len() == 1);
                let name = stem
                    .and_then(|stem| stem.to_str())
                    .filter(|stem| !stem.contains(['*', '?', '@']));
                loader.from_rules(name.unwrap_or("data"), lines)?
            }
        };
        suite.name = self.name.clone().unwrap_or(suite.name);
        suite.timezone = self.timezone.as_deref().map_or(Ok(suite.timezone), dq_core::timezone)?;
        suite.data.filters.extend(self.filter.clone());
        suite.data.options.extend(self.options.clone());
        suite.data.types.extend(self.types.clone());
        Ok(suite)
    }

    fn time(&self, zone: Tz) -> dq_core::Result<DateTime<Utc>> {
        let Some(text) = &self.at else { return Ok(Utc::now().trunc_subsecs(6)) };
        let instant = unambiguous_time(text).map(|time| time.instant(zone));
        let time = instant.and_then(|instant| {
            DateTime::from_timestamp(
                instant.div_euclid(SECOND) as i64,
                instant.rem_euclid(SECOND) as u32,
            )
        });
        time.ok_or_else(|| {
            RunError::Invalid(format!(
                "--at needs a time such as 2024-03-08T09:00:00Z, not `{text}`"
            ))
        })
    }
}

/// The machine's memory, or the container's if that is less.
fn available_memory() -> Option<usize> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory();
    let limits =
        [Some(system.total_memory()), system.cgroup_limits().map(|limits| limits.total_memory)];
    limits.into_iter().flatten().filter(|bytes| *bytes > 0).min()?.try_into().ok()
}
