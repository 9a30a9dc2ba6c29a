//! A constraint that is bound to a plan.

use dq_analyzers::{Measurement, MetricId, MetricSpec, Plan, States};
use dq_core::{Metric, Result, Value};
use dq_repository::Series;

use crate::registry::FAILED_ROW_SHARE;
use crate::{Constraint, Level};

/// One constraint on one column.
pub(super) struct Item {
    pub(super) check: usize,
    pub(super) level: Level,
    /// With any default assertion filled in.
    pub(super) constraint: Constraint,
    pub(super) rule: String,
    pub(super) columns: Vec<String>,
    pub(super) series: Series,
    pub(super) metrics: Result<Metrics>,
}

pub(super) struct Metrics {
    pub(super) actual: Measured,
    /// Of a `fail_if`, where that needs measuring.
    pub(super) expected: Option<Measured>,
}

/// A metric, and where its values come from.
pub(super) struct Measured {
    pub(super) spec: MetricSpec,
    pub(super) source: ValueSource,
}

pub(super) enum ValueSource {
    Planned(MetricId),
    Reused(Vec<Measurement>),
}

impl Measured {
    /// Its place in the plan, unless it is reused.
    pub(super) fn planned(&self) -> Option<MetricId> {
        if let ValueSource::Planned(metric) = self.source { Some(metric) } else { None }
    }

    pub(super) fn measurements(&self, plan: &Plan, states: &States) -> Result<Vec<Measurement>> {
        match &self.source {
            ValueSource::Planned(metric) => plan.measure(*metric, states),
            ValueSource::Reused(measurements) => Ok(measurements.clone()),
        }
    }

    pub(super) fn is_grouped(&self) -> bool {
        !self.spec.group_by.is_empty()
    }

    /// What it comes to in a group that has no rows. That is not known of one that is reused.
    pub(super) fn of_no_rows(&self, plan: &Plan) -> Result<Metric> {
        self.planned().map_or(Ok(Metric::new(Value::Null)), |metric| plan.measure_no_rows(metric))
    }
}

impl Item {
    pub(super) fn label(&self) -> &str {
        self.constraint.name.as_deref().unwrap_or(&self.rule)
    }

    /// The place of its metric in the plan, unless that is reused or could not be bound.
    pub(super) fn planned(&self) -> Option<MetricId> {
        self.metrics.as_ref().ok()?.actual.planned()
    }

    pub(super) fn is_failed_row_share(&self) -> bool {
        self.constraint.metric.name == FAILED_ROW_SHARE.name
    }
}
