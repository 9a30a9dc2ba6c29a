//! Words that point to the source of a problem, and take another look at the rows.

use dq_analyzers::internal::{Capability, quote_text};
use dq_analyzers::{Kind, States};
use dq_core::names::{grouped, nearest};
use dq_core::{Result, Source};

use super::bind::BoundSuite;
use super::evaluation::Evaluation;
use super::evidence::{Wanted, offenders};
use super::item::Item;
use crate::Outcome;

const MAX_NAMED_FILES: usize = 10;

pub(super) fn add(
    bound: &BoundSuite,
    states: &States,
    evaluations: &mut [Evaluation],
) -> Result<()> {
    let verification = &bound.verification;
    // Rows that only states know of would be missed.
    if bound.is_pushed
        || verification.examples == 0
        || verification.incremental.has_states()
        || verification.executor.require(Capability::Causes).is_err()
    {
        return Ok(());
    }
    name_files_of_duplicates(bound, states, evaluations)?;
    // A skipped rule is no failure, so it must not cost a cached run a read of every file.
    if !verification.incremental.has_cache() {
        for (item, evaluation) in bound.items.iter().zip(evaluations) {
            if item.constraint.on_empty.is_none() && has_empty_scope(evaluation) {
                evaluation.clue = nearest_filter_value(bound, item)?;
            }
        }
    }
    Ok(())
}

fn name_files_of_duplicates(
    bound: &BoundSuite,
    states: &States,
    evaluations: &mut [Evaluation],
) -> Result<()> {
    let table = bound.plan.table();
    if (1..table.parts()).all(|part| table.file(part) == table.file(0)) {
        return Ok(());
    }
    let duplicates = bound.items.iter().zip(evaluations).filter_map(|(item, evaluation)| {
        let is_of_keys = bound.plan.definition(item.planned()?).kind == Kind::Keys;
        if !is_of_keys || evaluation.outcome() != Outcome::Failure {
            return None;
        }
        let offenders = offenders(bound, item, evaluation, Wanted::All)?;
        Some(((offenders, evaluation.offenders()?.rows), evaluation))
    });
    let (offenders, evaluations): (Vec<_>, Vec<_>) = duplicates.unzip();
    if offenders.is_empty() {
        return Ok(());
    }
    for (evaluation, files) in
        evaluations.into_iter().zip(bound.plan.offenders_by_file(states, &offenders)?)
    {
        let named = files.iter().take(MAX_NAMED_FILES);
        let mut named: Vec<_> =
            named.map(|(file, rows)| format!("{file} ({})", grouped(*rows))).collect();
        if files.len() > MAX_NAMED_FILES {
            named.push(format!("and {} more", grouped((files.len() - MAX_NAMED_FILES) as u64)));
        }
        evaluation.clue =
            (!named.is_empty()).then(|| format!("the rows are in {}", named.join(", ")));
    }
    Ok(())
}

fn has_empty_scope(evaluation: &Evaluation) -> bool {
    evaluation.outcome() != Outcome::Error
        && evaluation.totals.iter().all(|total| total.rows == 0)
        && evaluation.parts.iter().all(|(measurement, _)| measurement.rows == 0)
}

/// A value that the table has, which is like a quoted one in the filter that it does not have.
fn nearest_filter_value(bound: &BoundSuite, item: &Item) -> Result<Option<String>> {
    let (Some(metric), Some(filter)) = (item.planned(), &item.constraint.metric.filter) else {
        return Ok(None);
    };
    // This is only advice, so a literal with a quote in it may be taken in pieces.
    let mut literals = filter.split(['\'', '"']).skip(1).step_by(2).peekable();
    if literals.peek().is_none() {
        return Ok(None);
    }
    let values = bound.plan.filter_texts(metric)?;
    let mut absent = literals.filter(|literal| !values.iter().any(|value| value == literal));
    Ok(absent.find_map(|literal| {
        let near = nearest(literal, &values)?;
        Some(format!("no row has {}; did you mean {}?", quote_text(literal), quote_text(&near)))
    }))
}
