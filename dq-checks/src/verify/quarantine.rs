//! Which rows are set aside, and whether anyone can vouch for the rest.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, RecordBatch};
use arrow::buffer::BooleanBuffer;
use arrow::compute::{and, not};
use dq_analyzers::{Definition, Kind, Measure, Offenders, Outcomes, Registry, States, Table};
use dq_core::{Batch, Form, Metric, Result, RowCount, Source, Value};

use super::bind::Bound;
use super::evidence::offenders;
use super::judge::{Judge, Verdict};
use super::summarise::offending;
use crate::{CheckResult, ConstraintResult, Level, Outcome, Report};

/// Its value is filled in once the other constraints have been judged.
pub(super) const FAILED_ROW_SHARE: Definition = Definition::new(
    "failed_row_share",
    "The share of rows that the other constraints set aside, whether or not they are written anywhere.",
    &[],
    |_| Ok(Measure::constant(Metric::new(Value::Null))),
)
.of_kind(Kind::Schema)
.with_example("failed_row_share <= 1%");

/// `metrics`, and those that depend on the verdicts of a suite.
pub fn registry(metrics: Registry) -> Registry {
    metrics.with(FAILED_ROW_SHARE)
}

/// The constraints whose offenders are set aside: their labels, and their offenders with a count.
#[derive(Default)]
pub(super) struct SetAside {
    labels: Vec<String>,
    offenders: Vec<(Offenders, u64)>,
}

/// A finished run, which can still say which rows are to be set aside.
pub struct Verified {
    pub(super) report: Report,
    pub(super) bound: Arc<Bound>,
    pub(super) states: States,
    pub(super) set_aside: SetAside,
    pub(super) withheld_by: Option<String>,
}

/// Consecutive rows of the table, with the rules that each one fails.
#[non_exhaustive]
pub struct JudgedRows<'a> {
    /// The file that they are in.
    pub file: Option<&'a str>,
    /// The columns that were asked for, each row's position, and any rows that could not be read.
    pub batch: Batch,
    /// Each rule that sets rows aside, with the rows that offend it.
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

    /// What was read and computed, in words.
    pub fn explain(&self) -> String {
        self.bound.plan.explain()
    }

    /// The table that was checked.
    pub fn table(&self) -> &Table {
        self.bound.plan.table()
    }

    /// A blocking rule that could not run, or that failed for the table as a whole. If there is one,
    /// nobody can vouch for the rows that are not set aside.
    pub fn withheld_by(&self) -> Option<&str> {
        self.withheld_by.as_deref()
    }

    /// The rows that the reader set aside because they could not be read.
    pub fn unreadable_rows(&self) -> u64 {
        self.states.rejected()
    }

    fn outcomes(&self) -> Result<Outcomes<'_>> {
        self.bound.plan.outcomes(&self.states, &self.set_aside.offenders)
    }

    /// Reads `columns` of the table again, in order, with the rules that each row fails.
    pub fn stream_rows(
        &self,
        columns: &[(usize, Form)],
        mut visit: impl FnMut(JudgedRows) -> Result<()>,
    ) -> Result<()> {
        self.outcomes()?.stream(columns, |part, batch, offences| {
            let offences = self.set_aside.labels.iter().map(String::as_str).zip(offences).collect();
            visit(JudgedRows { file: self.table().file(part), batch, offences })
        })
    }

    /// For each of `batches` of the table: a column `dq_valid`, then one for each rule that sets rows
    /// aside. True means that the row is good; a row that the suite's `where` leaves out is null.
    pub fn row_outcomes(&self, batches: &[RecordBatch]) -> Result<Vec<RecordBatch>> {
        let outcomes = self.outcomes()?;
        let of_batch = |batch: &RecordBatch| {
            let (mut valid, offences) = outcomes.of_batch(batch)?;
            let mut columns = Vec::new();
            for (label, offends) in self.set_aside.labels.iter().zip(offences) {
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

pub(super) fn set_aside(bound: &Bound, verdicts: &[Verdict]) -> SetAside {
    let mut set_aside = SetAside::default();
    for (item, verdict) in bound.items.iter().zip(verdicts) {
        let has_failed =
            verdict.outcome() == Outcome::Failure && bound.verification.blocks(item.level);
        if item.constraint.quarantine.unwrap_or(has_failed)
            && let Some(offenders) = offenders(item, verdict, |_| true)
        {
            set_aside.labels.push(item.label().to_owned());
            set_aside
                .offenders
                .push((offenders, verdict.offenders().map_or(0, |count| count.rows)));
        }
    }
    set_aside
}

pub(super) fn withheld_by(bound: &Bound, verdicts: &[Verdict]) -> Option<String> {
    let is_about_table = |verdict: &Verdict| {
        verdict.judgements().any(|judged| {
            let offenders = judged.offenders.map(|count| count.rows).or(verdict.counted);
            judged.outcome == Outcome::Error
                || (judged.outcome == Outcome::Failure
                    && (judged.offence.is_none() || offenders == Some(0)))
        })
    };
    let mut blocking =
        bound.items.iter().zip(verdicts).filter(|(item, _)| bound.verification.blocks(item.level));
    blocking.find(|(_, verdict)| is_about_table(verdict)).map(|(item, _)| item.label().to_owned())
}

pub(super) fn measure_failed_share(
    bound: &Bound,
    states: &States,
    set_aside: &SetAside,
    rows: u64,
    verdicts: &mut [Verdict],
) -> Result<()> {
    let asks = bound.items.iter().zip(verdicts).filter(|(item, _)| {
        item.constraint.metric.name == FAILED_ROW_SHARE.name && item.metrics.is_ok()
    });
    let mut asks = asks.peekable();
    let (mut failed, rows) = (states.rejected(), rows + states.rejected());
    if asks.peek().is_some() && !set_aside.offenders.is_empty() {
        bound.plan.outcomes(states, &set_aside.offenders)?.stream(&[], |_, batch, offences| {
            failed += any_of(offences.iter(), batch.rows).count_set_bits() as u64;
            Ok(())
        })?;
    }
    let share = Metric::share(RowCount::new(failed, 0), RowCount::new(rows - failed, 0));
    let share = share.with_detail(Some(format!(
        "{} of {} set aside",
        dq_core::names::grouped(failed),
        dq_core::names::counted(rows, "row")
    )));
    for (item, verdict) in asks {
        let expected = item
            .metrics
            .as_ref()
            .ok()
            .and_then(|metrics| metrics.expected)
            .map(|metric| bound.plan.measure(metric, states))
            .transpose()?;
        let expected = expected.and_then(|mut whole| whole.pop()).map(|whole| whole.metric.value);
        let judge = Judge {
            constraint: &item.constraint,
            environment: &bound.plan.settings().environment,
            expected,
            table_rows: rows,
        };
        for (measurement, judged) in &mut verdict.parts {
            (measurement.rows, *judged) = (rows, judge.value(&share, rows));
            judged.offence = None;
        }
    }
    Ok(())
}

/// A check of its own for the rows that the reader set aside, so that they never go unnoticed. It
/// blocks, unless the suite says how many failed rows it will bear.
pub(super) fn unreadable_rows(
    bound: &Bound,
    states: &States,
    rows: u64,
) -> Result<Option<CheckResult>> {
    let (rejected, all) = (states.rejected(), rows + states.rejected());
    let Some(mut message) = offending(RowCount::new(rejected, 0), all) else { return Ok(None) };
    let is_bounded = bound.items.iter().any(|item| {
        item.constraint.metric.name == FAILED_ROW_SHARE.name
            && item.constraint.judgement.is_some()
            && item.level == Level::Error
    });
    let first = bound.plan.rejected_examples(bound.verification.examples.max(1))?;
    message += " to be read, and no other constraint saw them";
    if let Some((example, reason)) = first.first() {
        message += &format!(
            "; the first is {}, line {}: {reason}",
            example.file.as_deref().unwrap_or("the table"),
            example.row
        );
    }
    let result = ConstraintResult {
        rule: "unreadable_row_count = 0".into(),
        metric: "unreadable_row_count".into(),
        outcome: Outcome::Failure,
        judged: true,
        value: rejected.into(),
        shown: rejected.to_string(),
        exact: true,
        rows: Some(all),
        failing_rows: Some(rejected),
        message,
        examples: first
            .into_iter()
            .take(bound.verification.examples)
            .map(|(example, _)| example)
            .collect(),
        ..ConstraintResult::default()
    };
    Ok(Some(CheckResult {
        name: "input".into(),
        level: if is_bounded { Level::Warning } else { Level::Error },
        constraints: vec![result],
    }))
}
