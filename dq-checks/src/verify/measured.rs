//! The values of a constraint's metrics, before anything judges them.

use dq_analyzers::{Measurement, MetricId, States};
use dq_core::names::grouped;
use dq_core::{Error, Result};

use super::bind::BoundSuite;
use super::evaluation::MAX_KEPT_GROUPS;
use super::item::{Item, Measured, Metrics};

/// What was measured for one constraint.
pub(super) struct Measurements {
    /// For the table, or for each group.
    pub(super) actual: Vec<Measurement>,
    /// In place of those, the metric, if its groups are to be judged as they are measured.
    pub(super) deferred: Option<MetricId>,
    /// Likewise of the expected metric of a `fail_if`, if there is one.
    pub(super) expected: Vec<Measurement>,
    /// The rows of the constraint's table, before its own filter.
    pub(super) table_rows: u64,
}

/// The measurements of each constraint, or why it has none. Only what voids the whole run is an error.
pub(super) fn all(
    bound: &BoundSuite,
    states: &States,
    main_rows: u64,
) -> Result<Vec<Result<Measurements>>> {
    let measure = |item| match one(bound, item, states, main_rows) {
        Err(error @ (Error::Provisional | Error::Cancelled)) => Err(error),
        outcome => Ok(outcome),
    };
    bound.items.iter().map(measure).collect()
}

pub(super) fn one(
    bound: &BoundSuite,
    item: &Item,
    states: &States,
    main_rows: u64,
) -> Result<Measurements> {
    let metrics = item.metrics.as_ref().map_err(Clone::clone)?;
    let deferred = deferred(bound, item, metrics, states)?;
    let expected = match &metrics.expected {
        Some(metric) => metric.measurements(&bound.plan, states)?,
        None => Vec::new(),
    };
    let actual = match deferred {
        Some(_) => Vec::new(),
        None => metrics.actual.measurements(&bound.plan, states)?,
    };
    let table_rows = match (&item.constraint.metric.dataset, metrics.actual.planned()) {
        (None, _) => main_rows,
        (Some(_), Some(metric)) => bound.plan.table_rows(metric, states)?,
        // The dataset was not read, so only the rows in scope are known to exist.
        (Some(_), None) => actual.iter().map(|measurement| measurement.rows).sum(),
    };
    Ok(Measurements { actual, deferred, expected, table_rows })
}

/// The metric of `item`, if it has groups and their values need not be kept.
fn deferred(
    bound: &BoundSuite,
    item: &Item,
    metrics: &Metrics,
    states: &States,
) -> Result<Option<MetricId>> {
    let Some(metric) = metrics.actual.planned().filter(|_| metrics.actual.is_grouped()) else {
        return Ok(None);
    };
    let are_wanted = bound.verification.lists_groups || bound.history.repository.is_some();
    if are_wanted && !bound.plan.has_more_groups(metric, states, MAX_KEPT_GROUPS)? {
        return Ok(None);
    }
    if item.constraint.needs_history() {
        return Err(Error::Limit(format!(
            "`{}` needs the history of each group, which is kept for at most {} groups; group by \
             something coarser, or give it fixed bounds",
            item.label(),
            grouped(MAX_KEPT_GROUPS as u64)
        )));
    }
    // Groups that only the expected metric has are found by going through those of both.
    Ok(Some(metric).filter(|_| !metrics.expected.as_ref().is_some_and(Measured::is_grouped)))
}
