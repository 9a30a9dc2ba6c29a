//! From an evaluation to a result, in words.

use dq_core::names::{counted, grouped};
use dq_core::{RowCount, Value};
use rayon::prelude::*;

use super::evaluation::{Evaluation, ValueResult};
use super::item::Item;
use crate::constraint::Judgement;
use crate::show::Shown;
use crate::{ConstraintResult, GroupResult, GroupTotals, Outcome};

/// The failing groups that a message names.
const MAX_NAMED: usize = 5;

pub(super) fn result(item: &Item, evaluation: Evaluation, table_rows: u64) -> ConstraintResult {
    let (constraint, offenders) = (&item.constraint, evaluation.offenders());
    let mut result = ConstraintResult {
        rule: item.rule.clone(),
        name: constraint.name.clone(),
        origin: constraint.origin.0.clone(),
        metric: constraint.metric.name.clone(),
        series: item.series.metric.clone(),
        columns: item.columns.clone(),
        outcome: evaluation.outcome(),
        judged: constraint.judgement.is_some(),
        exact: evaluation.parts.iter().all(|(measurement, _)| measurement.metric.exact)
            && evaluation.totals.iter().all(|total| total.is_exact),
        rows: rows_in_scope(&evaluation),
        failing_rows: offenders.map(|offenders| offenders.rows),
        hint: constraint.hint.clone(),
        uses_history: constraint.needs_history(),
        group_by: constraint.metric.group_by.clone(),
        ..ConstraintResult::default()
    };
    match &constraint.judgement {
        Some(Judgement::FailIf(fail_if)) => result.fail_if = Some((**fail_if).clone()),
        Some(Judgement::Anomaly(anomaly)) => result.anomaly = Some(anomaly.clone()),
        _ => {}
    }
    let rows = result.rows.unwrap_or(table_rows);
    let whole = evaluation
        .results()
        .next()
        .filter(|_| evaluation.instead.is_some() || result.group_by.is_empty());
    if let Some(judged) = whole {
        (result.value, result.shown, result.expected) =
            (judged.value.clone(), judged.shown.clone(), judged.expected.clone());
        result.range = judged.range;
        result.message = message(judged, offenders.filter(|_| result.judged), rows);
        result.discreet_message = judged
            .redacted_text
            .clone()
            .unwrap_or_else(|| unquoted(judged, offenders.filter(|_| result.judged), rows));
    } else {
        let listed = evaluation
            .parts
            .par_iter()
            .zip(evaluation.listed())
            .filter(|(_, is_listed)| *is_listed);
        let groups = listed.map(|((measurement, judged), _)| GroupResult {
            key: measurement.key.clone(),
            value: judged.value.clone(),
            outcome: judged.outcome,
            rows: measurement.rows,
            range: judged.range,
            failing_rows: judged
                .offence
                .as_ref()
                .and(judged.offenders)
                .map(|offenders| offenders.rows),
            message: message(
                judged,
                judged.offence.as_ref().and(judged.offenders).filter(|_| result.judged),
                measurement.rows,
            ),
        });
        result.groups = groups.collect();
        result.group_totals = GroupTotals {
            groups: evaluation.groups(|_| true),
            failing: evaluation.groups(|outcome| outcome >= Outcome::Failure),
            skipped: evaluation.groups(|outcome| outcome == Outcome::Skipped),
        };
        result.shown = counted(result.group_totals.groups, "group");
        result.message = [
            Some(of_groups(&result, &evaluation)),
            offenders.filter(|_| result.judged).and_then(|offenders| offending(offenders, rows)),
        ]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join("; ");
        result.discreet_message = result.message.clone();
    }
    result.message.extend(evaluation.clue.map(|clue| format!("; {clue}")));
    ConstraintResult {
        examples: evaluation.examples,
        examples_are_of_query: evaluation.examples_are_of_query,
        causes: evaluation.causes,
        ..result
    }
}

/// `None` if the constraint could not run.
fn rows_in_scope(evaluation: &Evaluation) -> Option<u64> {
    if evaluation.instead.as_ref().is_some_and(|judged| judged.outcome == Outcome::Error) {
        return None;
    }
    let of_parts = evaluation.parts.iter().map(|(measurement, _)| measurement.rows);
    Some(of_parts.chain(evaluation.totals.iter().map(|total| total.rows)).sum())
}

fn message(judged: &ValueResult, offenders: Option<RowCount>, rows: u64) -> String {
    let words = unquoted(judged, offenders, rows);
    match &judged.quotes {
        Some(quotes) => format!("{words}; {quotes}"),
        None => words,
    }
}

fn unquoted(judged: &ValueResult, offenders: Option<RowCount>, rows: u64) -> String {
    let clauses = [judged.text.clone()]
        .into_iter()
        .chain(offenders.and_then(|offenders| offending(offenders, rows)));
    clauses.chain(judged.details.iter().cloned()).collect::<Vec<_>>().join("; ")
}

pub(super) fn offending(offenders: RowCount, rows: u64) -> Option<String> {
    let nulls = if offenders.nulls > 0 {
        format!(" ({} null)", grouped(offenders.nulls))
    } else {
        String::new()
    };
    let verb = if offenders.rows == 1 { "fails" } else { "fail" };
    (offenders.rows > 0)
        .then(|| format!("{} of {} {verb}{nulls}", grouped(offenders.rows), counted(rows, "row")))
}

fn of_groups(result: &ConstraintResult, evaluation: &Evaluation) -> String {
    let GroupTotals { failing, skipped, .. } = result.group_totals;
    let bad = evaluation.parts.iter().filter(|(_, judged)| judged.outcome >= Outcome::Failure);
    let bad: Vec<_> = bad.take(MAX_NAMED).collect();
    if bad.is_empty() {
        let first = evaluation.results().find(|judged| judged.outcome == Outcome::Skipped);
        return match first {
            None => {
                format!("{} in {}", if result.judged { "holds" } else { "measured" }, result.shown)
            }
            Some(first) => {
                let rest =
                    if result.outcome == Outcome::Skipped { "" } else { ", and holds in the rest" };
                format!(
                    "skipped in {} of {} ({}){rest}",
                    grouped(skipped),
                    result.shown,
                    first.text
                )
            }
        };
    }
    let key = |key: &[Value]| {
        let pairs =
            result.group_by.iter().zip(key).map(|(column, value)| {
                format!("{column} = {}", Shown::plain(value).beside(&[value]))
            });
        pairs.collect::<Vec<_>>().join(", ")
    };
    let named = bad
        .iter()
        .map(|(measurement, judged)| format!("{} ({})", key(&measurement.key), judged.text));
    let unnamed = failing - bad.len() as u64;
    let more = (unnamed > 0).then(|| format!("and {} more", grouped(unnamed)));
    let details = match bad[0].1.details.join("; ") {
        details if details.is_empty() => details,
        details if bad.len() == 1 => format!("; {details}"),
        details => format!("; in the first, {details}"),
    };
    format!(
        "fails in {} of {}: {}{details}",
        grouped(failing),
        result.shown,
        named.chain(more).collect::<Vec<_>>().join(", ")
    )
}
