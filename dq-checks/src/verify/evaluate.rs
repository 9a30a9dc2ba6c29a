//! From measurements to the evaluation of each constraint.

use chrono::{DateTime, Utc};
use dq_analyzers::internal::GroupVisitor;
use dq_analyzers::{Measurement, States};
use dq_core::{Error, Result};
use rayon::prelude::*;

use super::bind::BoundSuite;
use super::evaluation::{Evaluation, MAX_KEPT_GROUPS, ValueResult};
use super::item::Item;
use super::judge::Judge;
use super::many_groups::{Collected, GroupCollector};
use super::measured::Measurements;
use super::retry::Retries;
use crate::Outcome;

/// The most groups that did not pass that a result lists, and the most where it is only to be read by
/// people, who are shown a few. Each takes about a kilobyte.
const MAX_LISTED: usize = 1_000_000;
const MAX_LISTED_BRIEFLY: usize = 1_000;

/// `measured` has an entry for each of the suite's items. Only what voids the whole run is an error.
pub(super) fn all(
    bound: &BoundSuite,
    states: &States,
    measured: Vec<Result<Measurements>>,
    retries: &Result<Retries>,
) -> Result<Vec<Evaluation>> {
    let mut collected = collect_groups(bound, states, &measured)?.into_iter();
    let mut evaluations = Vec::new();
    for (item, measured) in bound.items.iter().zip(measured) {
        let groups = collected.next().flatten().transpose();
        let retry_of = match retries {
            Ok(retries) => Ok(retries.get(&item.series).copied()),
            Err(error) if item.constraint.needs_history() => Err(error.clone()),
            Err(_) => Ok(None),
        };
        let evaluation =
            measured.and_then(|it| evaluate(bound, item, states, it, groups?, retry_of?));
        evaluations.push(or_error(bound, evaluation)?);
    }
    Ok(evaluations)
}

/// For a constraint that has no groups and needs no history.
pub(super) fn one(
    bound: &BoundSuite,
    item: &Item,
    states: &States,
    measured: Result<Measurements>,
) -> Result<Evaluation> {
    or_error(
        bound,
        measured.and_then(|measured| evaluate(bound, item, states, measured, None, None)),
    )
}

fn or_error(bound: &BoundSuite, evaluation: Result<Evaluation>) -> Result<Evaluation> {
    match evaluation {
        Err(error @ (Error::Provisional | Error::Cancelled)) => Err(error),
        Err(error) => Ok(Evaluation::only(bound.error_result(error))),
        Ok(evaluation) => Ok(evaluation),
    }
}

fn max_listed(bound: &BoundSuite) -> usize {
    if bound.verification.lists_groups { MAX_LISTED } else { MAX_LISTED_BRIEFLY }
}

/// Judges the groups of the items that were not measured yet, in one pass for each `by`.
fn collect_groups(
    bound: &BoundSuite,
    states: &States,
    measured: &[Result<Measurements>],
) -> Result<Vec<Option<Result<Collected>>>> {
    let collector = |(item, measured): (_, &Result<Measurements>)| {
        let measured = measured.as_ref().ok()?;
        let judge = Judge::new(bound, item, &measured.expected, measured.table_rows, None);
        Some(GroupCollector::new(judge, measured.deferred?, max_listed(bound)))
    };
    let collectors: Vec<_> = bound.items.iter().zip(measured).map(collector).collect();
    let visitors = collectors.iter().flatten().map(|it| (it.metric, it as &dyn GroupVisitor));
    let mut outcomes = bound.plan.visit_groups(&visitors.collect::<Vec<_>>(), states)?.into_iter();
    let finish = |collector: Option<GroupCollector>| {
        let collector = collector?;
        outcomes.next()?.map(|()| collector.finish()).transpose()
    };
    Ok(collectors.into_iter().map(finish).collect())
}

fn evaluate(
    bound: &BoundSuite,
    item: &Item,
    states: &States,
    Measurements { mut actual, deferred, expected, table_rows }: Measurements,
    collected: Option<Collected>,
    retry_of: Option<DateTime<Utc>>,
) -> Result<Evaluation> {
    let metrics = item.metrics.as_ref().map_err(Clone::clone)?;
    let judge = Judge::new(bound, item, &expected, table_rows, retry_of);
    if let (Some(metric), None) = (deferred, &collected) {
        actual = bound.plan.measure(metric, states)?;
    }
    let Collected { mut parts, totals, .. } = collected.unwrap_or_default();
    let results: Vec<_> = actual.par_iter().map(|measurement| judge.group(measurement)).collect();
    parts.extend(actual.into_iter().zip(results));
    if metrics.actual.is_grouped() {
        judge.add_absent_groups(&metrics.actual, &expected, &mut parts)?;
    }
    let has_no_groups = parts.is_empty() && totals.is_empty();
    let mut evaluation = Evaluation {
        instead: has_no_groups.then(|| judge.no_groups(&metrics.actual)).transpose()?,
        max_listed: (deferred.is_some() || parts.len() > MAX_KEPT_GROUPS)
            .then(|| max_listed(bound)),
        parts,
        totals,
        expected,
        retry_of,
        ..Evaluation::default()
    };
    explain_failures(bound, item, states, &mut evaluation)?;
    Ok(evaluation)
}

fn explain_failures(
    bound: &BoundSuite,
    item: &Item,
    states: &States,
    evaluation: &mut Evaluation,
) -> Result<()> {
    let Some(metric) = item.planned() else { return Ok(()) };
    let listed = evaluation.listed();
    let (failures, results): (Vec<&Measurement>, Vec<&mut ValueResult>) =
        (evaluation.parts.iter_mut())
            .zip(listed)
            .filter(|((_, result), is_listed)| *is_listed && result.outcome == Outcome::Failure)
            .map(|((measurement, result), _)| (&*measurement, result))
            .unzip();
    let explanations = bound.plan.explain_failures(metric, &failures, states)?;
    for (result, explanation) in results.into_iter().zip(explanations) {
        result.quotes = explanation;
    }
    Ok(())
}
