//! The steps of a check: load, verify, write, record and alert.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use dq_analyzers::internal::Capability;
use dq_checks::{Report, Settings, Suite, Verification, Verified};
use dq_core::Error as RunError;
use dq_repository::{MemoryRepository, Repository};

use super::alerts;
use super::checked::Checked;
use super::job::CheckJob;
use super::outputs::Outputs;
use super::stale::StaleOutputs;
use super::tables::Tables;
use crate::error::Error;
use crate::fail_on::FailOn;
use crate::options::tag_map;
use crate::repository::{self, Unavailable};
use crate::runtime::{Runtime, on_job_thread};

/// The earlier runs that a chart shows.
const TREND_RUNS: usize = 100;

impl CheckJob {
    /// Opens, verifies, writes, records and alerts. A run that reaches no verdict says so in its
    /// outputs and alerts too.
    pub fn run(&self) -> Result<Checked, Error> {
        self.run_on(&Runtime::for_job(&self.engine))
    }

    /// As [`run`](Self::run), on a runtime that other jobs may be using.
    pub fn run_on(&self, runtime: &Runtime) -> Result<Checked, Error> {
        on_job_thread(|| {
            if let Err(error) = self.validate().and_then(|()| runtime.validate(&self.engine)) {
                self.refuse(&error.to_string());
                return Err(error.into());
            }
            let mut settings = runtime.settings(&self.engine);
            settings.environment.vars.extend(self.vars.clone());
            settings.keeps_states = self.states.are_kept();
            let mut suite = self
                .load_suite(&settings)
                .map_err(|error| self.report_load_error(error, &settings))?;
            if let Some(name) = &self.recording.name {
                suite.name = name.clone();
            }
            let mut checked = Run::prepare(self, runtime, suite.clone(), settings)
                .and_then(|run| if self.dry_run { run.dry_run() } else { run.execute() })
                .map_err(|error| self.report_run_error(error, &suite))?;
            checked.undelivered = self.announce(&checked, &suite);
            Ok(checked)
        })
    }

    /// Sends the alerts, and gives why some were not delivered. The job has failed if anything is
    /// unwritten, and then no report or alert may show a pass.
    fn announce(&self, checked: &Checked, suite: &Suite) -> Vec<RunError> {
        if checked.unwritten.is_empty() {
            return alerts::send(self, suite, &checked.report);
        }
        let mut report = checked.report.clone();
        for error in &checked.unwritten {
            report.checks.extend(Report::of_error(&suite.name, report.at, error).checks);
        }
        StaleOutputs::of(self, Some(suite)).replace_reports(&report);
        alerts::send(self, suite, &report)
    }
}

/// A job with its suite loaded and its inputs located, but none of them opened.
struct Run<'a> {
    job: &'a CheckJob,
    runtime: &'a Runtime,
    /// With the job's options applied.
    suite: Suite,
    settings: Settings,
    tables: Tables,
    repository: Option<PathBuf>,
}

impl<'a> Run<'a> {
    fn prepare(
        job: &'a CheckJob,
        runtime: &'a Runtime,
        mut suite: Suite,
        mut settings: Settings,
    ) -> Result<Self, Error> {
        if !job.only.is_empty() {
            suite = suite.only(&job.only)?;
        }
        suite.timezone = job.reading.zone(suite.timezone)?;
        suite.data = job.reading.apply_to(suite.data);
        settings.environment.now = job.recording.time(suite.timezone)?;
        settings.environment.timezone = suite.timezone;
        settings.environment.vars = suite.vars.clone();
        let tables = Tables::locate(job, &suite, &settings)?;
        let repository = job.repository_location(&suite)?;
        Ok(Self { job, runtime, suite, settings, tables, repository })
    }

    fn dry_run(&self) -> Result<Checked, Error> {
        let report = self.runtime.admit(&self.job.engine.progress)?.compute(|| {
            let verification = self.verification(Some(Arc::new(MemoryRepository::default())))?;
            Ok::<_, Error>(verification.dry_run(self.tables.main.open()?)?)
        })?;
        Ok(self.checked(report, None))
    }

    fn execute(&self) -> Result<Checked, Error> {
        let job = self.job;
        let progress = &job.engine.progress;
        if job.writes_rows() {
            job.engine.executor().require(Capability::RowFiles)?;
        }
        if job.states.save_state.is_some() {
            job.engine.executor().require(Capability::StoredStates)?;
        }
        let outputs = Outputs::check(job, &self.tables, self.repository.as_deref())?;
        let _lock = job.states.lock(progress)?;
        let admitted = self.runtime.admit(progress)?;
        let started = Instant::now();

        let (repository, open_error) = self.open_repository();
        let verified = admitted.compute(|| self.verify(repository))?;
        let mut report = verified.report().clone();
        self.mark_trial(&mut report);
        if (job.trends || outputs.show_trends())
            && open_error.is_none()
            && let Err(error) = verified.add_trends(&mut report, TREND_RUNS)
        {
            report.notes.push(format!("there are no charts: {error}"));
        }

        let mut unwritten = Vec::new();
        let state_file =
            outputs.write(&admitted, &verified, &mut report, started).unwrap_or_else(|error| {
                unwritten.push(error.redacted_unless(job.quotes_cells()));
                None
            });
        progress.check()?;
        if job.recording.no_record || job.is_trial() {
            unwritten.extend(open_error);
        } else {
            unwritten.extend(admitted.compute(|| record(&verified, &report)).err());
        }
        // States are committed last, so that a failed job can be run again without its rows being
        // counted twice in a running total.
        match state_file {
            Some(file) if unwritten.is_empty() => unwritten.extend(file.commit().err()),
            Some(_) => report.notes.push("the states were not saved, since the run failed".into()),
            None => {}
        }

        let plan = job.explain.then(|| verified.explain());
        let mut checked = self.checked(report, Some(verified));
        checked.plan = plan;
        checked.unwritten = unwritten;
        Ok(checked)
    }

    /// One that cannot be opened gives its error and a stand-in, so that the rules that need no
    /// history still run.
    fn open_repository(&self) -> (Option<Arc<dyn Repository>>, Option<RunError>) {
        match self.repository.as_deref().map(repository::open) {
            None => (None, None),
            Some(Ok(repository)) => (Some(repository), None),
            Some(Err(error)) => (Some(Arc::new(Unavailable(error.clone()))), Some(error)),
        }
    }

    fn verify(&self, repository: Option<Arc<dyn Repository>>) -> Result<Verified, Error> {
        let verification = self.verification(repository)?;
        let main = &self.tables.main;
        if main.locations.is_empty() {
            return Ok(verification.run_without_data()?);
        }
        // Every column will be written or stored, so no type may be a guess from a sample.
        let needs_all_types = self.job.writes_rows() || self.job.states.need_settled_types();
        let source = if needs_all_types { main.open_settled()? } else { main.open()? };
        Ok(verification.run(source)?)
    }

    fn verification(&self, repository: Option<Arc<dyn Repository>>) -> Result<Verification, Error> {
        let job = self.job;
        let tags = tag_map(&job.recording.tags)?;
        let mut verification = Verification::new(&self.suite, self.settings.clone())
            .executor(job.engine.executor())
            .list_groups(job.lists_groups())
            .examples(job.example_count())
            .why(job.why)
            .warnings_block(job.fail_on == FailOn::Warning);
        if job.recording.at.is_some() {
            verification = verification.at(self.settings.environment.now);
        }
        if !job.dry_run {
            // A trial has its own part of the cache, so that it does not evict a full run's states.
            let filter = job.reading.filter.as_deref().unwrap_or_default();
            let owner =
                format!("check {:?} {tags:?}{}{filter}", self.suite.name, job.only.join(" "));
            verification = verification
                .reuse(job.recording.reuse.unwrap_or_default())
                .incremental(job.states.incremental(&owner, job.is_trial())?);
        }
        if let Some(repository) = repository {
            verification = verification.repository(repository);
        }
        for (name, value) in tags {
            verification = verification.tag(name, value);
        }
        for (name, table) in &self.tables.datasets {
            verification = verification.dataset(name, table.open()?);
        }
        Ok(verification)
    }

    /// Takes out of a trial's report what compares it with full runs.
    fn mark_trial(&self, report: &mut Report) {
        if !self.job.is_trial() {
            return;
        }
        report.is_trial = true;
        report.previous_status = None;
        let is_filtered = self.job.reading.filter.is_some();
        if is_filtered {
            for result in report.checks.iter_mut().flat_map(|check| &mut check.constraints) {
                result.change = None;
            }
        }
        if self.repository.is_some() && !self.job.recording.no_record {
            let flag = if is_filtered { "--where" } else { "--only" };
            report.notes.push(format!("with {flag} this is a trial, so it is not recorded"));
        }
    }

    fn checked(&self, report: Report, verified: Option<Verified>) -> Checked {
        Checked::new(report, verified, self.runtime.downgrade(), self.job.engine.progress.clone())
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
