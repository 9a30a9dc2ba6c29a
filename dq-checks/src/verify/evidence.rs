//! The second pass that failures get: example rows, and the counts that no state has.

use dq_analyzers::internal::{Offence, Offenders, Search};
use dq_analyzers::{Example, States};
use dq_core::Result;

use super::Verification;
use super::bind::BoundSuite;
use super::evaluation::{Evaluation, ValueResult};
use super::item::Item;
use crate::Outcome;

/// Whose offenders are wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    /// Those of the groups that failed, as evidence.
    OfFailures,
    /// Those of every group, to be quarantined.
    All,
}

impl Wanted {
    fn includes(self, result: &ValueResult) -> bool {
        self == Self::All || result.outcome == Outcome::Failure
    }

    /// The offence to test the rows of a result for.
    fn offence(self, result: &ValueResult) -> Option<&Offence> {
        result.offence.as_ref().filter(|_| self.includes(result) && !result.has_no_offenders())
    }

    /// Whether testing the `rows` of a result for `offence` finds just the wanted ones.
    fn is_served_by(self, offence: &Offence, rows: u64, result: &ValueResult) -> bool {
        let is_same = result.offence.as_ref() == Some(offence);
        rows == 0 || (is_same && (self.includes(result) || result.has_no_offenders()))
    }
}

/// The `wanted` offenders of a constraint, if there may be any.
pub(super) fn offenders(
    bound: &BoundSuite,
    item: &Item,
    evaluation: &Evaluation,
    wanted: Wanted,
) -> Option<Offenders> {
    let metric = item.planned()?;
    let Evaluation { parts, totals, .. } = evaluation;
    let of_totals = totals.iter().find_map(|total| wanted.offence(&total.result));
    let common = of_totals.or_else(|| evaluation.results().find_map(|it| wanted.offence(it)))?;

    // One test for all the groups reaches those in the totals, and may spare reading the groups at all.
    // A test that holds keys is made for each group, so it is worth that only where it must be complete.
    let is_worth_it =
        !bound.plan.has_offending_keys(metric) || (wanted == Wanted::All && of_totals.is_some());
    if is_worth_it && totals.iter().all(|it| wanted.is_served_by(common, it.rows, &it.result)) {
        let mut offenders = Offenders::new(metric, Some(common.clone()));
        for (measurement, result) in parts {
            if !wanted.is_served_by(common, measurement.rows, result) {
                offenders.set(measurement, wanted.offence(result).cloned());
            }
        }
        return Some(offenders);
    }
    let mut offenders = Offenders::new(metric, None);
    for ((measurement, result), is_listed) in parts.iter().zip(evaluation.listed()) {
        // Which unlisted failures are still parts is chance, and examples must not depend on that.
        if let Some(offence) = wanted.offence(result)
            && (is_listed || wanted == Wanted::All || result.offenders.is_none())
        {
            offenders.set(measurement, Some(offence.clone()));
        }
    }
    Some(offenders)
}

pub(super) fn gather(
    bound: &BoundSuite,
    states: &States,
    evaluations: &mut [Evaluation],
) -> Result<()> {
    if bound.is_pushed {
        return Ok(());
    }
    let Verification { examples, incremental, executor, .. } = &bound.verification;
    add_query_examples(bound, evaluations)?;
    let searches = bound.items.iter().zip(evaluations).filter_map(|(item, evaluation)| {
        let offenders = offenders(bound, item, evaluation, Wanted::OfFailures)?;
        let known = evaluation.offenders();
        // A search stops early only if it knows how many there are to find.
        let examples = known.map_or(*examples, |known| (known.rows as usize).min(*examples));
        // Rows that only states know of cannot be counted.
        let count = known.is_none() && !incremental.has_states();
        (count || examples > 0).then_some((Search { offenders, examples, count }, evaluation))
    });
    let (searches, evaluations): (Vec<_>, Vec<_>) = searches.unzip();
    if searches.is_empty() {
        return Ok(());
    }
    let found = executor.search(&bound.plan, states, &searches)?;
    for (found, evaluation) in found.into_iter().zip(evaluations) {
        evaluation.counted = found.count;
        evaluation.examples = found.examples;
    }
    Ok(())
}

/// Runs each failed query that gives rows again, for its first few.
fn add_query_examples(bound: &BoundSuite, evaluations: &mut [Evaluation]) -> Result<()> {
    let examples = bound.verification.examples;
    for (item, evaluation) in bound.items.iter().zip(evaluations) {
        if let Some(metric) = item.planned()
            && evaluation.outcome() == Outcome::Failure
            && examples > 0
        {
            let rows = (1..).zip(bound.plan.result_rows(metric, examples)?);
            evaluation.examples =
                rows.map(|(row, values)| Example::of_result(row, values)).collect();
            evaluation.examples_are_of_query = !evaluation.examples.is_empty();
        }
    }
    Ok(())
}
