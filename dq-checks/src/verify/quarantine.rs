//! Which rows are quarantined, and whether anyone can vouch for the rest.

use dq_analyzers::States;
use dq_analyzers::internal::Offenders;
use dq_core::{Metric, Result, RowCount};

use super::bind::BoundSuite;
use super::evaluation::Evaluation;
use super::evidence::{Wanted, offenders};
use super::judge::Judge;
use super::reason::Reason;
use super::summarise::offending;
use crate::{CheckResult, ConstraintResult, Level, Outcome};

/// The constraints whose offenders are quarantined: their labels, their reasons, and their offenders with a count.
#[derive(Default)]
pub(super) struct Quarantine {
    pub(super) labels: Vec<String>,
    pub(super) reasons: Vec<Reason>,
    pub(super) offenders: Vec<(Offenders, u64)>,
}

pub(super) fn of_rules(bound: &BoundSuite, evaluations: &[Evaluation]) -> Quarantine {
    let mut quarantined = Quarantine::default();
    for (item, evaluation) in bound.items.iter().zip(evaluations) {
        let has_failed =
            evaluation.outcome() == Outcome::Failure && bound.verification.blocks(item.level);
        if item.constraint.quarantine.unwrap_or(has_failed)
            && let Some(offenders) = offenders(bound, item, evaluation, Wanted::All)
        {
            quarantined.labels.push(item.label().to_owned());
            quarantined.reasons.push(Reason::of(item, offenders.common_offence()));
            quarantined
                .offenders
                .push((offenders, evaluation.offenders().map_or(0, |count| count.rows)));
        }
    }
    quarantined
}

pub(super) fn withheld_by(bound: &BoundSuite, evaluations: &[Evaluation]) -> Option<String> {
    let is_about_table = |evaluation: &Evaluation| {
        evaluation.results().any(|judged| {
            let offenders = judged.offenders.map(|count| count.rows).or(evaluation.counted);
            judged.outcome == Outcome::Error
                || (judged.outcome == Outcome::Failure
                    && (judged.offence.is_none() || offenders == Some(0)))
        })
    };
    let mut blocking = bound
        .items
        .iter()
        .zip(evaluations)
        .filter(|(item, _)| bound.verification.blocks(item.level));
    blocking
        .find(|(_, evaluation)| is_about_table(evaluation))
        .map(|(item, _)| item.label().to_owned())
}

pub(super) fn measure_failed_share(
    bound: &BoundSuite,
    states: &States,
    quarantined: &Quarantine,
    rows: u64,
    evaluations: &mut [Evaluation],
) -> Result<()> {
    let asks = bound
        .items
        .iter()
        .zip(evaluations)
        .filter(|(item, _)| item.is_failed_row_share() && item.metrics.is_ok());
    let mut asks = asks.peekable();
    let (mut failed, rows) = (states.rejected(), rows + states.rejected());
    if asks.peek().is_some() && !quarantined.offenders.is_empty() {
        failed += bound.verification.executor.count_offending(
            &bound.plan,
            states,
            &quarantined.offenders,
        )?;
    }
    let share = Metric::share(RowCount::new(failed, 0), RowCount::new(rows - failed, 0));
    let share = share.with_detail(Some(format!(
        "{} of {} quarantined",
        dq_core::names::grouped(failed),
        dq_core::names::counted(rows, "row")
    )));
    for (item, evaluation) in asks {
        let judge = Judge::new(bound, item, &evaluation.expected, rows, evaluation.retry_of);
        for (measurement, judged) in &mut evaluation.parts {
            (measurement.rows, measurement.metric) = (rows, share.clone());
            *judged = judge.value(measurement);
            judged.offence = None;
        }
    }
    Ok(())
}

pub(super) const UNREADABLE_ROW_COUNT: &str = "unreadable_row_count";

/// A check of its own for the rows that the reader quarantined, so that they never go unnoticed. It
/// blocks, unless the suite says how many failed rows it will bear.
pub(super) fn unreadable_rows(
    bound: &BoundSuite,
    states: &States,
    rows: u64,
) -> Result<Option<CheckResult>> {
    let (rejected, all) = (states.rejected(), rows + states.rejected());
    let Some(mut message) = offending(RowCount::new(rejected, 0), all) else { return Ok(None) };
    let is_bounded = bound.items.iter().any(|item| {
        item.is_failed_row_share()
            && item.constraint.judgement.is_some()
            && item.level == Level::Error
    });
    message += " to be read, and no other constraint saw them";
    let discreet_message = message.clone();
    let first = bound.plan.rejected_examples(bound.verification.examples.max(1))?;
    if let Some((example, reason)) = first.first() {
        message += &format!(
            "; the first is {}, line {}: {reason}",
            example.file.as_deref().unwrap_or("the table"),
            example.row
        );
    }
    let result = ConstraintResult {
        rule: format!("{UNREADABLE_ROW_COUNT} = 0"),
        metric: UNREADABLE_ROW_COUNT.into(),
        outcome: Outcome::Failure,
        judged: true,
        value: rejected.into(),
        shown: rejected.to_string(),
        exact: true,
        rows: Some(all),
        failing_rows: Some(rejected),
        message,
        discreet_message,
        series: UNREADABLE_ROW_COUNT.into(),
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
