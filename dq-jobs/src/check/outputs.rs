//! The reports, rows and states that a check writes.

use std::path::{Path, PathBuf};
use std::time::Instant;

use dq_checks::{Report, Status, Verified};
use dq_core::Result;
use dq_repository::FileLock;
use dq_sources::{RowWriter, StagedFile, destination};

use super::job::CheckJob;
use super::rows;
use super::tables::Tables;
use crate::files::{check_outputs, commit_all, remove, stage_all};
use crate::runtime::Admitted;
use crate::views::View;

pub(super) struct Outputs<'a> {
    job: &'a CheckJob,
}

/// Complete files that do not have their names yet.
struct Staged {
    rows: Vec<StagedFile>,
    reports: Vec<StagedFile>,
    states: Option<StagedFile>,
}

impl<'a> Outputs<'a> {
    /// Refuses, before any data is read, an output that cannot be written or would harm an input.
    pub(super) fn check(
        job: &'a CheckJob,
        tables: &Tables,
        repository: Option<&Path>,
    ) -> Result<Self> {
        let row_files = || job.failed_rows.iter().chain(&job.valid_rows);
        for path in row_files() {
            RowWriter::keeps_types(path)?;
        }
        for path in &job.outputs {
            View::of_file(path)?;
        }
        let inputs =
            tables.locations().map(PathBuf::as_path).chain(job.suite_file()).chain(repository);
        check_outputs(row_files().chain(&job.outputs).chain(&job.states.save_state), inputs)?;
        check_outputs(row_files().chain(&job.outputs), &job.states.merged)?;
        Ok(Self { job })
    }

    pub(super) fn show_trends(&self) -> bool {
        self.job.outputs.iter().any(|path| View::of_file(path).is_ok_and(|view| view == View::Html))
    }

    /// Writes the rows and the reports, and fills in what the report says of them and of the time
    /// taken. The state file is left for the caller to commit.
    pub(super) fn write(
        &self,
        admitted: &Admitted,
        verified: &Verified,
        report: &mut Report,
        started: Instant,
    ) -> Result<Option<StagedFile>> {
        report.elapsed = started.elapsed();
        // Whatever fails from here on, earlier rows must not be taken for this table's valid ones.
        if verified.withheld_by().is_some() && self.job.valid_rows.is_some() {
            self.replace_rows(Vec::new())?;
        }
        // The report must not name files that were not written, so it changes only on success.
        let mut complete = report.clone();
        let staged = admitted.compute(|| self.stage(verified, &mut complete, started))?;
        self.job.engine.progress.check()?;
        self.replace_rows(staged.rows)?;
        commit_all(staged.reports)?;
        *report = complete;
        Ok(staged.states)
    }

    fn stage(&self, verified: &Verified, report: &mut Report, started: Instant) -> Result<Staged> {
        let mut row_files = Vec::new();
        if self.job.writes_rows() {
            let (split, files) = rows::stage(self.job, verified)?;
            row_files = files;
            report.split = Some(split);
            report.elapsed = started.elapsed();
        }
        let states = self.stage_states(verified, report)?;
        let render = |path: &Path| View::of_file(path)?.render(report, false);
        Ok(Staged { rows: row_files, reports: stage_all(&self.job.outputs, render)?, states })
    }

    fn stage_states(&self, verified: &Verified, report: &mut Report) -> Result<Option<StagedFile>> {
        let Some(path) = &self.job.states.save_state else { return Ok(None) };
        // It may be a running total, which must not lose what this run could not merge.
        if report.status() == Status::Error {
            let path = path.display();
            report.notes.push(format!("{path} was not written, since a rule could not run"));
            return Ok(None);
        }
        let mut file = StagedFile::create(path)?;
        file.write_with(|to| verified.save_states(to))?;
        Ok(Some(file))
    }

    /// Puts `files`, of which the valid rows are last, in place of the earlier failed and valid rows.
    /// Two files cannot be renamed at once, so wherever this stops, one is missing rather than stale.
    fn replace_rows(&self, files: Vec<StagedFile>) -> Result<()> {
        let paths: Vec<_> = self.job.valid_rows.iter().chain(&self.job.failed_rows).collect();
        let _lock = match paths[..] {
            [valid, _] => Some(FileLock::acquire(&destination(valid), &self.job.engine.progress)?),
            _ => None,
        };
        // The first new file replaces its earlier one in a single step.
        let first = files.first().map(StagedFile::destination);
        for path in paths.into_iter().filter(|path| first != Some(&destination(path))) {
            remove(path)?;
        }
        commit_all(files)
    }
}
