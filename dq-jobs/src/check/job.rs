//! The options of a check, and the suite and the repository that they name.

use std::path::{Path, PathBuf};

use dq_checks::{Settings, Suite};
use dq_core::Error as RunError;

use crate::error::{Error, OptionError};
use crate::fail_on::FailOn;
use crate::options::{Engine, Reading, Recording, States, validate};
use crate::suites::{self, DEFAULT_SUITE};
use crate::views::View;

const DEFAULT_EXAMPLES: usize = 5;

/// What `dq check` is asked to do.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct CheckJob {
    /// Files, folders, globs or s3:// prefixes, read as one table; a database's address; or -. Default: the suite's `data`
    pub data: Vec<PathBuf>,
    /// The suite. Default: dq.yaml
    pub suite: Option<PathBuf>,
    /// Rule lines, in place of a suite
    pub rules: Vec<String>,
    /// Other tables that rules can name
    pub datasets: Vec<(String, PathBuf)>,
    /// The values of ${var.NAME}
    pub vars: Vec<(String, String)>,
    /// Run only the checks of these names. Such a run is not recorded
    pub only: Vec<String>,
    /// Check the suite against the table's columns, and scan, write, record and send nothing
    pub dry_run: bool,
    /// Send none of the suite's alerts
    pub no_notify: bool,
    /// What gives exit code 1
    pub fail_on: FailOn,
    /// Also write the report to .html, .json, .md, .prom, .txt or JUnit .xml files
    pub outputs: Vec<PathBuf>,
    /// Offending rows to show for each failure; with 0, no cell is quoted anywhere. Default: 5
    pub examples: Option<usize>,
    /// Tell what the failing rows of each failure have in common
    pub why: bool,
    /// Write the rows that fail to a .parquet, .csv, .tsv, .jsonl or .xlsx file
    pub failed_rows: Option<PathBuf>,
    /// Write all the other rows likewise
    pub valid_rows: Option<PathBuf>,
    /// In failed-rows CSV, put no apostrophe before text that a spreadsheet would run
    pub keep_formulas: bool,
    /// Also tell what is read and computed
    pub explain: bool,
    /// A suite in YAML or JSON, in place of a file.
    pub suite_text: Option<String>,
    /// Whether the report gets its trends even if no output is HTML.
    pub trends: bool,
    /// Whether the report may leave out groups that passed, and all but the first that did not, if no
    /// output shows them. Many groups are then judged much sooner.
    pub omit_groups: bool,
    /// How to read the table.
    pub reading: Reading,
    /// Where the run is kept.
    pub recording: Recording,
    /// What it builds on.
    pub states: States,
    /// What it may use of the machine.
    pub engine: Engine,
}

impl CheckJob {
    /// Refuses options that make no sense, without looking at any file. Running the job does this first.
    pub fn validate(&self) -> Result<(), OptionError> {
        let rules = ("rules", !self.rules.is_empty());
        validate::exclusive(rules, ("suite", self.suite.is_some()))?;
        validate::exclusive(rules, ("suite_text", self.suite_text.is_some()))?;
        let reuse = ("reuse", self.recording.reuses());
        validate::exclusive(("failed_rows", self.failed_rows.is_some()), reuse)?;
        validate::exclusive(("valid_rows", self.valid_rows.is_some()), reuse)?;
        validate::exclusive(("why", self.why), reuse)?;
        validate::paths("data", &self.data)?;
        validate::paths("suite", &self.suite)?;
        validate::paths("output", &self.outputs)?;
        validate::paths("failed_rows", &self.failed_rows)?;
        validate::paths("valid_rows", &self.valid_rows)?;
        validate::names("datasets", &self.datasets)?;
        validate::names("vars", &self.vars)?;
        self.reading.validate()?;
        self.recording.validate()?;
        self.states.validate(&self.recording)
    }

    /// Whether reports and errors may quote cells. They may unless `examples` is 0.
    pub fn quotes_cells(&self) -> bool {
        self.example_count() > 0
    }

    pub(super) fn example_count(&self) -> usize {
        self.examples.unwrap_or(DEFAULT_EXAMPLES)
    }

    pub(super) fn lists_groups(&self) -> bool {
        let shows_groups = |path: &PathBuf| View::of_file(path).is_ok_and(View::shows_groups);
        !self.omit_groups || self.outputs.iter().any(shows_groups)
    }

    pub(super) fn writes_rows(&self) -> bool {
        self.failed_rows.is_some() || self.valid_rows.is_some()
    }

    /// A trial leaves out some rows or checks, so it must not enter the history.
    pub(super) fn is_trial(&self) -> bool {
        self.reading.filter.is_some() || !self.only.is_empty()
    }

    pub(super) fn default_name(&self) -> &str {
        suites::default_name(&self.data, &self.reading)
    }

    pub(super) fn suite_file(&self) -> Option<&Path> {
        let has_inline_suite = !self.rules.is_empty() || self.suite_text.is_some();
        match &self.suite {
            Some(path) => Some(path),
            None if has_inline_suite => None,
            None => Some(Path::new(DEFAULT_SUITE)),
        }
    }

    pub(super) fn load_suite(&self, settings: &Settings) -> Result<Suite, Error> {
        let Reading { filter, table, query, sheet, .. } = &self.reading;
        // A variable that only these use is not an unused one.
        let other_uses = [filter, table, query, sheet].into_iter().flatten().cloned();
        let loader = suites::loader(settings)
            .with_repository(self.recording.repository.is_some())
            .with_other_uses(other_uses);
        if let Some(text) = &self.suite_text {
            return Ok(loader.parse(text, "suite", self.default_name())?);
        }
        let Some(path) = self.suite_file() else {
            self.recording.require_name()?;
            return Ok(loader.from_rules(self.default_name(), &self.rules)?);
        };
        if self.suite.is_none() && !path.exists() {
            let remedy = "name a suite with --suite, or give rules as in --rule 'size > 0'";
            let problem = format!("there is no {DEFAULT_SUITE} here; {remedy}");
            return Err(RunError::Invalid(problem).into());
        }
        Ok(loader.load(path)?)
    }

    pub(super) fn repository_location(&self, suite: &Suite) -> Result<Option<PathBuf>, Error> {
        match (&self.recording.repository, &suite.repository) {
            (Some(given), _) => Ok(Some(given.clone())),
            (None, Some(location)) => {
                Ok(Some(suites::resolve(location, suite, self.suite_file())?))
            }
            (None, None) if self.recording.reuse.is_some() => {
                let purpose = "here: reuse needs a repository, and the suite names none";
                Err(OptionError::Missing { option: "repository", purpose }.into())
            }
            (None, None) => Ok(None),
        }
    }
}
