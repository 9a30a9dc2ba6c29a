//! From a suite's constraints to metrics in a plan.

use std::sync::Arc;

use dq_analyzers::internal::{BesideFloats, Capability};
use dq_analyzers::{Kind, Measurement, MetricSpec, Plan, Table};
use dq_core::{Error, Result, Source, Value};
use dq_repository::Reuse;

use super::evaluation::ValueResult;
use super::history::{self, EarlierRuns};
use super::item::{Item, Measured, Metrics, ValueSource};
use super::{Verification, for_each};
use crate::constraint::Judgement;
use crate::registry::FAILED_ROW_SHARE;
use crate::{Assertion, Constraint, Expected, Level, TableSpec};

/// A suite whose metrics have their places in a plan.
pub(super) struct BoundSuite {
    pub(super) verification: Verification,
    pub(super) plan: Plan,
    pub(super) items: Vec<Item>,
    pub(super) history: EarlierRuns,
    /// Whether the rows come from the caller, and cannot be read again.
    pub(super) is_pushed: bool,
}

impl BoundSuite {
    pub(super) fn new(
        verification: &Verification,
        source: Arc<dyn Source>,
        is_pushed: bool,
    ) -> Result<Self> {
        let (suite, settings) = (&verification.suite, &verification.settings);
        if suite.checks.iter().all(|check| check.constraints.is_empty()) {
            return Err(Error::Invalid("the suite has no constraints".into()));
        }
        let is_provisional = source.is_provisional()
            || verification.datasets.values().any(|dataset| dataset.is_provisional());
        // What does not bind to guessed types may bind to the real ones.
        let is_too_soon = |error: &Error| is_provisional && !matches!(error, Error::Unknown { .. });
        let filtered = |name: &str, table: Table, spec: Option<&TableSpec>| {
            let mut filters = spec.into_iter().flat_map(|spec| &spec.filters);
            filters.try_fold(table, |table, sql| table.filtered(Some(sql), settings)).map_err(
                |error| {
                    if is_too_soon(&error) {
                        Error::Provisional
                    } else {
                        error.within(format!("in the `where` of {name}"))
                    }
                },
            )
        };
        let main =
            verification.incremental.joined(source.clone(), BesideFloats::Decimals, settings)?;
        let mut plan = Plan::new(filtered("the suite", main, Some(&suite.data))?, settings.clone());
        for (name, source) in &verification.datasets {
            let table = Table::new(source.clone(), None, settings)?;
            plan.add_dataset(
                name,
                filtered(&format!("`{name}`"), table, suite.datasets.get(name))?,
            );
        }

        let history = EarlierRuns::of(verification)?;
        let mut bound = Self {
            verification: verification.clone(),
            plan,
            items: Vec::new(),
            history,
            is_pushed,
        };
        for (index, constraint, error) in for_each::expanded(verification, source.schema())? {
            bound.add(index, suite.checks[index].level, constraint, error);
        }
        // A reused metric has no offenders to quarantine.
        if bound.reused().next().is_some() {
            for item in bound.items.iter_mut().filter(|item| item.is_failed_row_share()) {
                item.metrics = Err(Error::Invalid("`failed_row_share` needs the rows of every rule, so it cannot be had with reused metrics".into()));
            }
        }
        if bound.items.iter().any(|item| item.metrics.as_ref().is_err_and(is_too_soon)) {
            Err(Error::Provisional)
        } else {
            Ok(bound)
        }
    }

    pub(super) fn error_result(&self, error: Error) -> ValueResult {
        ValueResult::error(error, self.plan.settings().quote_cells)
    }

    /// Every metric that could be bound.
    pub(super) fn metrics(&self) -> impl Iterator<Item = &Measured> {
        self.items
            .iter()
            .flat_map(|item| &item.metrics)
            .flat_map(|metrics| metrics.expected.iter().chain([&metrics.actual]))
    }

    pub(super) fn reused(&self) -> impl Iterator<Item = &Measured> {
        self.metrics().filter(|metric| metric.planned().is_none())
    }

    fn add(
        &mut self,
        check: usize,
        level: Level,
        mut constraint: Constraint,
        error: Option<Error>,
    ) {
        let registry = &self.verification.settings.registry;
        let definition = registry.get(&constraint.metric.name).ok().copied();
        if let Some(normal) =
            definition.and_then(|definition| definition.normalise(&constraint.metric).ok())
        {
            constraint.metric = normal;
        }
        let rule = constraint.rule_line(registry);
        if let (None, Some(definition)) = (&constraint.judgement, definition) {
            if definition.defaults_to_one {
                constraint = constraint.assert(Assertion::is_one());
            } else if definition.defaults_to_zero {
                constraint = constraint.assert(Assertion::is_zero());
            }
        }
        let metrics = error.map_or_else(|| self.bind(&constraint), Err);
        let columns = match metrics
            .as_ref()
            .ok()
            .and_then(|metrics| metrics.actual.planned())
            .map(|metric| self.plan.columns(metric))
        {
            Some(used @ [_, ..]) => used.to_vec(),
            _ => constraint.metric.columns().into_iter().map(str::to_owned).collect(),
        };
        let series = history::series(&self.verification, &constraint.metric);
        self.items.push(Item { check, level, constraint, rule, columns, series, metrics });
    }

    fn bind(&mut self, constraint: &Constraint) -> Result<Metrics> {
        let expected = match &constraint.judgement {
            Some(Judgement::FailIf(fail_if)) => match &fail_if.expected {
                Expected::Metric(spec)
                    if spec.name == FAILED_ROW_SHARE.name || !spec.group_by.is_empty() =>
                {
                    return Err(Error::Invalid(
                        "an expected metric cannot have groups or be `failed_row_share`".into(),
                    ));
                }
                Expected::Metric(spec) => Some(spec.clone()),
                Expected::TargetRows { target, filter } => {
                    let mut datasets = self.verification.datasets.keys();
                    let only = datasets.next().filter(|_| datasets.next().is_none());
                    let mut size = MetricSpec::new("size");
                    (size.dataset, size.filter) = (
                        Some(target.as_ref().or(only).map_or("target", String::as_str).to_owned()),
                        filter.clone(),
                    );
                    Some(size)
                }
                _ => None,
            },
            _ => None,
        };
        let expected = expected.map(|spec| self.grouped_like(&constraint.metric, spec));
        let metrics = Metrics {
            actual: self.metric(&constraint.metric, self.orders_by_value(constraint))?,
            expected: expected.map(|spec| self.metric(&spec, false)).transpose()?,
        };
        if constraint.quarantine == Some(true)
            && metrics.actual.planned().is_some_and(|metric| !self.plan.has_offenders(metric))
        {
            return Err(Error::Invalid(format!(
                "`{}` is not about single rows of the table, so it has none to quarantine",
                constraint.metric.name
            )));
        }
        Ok(metrics)
    }

    /// The `expected` metric in the groups of the `actual` one, if it can have them.
    fn grouped_like(&self, actual: &MetricSpec, expected: MetricSpec) -> MetricSpec {
        let definition = self.verification.settings.registry.get(&expected.name);
        let takes_groups = definition
            .is_ok_and(|definition| !matches!(definition.kind, Kind::Schema | Kind::Query));
        // A table that is known only by its reused metrics has no columns.
        let has_columns = expected.dataset == actual.dataset
            || self.plan.has_columns(expected.dataset.as_deref(), &actual.group_by);
        let is_declined = actual.flag("same_group") == Some(false);
        let mut grouped = expected.clone();
        grouped.group_by.clone_from(&actual.group_by);
        // A group set against the very same metric is meant as a share of the whole.
        if takes_groups && has_columns && !is_declined && grouped != *actual {
            grouped
        } else {
            expected
        }
    }

    /// Whether `constraint` sets a `min` or `max` against a number, a time or its own history, so that
    /// text must be ordered by the values that it holds.
    fn orders_by_value(&self, constraint: &Constraint) -> bool {
        let metric = &constraint.metric;
        if !matches!(metric.name.as_str(), "min" | "max") || metric.args.contains_key("as_text") {
            return false;
        }
        match &constraint.judgement {
            Some(Judgement::Assert(assertion)) => {
                let environment = &self.verification.settings.environment;
                assertion.lookback() > 0 || assertion.kind_of_bounds(environment).is_some()
            }
            Some(Judgement::FailIf(_) | Judgement::Anomaly(_)) => true,
            Some(Judgement::Satisfies(..)) | None => false,
        }
    }

    fn metric(&mut self, spec: &MetricSpec, by_value: bool) -> Result<Measured> {
        let definition = self.verification.settings.registry.get(&spec.name)?;
        let is_of_rows = definition.name == FAILED_ROW_SHARE.name;
        let is_text =
            |measurement: &Measurement| matches!(measurement.metric.value, Value::Text(_));
        if let Some(measurements) = self.history.reusable(&self.verification, spec)
            && !is_of_rows
            && !(by_value && measurements.iter().any(is_text))
        {
            return Ok(Measured { spec: spec.clone(), source: ValueSource::Reused(measurements) });
        }
        if self.verification.reuse == Reuse::Required {
            return Err(self.history.not_stored());
        }

        if (self.is_pushed || self.verification.incremental.has_states())
            && (is_of_rows || !definition.merges())
        {
            let parts = if self.is_pushed { "pushed batches" } else { "stored states" };
            return Err(Error::Invalid(format!(
                "`{}` needs the whole table and does not merge, so it cannot be computed from {parts}",
                spec.name
            )));
        }
        self.verification.executor.require(Capability::Metric(definition))?;
        let planned = if by_value { spec.clone().arg("as_text", false) } else { spec.clone() };
        Ok(Measured { spec: spec.clone(), source: ValueSource::Planned(self.plan.add(&planned)?) })
    }
}
