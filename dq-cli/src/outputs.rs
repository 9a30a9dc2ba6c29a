//! The files that a job writes. None takes its name until all are whole.

use std::path::{Path, PathBuf};
use std::time::Instant;

use dq_checks::{Report, Status, Verified};
use dq_core::{Error, Result};
use dq_sources::{RowWriter, StagedFile, covers};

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
        Ok(Self { job })
    }

    pub(crate) fn show_trends(&self) -> bool {
        self.job.outputs.iter().any(|path| View::of_file(path).is_ok_and(|view| view == View::Html))
    }

    /// Also fills in what the report says of them, and of the time taken.
    pub(crate) fn write(
        &self,
        verified: &Verified,
        report: &mut Report,
        started: Instant,
    ) -> Result<()> {
        report.elapsed = started.elapsed();
        if verified.withheld_by().is_some() {
            withdraw(self.job.valid_rows.as_deref())?;
        }
        let (mut complete, mut files) = (report.clone(), Vec::new());
        if self.job.writes_rows() {
            complete.split = Some(rows::write(self.job, verified, &mut files)?);
            complete.elapsed = started.elapsed();
        }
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
                files.push(file);
            }
        }
        for path in &self.job.outputs {
            files.push(staged(path, &View::of_file(path)?.render(&complete, false)?)?);
        }
        self.job.engine.progress.check()?;
        files.into_iter().try_for_each(StagedFile::commit)?;
        *report = complete;
        Ok(())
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
        if covers(&inputs, path) {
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

/// Puts the `report` of a run that reached no verdict in place of earlier ones, and withdraws earlier
/// valid rows. Unless the outputs `are_checked`, whatever could be an input is left alone. What
/// fails here goes unsaid, since the run's own error matters more.
pub(crate) fn void(job: &CheckJob, report: &Report, are_checked: bool) {
    _ = withdraw(job.valid_rows.as_deref().filter(|_| are_checked));
    for path in &job.outputs {
        let could_be_input = |view: &View| {
            matches!(view, View::Json | View::Terminal)
                || job.data.contains(path)
                || job.suite.as_ref() == Some(path)
        };
        if let Some(view) =
            View::of_file(path).ok().filter(|view| are_checked || !could_be_input(view))
        {
            _ = view.render(report, false).and_then(|content| staged(path, &content)?.commit());
        }
    }
}

/// Removes the valid rows of an earlier run.
fn withdraw(path: Option<&Path>) -> Result<()> {
    match path.map(|path| (path, std::fs::remove_file(path))) {
        Some((path, Err(error))) if error.kind() != std::io::ErrorKind::NotFound => {
            Err(Error::io(format!("remove the earlier {}", path.display()), error))
        }
        _ => Ok(()),
    }
}
