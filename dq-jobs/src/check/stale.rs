//! What a run that ends in error does to the files of earlier runs, so that none is taken for its own.
//!
//! Errors here are ignored, since the run's own error matters more.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use dq_checks::{Report, Suite};
use dq_connect::Location;
use dq_sources::{RowWriter, covers, destination};

use super::job::CheckJob;
use crate::files::{remove, stage};
use crate::suites;
use crate::views::View;

/// How much of a file is read to see whether it is a report.
const SAMPLE_BYTES: u64 = 64 << 10;

pub(super) struct StaleOutputs<'a> {
    job: &'a CheckJob,
    /// What the job reads or keeps, which is never touched.
    inputs: Vec<PathBuf>,
    /// False if the suite may name more of them.
    knows_all_inputs: bool,
}

impl<'a> StaleOutputs<'a> {
    /// There is no `suite` if it did not load.
    pub(super) fn of(job: &'a CheckJob, suite: Option<&Suite>) -> Self {
        let mut inputs = job.data.clone();
        inputs.extend(job.datasets.iter().map(|(_, location)| location.clone()));
        inputs.extend(job.suite_file().map(Path::to_owned));
        inputs.extend(job.recording.repository.clone());
        inputs.extend(job.states.merged.iter().chain(&job.states.save_state).cloned());

        let mut knows_all_inputs = suite.is_some();
        if let Some(suite) = suite {
            let tables = suite.datasets.values().chain([&suite.data]);
            for location in tables.flat_map(|table| &table.locations).chain(&suite.repository) {
                match suites::resolve(location, suite, job.suite_file()) {
                    Ok(location) => inputs.push(location),
                    // However a URL is filled in, it is not one of the outputs.
                    Err(_) => knows_all_inputs &= Location::parse(location).is_url(),
                }
            }
        }
        Self { job, inputs, knows_all_inputs }
    }

    /// Puts `report` in place of each earlier one. One that cannot be replaced is removed.
    pub(super) fn replace_reports(&self, report: &Report) {
        for path in &self.job.outputs {
            let Ok(view) = View::of_file(path) else { continue };
            let could_be_table = matches!(view, View::Json | View::Terminal);
            let may_be_unknown_input =
                could_be_table && !self.knows_all_inputs && !is_report(path, view);
            let is_safe = !self.is_input(path) && !may_be_unknown_input;
            if is_safe {
                let content = view.render(report, false);
                if content.and_then(|content| stage(path, &content)?.commit()).is_err() {
                    _ = remove(path);
                }
            }
        }
    }

    /// Removes earlier valid rows, and with them the failed rows of the same run.
    pub(super) fn remove_rows(&self) {
        for path in self.job.valid_rows.iter().chain(&self.job.failed_rows) {
            if self.knows_all_inputs && RowWriter::keeps_types(path).is_ok() && !self.is_input(path)
            {
                _ = remove(path);
            }
        }
    }

    fn is_input(&self, path: &Path) -> bool {
        covers(&self.inputs, &destination(path))
    }
}

/// Whether the file at `path` starts or ends as a report in `view` does.
fn is_report(path: &Path, view: View) -> bool {
    let sample = || {
        let mut file = File::open(path)?;
        if view == View::Terminal {
            file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(SAMPLE_BYTES)))?;
        }
        let mut bytes = Vec::new();
        file.take(SAMPLE_BYTES).read_to_end(&mut bytes)?;
        std::io::Result::Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    if !path.is_file() {
        return false;
    }
    let text = sample().unwrap_or_default();
    if view == View::Json {
        return text.starts_with("{\n  \"format_version\": ") && text.contains("\n  \"status\": ");
    }
    let verdicts = ["PASSED ", "NOTHING JUDGED ", "WARNING ", "FAILED ", "ERROR "];
    let last = text.lines().last().unwrap_or_default();
    verdicts.iter().any(|verdict| last.starts_with(verdict)) && last.contains(" · ")
}
