//! What can be said of a suite from the table's schema alone.

use dq_analyzers::Kind;
use dq_core::{ColumnRef, Error, Result, RowEvidence, Source, Value};

use super::bind::BoundSuite;
use super::evaluation::{Evaluation, ValueResult};
use super::item::Item;
use super::{evaluate, measured, summarise};
use crate::constraint::Judgement;
use crate::{Outcome, Report};

pub(super) fn report(bound: &BoundSuite) -> Result<Report> {
    /// Nothing says that the table is empty.
    const SOME_ROWS: u64 = 1;
    let (mut report, states) = (super::empty_report(bound), bound.plan.empty_states());
    for item in &bound.items {
        let definition = bound.verification.settings.registry.get(&item.constraint.metric.name);
        let evaluation = if item.metrics.is_err()
            || definition.is_ok_and(|definition| definition.kind == Kind::Schema)
        {
            evaluate::one(bound, item, &states, measured::one(bound, item, &states, SOME_ROWS))?
        } else {
            let fits = || ValueResult {
                outcome: Outcome::Skipped,
                text: "fits the schema; not run".into(),
                ..ValueResult::default()
            };
            Evaluation::only(
                invalid_bound(bound, item).map_or_else(fits, |error| bound.error_result(error)),
            )
        };
        report.checks[item.check]
            .constraints
            .push(crate::ConstraintResult { rows: None, ..summarise::result(item, evaluation, 0) });
    }
    Ok(Report { is_dry_run: true, ..report })
}

/// Why the bound of an assertion cannot be read as what the metric gives, where that is known.
fn invalid_bound(bound: &BoundSuite, item: &Item) -> Option<Error> {
    let (Some(Judgement::Assert(assertion)), spec) =
        (&item.constraint.judgement, &item.constraint.metric)
    else {
        return None;
    };
    let planned = item.planned().filter(|metric| bound.plan.definition(*metric).merges())?;
    let nothing = bound.plan.measure_no_rows(planned).ok()?;
    let example = match (nothing.value, nothing.evidence) {
        (Value::Null, RowEvidence::Share { .. }) => Value::Float(1.0),
        (Value::Null, _)
            if matches!(spec.name.as_str(), "min" | "max") && spec.dataset.is_none() =>
        {
            Value::example_of(
                ColumnRef::find(&bound.plan.table().schema(), item.columns.first()?)
                    .ok()?
                    .data_type(),
            )
        }
        (value, _) => value,
    };
    // Text may hold values of any kind.
    (assertion.lookback() == 0 && !matches!(example, Value::Null | Value::Text(_)))
        .then(|| assertion.resolve(&example, &[], &bound.plan.settings().environment).err())?
}
