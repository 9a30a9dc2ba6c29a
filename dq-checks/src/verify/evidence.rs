//! The second pass that failures get: example rows, and the counts that no state has.

use dq_analyzers::{Offenders, Search, States};
use dq_core::Result;

use super::bind::{BoundSuite, Item};
use super::judge::{Judged, Verdict};
use crate::Outcome;

/// The offenders in those parts of `verdict` that `include` picks and that may have any.
pub(super) fn offenders(
    item: &Item,
    verdict: &Verdict,
    include: impl Fn(&Judged) -> bool,
) -> Option<Offenders> {
    let mut offenders = Offenders::of(item.metrics.as_ref().ok()?.actual.planned()?);
    for (measurement, judged) in verdict.parts.iter().filter(|(_, judged)| include(judged)) {
        if let Some(offence) =
            judged.offence.clone().filter(|_| judged.offenders.is_none_or(|count| count.rows > 0))
        {
            offenders.add(measurement, offence);
        }
    }
    (!offenders.is_empty()).then_some(offenders)
}

pub(super) fn gather(bound: &BoundSuite, states: &States, verdicts: &mut [Verdict]) -> Result<()> {
    if bound.is_pushed {
        return Ok(());
    }
    let examples = bound.verification.examples;
    let searches = bound.items.iter().zip(verdicts).filter_map(|(item, verdict)| {
        let offenders = offenders(item, verdict, |judged| judged.outcome == Outcome::Failure)?;
        let known = verdict.offenders();
        // A search stops early only if it knows how many there are to find.
        let examples = known.map_or(examples, |known| examples.min(known.rows as usize));
        // Rows that only states know of cannot be counted.
        let count = known.is_none() && !bound.verification.incremental.has_states();
        (count || examples > 0).then_some((Search { offenders, examples, count }, verdict))
    });
    let (searches, verdicts): (Vec<_>, Vec<_>) = searches.unzip();
    for (found, verdict) in bound.plan.search(states, &searches)?.into_iter().zip(verdicts) {
        (verdict.counted, verdict.examples) = (found.count, found.examples);
    }
    Ok(())
}
