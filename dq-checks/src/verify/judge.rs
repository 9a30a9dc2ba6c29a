//! Judging measurements.

use dq_analyzers::{Example, Measurement, Offence, States};
use dq_core::{Environment, Error, Metric, Result, RowCount, RowEvidence, Value};

use super::bind::{Bound, Item, Metrics};
use crate::assertion::Test;
use crate::constraint::Judgement;
use crate::show::Shown;
use crate::{Constraint, Expected, OnEmpty, Outcome, syntax};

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
    pub(super) text: String,
    /// More words, such as the commonest repeated keys.
    pub(super) details: Vec<String>,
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

    fn only(judged: Judged) -> Self {
        Self { instead: Some(judged), ..Self::default() }
    }
}

impl Judged {
    pub(super) fn error(error: &Error) -> Self {
        Self { outcome: Outcome::Error, text: error.to_string(), ..Self::default() }
    }
}

/// Only what makes the whole run void is an error here.
pub(super) fn item(
    bound: &Bound,
    item: &Item,
    states: &States,
    table_rows: u64,
) -> Result<Verdict> {
    let judged =
        item.metrics.clone().and_then(|metrics| measured(bound, item, metrics, states, table_rows));
    match judged {
        Err(error @ (Error::Provisional | Error::Cancelled)) => Err(error),
        Err(error) => Ok(Verdict::only(Judged::error(&error))),
        Ok(verdict) => Ok(verdict),
    }
}

fn measured(
    bound: &Bound,
    item: &Item,
    metrics: Metrics,
    states: &States,
    table_rows: u64,
) -> Result<Verdict> {
    let plan = &bound.plan;
    let judge = Judge::new(bound, item, states, table_rows)?;
    let measurements = plan.measure(metrics.actual, states)?;
    if measurements.is_empty() {
        return Ok(Verdict::only(judge.value(&Metric::new(Value::Null), 0)));
    }
    let mut verdict = Verdict::default();
    for measurement in measurements {
        let mut judged = judge.value(&measurement.metric, measurement.rows);
        if !plan.has_offenders(metrics.actual) {
            judged.offence = None;
        }
        if judged.outcome == Outcome::Failure {
            judged.details.extend(plan.explain_failure(metrics.actual, &measurement, states)?);
        }
        verdict.parts.push((measurement, judged));
    }
    Ok(verdict)
}

pub(super) struct Judge<'a> {
    constraint: &'a Constraint,
    environment: &'a Environment,
    /// The value of an expected metric.
    expected: Option<Value>,
    table_rows: u64,
}

/// What a judgement says beyond pass or fail.
#[derive(Default)]
struct Finding {
    holds: bool,
    text: String,
    test: Option<Test<Value>>,
    is_upper_limit: bool,
}

impl<'a> Judge<'a> {
    pub(super) fn new(
        bound: &'a Bound,
        item: &'a Item,
        states: &States,
        table_rows: u64,
    ) -> Result<Self> {
        let expected = item
            .metrics
            .clone()?
            .expected
            .map(|metric| bound.plan.measure(metric, states))
            .transpose()?;
        let expected = expected.and_then(|mut whole| whole.pop()).map(|whole| whole.metric.value);
        Ok(Self {
            constraint: &item.constraint,
            environment: &bound.plan.settings().environment,
            expected,
            table_rows,
        })
    }

    pub(super) fn value(&self, metric: &Metric, rows: u64) -> Judged {
        self.try_value(metric, rows)
            .unwrap_or_else(|error| Judged { value: metric.value.clone(), ..Judged::error(&error) })
    }

    fn try_value(&self, metric: &Metric, rows: u64) -> Result<Judged> {
        let (value, evidence) = match &self.constraint.picker {
            Some(picker) if !metric.value.is_null() => {
                ((picker.0)(&metric.value), RowEvidence::None)
            }
            _ => (metric.value.clone(), metric.evidence),
        };
        let is_share = matches!(evidence, RowEvidence::Share { .. });
        let mut judged = Judged {
            outcome: Outcome::Success,
            value,
            details: Vec::from_iter(metric.detail.clone()),
            ..Judged::default()
        };
        let show = |value: &Value, bounds: &[&Value]| {
            format!(
                "{}{}",
                if metric.exact { "" } else { "≈" },
                Shown::new(value, is_share).beside(bounds)
            )
        };
        judged.shown = show(&judged.value, &[]);

        let is_empty = judged.value.is_null() || (rows == 0 && self.constraint.on_empty.is_some());
        let finding = match &self.constraint.judgement {
            None => Finding {
                holds: true,
                text: if is_empty { self.nothing(rows) } else { judged.shown.clone() },
                ..Finding::default()
            },
            Some(Judgement::FailIf(fail_if)) if !is_empty || self.constraint.on_empty.is_none() => {
                judged.expected = match &fail_if.expected {
                    Expected::Fixed(number) => syntax::bound(number)?.number(self.environment)?,
                    Expected::SourceRows => rows.into(),
                    _ => self.expected.clone().unwrap_or_default(),
                };
                let (is_bad, sum) =
                    fail_if.evaluate(&judged.value, &judged.expected, self.environment)?;
                let is_upper_limit = fail_if.is_upper_limit(&judged.value, &judged.expected);
                Finding {
                    holds: !is_bad,
                    text: format!("{}: {sum}", fail_if.formula),
                    test: None,
                    is_upper_limit,
                }
            }
            Some(Judgement::Assert(assertion)) => {
                let test = assertion.resolve(&judged.value, self.environment)?;
                let is_above_all = |bound: &&Value| {
                    bound.compare(&Value::Integer(1)).is_some_and(|order| order.is_gt())
                };
                if let Some(bound) =
                    test.bounds().into_iter().find(is_above_all).filter(|_| is_share)
                {
                    return Err(Error::Invalid(format!(
                        "a share is at most 1, so it cannot be judged against {bound}; did you mean {bound}%?"
                    )));
                }
                judged.shown = show(&judged.value, &test.bounds());
                let wanted = test.describe(|bound| Shown::new(bound, is_share).beside(&[bound]));
                let text =
                    format!("{}, expected {}", judged.shown, wanted.trim_start_matches("= "));
                Finding {
                    holds: test.holds(&judged.value),
                    text,
                    is_upper_limit: test.is_upper_limit(&judged.value),
                    test: Some(test),
                }
            }
            Some(Judgement::Satisfies(description, assertion)) if !is_empty => {
                let holds = !judged.value.is_nan() && (assertion.0)(&judged.value);
                Finding {
                    holds,
                    text: format!("{}, expected: {description}", judged.shown),
                    ..Finding::default()
                }
            }
            Some(_) => Finding::default(),
        };

        judged.text = finding.text.clone();
        judged.details.extend(metric.objection.clone());
        if self.constraint.judgement.is_some() {
            let is_filtered_out =
                rows == 0 && self.table_rows > 0 && self.constraint.metric.filter.is_some();
            judged.outcome = match self.constraint.on_empty {
                _ if metric.objection.is_some() => Outcome::Failure,
                _ if !is_empty => {
                    if finding.holds {
                        Outcome::Success
                    } else {
                        Outcome::Failure
                    }
                }
                Some(OnEmpty::Pass) => Outcome::Success,
                Some(OnEmpty::Skip) => Outcome::Skipped,
                None if is_filtered_out => Outcome::Skipped,
                Some(OnEmpty::Fail) | None => Outcome::Failure,
            };
            if is_empty {
                judged.text = self.nothing(rows);
            }
        }
        if !is_empty
            && rows == 0
            && self.table_rows == 0
            && self.constraint.metric.dataset.is_none()
        {
            judged.details.push("the table is empty".into());
        }
        (judged.offence, judged.offenders) = offence(evidence, &finding, judged.outcome);
        Ok(judged)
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
fn offence(
    evidence: RowEvidence,
    finding: &Finding,
    outcome: Outcome,
) -> (Option<Offence>, Option<RowCount>) {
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
            let known = (bound.is_some() && outcome != Outcome::Failure).then(RowCount::default);
            (bound.map(|(operator, bound)| Offence::Beyond(operator, bound)), known)
        }
        _ => (None, None),
    }
}
