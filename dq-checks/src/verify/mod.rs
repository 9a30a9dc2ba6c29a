//! Running a suite: bind, scan, judge, and gather the evidence.

mod bind;
mod evidence;
mod judge;
mod quarantine;
mod session;
mod summarise;
mod verified;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use arrow::datatypes::Schema;
use dq_analyzers::{Settings, States};
use dq_core::{Error, MemorySource, Result, Source};

use self::bind::Bound;
pub use self::quarantine::registry;
pub use self::session::Session;
pub use self::verified::{JudgedRows, Verified};
use crate::{CheckResult, Level, Report, Suite};

/// A suite that is ready to run on a table.
#[derive(Clone)]
pub struct Verification {
    suite: Suite,
    settings: Settings,
    datasets: BTreeMap<String, Arc<dyn Source>>,
    examples: usize,
    warnings_block: bool,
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
            examples: 5,
            warnings_block: false,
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

    /// Whether the offenders of a failed warning are set aside too. Default: false.
    pub fn warnings_block(self, warnings_block: bool) -> Self {
        Self { warnings_block, ..self }
    }

    /// Reads `source` and judges every constraint. One that cannot run fails alone; a table that
    /// cannot be read is an error.
    pub fn run(mut self, source: Arc<dyn Source>) -> Result<Verified> {
        match self.attempt(&source) {
            Err(Error::Provisional) => {
                let settled = |source: &Arc<dyn Source>| {
                    Ok::<_, Error>(source.settled()?.unwrap_or_else(|| source.clone()))
                };
                for dataset in self.datasets.values_mut() {
                    *dataset = settled(dataset)?;
                }
                self.attempt(&settled(&source)?)
            }
            outcome => outcome,
        }
    }

    /// Binds the suite to batches of `schema`, which the caller will push.
    pub fn bind(mut self, schema: &Schema) -> Result<Session> {
        for dataset in self.datasets.values_mut() {
            *dataset = dataset.settled()?.unwrap_or_else(|| dataset.clone());
        }
        Ok(Session::new(Bound::new(&self, Arc::new(MemorySource::new(schema, [])?), true)?))
    }

    fn attempt(&self, source: &Arc<dyn Source>) -> Result<Verified> {
        let bound = Bound::new(self, source.clone(), false)?;
        let states = bound.plan.scan()?;
        conclude(Arc::new(bound), states)
    }

    fn blocks(&self, level: Level) -> bool {
        level == Level::Error || self.warnings_block
    }
}

fn conclude(bound: Arc<Bound>, states: States) -> Result<Verified> {
    let (plan, verification) = (&bound.plan, &bound.verification);
    let rows = plan.rows(&states)?;
    let mut verdicts = bound
        .items
        .iter()
        .map(|item| judge::item(&bound, item, &states, rows))
        .collect::<Result<Vec<_>>>()?;
    evidence::gather(&bound, &states, &mut verdicts)?;
    let set_aside = quarantine::set_aside(&bound, &verdicts);
    quarantine::measure_failed_share(&bound, &states, &set_aside, rows, &mut verdicts)?;
    let withheld_by = quarantine::withheld_by(&bound, &verdicts);

    let checks = verification.suite.checks.iter();
    let mut checks: Vec<_> = checks
        .map(|check| CheckResult {
            name: check.name.clone(),
            level: check.level,
            constraints: Vec::new(),
        })
        .collect();
    for (item, verdict) in bound.items.iter().zip(verdicts) {
        checks[item.check].constraints.push(summarise::result(item, verdict, rows));
    }
    checks.extend(quarantine::unreadable_rows(&bound, &states, rows)?);
    let datasets = verification.datasets.values().flat_map(|dataset| dataset.notes());
    let report = Report {
        name: verification.suite.name.clone(),
        at: verification.settings.environment.now,
        checks,
        rows,
        elapsed: verification.started.elapsed(),
        notes: plan.table().notes().into_iter().chain(datasets).collect(),
        rows_are_lines: plan.table().is_text(),
        split: None,
    };
    Ok(Verified { report, bound, states, set_aside, withheld_by })
}
