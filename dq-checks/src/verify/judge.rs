//! Judging measurements.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use dq_analyzers::{Example, GroupId, Measurement, Offence, States};
use dq_core::{Error, Metric, Result, RowCount, RowEvidence, Value};
use dq_repository::Point;

use super::bind::{BoundSuite, Item, Measured};
use super::finding::{Finding, Subject};
use super::measured::Measurements;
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
    /// The values of the expected metric, if it has one.
    pub(super) expected: Vec<Measurement>,
    /// The time of the first attempt, if this is a retry.
    pub(super) retry_of: Option<DateTime<Utc>>,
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
    pub(super) redacted_text: Option<String>,
    pub(super) offence: Option<Offence>,
    /// Absent while only a second pass can tell.
    pub(super) offenders: Option<RowCount>,
    /// Whether it is of a group that only history or the expected metric has.
    pub(super) is_absent: bool,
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
    pub(super) fn error(bound: &BoundSuite, error: Error) -> Self {
        let error = error.redacted_unless(bound.plan.settings().quote_cells);
        Self {
            outcome: Outcome::Error,
            text: error.to_string(),
            redacted_text: Some(error.redacted().to_string()),
            ..Self::default()
        }
    }
}

/// Only what makes the whole run void is an error here.
pub(super) fn item(
    bound: &BoundSuite,
    item: &Item,
    states: &States,
    measured: Result<Measurements>,
    retry_of: Result<Option<DateTime<Utc>>>,
) -> Result<Verdict> {
    match measured.and_then(|measured| verdict(bound, item, states, measured, retry_of?)) {
        Err(error @ (Error::Provisional | Error::Cancelled)) => Err(error),
        Err(error) => Ok(Verdict::only(Judged::error(bound, error))),
        Ok(verdict) => Ok(verdict),
    }
}

fn verdict(
    bound: &BoundSuite,
    item: &Item,
    states: &States,
    Measurements { actual, expected, table_rows }: Measurements,
    retry_of: Option<DateTime<Utc>>,
) -> Result<Verdict> {
    let (plan, metrics) = (&bound.plan, item.metrics.as_ref().map_err(Clone::clone)?);
    let judge = Judge::new(bound, item, &expected, table_rows, retry_of);
    let planned = metrics.actual.planned();
    let has_offenders = match planned {
        Some(metric) => plan.has_offenders(metric),
        None => item.constraint.metric.dataset.is_none(),
    };
    let mut parts = Vec::new();
    for measurement in actual {
        let mut judged = judge.value(&measurement);
        if !has_offenders || is_empty_group(&measurement) {
            judged.offence = None;
        }
        if let Some(metric) = planned.filter(|_| judged.outcome == Outcome::Failure) {
            judged.quotes = plan.explain_failure(metric, &measurement, states)?;
        }
        parts.push((measurement, judged));
    }
    if !item.constraint.metric.group_by.is_empty() {
        judge.add_absent_groups(&metrics.actual, &expected, &mut parts)?;
    }
    let instead = parts.is_empty().then(|| judge.no_groups(&metrics.actual)).transpose()?;
    Ok(Verdict { parts, instead, expected, retry_of, ..Verdict::default() })
}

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

    pub(super) fn value(&self, measurement: &Measurement) -> Judged {
        self.try_value(measurement).unwrap_or_else(|error| Judged {
            value: measurement.metric.value.clone(),
            ..Judged::error(self.bound, error)
        })
    }

    fn picked(&self, value: Value) -> Value {
        match &self.constraint.picker {
            Some(picker) if !value.is_null() => (picker.0)(&value),
            _ => value,
        }
    }

    fn try_value(&self, measurement: &Measurement) -> Result<Judged> {
        let Measurement { key, rows, metric, .. } = measurement;
        let (rows, value) = (*rows, self.picked(metric.value.clone()));
        let evidence =
            if self.constraint.picker.is_some() { RowEvidence::None } else { metric.evidence };
        let past = |window| {
            let points = self.bound.history.past(self.item, key, window, self.as_of)?.into_iter();
            Ok(points.map(|point| Point::new(point.at, self.picked(point.value))).collect())
        };
        let subject = Subject {
            value: &value,
            is_share: matches!(evidence, RowEvidence::Share { .. }),
            is_exact: metric.exact,
            environment: &self.bound.plan.settings().environment,
            as_text: self.constraint.metric.flag("as_text") == Some(true),
            now: self.as_of,
            past: &past,
        };
        let is_empty = value.is_null() || (rows == 0 && self.constraint.on_empty.is_some());
        // A null operand is an error in a formula, unless `on_empty` or a missing group explains it.
        let is_explained = self.constraint.on_empty.is_some()
            || is_empty_group(measurement)
            || (key.is_empty() && self.expected_metric.is_some_and(Measured::is_grouped));
        let mut finding = match &self.constraint.judgement {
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
            finding.text = self.nothing(rows, metric);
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
        let is_of_nothing = !is_empty && rows == 0 && self.table_rows == 0;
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
            redacted_text: None,
            offence,
            offenders,
            is_absent: false,
        })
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
