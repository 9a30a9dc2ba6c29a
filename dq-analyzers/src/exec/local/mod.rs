//! The executor that reads the tables' sources, on the threads of this process.

mod cause_scan;
mod clues;
mod enlarge;
mod explain;
mod merger;
mod row_outcomes;
mod scan;
mod schedule;
mod search;
mod unit;
mod value_counts;

use std::ops::Range;
use std::sync::Arc;

use arrow::array::RecordBatch;
use dq_core::{MemorySource, Result, Source};
pub use row_outcomes::RowOutcomes;
pub(super) use scan::scan_table;
pub(super) use schedule::Selection;

use super::executor::{Capability, Executor, Found, Search};
use crate::measure::States;
use crate::plan::{MAIN, Plan, Table};
use crate::results::Offenders;
use crate::stored::StateId;

/// Runs plans here.
#[derive(Debug, Clone, Copy, Default)]
pub struct LocalExecutor;

impl Executor for LocalExecutor {
    fn require(&self, _: Capability) -> Result<()> {
        Ok(())
    }

    fn scan(&self, plan: &Plan) -> Result<States> {
        plan.scan()
    }

    fn search(&self, plan: &Plan, states: &States, searches: &[Search]) -> Result<Vec<Found>> {
        plan.search(states, searches)
    }

    fn count_offending(
        &self,
        plan: &Plan,
        states: &States,
        offenders: &[(Offenders, u64)],
    ) -> Result<u64> {
        plan.row_outcomes(states, offenders)?.count_offending()
    }
}

impl Plan {
    /// Reads every table in use, once.
    pub fn scan(&self) -> Result<States> {
        let mut states = self.empty_states();
        scan_table(self, MAIN, self.table(), Selection::ALL, &mut states)?;
        self.scan_datasets(&mut states)?;
        Ok(states)
    }

    /// Folds more rows of the main table into `states`, which were made after the last metric was
    /// added. The rows are not kept, so a metric that does not [merge](crate::Definition::merges) is an error.
    ///
    /// ```
    /// use dq_analyzers::arrow::array::{Int64Array, RecordBatch};
    /// use dq_analyzers::dq_core::{Error, MemorySource, Value};
    /// use dq_analyzers::{MetricSpec, Plan, Settings, Table};
    /// use std::sync::Arc;
    ///
    /// let qty = Arc::new(Int64Array::from(vec![1, 4]));
    /// let batch = RecordBatch::try_from_iter([("qty", qty as _)])?;
    /// let (no_rows, settings) = (MemorySource::new(&batch.schema(), [])?, Settings::default());
    /// let mut plan = Plan::new(Table::new(Arc::new(no_rows), None, &settings)?, settings);
    /// let sum = plan.add(&MetricSpec::new("sum").column("qty"))?;
    ///
    /// let (mut states, mut later) = (plan.empty_states(), plan.empty_states());
    /// plan.push(&mut states, &batch)?;
    /// plan.push(&mut later, &batch)?;
    /// states.merge(later)?;
    /// assert_eq!(plan.measure(sum, &states)?[0].metric.value, Value::Integer(10));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn push(&self, states: &mut States, batch: &RecordBatch) -> Result<()> {
        self.check_current(states)?;
        states.has_pushed_rows = true;
        scan_table(self, MAIN, &self.table_of(batch)?, Selection::ALL, states)
    }

    /// Folds the datasets into `states`. Call it once, when the main table was [pushed](Self::push).
    pub fn scan_datasets(&self, states: &mut States) -> Result<()> {
        self.check_current(states)?;
        let mut datasets = self.tables.iter().enumerate().skip(1);
        datasets.try_for_each(|(index, (_, table))| {
            scan_table(self, index, table, Selection::ALL, states)
        })
    }

    fn table_of(&self, batch: &RecordBatch) -> Result<Table> {
        let source = MemorySource::new(&self.table().source().schema(), [batch.clone()])?;
        Ok(self.table().over(Arc::new(source)))
    }

    /// Folds some parts of the main table into the `wanted` states alone.
    #[doc(hidden)]
    pub fn scan_parts(
        &self,
        states: &mut States,
        parts: Range<usize>,
        wanted: &[StateId],
    ) -> Result<()> {
        self.check_current(states)?;
        let mut is_wanted = vec![false; self.nodes.len()];
        wanted.iter().for_each(|state| is_wanted[state.0] = true);
        let parts = (parts != (0..self.table().parts())).then_some(&parts);
        scan_table(self, MAIN, self.table(), Selection { parts, nodes: Some(&is_wanted) }, states)
    }
}
