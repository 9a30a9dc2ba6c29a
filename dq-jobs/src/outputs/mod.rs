//! The files that a job writes. None takes its name until all are whole.

mod stale;

use std::path::{Path, PathBuf};
use std::time::Instant;

use dq_checks::{Report, Status, Verified};
use dq_core::{Error, Result};
use dq_repository::FileLock;
use dq_sources::{RowWriter, StagedFile, covers, destination};

pub(crate) use self::stale::StaleOutputs;
use crate::tables::Tables;
use crate::{CheckJob, View, rows};

pub(crate) struct Outputs<'a> {
    job: &'a CheckJob,
}

impl<'a> Outputs<'a> {
    /// Refuses, before any data is read, an output that cannot be written or would harm an input.
    pub(crate) fn check(
        job: &'a CheckJob,
        tables: &Tables,
        repository: Option<&Path>,
    ) -> Result<Self> {
        let of_rows = || job.failed_rows.iter().chain(&job.valid_rows);
        of_rows().try_for_each(|path| RowWriter::keeps_types(path).map(drop))?;
        job.outputs.iter().try_for_each(|path| View::of_file(path).map(drop))?;
        let inputs =
            tables.locations().map(PathBuf::as_path).chain(job.suite_file()).chain(repository);
        check_apart(of_rows().chain(&job.outputs).chain(&job.states.save_state), inputs)?;
        let merged = job.states.merged.iter().map(PathBuf::as_path);
        check_apart(of_rows().chain(&job.outputs), merged)?;
        Ok(Self { job })
    }

    pub(crate) fn show_trends(&self) -> bool {
        self.job.outputs.iter().any(|path| View::of_file(path).is_ok_and(|view| view == View::Html))
    }

    /// Writes the rows and the reports, and fills in what the report says of them and of the time
    /// taken. The state file is left for the caller to commit.
    pub(crate) fn write(
        &self,
        verified: &Verified,
        report: &mut Report,
        started: Instant,
    ) -> Result<Option<StagedFile>> {
        report.elapsed = started.elapsed();
        // Whatever fails from here on, no earlier rows may pass for the valid ones of this table.
        if verified.withheld_by().is_some() && self.job.valid_rows.is_some() {
            self.replace_rows(Vec::new())?;
        }
        let (mut complete, mut row_files) = (report.clone(), Vec::new());
        if self.job.writes_rows() {
            complete.split = Some(rows::write(self.job, verified, &mut row_files)?);
            complete.elapsed = started.elapsed();
        }
        let mut state_file = None;
        if let Some(path) = &self.job.states.save_state {
            // It may be a running total, which must not lose what this run could not merge.
            if report.status() == Status::Error {
                complete.notes.push(format!(
                    "{} was not written, since a rule could not run",
                    path.display()
                ));
            } else {
                let mut file = StagedFile::create(path)?;
                file.write_with(|to| verified.save_states(to))?;
                state_file = Some(file);
            }
        }
        let mut reports = Vec::new();
        for path in &self.job.outputs {
            reports.push(staged(path, &View::of_file(path)?.render(&complete, false)?)?);
        }
        self.job.engine.progress.check()?;
        self.replace_rows(row_files)?;
        reports.into_iter().try_for_each(StagedFile::commit)?;
        *report = complete;
        Ok(state_file)
    }

    /// Puts `files`, of which the valid rows are last, in place of the earlier failed and valid rows.
    /// Two files cannot be renamed at once, so wherever this stops, one is missing rather than stale.
    fn replace_rows(&self, files: Vec<StagedFile>) -> Result<()> {
        let paths: Vec<_> = self.job.valid_rows.iter().chain(&self.job.failed_rows).collect();
        let _turn = match paths[..] {
            [valid, _] => Some(FileLock::acquire(&destination(valid), &self.job.engine.progress)?),
            _ => None,
        };
        // The first new file replaces its earlier one in a single step.
        let first = files.first().map(StagedFile::destination);
        for path in paths.into_iter().filter(|path| first != Some(&destination(path))) {
            remove(path)?;
        }
        files.into_iter().try_for_each(StagedFile::commit)
    }
}

/// `content`, ready to become the file at `path`.
pub(crate) fn staged(path: &Path, content: &str) -> Result<StagedFile> {
    let mut file = StagedFile::create(path)?;
    file.write(content.as_bytes()).map(|()| file)
}

/// Refuses an output that cannot be written, or that is another output or one of the `inputs`.
pub(crate) fn check_apart<'a>(
    outputs: impl Iterator<Item = &'a PathBuf>,
    inputs: impl Iterator<Item = &'a Path>,
) -> Result<()> {
    let (inputs, mut earlier): (Vec<_>, _) = (inputs.map(Path::to_owned).collect(), Vec::new());
    for path in outputs {
        if covers(&inputs, path) || covers(&inputs, &destination(path)) {
            return Err(Error::input(
                path.display(),
                "is, or would become, an input of this run; write it somewhere else",
            ));
        }
        let destination = StagedFile::create(path)?.destination().to_owned();
        if earlier.contains(&destination) {
            return Err(Error::input(
                path.display(),
                "is named as two outputs; give each its own file",
            ));
        }
        earlier.push(destination);
    }
    Ok(())
}

/// Removes the file of an earlier run. A link to it stays, for the next run to write through.
fn remove(path: &Path) -> Result<()> {
    let file = destination(path);
    if !file.is_file() {
        return Ok(());
    }
    match std::fs::remove_file(file) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
            Err(Error::io(format!("remove the earlier {}", path.display()), error))
        }
        _ => Ok(()),
    }
}
