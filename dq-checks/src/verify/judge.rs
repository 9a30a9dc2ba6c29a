//! Judging one measurement of a constraint.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use dq_analyzers::Measurement;
use dq_analyzers::internal::{Bounds, GroupId, Offence};
use dq_core::{Comparison, Metric, Result, RowCount, RowEvidence, Value};
use dq_repository::{Point, Window};

use super::bind::BoundSuite;
use super::evaluation::ValueResult;
use super::item::{Item, Measured};
use super::subject::Subject;
use crate::assertion::Test;
use crate::constraint::Judgement;
use crate::{Constraint, OnEmpty, Outcome};

/// Such a group is known only from another table or from history.
fn is_empty_group(measurement: &Measurement) -> bool {
    measurement.rows == 0 && !measurement.key.is_empty()
}

pub(super) struct Judge<'a> {
    pub(super) bound: &'a BoundSuite,
    pub(super) item: &'a Item,
    pub(super) constraint: &'a Constraint,
    pub(super) expected_metric: Option<&'a Measured>,
    /// Its values.
    pub(super) expected: HashMap<GroupId, Value>,
    pub(super) table_rows: u64,
    /// The time of this run or, if it is a retry, of the first attempt.
    pub(super) as_of: DateTime<Utc>,
}

impl<'a> Judge<'a> {
    pub(super) fn new(
        bound: &'a BoundSuite,
        item: &'a Item,
        expected: &[Measurement],
        table_rows: u64,
        retry_of: Option<DateTime<Utc>>,
    ) -> Self {
        let environment = &bound.plan.settings().environment;
        let entry = |group: &Measurement| {
            (GroupId::of(&group.key, environment.timezone), group.metric.value.clone())
        };
        Self {
            bound,
            item,
            constraint: &item.constraint,
            expected_metric: item.metrics.iter().find_map(|metrics| metrics.expected.as_ref()),
            expected: expected.iter().map(entry).collect(),
            table_rows,
            as_of: retry_of.unwrap_or(environment.now),
        }
    }

    /// Judges a measurement that the constraint's own metric gave.
    pub(super) fn group(&self, measurement: &Measurement) -> ValueResult {
        let has_offenders = match self.item.planned() {
            Some(metric) => self.bound.plan.has_offenders(metric),
            None => self.constraint.metric.dataset.is_none(),
        };
        let mut result = self.value(measurement);
        if !has_offenders || is_empty_group(measurement) {
            result.offence = None;
        }
        result
    }

    /// The values like that of `sample` that pass, if comparing them with fixed bounds is all it takes.
    pub(super) fn bounds(&self, sample: &Metric) -> Option<Bounds> {
        let assertion = match &self.constraint.judgement {
            _ if self.constraint.picker.is_some() => return None,
            None => return Some(Bounds::default()),
            Some(Judgement::Assert(assertion)) if assertion.lookback() == 0 => assertion,
            Some(_) => return None,
        };
        // Text is read as whatever each value holds.
        if let Value::Text(_) = sample.value {
            return None;
        }
        let subject = self.subject(&sample.value, sample, &|_| Ok(Vec::new()));
        let (conditions, is_negated) = match subject.test(assertion, &[]).ok()? {
            Test::Compare(Comparison::NotEqual, bound) => (vec![(Comparison::Equal, bound)], true),
            Test::Compare(operator, bound) => (vec![(operator, bound)], false),
            Test::Between { low, high, is_negated } => (
                vec![(Comparison::GreaterOrEqual, low), (Comparison::LessOrEqual, high)],
                is_negated,
            ),
        };
        Some(Bounds { conditions, is_negated })
    }

    fn evidence(&self, metric: &Metric) -> RowEvidence {
        if self.constraint.picker.is_some() { RowEvidence::None } else { metric.evidence }
    }

    fn subject<'s>(
        &'s self,
        value: &'s Value,
        metric: &Metric,
        past: &'s dyn Fn(Window) -> Result<Vec<Point>>,
    ) -> Subject<'s> {
        Subject {
            value,
            is_share: matches!(self.evidence(metric), RowEvidence::Share { .. }),
            is_exact: metric.exact,
            environment: &self.bound.plan.settings().environment,
            as_text: self.constraint.metric.flag("as_text") == Some(true),
            now: self.as_of,
            past,
        }
    }

    pub(super) fn value(&self, measurement: &Measurement) -> ValueResult {
        self.try_value(measurement).unwrap_or_else(|error| ValueResult {
            value: measurement.metric.value.clone(),
            ..self.bound.error_result(error)
        })
    }

    fn picked(&self, value: Value) -> Value {
        match &self.constraint.picker {
            Some(picker) if !value.is_null() => (picker.0)(&value),
            _ => value,
        }
    }

    fn try_value(&self, measurement: &Measurement) -> Result<ValueResult> {
        let Measurement { key, rows, metric, .. } = measurement;
        let (rows, value) = (*rows, self.picked(metric.value.clone()));
        let past = |window| {
            let points = self.bound.history.past(self.item, key, window, self.as_of)?.into_iter();
            Ok(points.map(|point| Point::new(point.at, self.picked(point.value))).collect())
        };
        let subject = self.subject(&value, metric, &past);
        let is_empty = value.is_null() || (rows == 0 && self.constraint.on_empty.is_some());
        // A null operand is an error in a formula, unless `on_empty` or a missing group explains it.
        let is_explained = self.constraint.on_empty.is_some()
            || is_empty_group(measurement)
            || (key.is_empty() && self.expected_metric.is_some_and(Measured::is_grouped));
        let mut result = match &self.constraint.judgement {
            Some(Judgement::FailIf(fail_if)) if !is_empty || !is_explained => {
                self.by_fail_if(&subject, fail_if, measurement)?
            }
            Some(Judgement::Assert(assertion)) if !is_empty || assertion.lookback() == 0 => {
                subject.by_assertion(assertion)?
            }
            Some(Judgement::Anomaly(anomaly)) if !is_empty => subject.by_anomaly(anomaly)?,
            Some(Judgement::Satisfies(description, assertion)) if !is_empty => subject.found(
                !value.is_nan() && (assertion.0)(&value),
                &[],
                &format!(", expected: {description}"),
            ),
            _ => subject.found(true, &[], ""),
        };
        if is_empty {
            result.text = self.nothing(rows, metric);
        }
        if self.constraint.judgement.is_some() {
            let is_filtered_out =
                rows == 0 && self.table_rows > 0 && self.constraint.metric.filter.is_some();
            result.outcome = match self.constraint.on_empty {
                _ if metric.objection.is_some() => Outcome::Failure,
                _ if !is_empty => result.outcome,
                Some(OnEmpty::Pass) => Outcome::Success,
                Some(OnEmpty::Skip) => Outcome::Skipped,
                None if is_filtered_out => Outcome::Skipped,
                Some(OnEmpty::Fail) | None => Outcome::Failure,
            };
        }
        let is_of_nothing = !is_empty && rows == 0 && self.table_rows == 0;
        let details = [
            metric.detail.clone(),
            metric.objection.clone(),
            is_of_nothing.then(|| "the table is empty".into()),
        ];
        let (offence, offenders) = offence(self.evidence(metric), &result);
        let details = details.into_iter().flatten().collect();
        Ok(ValueResult { value, details, offence, offenders, ..result })
    }

    fn nothing(&self, rows: u64, metric: &Metric) -> String {
        let why = match rows {
            0 if self.table_rows == 0 => "the table is empty",
            0 => "no row is in scope",
            // The detail says why.
            _ if metric.detail.is_some() => return "nothing to measure".into(),
            _ => "there is no value but null",
        };
        format!("nothing to measure: {why}")
    }
}

/// Which rows offend, and how many if the states can tell.
fn offence(evidence: RowEvidence, result: &ValueResult) -> (Option<Offence>, Option<RowCount>) {
    match evidence {
        RowEvidence::Share { hits, .. } if result.is_upper_limit => {
            (Some(Offence::Hits), Some(hits))
        }
        RowEvidence::Share { misses: rows, .. } | RowEvidence::BadRows(rows) => {
            (Some(Offence::Misses), Some(rows))
        }
        RowEvidence::Counted(rows) if result.is_upper_limit => (Some(Offence::Misses), Some(rows)),
        RowEvidence::Lowest | RowEvidence::Highest => {
            let bound = result
                .test
                .as_ref()
                .and_then(|test| test.row_bound(evidence == RowEvidence::Lowest));
            let known =
                (bound.is_some() && result.outcome != Outcome::Failure).then(RowCount::default);
            (bound.map(|(operator, bound)| Offence::Beyond(operator, bound)), known)
        }
        _ => (None, None),
    }
}
