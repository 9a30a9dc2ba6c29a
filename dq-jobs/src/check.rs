//! One run of `dq check`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use dq_checks::{Report, Settings, Suite, Verification, Verified, When};
use dq_core::Error as RunError;
use dq_repository::{MemoryRepository, Repository};

use crate::flags::{open_repository, pair, tag_map};
use crate::outputs::{Outputs, StaleOutputs};
use crate::suites::{self, DEFAULT_SUITE};
use crate::tables::{JobTable, Tables};
use crate::unusable::Unusable;
use crate::{Engine, Error, FailOn, Reading, Recording, States, alerts};

/// What `dq check` is asked to do. The fields are the command's flags.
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
    /// Run only the check of this name (repeatable). Such a run is not recorded
    #[arg(long, value_name = "CHECK")]
    pub only: Vec<String>,
    /// Check the suite against the table's columns, and scan, write, record and send nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Send none of the suite's alerts
    #[arg(long)]
    pub no_notify: bool,
    /// What gives exit code 1
    #[arg(long, value_enum, default_value_t, value_name = "LEVEL", ignore_case = true)]
    pub fail_on: FailOn,
    /// Also write the report to an .html, .json, .md, .prom, .txt or JUnit .xml file (repeatable)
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
    /// A suite in YAML or JSON, in place of a file.
    #[arg(skip)]
    pub suite_text: Option<String>,
    /// Whether the report gets its trends even if no output is HTML.
    #[arg(skip)]
    pub trends: bool,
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
#[non_exhaustive]
pub struct Checked {
    /// The verdict.
    pub report: Report,
    /// What was read and computed, if that was asked for.
    pub plan: Option<String>,
    /// Why the outputs could not be written, or the run not recorded. If there is any, the job has
    /// failed whatever the verdict.
    pub unwritten: Vec<RunError>,
    /// Why alerts were not delivered. That does not change the verdict.
    pub undelivered: Vec<RunError>,
    /// For going through the rows. A dry run has none.
    pub(crate) verified: Option<Verified>,
}

/// The earlier runs that a chart shows.
const TREND_RUNS: usize = 100;

impl CheckJob {
    /// Opens, verifies, writes, records and alerts. A run that reaches no verdict says so in its
    /// outputs and alerts too.
    pub fn run(&self) -> Result<Checked, Error> {
        self.engine.run(|| self.run_here())
    }

    fn run_here(&self) -> Result<Checked, Error> {
        let mut settings = self.engine.settings();
        settings.environment.vars.extend(self.vars.clone());
        settings.keeps_states = self.states.are_kept();
        let mut suite = match self.load(&settings) {
            Ok(suite) => suite,
            Err(error) => {
                let mut known = Suite::new(suites::default_name(&self.data, &self.reading));
                if let Error::Suite(mistakes) = &error {
                    (known.name, known.notify) = (mistakes.name.clone(), mistakes.notify.clone());
                }
                known.vars = settings.environment.vars;
                return Err(self.report_error(error, &known, false));
            }
        };
        suite.name = self.recording.name.clone().unwrap_or(suite.name);
        match self.run_suite(suite.clone(), settings) {
            Ok(checked) => {
                // The job fails if anything is unwritten, so no report or alert may tell of a pass.
                let mut told = checked.report.clone();
                for error in &checked.unwritten {
                    told.checks.extend(Report::of_error(&suite.name, told.at, error).checks);
                }
                if !checked.unwritten.is_empty() {
                    StaleOutputs::of(self, Some(&suite)).replace_reports(&told);
                }
                Ok(Checked { undelivered: self.alert(&suite, &told), ..checked })
            }
            Err(error) => {
                let error = error.redacted_unless(self.examples() > 0);
                Err(self.report_error(error.into(), &suite, true))
            }
        }
    }

    fn run_suite(&self, mut suite: Suite, mut settings: Settings) -> dq_core::Result<Checked> {
        let started = Instant::now();
        if !self.only.is_empty() {
            suite = suite.only(&self.only)?;
        }
        suite.timezone = self.reading.zone(suite.timezone)?;
        suite.data = self.reading.over(suite.data);
        let environment = &mut settings.environment;
        (environment.now, environment.timezone, environment.vars) =
            (self.recording.time(suite.timezone)?, suite.timezone, suite.vars.clone());
        let (tables, location) =
            (Tables::locate(self, &suite, &settings)?, self.repository(&suite)?);
        if self.dry_run {
            let repository: Arc<dyn Repository> = Arc::new(MemoryRepository::default());
            let report = self
                .verification(&suite, settings, &tables, Some(repository))?
                .dry_run(tables.main.open()?)?;
            return Ok(Checked {
                report,
                plan: None,
                unwritten: Vec::new(),
                undelivered: Vec::new(),
                verified: None,
            });
        }
        if settings.cluster.is_some() && (self.writes_rows() || self.states.save_state.is_some()) {
            return Err(RunError::Invalid("in a cluster, rows and states are not written to files of one machine; take the failed and the valid rows from the result".into()));
        }
        let outputs = Outputs::check(self, &tables, location.as_deref())?;
        let _turn = self.states.lock(&self.engine.progress)?;

        let repository = location.as_deref().map(open_repository);
        let unopened = repository.clone().and_then(Result::err);
        let repository =
            repository.map(|opened| opened.unwrap_or_else(|error| Arc::new(Unusable(error))));
        let verified =
            self.verify(self.verification(&suite, settings, &tables, repository)?, &tables.main)?;

        let mut report = verified.report().clone();
        let trial = [("--where", self.reading.filter.is_some()), ("--only", !self.only.is_empty())]
            .into_iter()
            .find(|(_, is_given)| *is_given);
        if trial.is_some() {
            (report.is_trial, report.previous_status) = (true, None);
        }
        if self.reading.filter.is_some() {
            report
                .checks
                .iter_mut()
                .flat_map(|check| &mut check.constraints)
                .for_each(|result| result.change = None);
        }
        if let Some((flag, _)) = trial.filter(|_| location.is_some() && !self.recording.no_record) {
            report.notes.push(format!("with {flag} this is a trial, so it is not recorded"));
        }
        if (self.trends || outputs.show_trends())
            && unopened.is_none()
            && let Err(error) = verified.add_trends(&mut report, TREND_RUNS)
        {
            report.notes.push(format!("there are no charts: {error}"));
        }
        let (state_file, mut unwritten) = match outputs.write(&verified, &mut report, started) {
            Ok(state_file) => (state_file, Vec::new()),
            Err(error) => (None, vec![error.redacted_unless(self.examples() > 0)]),
        };
        self.engine.progress.check()?;
        unwritten.extend(if self.recording.no_record || trial.is_some() {
            unopened
        } else {
            record(&verified, &report).err()
        });
        // Last, so that a job that failed can be run again without its rows being in a running total.
        match state_file {
            Some(file) if unwritten.is_empty() => unwritten.extend(file.commit().err()),
            Some(_) => report.notes.push("the states were not saved, since the run failed".into()),
            None => {}
        }
        Ok(Checked {
            report,
            plan: self.explain.then(|| verified.explain()),
            unwritten,
            undelivered: Vec::new(),
            verified: Some(verified),
        })
    }

    /// Puts `error` where the verdict would have gone, so that an earlier one cannot pass for today's.
    /// Unless the `suite` `is_loaded`, it has only what could be read of it.
    fn report_error(&self, error: Error, suite: &Suite, is_loaded: bool) -> Error {
        if self.dry_run {
            return error;
        }
        let cause = match &error {
            Error::Run(cause) => cause.clone(),
            other => RunError::Invalid(other.to_string()),
        };
        let mut report = self.error_report(suite, &cause);
        let stale = StaleOutputs::of(self, is_loaded.then_some(suite));
        stale.replace_reports(&report);
        if matches!(cause, RunError::Cancelled) {
            return error;
        }
        stale.remove_rows();
        report.is_trial = self.is_trial();
        let is_told_of_changes =
            !self.no_notify && suite.notify.iter().any(|notify| notify.when == When::Change);
        if is_told_of_changes
            && !report.is_trial
            && !self.recording.no_record
            && let Ok(Some(location)) = self.repository(suite)
        {
            _ = open_repository(&location)
                .and_then(|repository| report.record_as_unstarted(repository.as_ref()));
        }
        match self.alert(suite, &report) {
            undelivered if undelivered.is_empty() => error,
            undelivered => Error::AlertsFailed { cause: Box::new(error), undelivered },
        }
    }

    /// Puts `cause` in place of earlier reports, for a job that fails outside [`run`](Self::run).
    pub fn abandon(&self, cause: &RunError) {
        if self.dry_run || self.outputs.is_empty() {
            return;
        }
        let mut settings = Settings::default();
        settings.environment.vars.extend(self.vars.clone());
        // A pipe cannot be read a second time.
        let can_load = self.suite_file().is_none_or(Path::is_file);
        let suite = can_load.then(|| self.load(&settings).ok()).flatten();
        let unloaded = Suite::new(suites::default_name(&self.data, &self.reading));
        let report = self.error_report(suite.as_ref().unwrap_or(&unloaded), cause);
        StaleOutputs::of(self, suite.as_ref()).replace_reports(&report);
    }

    fn error_report(&self, suite: &Suite, cause: &RunError) -> Report {
        let at = self.recording.time(suite.timezone).unwrap_or_else(|_| chrono::Utc::now());
        let name = self.recording.name.as_ref().unwrap_or(&suite.name);
        let mut report = Report::of_error(name, at, cause);
        report.tags = tag_map(&self.recording.tags).unwrap_or_default();
        report
    }

    fn is_trial(&self) -> bool {
        self.reading.filter.is_some() || !self.only.is_empty()
    }

    fn alert(&self, suite: &Suite, report: &Report) -> Vec<RunError> {
        if self.no_notify || self.dry_run {
            Vec::new()
        } else {
            alerts::send(&suite.notify, &suite.vars, report)
        }
    }

    fn verification(
        &self,
        suite: &Suite,
        settings: Settings,
        tables: &Tables,
        repository: Option<Arc<dyn Repository>>,
    ) -> dq_core::Result<Verification> {
        let tags = tag_map(&self.recording.tags)?;
        let now = settings.environment.now;
        let mut verification = Verification::new(suite, settings)
            .examples(self.examples())
            .warnings_block(self.fail_on == FailOn::Warning);
        if self.recording.at.is_some() {
            verification = verification.at(now);
        }
        if !self.dry_run {
            // A trial must not evict the states of the whole.
            let owner = format!(
                "check {:?} {tags:?}{}{}",
                suite.name,
                self.only.join(" "),
                self.reading.filter.as_deref().unwrap_or_default()
            );
            verification = verification
                .reuse(self.recording.reuse.unwrap_or_default())
                .incremental(self.states.incremental(&owner, self.is_trial())?);
        }
        verification = repository.into_iter().fold(verification, Verification::repository);
        verification = tags
            .into_iter()
            .fold(verification, |verification, (name, value)| verification.tag(name, value));
        tables.datasets.iter().try_fold(verification, |verification, (name, table)| {
            Ok(verification.dataset(name, table.open()?))
        })
    }

    fn verify(&self, verification: Verification, main: &JobTable) -> dq_core::Result<Verified> {
        match main {
            main if main.locations.is_empty() => verification.run_without_data(),
            // Every column will be read or stored, so no type may be a guess.
            main if self.writes_rows() || self.states.need_settled_types() => {
                verification.run(main.open_settled()?)
            }
            main => verification.run(main.open()?),
        }
    }

    /// The offending rows to show for each failure.
    pub fn examples(&self) -> usize {
        self.examples.unwrap_or(5)
    }

    pub(crate) fn writes_rows(&self) -> bool {
        self.failed_rows.is_some() || self.valid_rows.is_some()
    }

    pub(crate) fn suite_file(&self) -> Option<&Path> {
        self.suite.as_deref().or((self.rules.is_empty() && self.suite_text.is_none())
            .then_some(Path::new(DEFAULT_SUITE)))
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
        if let Some(text) = &self.suite_text {
            return Ok(loader.parse(
                text,
                "suite",
                suites::default_name(&self.data, &self.reading),
            )?);
        }
        Ok(match self.suite_file() {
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
                loader.from_rules(suites::default_name(&self.data, &self.reading), &self.rules)?
            }
        })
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

fn record(verified: &Verified, report: &Report) -> dq_core::Result<()> {
    let failed_rows = report.split.as_ref().and_then(|split| split.failed_file.as_deref());
    let failed_rows = failed_rows
        .map(|file| std::path::absolute(file).unwrap_or(file.into()).display().to_string());
    verified
        .record(failed_rows.as_deref())
        .map_err(|error| RunError::Invalid(format!("the run was not recorded: {error}")))
}
