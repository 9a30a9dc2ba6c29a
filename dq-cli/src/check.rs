//! One run of `dq check`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use dq_checks::{Report, Settings, Suite, Verification, Verified};
use dq_core::Error as RunError;
use dq_repository::Repository;

use crate::flags::{open_repository, pair, tag_map};
use crate::outputs::{self, Outputs};
use crate::suites::{self, DEFAULT_SUITE};
use crate::tables::Tables;
use crate::unusable::Unusable;
use crate::{Engine, Error, FailOn, Reading, Recording, States};

/// What `dq check` is asked to do. Each field is the flag of the same name.
#[derive(Debug, Clone, Default, clap::Args)]
#[non_exhaustive]
pub struct CheckJob {
    /// Files, folders, globs or s3:// prefixes, read as one table; a database's address; or -. Default: the suite's `data`
    pub data: Vec<PathBuf>,
    /// The suite. Default: dq.yaml
    #[arg(long, short, value_name = "FILE")]
    pub suite: Option<PathBuf>,
    /// A rule line, in place of a suite (repeatable)
    #[arg(long = "rule", short, value_name = "LINE", conflicts_with = "suite")]
    pub rules: Vec<String>,
    /// Another table that rules can name (repeatable)
    #[arg(long = "dataset", value_name = "NAME=LOCATION", value_parser = pair::<PathBuf>)]
    pub datasets: Vec<(String, PathBuf)>,
    /// The value of ${var.NAME} (repeatable)
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = pair::<String>)]
    pub vars: Vec<(String, String)>,
    /// What gives exit code 1
    #[arg(long, value_enum, default_value_t, value_name = "LEVEL", ignore_case = true)]
    pub fail_on: FailOn,
    /// Also write the report to a .json or .txt file (repeatable)
    #[arg(long = "output", short, value_name = "FILE", help_heading = "Output")]
    pub outputs: Vec<PathBuf>,
    /// Offending rows to show for each failure; with 0, no cell is quoted anywhere. Default: 5
    #[arg(long, value_name = "N", help_heading = "Output")]
    pub examples: Option<usize>,
    /// Write the rows that fail to a .parquet, .csv, .tsv or .jsonl file
    #[arg(long, value_name = "FILE", help_heading = "Output", conflicts_with = "reuse")]
    pub failed_rows: Option<PathBuf>,
    /// Write all the other rows likewise
    #[arg(long, value_name = "FILE", help_heading = "Output", conflicts_with = "reuse")]
    pub valid_rows: Option<PathBuf>,
    /// In failed-rows CSV, put no apostrophe before text that a spreadsheet would run
    #[arg(long, help_heading = "Output")]
    pub keep_formulas: bool,
    /// Also tell what is read and computed
    #[arg(long, help_heading = "Output")]
    pub explain: bool,
    /// How to read the table.
    #[command(flatten, next_help_heading = "Reading the table")]
    pub reading: Reading,
    /// Where the run is kept.
    #[command(flatten, next_help_heading = "History")]
    pub recording: Recording,
    /// What it builds on.
    #[command(flatten, next_help_heading = "States")]
    pub states: States,
    /// What it may use of the machine.
    #[command(flatten, next_help_heading = "Engine")]
    pub engine: Engine,
}

/// A job that reached a verdict.
#[derive(Debug)]
#[non_exhaustive]
pub struct Checked {
    /// The verdict.
    pub report: Report,
    /// What was read and computed, if that was asked for.
    pub plan: Option<String>,
    /// Why the outputs could not be written, or the run not recorded. If there is any, the job has
    /// failed whatever the verdict.
    pub unwritten: Vec<RunError>,
}

impl CheckJob {
    /// Opens, verifies, writes and records.
    pub fn run(&self) -> Result<Checked, Error> {
        self.engine.run(|| self.run_here())
    }

    fn run_here(&self) -> Result<Checked, Error> {
        let (started, mut settings) = (Instant::now(), self.engine.settings());
        settings.environment.vars.extend(self.vars.clone());
        let suite = self.load(&settings)?;
        settings.environment.now = self.recording.time(suite.timezone)?;
        (settings.environment.timezone, settings.environment.vars) =
            (suite.timezone, suite.vars.clone());
        let (tables, location) =
            (Tables::locate(self, &suite, &settings)?, self.repository(&suite)?);
        let outputs = Outputs::check(self, &tables, location.as_deref())?;
        let repository = location.as_deref().map(open_repository);
        let unopened = repository.clone().and_then(Result::err);
        let repository =
            repository.map(|opened| opened.unwrap_or_else(|error| Arc::new(Unusable(error))));

        let verified = self.verify(&suite, settings, &tables, repository).inspect_err(|error| {
            // No rule ran, so valid rows from an earlier run must not pass for today's.
            if !matches!(error, RunError::Cancelled) {
                _ = outputs::withdraw(self.valid_rows.as_deref());
            }
        })?;
        let (mut report, is_trial) = (verified.report().clone(), self.reading.filter.is_some());
        if location.is_some() && is_trial && !self.recording.no_record {
            report.notes.push("with --where this is a trial, so it is not recorded".into());
        }
        let unwritten = outputs.write(&verified, &mut report, started).err();
        self.engine.progress.check()?;
        let unrecorded = match self.recording.no_record || is_trial {
            true => unopened,
            false => {
                let failed_rows =
                    report.split.as_ref().and_then(|split| split.failed_file.as_deref());
                let failed_rows = failed_rows.map(|file| {
                    std::path::absolute(file).unwrap_or(file.into()).display().to_string()
                });
                let unrecorded = verified.record(failed_rows.as_deref()).err();
                unrecorded
                    .map(|error| RunError::Invalid(format!("the run was not recorded: {error}")))
            }
        };
        let unwritten = unwritten.into_iter().chain(unrecorded).collect();
        Ok(Checked { report, plan: self.explain.then(|| verified.explain()), unwritten })
    }

    fn verify(
        &self,
        suite: &Suite,
        settings: Settings,
        tables: &Tables,
        repository: Option<Arc<dyn Repository>>,
    ) -> dq_core::Result<Verified> {
        let tags = tag_map(&self.recording.tags)?;
        let mut verification = Verification::new(suite, settings)
            .examples(self.examples())
            .warnings_block(self.fail_on == FailOn::Warning)
            .reuse(self.recording.reuse.unwrap_or_default())
            .incremental(self.states.incremental(&format!("check {:?} {tags:?}", suite.name))?);
        verification = repository.into_iter().fold(verification, Verification::repository);
        verification = tags
            .into_iter()
            .fold(verification, |verification, (name, value)| verification.tag(name, value));
        let source = match &tables.main {
            main if main.locations.is_empty() => None,
            // Every column will be read or stored, so no type may be a guess.
            main if self.writes_rows() || self.states.need_settled_types() => {
                Some(main.open_settled()?)
            }
            main => Some(main.open()?),
        };
        for (name, table) in &tables.datasets {
            verification = verification.dataset(name, table.open()?);
        }
        match source {
            Some(source) => verification.run(source),
            None => verification.run_without_data(),
        }
    }

    pub(crate) fn examples(&self) -> usize {
        self.examples.unwrap_or(5)
    }

    pub(crate) fn writes_rows(&self) -> bool {
        self.failed_rows.is_some() || self.valid_rows.is_some()
    }

    pub(crate) fn suite_file(&self) -> Option<&Path> {
        self.suite.as_deref().or(self.rules.is_empty().then_some(Path::new(DEFAULT_SUITE)))
    }

    fn load(&self, settings: &Settings) -> Result<Suite, Error> {
        let reading = &self.reading;
        let flags = [&reading.filter, &reading.table, &reading.query, &reading.sheet]
            .into_iter()
            .flatten()
            .cloned();
        let loader = suites::loader(settings)
            .with_repository(self.recording.repository.is_some())
            .with_other_uses(flags);
        let mut suite = match self.suite_file() {
            Some(path) if self.suite.is_none() && !path.exists() => {
                let remedy = "name a suite with --suite, or give rules as in --rule 'size > 0'";
                return Err(RunError::Invalid(format!(
                    "there is no {DEFAULT_SUITE} here; {remedy}"
                ))
                .into());
            }
            Some(path) => loader.load(path)?,
            None => {
                self.recording.require_name()?;
                loader.from_rules(suites::default_name(&self.data), &self.rules)?
            }
        };
        suite.name = self.recording.name.clone().unwrap_or(suite.name);
        suite.timezone = self.reading.zone(suite.timezone)?;
        suite.data = self.reading.over(suite.data);
        Ok(suite)
    }

    fn repository(&self, suite: &Suite) -> dq_core::Result<Option<PathBuf>> {
        match (&self.recording.repository, &suite.repository) {
            (None, None) if self.recording.reuse.is_some() => Err(RunError::Invalid(
                "--reuse needs a repository; give one with --repository".into(),
            )),
            (None, Some(location)) => suites::resolve(location, suite, self.suite_file()).map(Some),
            (given, _) => Ok(given.clone()),
        }
    }
}
