//! The command line, and its conversion into a job.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use bytesize::ByteSize;
use clap::{Args, Parser, Subcommand};
use dq_cli::{CheckJob, FailOn, Rules, View};

const DEFAULT_SUITE: &str = "dq.yaml";
const CHECK_EXAMPLES: &str = "\
Examples:
  dq check orders.parquet --rule 'size > 0' --rule 'is_primary_key(id)'
  dq check --suite orders.yaml --var day=2024-03-08 --format json
  dq check 'lake/*.csv' --suite orders.yaml --failed-rows bad.csv --valid-rows good.parquet

Exit codes: 0 the table is fit to use, 1 a check failed, 2 dq or a rule could not run.";

/// Tells whether a table is fit to use, with the evidence.
#[derive(Parser)]
#[command(name = "dq", version, max_term_width = 100)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Check a table against a suite or a few rules
    #[command(after_help = CHECK_EXAMPLES)]
    Check(Check),
}

#[derive(Args)]
pub(crate) struct Check {
    /// Parquet or CSV files, folders or globs, read as one table [default: the suite's `data`]
    data: Vec<PathBuf>,
    /// The suite [default: dq.yaml]
    #[arg(long, short, value_name = "FILE")]
    suite: Option<PathBuf>,
    /// A rule line, in place of a suite (repeatable)
    #[arg(long, short, value_name = "LINE", conflicts_with = "suite")]
    rule: Vec<String>,
    /// Another table that rules can name (repeatable)
    #[arg(long, value_name = "NAME=LOCATION", value_parser = pair)]
    dataset: Vec<(String, String)>,
    /// The value of ${var.NAME} (repeatable)
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    var: Vec<(String, String)>,
    /// Check only the rows for which this is true
    #[arg(long = "where", value_name = "SQL")]
    filter: Option<String>,
    /// The run's name [default: the suite's]
    #[arg(long)]
    name: Option<String>,
    /// The run's time, for now() and freshness; in a backfill, the end of the period
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    /// The zone of times that name none [default: the suite's, or UTC]
    #[arg(long, value_name = "ZONE")]
    timezone: Option<String>,
    /// What gives exit code 1
    #[arg(long, value_enum, default_value_t, value_name = "LEVEL", ignore_case = true)]
    fail_on: FailOn,
    #[command(flatten, next_help_heading = "Output")]
    pub(crate) output: Output,
    #[command(flatten, next_help_heading = "Reading the table")]
    table: Table,
    #[command(flatten, next_help_heading = "Engine")]
    engine: Engine,
}

#[derive(Args)]
pub(crate) struct Output {
    /// What standard output carries
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub(crate) format: View,
    /// Also write the report to a .json or .txt file (repeatable)
    #[arg(long, short, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Offending rows to show for each failure; with 0, no cell is quoted anywhere
    #[arg(long, value_name = "N", default_value_t = 5)]
    examples: usize,
    /// Write the rows that fail to a .parquet, .csv, .tsv or .jsonl file
    #[arg(long, value_name = "FILE")]
    failed_rows: Option<PathBuf>,
    /// Write all the other rows likewise
    #[arg(long, value_name = "FILE")]
    valid_rows: Option<PathBuf>,
    /// In failed-rows CSV, put no apostrophe before text that a spreadsheet would run
    #[arg(long)]
    keep_formulas: bool,
}

#[derive(Args)]
struct Table {
    /// A column's type, in place of the inferred one (repeatable)
    #[arg(long = "type", value_name = "COLUMN=TYPE", value_parser = pair)]
    types: Vec<(String, String)>,
    /// One character, `tab`, or `none` for a single column [default: detected]
    #[arg(long, value_name = "CHAR")]
    separator: Option<String>,
    /// `point` or `comma` [default: detected]
    #[arg(long, value_name = "MARK")]
    decimal: Option<String>,
    /// `true`, `false` or the header's line [default: detected]
    #[arg(long, value_name = "WHERE")]
    header: Option<String>,
    /// Such as windows-1252 [default: UTF-8, or what a byte-order mark says]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Such as dd/MM/yyyy [default: detected]
    #[arg(long, value_name = "PATTERN")]
    date_format: Option<String>,
    /// Words that are null in every column [default: NA, NULL and \N outside text columns]
    #[arg(long, value_name = "WORD,…", value_delimiter = ',', allow_hyphen_values = true)]
    null_values: Option<Vec<String>>,
    /// `error`, or `quarantine` to set aside rows with the wrong number of fields [default: error]
    #[arg(long, value_name = "ACTION")]
    ragged: Option<String>,
}

#[derive(Args)]
struct Engine {
    /// [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Past this, exact tables spill to the temporary folder [default: half of the memory]
    #[arg(long, value_name = "SIZE")]
    memory_limit: Option<ByteSize>,
    /// Scan even where a file's footer has the answer
    #[arg(long)]
    read_all: bool,
    /// Also print what is read and computed
    #[arg(long)]
    explain: bool,
}

fn pair(text: &str) -> Result<(String, String), String> {
    let pair = text.split_once('=').filter(|(name, _)| !name.trim().is_empty());
    pair.map(|(name, value)| (name.trim().to_owned(), value.to_owned()))
        .ok_or_else(|| "it needs a name, `=` and a value".to_owned())
}

impl Check {
    pub(crate) fn into_job(self) -> Result<CheckJob, String> {
        let rules = match self.suite {
            Some(suite) => Rules::File(suite),
            None if !self.rule.is_empty() => Rules::Lines(self.rule),
            None if std::fs::exists(DEFAULT_SUITE).unwrap_or(true) => {
                Rules::File(DEFAULT_SUITE.into())
            }
            None => {
                return Err(format!(
                    "there is no {DEFAULT_SUITE} here; name a suite with --suite, or give rules as in --rule 'size > 0'"
                ));
            }
        };
        let mut job = CheckJob::new(rules);
        job.data = self.data;
        job.datasets =
            self.dataset.into_iter().map(|(name, location)| (name, location.into())).collect();
        job.vars = self.var.into_iter().collect();
        (job.filter, job.name, job.at, job.timezone, job.fail_on) =
            (self.filter, self.name, self.at, self.timezone, self.fail_on);

        let Output { output, examples, failed_rows, valid_rows, keep_formulas, .. } = self.output;
        (job.outputs, job.examples, job.failed_rows, job.valid_rows, job.keep_formulas) =
            (output, examples, failed_rows, valid_rows, keep_formulas);

        let Table { types, separator, decimal, header, encoding, date_format, null_values, ragged } =
            self.table;
        let single = [
            ("separator", separator),
            ("decimal", decimal),
            ("header", header),
            ("encoding", encoding),
            ("date_format", date_format),
            ("ragged", ragged),
        ];
        let options = single
            .into_iter()
            .map(|(name, value)| (name, value.map(|value| vec![value])))
            .chain([("null_values", null_values)]);
        job.options =
            options.filter_map(|(name, values)| Some((name.to_owned(), values?))).collect();
        job.types = types;

        job.threads = self.engine.threads.map(NonZeroUsize::get);
        job.memory_limit =
            self.engine.memory_limit.map(|size| size.as_u64().try_into().unwrap_or(usize::MAX));
        (job.read_all, job.explain) = (self.engine.read_all, self.engine.explain);
        Ok(job)
    }
}
