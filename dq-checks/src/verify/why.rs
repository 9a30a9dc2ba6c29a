//! What the failing rows of each failed constraint have in common.

use dq_analyzers::States;
use dq_core::{Error, Result};

use super::bind::BoundSuite;
use super::evaluation::Evaluation;
use super::evidence::{Wanted, offenders};
use crate::Outcome;

/// Each constraint adds a count for each value of each column.
const MAX_CONSTRAINTS: usize = 100;

/// Fills in the causes, and gives a note if some were not looked for.
pub(super) fn find_causes(
    bound: &BoundSuite,
    states: &States,
    evaluations: &mut [Evaluation],
) -> Result<Option<String>> {
    let failed = bound.items.iter().zip(evaluations).filter_map(|(item, evaluation)| {
        if evaluation.outcome() != Outcome::Failure {
            return None;
        }
        // Those of failed groups alone would have only their groups in common.
        let offenders = offenders(bound, item, evaluation, Wanted::All)?;
        let rows = evaluation.offenders().map_or(0, |count| count.rows);
        Some(((offenders, rows), evaluation))
    });
    let (offenders, evaluations): (Vec<_>, Vec<_>) = failed.unzip();
    if offenders.is_empty() {
        return Ok(None);
    }
    match bound.plan.causes(states, &offenders[..offenders.len().min(MAX_CONSTRAINTS)]) {
        Ok(causes) => {
            for (evaluation, causes) in evaluations.into_iter().zip(causes) {
                evaluation.causes = causes;
            }
            Ok((offenders.len() > MAX_CONSTRAINTS).then(|| {
                format!("causes were looked for in the first {MAX_CONSTRAINTS} failures only")
            }))
        }
        Err(error @ (Error::Provisional | Error::Cancelled)) => Err(error),
        // A column that no rule reads must not change the verdict.
        Err(error) => Ok(Some(format!("no causes were looked for: {error}"))),
    }
}
