//! Running a suite: bind, scan, judge, and gather the evidence.

mod absent_groups;
mod basis;
mod bind;
mod clues;
mod dry_run;
mod evaluate;
mod evaluation;
mod evidence;
mod for_each;
mod history;
mod item;
mod judge;
mod many_groups;
mod measured;
mod quarantine;
mod reason;
mod record;
mod retry;
mod session;
mod subject;
mod summarise;
mod trend;
mod verified;
mod why;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use arrow::datatypes::Schema;
use chrono::{DateTime, Utc};
use dq_analyzers::internal::{Capability, Executor, LocalExecutor};
use dq_analyzers::{Plan, Settings, States};
use dq_core::names::{counted, grouped};
use dq_core::{Error, MemorySource, Result, Source, Value};
use dq_repository::{Incremental, Repository, Reuse, Run, Scanned};

use self::bind::BoundSuite;
use self::quarantine::UNREADABLE_ROW_COUNT;
pub use self::reason::Reason;
pub use self::session::Session;
pub use self::verified::{JudgedRows, Verified};
use crate::registry::registry;
use crate::{CheckResult, Level, Report, Suite};

/// A suite that is ready to run on a table.
#[derive(Clone)]
pub struct Verification {
    suite: Suite,
    settings: Settings,
    datasets: BTreeMap<String, Arc<dyn Source>>,
    executor: Arc<dyn Executor>,
    examples: usize,
    finds_causes: bool,
    lists_groups: bool,
    warnings_block: bool,
    repository: Option<Arc<dyn Repository>>,
    tags: BTreeMap<String, String>,
    /// Whether the caller named the run's time.
    is_dated: bool,
    reuse: Reuse,
    incremental: Incremental,
    started: Instant,
}

impl Verification {
    /// The suite's zone takes the place of that in `settings`, whose variables override the suite's.
    pub fn new(suite: &Suite, mut settings: Settings) -> Self {
        let overrides = std::mem::replace(&mut settings.environment.vars, suite.vars.clone());
        settings.environment.vars.extend(overrides);
        settings.environment.timezone = suite.timezone;
        settings.registry = registry(settings.registry);
        Self {
            suite: suite.clone(),
            settings,
            datasets: BTreeMap::new(),
            executor: Arc::new(LocalExecutor),
            examples: 5,
            finds_causes: false,
            lists_groups: true,
            warnings_block: false,
            repository: None,
            tags: BTreeMap::new(),
            is_dated: false,
            reuse: Reuse::Never,
            incremental: Incremental::default(),
            started: Instant::now(),
        }
    }

    /// Supplies the dataset called `name`.
    pub fn dataset(mut self, name: impl Into<String>, source: Arc<dyn Source>) -> Self {
        self.datasets.insert(name.into(), source);
        self
    }

    /// How many offending rows to fetch for each failure. Default: 5. With 0, no message quotes a cell.
    pub fn examples(mut self, examples: usize) -> Self {
        self.settings.quote_cells = examples > 0;
        Self { examples, ..self }
    }

    /// Whether to read the table once more after a failure, for the [causes](crate::ConstraintResult::causes)
    /// of its failing rows. Default: false. Causes quote cells, so this needs examples.
    pub fn why(self, finds_causes: bool) -> Self {
        Self { finds_causes, ..self }
    }

    /// Whether a result lists its [groups](crate::ConstraintResult::groups), which is the default. If not,
    /// it may list only the first thousand that did not pass, and many groups are judged much sooner.
    pub fn list_groups(self, lists_groups: bool) -> Self {
        Self { lists_groups, ..self }
    }

    /// Says where the plan is run. Default: in this process.
    #[doc(hidden)]
    pub fn executor(self, executor: Arc<dyn Executor>) -> Self {
        Self { executor, ..self }
    }

    /// Whether the offenders of a failed warning are quarantined too. Default: false.
    pub fn warnings_block(self, warnings_block: bool) -> Self {
        Self { warnings_block, ..self }
    }

    /// Supplies earlier runs. Nothing is written there until [`Verified::record`].
    pub fn repository(self, repository: Arc<dyn Repository>) -> Self {
        Self { repository: Some(repository), ..self }
    }

    /// Tags the run. Its history is that of the runs with just the same tags.
    pub fn tag(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.tags.insert(name.into(), value.into());
        self
    }

    /// Names the run's time, as a scheduler does. A run for a later day is then a new one even if its
    /// data is the same, and not a retry.
    pub fn at(mut self, time: DateTime<Utc>) -> Self {
        self.settings.environment.now = time;
        Self { is_dated: true, ..self }
    }

    /// Whether to take metrics from the stored run with this name, time and tags. Default: never.
    pub fn reuse(self, reuse: Reuse) -> Self {
        Self { reuse, ..self }
    }

    /// Builds on stored states or a cache.
    pub fn incremental(self, incremental: Incremental) -> Self {
        Self { incremental, ..self }
    }

    /// Judges stored states alone or, without any, metrics that are all reused.
    pub fn run_without_data(mut self) -> Result<Verified> {
        if !self.incremental.has_states() {
            self.reuse = Reuse::Required;
        }
        let source = self.incremental.table()?;
        self.run(source)
    }

    /// Reads `source` and judges every constraint. One that cannot run fails alone; a table that
    /// cannot be read is an error.
    pub fn run(self, source: Arc<dyn Source>) -> Result<Verified> {
        self.with_final_types(source, Self::attempt)
    }

    /// Checks the suite against the columns of `source`, and reads none of its rows for a metric. Rules
    /// about the schema are judged, and those that could not run are errors. The rest are skipped.
    pub fn dry_run(self, source: Arc<dyn Source>) -> Result<Report> {
        self.with_final_types(source, |verification, source| {
            dry_run::report(&BoundSuite::new(verification, source.clone(), false)?)
        })
    }

    /// Does `work` again if a source guessed wrong.
    fn with_final_types<T>(
        mut self,
        source: Arc<dyn Source>,
        work: fn(&Self, &Arc<dyn Source>) -> Result<T>,
    ) -> Result<T> {
        let outcome = match work(&self, &source) {
            Err(Error::Provisional) => {
                let settled = |source: &Arc<dyn Source>| {
                    Ok::<_, Error>(source.settled()?.unwrap_or_else(|| source.clone()))
                };
                for dataset in self.datasets.values_mut() {
                    *dataset = settled(dataset)?;
                }
                work(&self, &settled(&source)?)
            }
            outcome => outcome,
        };
        outcome.map_err(|error| error.redacted_unless(self.settings.quote_cells))
    }

    /// Binds the suite to batches of `schema`, which the caller will push.
    pub fn bind(mut self, schema: &Schema) -> Result<Session> {
        for dataset in self.datasets.values_mut() {
            *dataset = dataset.settled()?.unwrap_or_else(|| dataset.clone());
        }
        let bound = BoundSuite::new(&self, Arc::new(MemorySource::new(schema, [])?), true);
        bound.map(Session::new).map_err(|error| error.redacted_unless(self.settings.quote_cells))
    }

    fn attempt(&self, source: &Arc<dyn Source>) -> Result<Verified> {
        if self.finds_causes {
            if self.examples == 0 {
                return Err(Error::Invalid(
                    "`why` quotes cells, so it cannot be used with 0 examples".into(),
                ));
            }
            self.executor.require(Capability::Causes)?;
        }
        let bound = BoundSuite::new(self, source.clone(), false)?;
        // Only a scan can say again which rows could not be read.
        let was_whole =
            |run: &Run| run.verdicts.iter().all(|verdict| verdict.metric != UNREADABLE_ROW_COUNT);
        let (reused, needed) = (bound.reused().count() as u64, bound.metrics().count() as u64);
        let mut notes = Vec::from_iter(
            (reused > 0)
                .then(|| format!("reused {} of {}", grouped(reused), counted(needed, "metric"))),
        );
        let states = match &bound.history.stored {
            Some(run) if !was_whole(run) && source.parts() == 0 => {
                return Err(Error::Invalid("the stored run had rows that could not be read, so it cannot be judged without its data".into()));
            }
            Some(run) if reused == needed && was_whole(run) => bound.plan.empty_states(),
            _ => {
                let Scanned { states, notes: more, .. } = self.scan(&bound.plan)?;
                notes.extend(more);
                states
            }
        };
        conclude(Arc::new(bound), states, notes)
    }

    fn scan(&self, plan: &Plan) -> Result<Scanned> {
        self.incremental.scan(self.executor.as_ref(), plan)
    }

    fn blocks(&self, level: Level) -> bool {
        level == Level::Error || self.warnings_block
    }
}

fn conclude(bound: Arc<BoundSuite>, states: States, mut notes: Vec<String>) -> Result<Verified> {
    let (plan, verification) = (&bound.plan, &bound.verification);
    let rows = match &bound.history.stored {
        Some(run) if bound.metrics().all(|metric| metric.planned().is_none()) => run.rows,
        _ => plan.rows(&states)?,
    };
    let measured = measured::all(&bound, &states, rows)?;
    let retries = retry::find(&bound, &measured, rows);
    let mut evaluations = evaluate::all(&bound, &states, measured, &retries)?;
    let retries = retries.unwrap_or_default();
    notes.extend(retries.values().min().map(|first_attempt| {
        format!(
            "the data measures the same as at {}, so this is a retry, judged against the runs before that",
            Value::from(*first_attempt)
        )
    }));
    evidence::gather(&bound, &states, &mut evaluations)?;
    clues::add(&bound, &states, &mut evaluations)?;
    if verification.finds_causes && !bound.is_pushed {
        notes.extend(why::find_causes(&bound, &states, &mut evaluations)?);
    }
    let quarantined = quarantine::of_rules(&bound, &evaluations);
    quarantine::measure_failed_share(&bound, &states, &quarantined, rows, &mut evaluations)?;
    let withheld_by = quarantine::withheld_by(&bound, &evaluations);

    let mut report = empty_report(&bound);
    let is_kept = bound.history.repository.is_some();
    let metrics = is_kept.then(|| record::metrics(&bound, &evaluations, &retries));
    let mut tests = Vec::new();
    for (item, evaluation) in bound.items.iter().zip(evaluations) {
        tests.push((item.series.metric.as_str(), record::test_of(item, &evaluation)));
        report.checks[item.check].constraints.push(summarise::result(item, evaluation, rows));
    }
    report.checks.extend(quarantine::unreadable_rows(&bound, &states, rows)?);
    (report.rows, report.elapsed) = (rows, verification.started.elapsed());
    report.notes.extend(notes);
    let run = metrics.map(|metrics| record::run(&bound, &mut report, metrics, tests));
    Ok(Verified { report, bound, states, quarantined, withheld_by, run })
}

/// With no results in its checks yet.
fn empty_report(bound: &BoundSuite) -> Report {
    let (table, verification) = (bound.plan.table(), &bound.verification);
    let checks = verification.suite.checks.iter().map(|check| CheckResult {
        name: check.name.clone(),
        level: check.level,
        constraints: Vec::new(),
    });
    let of_datasets = verification.datasets.values().flat_map(|dataset| dataset.notes());
    Report {
        tags: verification.tags.clone(),
        elapsed: verification.started.elapsed(),
        notes: table.notes().into_iter().chain(of_datasets).collect(),
        rows_are_lines: table.rows_are_lines(),
        previous_status: bound.history.previous_status,
        ..Report::new(
            &verification.suite.name,
            verification.settings.environment.now,
            checks.collect(),
        )
    }
}
