//! Judging measurements.

use dq_analyzers::{Example, Measurement, Offence, States};
use dq_core::{Error, Metric, Result, RowCount, RowEvidence, Value};
use dq_repository::Point;

use super::bind::{BoundSuite, Item, Metrics};
use super::finding::{Finding, Subject};
use crate::assertion::Test;
use crate::constraint::Judgement;
use crate::{Constraint, OnEmpty, Outcome};

/// All that is known of one constraint.
#[derive(Default)]
pub(super) struct Verdict {
    /// For the table, or for each group.
    pub(super) parts: Vec<(Measurement, Judged)>,
    /// In place of parts: it could not run, or there are no groups.
    pub(super) instead: Option<Judged>,
    /// The offenders that a second pass counted.
    pub(super) counted: Option<u64>,
    pub(super) examples: Vec<Example>,
}

/// The verdict on one value.
#[derive(Default)]
pub(super) struct Judged {
    pub(super) outcome: Outcome,
    pub(super) value: Value,
    pub(super) shown: String,
    pub(super) expected: Value,
    /// An assertion, with its bounds worked out.
    pub(super) test: Option<Test<Value>>,
    pub(super) range: [Option<f64>; 2],
    pub(super) text: String,
    /// More words, such as a metric's objection.
    pub(super) details: Vec<String>,
    /// Words that may quote cells, such as the commonest repeated keys.
    pub(super) quotes: Option<String>,
    /// In place of `text`, where that may quote a cell.
    pub(super) discreet_text: Option<String>,
    pub(super) offence: Option<Offence>,
    /// Absent while only a second pass can tell.
    pub(super) offenders: Option<RowCount>,
}

impl Verdict {
    pub(super) fn outcome(&self) -> Outcome {
        self.judgements().map(|judged| judged.outcome).max().unwrap_or_default()
    }

    pub(super) fn judgements(&self) -> impl Iterator<Item = &Judged> {
        self.parts.iter().map(|(_, judged)| judged).chain(&self.instead)
    }

    /// All the offenders, if single rows can offend and their number is known.
    pub(super) fn offenders(&self) -> Option<RowCount> {
        let mut offences = self.judgements().filter(|judged| judged.offence.is_some()).peekable();
        offences.peek()?;
        let mut total = RowCount::new(self.counted.unwrap_or(0), 0);
        for judged in offences {
            total += judged.offenders.or(self.counted.map(|_| RowCount::default()))?;
        }
        Some(total)
    }

    pub(super) fn only(judged: Judged) -> Self {
        Self { instead: Some(judged), ..Self::default() }
    }
}

impl Judged {
    pub(super) fn error(error: &Error) -> Self {
        Self {
            outcome: Outcome::Error,
            text: error.to_string(),
            discreet_text: Some(error.without_cells()),
            ..Self::default()
        }
    }
}

/// Only what makes the whole run void is an error here.
pub(super) fn item(
    bound: &BoundSuite,
    item: &Item,
    states: &States,
    table_rows: u64,
) -> Result<Verdict> {
    let judged = item
        .metrics
        .as_ref()
        .map_err(Clone::clone)
        .and_then(|metrics| measured(bound, item, metrics, states, table_rows));
    match judged {
        Err(error @ (Error::Provisional | Error::Cancelled)) => Err(error),
        Err(error) => Ok(Verdict::only(Judged::error(&error))),
        Ok(verdict) => Ok(verdict),
    }
}

fn measured(
    bound: &BoundSuite,
    item: &Item,
    metrics: &Metrics,
    states: &States,
    table_rows: u64,
) -> Result<Verdict> {
    let (plan, judge) = (&bound.plan, Judge::new(bound, item, states, table_rows)?);
    let (planned, mut verdict) = (metrics.actual.planned(), Verdict::default());
    for measurement in metrics.actual.measurements(plan, states)? {
        let mut judged = judge.value(&measurement);
        if !planned
            .map_or(item.constraint.metric.dataset.is_none(), |metric| plan.has_offenders(metric))
        {
            judged.offence = None;
        }
        if let Some(metric) = planned.filter(|_| judged.outcome == Outcome::Failure) {
            judged.quotes = plan.explain_failure(metric, &measurement, states)?;
        }
        verdict.parts.push((measurement, judged));
    }
    if let Some(metric) = planned.filter(|_| item.constraint.needs_history()) {
        // A group whose rows did not arrive at all must not pass for lack of a value.
        for key in bound.history.vanished_groups(item, &verdict) {
            let measurement = Measurement::known(key, 0, plan.measure_nothing(metric)?);
            let mut judged = Judged { offence: None, ..judge.value(&measurement) };
            if measurement.metric.value.is_null()
                && item.constraint.on_empty.is_none()
                && table_rows > 0
            {
                judged.outcome = Outcome::Skipped;
            }
            judged.details.push("the group was in the run before, but has no rows now".into());
            verdict.parts.push((measurement, judged));
        }
    }
    if verdict.parts.is_empty() {
        return Ok(Verdict::only(judge.value(&Measurement::known(
            Vec::new(),
            0,
            Metric::new(Value::Null),
        ))));
    }
    Ok(verdict)
}

pub(super) struct Judge<'a> {
    bound: &'a BoundSuite,
    item: &'a Item,
    constraint: &'a Constraint,
    /// The value of an expected metric.
    expected: Option<Value>,
    table_rows: u64,
}

impl<'a> Judge<'a> {
    pub(super) fn new(
        bound: &'a BoundSuite,
        item: &'a Item,
        states: &States,
        table_rows: u64,
    ) -> Result<Self> {
        let expected = item.metrics.as_ref().map_err(Clone::clone)?.expected.as_ref();
        let expected =
            expected.map(|metric| metric.measurements(&bound.plan, states)).transpose()?;
        let expected = expected.and_then(|mut whole| whole.pop()).map(|whole| whole.metric.value);
        Ok(Self { bound, item, constraint: &item.constraint, expected, table_rows })
    }

    pub(super) fn value(&self, measurement: &Measurement) -> Judged {
        self.try_value(measurement).unwrap_or_else(|error| Judged {
            value: measurement.metric.value.clone(),
            ..Judged::error(&error)
        })
    }

    fn picked(&self, value: Value) -> Value {
        match &self.constraint.picker {
            Some(picker) if !value.is_null() => (picker.0)(&value),
            _ => value,
        }
    }

    fn try_value(&self, Measurement { key, rows, metric, .. }: &Measurement) -> Result<Judged> {
        let (rows, value) = (*rows, self.picked(metric.value.clone()));
        let evidence =
            if self.constraint.picker.is_some() { RowEvidence::None } else { metric.evidence };
        let past = |window| {
            let points = self.bound.history.past(self.item, key, window)?.into_iter();
            Ok(points.map(|point| Point::new(point.at, self.picked(point.value))).collect())
        };
        let subject = Subject {
            value: &value,
            is_share: matches!(evidence, RowEvidence::Share { .. }),
            is_exact: metric.exact,
            environment: &self.bound.plan.settings().environment,
            past: &past,
        };
        let is_empty = value.is_null() || (rows == 0 && self.constraint.on_empty.is_some());
        let mut finding = match &self.constraint.judgement {
            Some(Judgement::FailIf(fail_if)) if !is_empty || self.constraint.on_empty.is_none() => {
                subject.by_fail_if(fail_if, self.expected.clone().unwrap_or(rows.into()))?
            }
            Some(Judgement::Assert(assertion)) if !is_empty || assertion.reach() == 0 => {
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
            finding.text = self.nothing(rows);
        }
        if self.constraint.judgement.is_some() {
            let is_filtered_out =
                rows == 0 && self.table_rows > 0 && self.constraint.metric.filter.is_some();
            finding.outcome = match self.constraint.on_empty {
                _ if metric.objection.is_some() => Outcome::Failure,
                _ if !is_empty => finding.outcome,
                Some(OnEmpty::Pass) => Outcome::Success,
                Some(OnEmpty::Skip) => Outcome::Skipped,
                None if is_filtered_out => Outcome::Skipped,
                Some(OnEmpty::Fail) | None => Outcome::Failure,
            };
        }
        let is_of_nothing = !is_empty
            && rows == 0
            && self.table_rows == 0
            && self.constraint.metric.dataset.is_none();
        let details = [
            metric.detail.clone(),
            metric.objection.clone(),
            is_of_nothing.then(|| "the table is empty".into()),
        ];
        let (offence, offenders) = offence(evidence, &finding);
        let Finding { outcome, shown, text, expected, test, range, .. } = finding;
        let details = details.into_iter().flatten().collect();
        Ok(Judged {
            outcome,
            value,
            shown,
            expected,
            test,
            range,
            text,
            details,
            quotes: None,
            discreet_text: None,
            offence,
            offenders,
        })
    }

    fn nothing(&self, rows: u64) -> String {
        let why = match rows {
            0 if self.table_rows == 0 => "the table is empty",
            0 => "no row is in scope",
            _ => "there is no value but null",
        };
        format!("nothing to measure: {why}")
    }
}

/// Which rows offend, and how many if the states can tell.
fn offence(evidence: RowEvidence, finding: &Finding) -> (Option<Offence>, Option<RowCount>) {
    match evidence {
        RowEvidence::Share { hits, .. } if finding.is_upper_limit => {
            (Some(Offence::Hits), Some(hits))
        }
        RowEvidence::Share { misses: rows, .. } | RowEvidence::BadRows(rows) => {
            (Some(Offence::Misses), Some(rows))
        }
        RowEvidence::Counted(rows) if finding.is_upper_limit => (Some(Offence::Misses), Some(rows)),
        RowEvidence::Lowest | RowEvidence::Highest => {
            let bound = finding
                .test
                .as_ref()
                .and_then(|test| test.row_bound(evidence == RowEvidence::Lowest));
            let known =
                (bound.is_some() && finding.outcome != Outcome::Failure).then(RowCount::default);
            (bound.map(|(operator, bound)| Offence::Beyond(operator, bound)), known)
        }
        _ => (None, None),
    }
}
