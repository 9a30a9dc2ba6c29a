//! The flags of `dq check`.

use std::path::PathBuf;

use clap::Args;
use dq_jobs::{CheckJob, FailOn};

use super::reading::ReadingFlags;
use super::shared::{EngineFlags, RecordingFlags, StatesFlags};
use super::values::{choice, pair};

#[derive(Args)]
pub(crate) struct CheckFlags {
    /// Files, folders, globs or s3:// prefixes, read as one table; a database's address; or -. Default: the suite's `data`
    data: Vec<PathBuf>,
    /// The suite. Default: dq.yaml
    #[arg(long, short, value_name = "FILE")]
    suite: Option<PathBuf>,
    /// A rule line, in place of a suite (repeatable)
    #[arg(long = "rule", short, value_name = "LINE")]
    rules: Vec<String>,
    /// Another table that rules can name (repeatable)
    #[arg(long = "dataset", value_name = "NAME=LOCATION", value_parser = pair::<PathBuf>)]
    datasets: Vec<(String, PathBuf)>,
    /// The value of ${var.NAME} (repeatable)
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = pair::<String>)]
    vars: Vec<(String, String)>,
    /// Run only the check of this name (repeatable). Such a run is not recorded
    #[arg(long, value_name = "CHECK")]
    only: Vec<String>,
    /// Check the suite against the table's columns, and scan, write, record and send nothing
    #[arg(long)]
    dry_run: bool,
    /// Send none of the suite's alerts
    #[arg(long)]
    no_notify: bool,
    /// What gives exit code 1
    #[arg(long, value_parser = choice::<FailOn>(), default_value = "error", value_name = "LEVEL", ignore_case = true)]
    fail_on: FailOn,
    /// Also write the report to an .html, .json, .md, .prom, .txt or JUnit .xml file (repeatable)
    #[arg(long = "output", short, value_name = "FILE", help_heading = "Output")]
    outputs: Vec<PathBuf>,
    /// Offending rows to show for each failure; with 0, no cell is quoted anywhere. Default: 5
    #[arg(long, value_name = "N", help_heading = "Output")]
    examples: Option<usize>,
    /// Tell what the failing rows of each failure have in common
    #[arg(long, help_heading = "Output")]
    why: bool,
    /// Write the rows that fail to a .parquet, .csv, .tsv, .jsonl or .xlsx file
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    failed_rows: Option<PathBuf>,
    /// Write all the other rows likewise
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    valid_rows: Option<PathBuf>,
    /// In failed-rows CSV, put no apostrophe before text that a spreadsheet would run
    #[arg(long, help_heading = "Output")]
    keep_formulas: bool,
    /// Also tell what is read and computed
    #[arg(long, help_heading = "Output")]
    explain: bool,
    #[command(flatten, next_help_heading = "Reading the table")]
    reading: ReadingFlags,
    #[command(flatten, next_help_heading = "History")]
    recording: RecordingFlags,
    #[command(flatten, next_help_heading = "States")]
    states: StatesFlags,
    #[command(flatten, next_help_heading = "Engine")]
    engine: EngineFlags,
}

impl From<CheckFlags> for CheckJob {
    fn from(flags: CheckFlags) -> Self {
        let mut job = Self::default();
        job.data = flags.data;
        job.suite = flags.suite;
        job.rules = flags.rules;
        job.datasets = flags.datasets;
        job.vars = flags.vars;
        job.only = flags.only;
        job.dry_run = flags.dry_run;
        job.no_notify = flags.no_notify;
        job.fail_on = flags.fail_on;
        job.outputs = flags.outputs;
        job.examples = flags.examples;
        job.why = flags.why;
        job.failed_rows = flags.failed_rows;
        job.valid_rows = flags.valid_rows;
        job.keep_formulas = flags.keep_formulas;
        job.explain = flags.explain;
        job.reading = flags.reading.into();
        job.recording = flags.recording.into();
        job.states = flags.states.into();
        job.engine = flags.engine.into();
        job
    }
}
