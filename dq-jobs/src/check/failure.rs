//! A check that reaches no verdict says so where the verdict would have gone, so that an earlier
//! one cannot be taken for today's.

use std::path::Path;

use dq_checks::{Report, Settings, Suite, When};
use dq_core::Error as RunError;

use super::alerts;
use super::job::CheckJob;
use super::stale::StaleOutputs;
use crate::error::Error;
use crate::options::tag_map;
use crate::repository;

impl CheckJob {
    /// Puts `cause` in place of the job's reports, for a failure outside [`run`](Self::run) such as
    /// a panic. It sends no alert and leaves rows alone.
    pub fn abandon(&self, cause: &RunError) {
        if self.dry_run || self.outputs.is_empty() {
            return;
        }
        let mut settings = Settings::default();
        settings.environment.vars.extend(self.vars.clone());
        // A pipe cannot be read a second time.
        let can_load = self.suite_file().is_none_or(Path::is_file);
        let suite = if can_load { self.load_suite(&settings).ok() } else { None };
        let placeholder = Suite::new(self.default_name());
        let report = self.error_report(suite.as_ref().unwrap_or(&placeholder), cause);
        StaleOutputs::of(self, suite.as_ref()).replace_reports(&report);
    }

    /// As [`abandon`](Self::abandon), for a job whose options were refused. Those may name the wrong
    /// files, so only reports that exist are replaced.
    pub fn refuse(&self, reason: &str) {
        let mut job = self.clone();
        job.outputs.retain(|path| path.exists());
        job.abandon(&RunError::Invalid(reason.to_owned()));
    }

    /// Reports that the suite did not load, to those whom its readable parts name.
    pub(super) fn report_load_error(&self, error: Error, settings: &Settings) -> Error {
        let mut partial = Suite::new(self.default_name());
        partial.vars = settings.environment.vars.clone();
        if let Error::Suite(mistakes) = &error {
            partial.name = mistakes.name.clone();
            partial.notify = mistakes.notify.clone();
        }
        self.report_error(error, &partial, None)
    }

    /// Reports that `suite` could not be run.
    pub(super) fn report_run_error(&self, error: Error, suite: &Suite) -> Error {
        let error = match error {
            Error::Run(cause) => cause.redacted_unless(self.quotes_cells()).into(),
            other => other,
        };
        self.report_error(error, suite, Some(suite))
    }

    /// `loaded` is `suite` again if all of it could be read.
    fn report_error(&self, error: Error, suite: &Suite, loaded: Option<&Suite>) -> Error {
        if self.dry_run {
            return error;
        }
        let cause = error.to_run_error();
        let mut report = self.error_report(suite, &cause);
        let stale = StaleOutputs::of(self, loaded);
        stale.replace_reports(&report);
        if matches!(cause, RunError::Cancelled) {
            return error;
        }
        stale.remove_rows();
        report.is_trial = self.is_trial();
        self.record_failed_start(suite, &mut report);
        let undelivered = alerts::send(self, suite, &report);
        if undelivered.is_empty() {
            error
        } else {
            Error::AlertsFailed { cause: Box::new(error), undelivered }
        }
    }

    /// An alert on change needs this run in the history, to tell a new error from a lasting one.
    fn record_failed_start(&self, suite: &Suite, report: &mut Report) {
        let alerts_on_change = suite.notify.iter().any(|notify| notify.when == When::Change);
        if !alerts_on_change || self.no_notify || self.is_trial() || self.recording.no_record {
            return;
        }
        if let Ok(Some(location)) = self.repository_location(suite)
            && let Ok(repository) = repository::open(&location)
        {
            // The job's own error matters more than one from here.
            _ = report.record_as_unstarted(repository.as_ref());
        }
    }

    fn error_report(&self, suite: &Suite, cause: &RunError) -> Report {
        let at = self.recording.time(suite.timezone).unwrap_or_else(|_| chrono::Utc::now());
        let name = self.recording.name.as_ref().unwrap_or(&suite.name);
        let mut report = Report::of_error(name, at, cause);
        report.tags = tag_map(&self.recording.tags).unwrap_or_default();
        report
    }
}
