//! Verifying tables in memory.

use std::sync::Arc;
use std::time::SystemTime;

use arrow::array::RecordBatch;
use dq_checks::{
    ConstraintResult, Loader, Report, Settings, Status, Suite, SuiteError, Verification,
};
use dq_core::chrono::{DateTime, Utc};
use dq_repository::MemoryRepository;
use serde_json::{Value as Json, json};

use crate::{in_memory, says, settings, table, to_json};

/// A table, and all else that a run needs but its rules.
#[derive(Clone)]
pub struct Case {
    table: RecordBatch,
    datasets: Vec<(String, RecordBatch)>,
    settings: Settings,
    examples: usize,
    at: Option<DateTime<Utc>>,
    history: Option<Arc<MemoryRepository>>,
}

impl Case {
    /// Of a [written-out table](table).
    pub fn new(text: &str) -> Self {
        Self::of(table(text))
    }

    /// Of any batch.
    pub fn of(table: RecordBatch) -> Self {
        Self {
            table,
            datasets: Vec::new(),
            settings: settings(),
            examples: 5,
            at: None,
            history: None,
        }
    }

    /// Adds a dataset.
    pub fn dataset(mut self, name: &str, batch: RecordBatch) -> Self {
        self.datasets.push((name.to_owned(), batch));
        self
    }

    /// Sets a variable.
    pub fn var(mut self, name: &str, value: &str) -> Self {
        self.settings.environment.vars.insert(name.to_owned(), value.to_owned());
        self
    }

    /// Sets the number of offending rows to fetch.
    pub fn examples(self, examples: usize) -> Self {
        Self { examples, ..self }
    }

    /// Limits the run's memory.
    pub fn memory_limit(mut self, bytes: usize) -> Self {
        self.settings.memory_limit = Some(bytes);
        self
    }

    /// Names the run's time, in RFC 3339. Without that it is the present.
    pub fn at(self, time: &str) -> Self {
        Self { at: Some(time.parse().unwrap()), ..self }
    }

    /// Judges the run against `history`, and records it there.
    pub fn history(self, history: &Arc<MemoryRepository>) -> Self {
        Self { history: Some(history.clone()), ..self }
    }

    /// Verifies rule lines.
    pub fn rules(&self, lines: &[impl AsRef<str>]) -> Run {
        self.run_loaded(self.loader().from_rules("t", lines))
    }

    /// Verifies a suite in YAML.
    pub fn suite(&self, yaml: &str) -> Run {
        self.run_loaded(self.loader().parse(yaml, "dq.yaml", "t"))
    }

    /// Verifies a suite that is already loaded.
    pub fn run(&self, suite: &Suite) -> Run {
        Run(self.verify(suite).map_err(|error| error.to_string()))
    }

    /// A loader for suites of this case.
    pub fn loader(&self) -> Loader {
        Loader::new(&self.settings).with_repository(self.history.is_some())
    }

    fn run_loaded(&self, suite: Result<Suite, SuiteError>) -> Run {
        match suite {
            Ok(suite) => self.run(&suite),
            Err(error) => Run(Err(error.to_string())),
        }
    }

    fn verify(&self, suite: &Suite) -> dq_core::Result<Report> {
        let mut settings = self.settings.clone();
        settings.environment.now = SystemTime::now().into();
        let mut verification = Verification::new(suite, settings).examples(self.examples);
        for (name, batch) in &self.datasets {
            verification = verification.dataset(name, in_memory(batch));
        }
        if let Some(time) = self.at {
            verification = verification.at(time);
        }
        if let Some(history) = &self.history {
            verification = verification.repository(history.clone());
        }
        let verified = verification.run(in_memory(&self.table))?;
        verified.record(None)?;
        Ok(verified.into_report())
    }
}

/// A report, or the error that kept a run from starting.
pub struct Run(Result<Report, String>);

impl Run {
    /// The report.
    #[track_caller]
    pub fn report(&self) -> &Report {
        self.0.as_ref().unwrap()
    }

    /// The result of the constraint at `index`.
    #[track_caller]
    pub fn result(&self, index: usize) -> &ConstraintResult {
        self.report().results().nth(index).unwrap().1
    }

    /// Something of every constraint.
    #[track_caller]
    pub fn each(&self, field: impl Fn(&ConstraintResult) -> Json) -> Json {
        self.report().results().map(|(_, result)| field(result)).collect()
    }

    /// The value of every constraint, once none has ended in an error.
    #[track_caller]
    pub fn values(&self) -> Json {
        assert_ne!(self.report().status(), Status::Error, "{}", self.text());
        self.each(|result| to_json(&result.value))
    }

    /// The outcome of every constraint, such as `"success"`.
    #[track_caller]
    pub fn outcomes(&self) -> Json {
        self.each(|result| json!(result.outcome.to_string()))
    }

    /// The number of offending rows of every constraint.
    #[track_caller]
    pub fn failing_rows(&self) -> Json {
        self.each(|result| json!(result.failing_rows))
    }

    /// The numbers of the example rows of the constraint at `index`.
    #[track_caller]
    pub fn example_rows(&self, index: usize) -> Vec<u64> {
        self.result(index).examples.iter().map(|example| example.row).collect()
    }

    /// Every message and note, or else the error.
    pub fn text(&self) -> String {
        let report = match &self.0 {
            Ok(report) => report,
            Err(error) => return error.clone(),
        };
        let mut lines = report.notes.clone();
        for (_, result) in report.results() {
            lines.push(result.message.clone());
            lines.extend(result.groups.iter().map(|group| group.message.clone()));
        }
        lines.join("\n")
    }

    /// Asserts the run's status, and that its [text](Self::text) has each of the `phrases`.
    #[track_caller]
    pub fn says(&self, status: Status, phrases: &[&str]) -> &Self {
        let text = self.text();
        assert_eq!(self.0.as_ref().map_or(Status::Error, Report::status), status, "{text}");
        says(&text, phrases);
        self
    }
}
