//! A finished run, and the outcome of each of its rows.

use std::collections::HashSet;
use std::io::Write;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, RecordBatch};
use arrow::buffer::BooleanBuffer;
use arrow::compute::{and, not};
use dq_analyzers::internal::distributed::RowQuery;
use dq_analyzers::internal::{Capability, RowOutcomes};
use dq_analyzers::{States, Table};
use dq_core::{Batch, Error, Form, Result, Source};
use dq_repository::Run;

use super::bind::BoundSuite;
use super::quarantine::{Quarantine, UNREADABLE_ROW_COUNT};
use super::reason::Reason;
use crate::Report;

/// A finished run, which can still say which rows are to be quarantined.
pub struct Verified {
    pub(super) report: Report,
    pub(super) bound: Arc<BoundSuite>,
    pub(super) states: States,
    pub(super) quarantined: Quarantine,
    pub(super) withheld_by: Option<String>,
    /// What to record, if there is a repository.
    pub(super) run: Option<Run>,
}

/// Consecutive rows of the table, with the rules that each one fails.
#[non_exhaustive]
pub struct JudgedRows<'a> {
    /// The file that they are in.
    pub file: Option<&'a str>,
    /// The columns that were asked for, each row's position, and any rows that could not be read.
    pub batch: Batch,
    /// Each rule that quarantines rows, with the rows that offend it.
    pub offences: Vec<(&'a str, BooleanArray)>,
}

impl JudgedRows<'_> {
    /// The rows that offend any of the rules.
    pub fn failed(&self) -> BooleanBuffer {
        any_of(self.offences.iter().map(|(_, offends)| offends), self.batch.rows)
    }
}

fn any_of<'a>(offences: impl Iterator<Item = &'a BooleanArray>, rows: usize) -> BooleanBuffer {
    offences.fold(BooleanBuffer::new_unset(rows), |any, offends| &any | offends.values())
}

impl Verified {
    /// The result.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The result alone.
    pub fn into_report(self) -> Report {
        self.report
    }

    /// Fills in each [`trend`](crate::ConstraintResult::trend) of a copy of the report, from the newest
    /// `max_runs` before this one.
    pub fn add_trends(&self, report: &mut Report, max_runs: usize) -> Result<()> {
        super::trend::add(&self.bound.history, report, max_runs)
    }

    /// What was read and computed, in words.
    pub fn explain(&self) -> String {
        self.bound.plan.explain()
    }

    /// The table that was checked.
    pub fn table(&self) -> &Table {
        self.bound.plan.table()
    }

    /// A blocking rule that could not run, or that failed for the table as a whole. If there is one,
    /// nobody can vouch for the rows that are not quarantined.
    pub fn withheld_by(&self) -> Option<&str> {
        self.withheld_by.as_deref()
    }

    /// The rows that the reader quarantined because they could not be read.
    pub fn unreadable_rows(&self) -> u64 {
        self.states.rejected()
    }

    /// Stores the run in the repository, if there is one, in place of any with its name, time and
    /// tags. `failed_rows_file` is where the caller wrote the rows that were quarantined.
    pub fn record(&self, failed_rows_file: Option<&str>) -> Result<()> {
        let (Some(repository), Some(mut run)) = (&self.bound.history.repository, self.run.clone())
        else {
            return Ok(());
        };
        let quarantined: HashSet<_> = self.quarantined.labels.iter().collect();
        for verdict in run
            .verdicts
            .iter_mut()
            .filter(|verdict| verdict.failing_rows.is_some_and(|rows| rows > 0))
        {
            let is_quarantined = quarantined
                .contains(verdict.name.as_ref().unwrap_or(&verdict.rule))
                || verdict.metric == UNREADABLE_ROW_COUNT;
            verdict.failed_rows_file =
                failed_rows_file.filter(|_| is_quarantined).map(str::to_owned);
        }
        // What was there to be reused stays there.
        if self.bound.history.stored.is_some() {
            repository.append(&run)
        } else {
            repository.save(&run)
        }
    }

    /// Writes the run's states, those that it merged included, as a [`StateFile`](dq_repository::StateFile).
    pub fn save_states(&self, to: &mut dyn Write) -> Result<()> {
        self.refuse_reused("states")?;
        self.bound.verification.executor.require(Capability::StoredStates)?;
        self.bound.verification.incremental.save(&self.bound.plan, &self.states, to)
    }

    fn refuse_reused(&self, wanted: &str) -> Result<()> {
        match self.bound.reused().next() {
            Some(_) => Err(Error::Invalid(format!("metrics that are reused have no {wanted}"))),
            None => Ok(()),
        }
    }

    /// The same run on a table with no type guessed, if this one guessed any. Only then can every column be read.
    pub fn settled(&self) -> Result<Option<Self>> {
        self.table()
            .source()
            .settled()?
            .map(|source| self.bound.verification.clone().run(source))
            .transpose()
    }

    /// For a cluster, the rules that quarantine rows: the label of each, and their tests.
    #[doc(hidden)]
    pub fn row_query(&self) -> Result<(&[String], RowQuery)> {
        self.refuse_reused("rows")?;
        let offenders = self.quarantined.offenders.iter().map(|(offenders, _)| offenders);
        Ok((&self.quarantined.labels, self.bound.plan.row_query(&self.states, offenders)?))
    }

    /// Why rows are quarantined, in the order of [`JudgedRows::offences`].
    #[doc(hidden)]
    pub fn reasons(&self) -> &[Reason] {
        &self.quarantined.reasons
    }

    fn outcomes(&self) -> Result<RowOutcomes<'_>> {
        self.refuse_reused("rows")?;
        self.bound.plan.row_outcomes(&self.states, &self.quarantined.offenders)
    }

    /// Reads `columns` of the table again, in order, with the rules that each row fails.
    #[doc(hidden)]
    pub fn stream_rows(
        &self,
        columns: &[(usize, Form)],
        mut visit: impl FnMut(JudgedRows) -> Result<()>,
    ) -> Result<()> {
        self.outcomes()?.stream(columns, |part, batch, offences| {
            let offences =
                self.quarantined.labels.iter().map(String::as_str).zip(offences).collect();
            visit(JudgedRows { file: self.table().file(part), batch, offences })
        })
    }

    /// For each of `batches` of the table: a column `dq_valid`, then one for each rule that quarantines
    /// rows. True means that the row is good; a row that the suite's `where` leaves out is null.
    pub fn row_outcomes(&self, batches: &[RecordBatch]) -> Result<Vec<RecordBatch>> {
        let outcomes = self.outcomes()?;
        let of_batch = |batch: &RecordBatch| {
            let (mut valid, offences) = outcomes.of_batch(batch)?;
            let mut columns = Vec::new();
            for (label, offends) in self.quarantined.labels.iter().zip(offences) {
                let passes = not(&offends)?;
                valid = and(&valid, &passes)?;
                columns.push((label.as_str(), Arc::new(passes) as ArrayRef, true));
            }
            columns.insert(0, ("dq_valid", Arc::new(valid), true));
            Ok(RecordBatch::try_from_iter_with_nullable(columns)?)
        };
        batches.iter().map(of_batch).collect()
    }
}
