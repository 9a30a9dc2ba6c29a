//! What a run leaves in the repository, and what it changed since the run before.

use std::collections::HashMap;
use std::hash::Hash;

use dq_analyzers::{Measurement, MetricSpec};
use dq_core::Value;
use dq_repository::{Run, StoredMetric, Verdict};

use super::basis::Basis;
use super::bind::BoundSuite;
use super::evaluation::Evaluation;
use super::history;
use super::item::Item;
use super::retry::Retries;
use crate::assertion::Test;
use crate::{Change, CheckResult, ConstraintResult, Outcome, Report};

/// The values that were measured, which a constraint that could not be judged may have too.
pub(super) fn metrics(
    bound: &BoundSuite,
    evaluations: &[Evaluation],
    retries: &Retries,
) -> Vec<StoredMetric> {
    let mut metrics = Vec::new();
    for (item, evaluation) in bound.items.iter().zip(evaluations) {
        if evaluation.max_listed.is_some() {
            continue;
        }
        // A group that is absent is remembered only for as long as that is a failure.
        let parts = evaluation
            .parts
            .iter()
            .filter(|(_, judged)| !judged.is_absent || judged.outcome == Outcome::Failure);
        metrics.extend(stored(bound, &item.constraint.metric, parts.map(|(part, _)| part)));
        if let Some(expected) = item.metrics.iter().find_map(|metrics| metrics.expected.as_ref()) {
            metrics.extend(stored(bound, &expected.spec, evaluation.expected.iter()));
        }
    }
    for metric in &mut metrics {
        metric.retry_of = retries.get(&metric.series).copied();
    }
    metrics
}

fn stored<'a>(
    bound: &BoundSuite,
    spec: &MetricSpec,
    measurements: impl Iterator<Item = &'a Measurement>,
) -> Vec<StoredMetric> {
    let series = history::series(&bound.verification, spec);
    let settings = Basis::of(&bound.verification, &series).stored();
    let stored = |measurement: &Measurement| {
        let mut stored =
            StoredMetric::new(series.clone(), measurement.rows, measurement.metric.clone());
        stored.settings = settings.clone();
        stored.group = spec.group_by.iter().cloned().zip(measurement.key.iter().cloned()).collect();
        stored
    };
    measurements.map(stored).collect()
}

/// The operator and the bounds of an assertion, with history filled in.
pub(super) fn test_of(item: &Item, evaluation: &Evaluation) -> Option<Test<Value>> {
    evaluation.results().next().filter(|_| item.constraint.metric.group_by.is_empty())?.test.clone()
}

/// `tests` has the metric and the test of each of the suite's results. Also fills in what changed.
pub(super) fn run(
    bound: &BoundSuite,
    report: &mut Report,
    metrics: Vec<StoredMetric>,
    tests: Vec<(&str, Option<Test<Value>>)>,
) -> Run {
    let (mut run, mut tests) = (Run::new(bound.history.key.clone()), tests.into_iter());
    (run.status, run.rows, run.seconds) =
        (report.status().to_string(), report.rows, report.elapsed.as_secs_f64());
    run.metrics = metrics;
    for (check, result) in report.results() {
        let (metric, test) = tests.next().unwrap_or((&result.metric, None));
        run.verdicts.push(verdict(check, result, metric, test));
    }
    compare(report, &mut run, bound.history.previous.as_ref());
    run
}

fn verdict(
    check: &CheckResult,
    result: &ConstraintResult,
    metric: &str,
    test: Option<Test<Value>>,
) -> Verdict {
    let mut stored = Verdict::default();
    (stored.check, stored.level) = (check.name.clone(), check.level.to_string());
    (stored.rule, stored.name, stored.metric) =
        (result.rule.clone(), result.name.clone(), metric.to_owned());
    (stored.status, stored.judged) = (result.outcome.to_string(), result.judged);
    (stored.actual, stored.expected, stored.range) =
        (result.value.clone(), result.expected.clone(), result.range);
    (stored.failing_rows, stored.message) = (result.failing_rows, result.message.clone());
    stored.formula = result.anomaly.as_ref().map(|anomaly| anomaly.strategy().to_owned());
    (stored.operator, stored.threshold) = match (&result.fail_if, test) {
        (Some(fail_if), _) => {
            stored.formula = Some(fail_if.formula.to_string());
            (Some(fail_if.operator.to_string()), Some(fail_if.threshold.to_string()))
        }
        (None, Some(Test::Compare(operator, bound))) => {
            stored.expected = bound;
            (Some(operator.to_string()), Some(stored.expected.to_string()))
        }
        (None, Some(Test::Between { low, high, is_negated })) => (
            Some(if is_negated { "not between" } else { "between" }.to_owned()),
            Some(format!("{low} and {high}")),
        ),
        (None, None) => (None, None),
    };
    stored
}

/// Fills in since when each result has failed, in `report` and in its `run`.
fn compare(report: &mut Report, run: &mut Run, previous: Option<&Run>) {
    // Several constraints may judge one metric. Those that keep their rule pair off first, so that
    // the rest are the ones whose thresholds were tuned.
    let mut earlier: Vec<_> = previous.iter().flat_map(|run| &run.verdicts).map(Some).collect();
    let mut counterparts = vec![None; run.verdicts.len()];
    for must_be_same in [true, false] {
        let mut unpaired: HashMap<_, Vec<_>> = HashMap::new();
        for then in earlier.iter_mut().rev() {
            if let Some(verdict) = *then {
                unpaired.entry(likeness(verdict, must_be_same)).or_default().push(then);
            }
        }
        for (verdict, counterpart) in run
            .verdicts
            .iter()
            .zip(&mut counterparts)
            .filter(|(_, counterpart)| counterpart.is_none())
        {
            let then = unpaired.get_mut(&likeness(verdict, must_be_same)).and_then(Vec::pop);
            *counterpart = then.and_then(Option::take).map(|then| then.failing_since);
        }
    }
    let results = report.checks.iter_mut().flat_map(|check| &mut check.constraints);
    for ((result, verdict), since) in
        results.zip(&mut run.verdicts).zip(counterparts.into_iter().map(Option::flatten))
    {
        let fails = result.outcome >= Outcome::Failure;
        verdict.failing_since = fails.then(|| since.unwrap_or(run.key.at));
        result.change = match since {
            Some(since) if fails => Some(Change::FailingSince(since)),
            None if fails => Some(Change::New),
            Some(_) if result.outcome == Outcome::Success && result.judged => Some(Change::Fixed),
            _ => None,
        };
    }
}

/// What two verdicts must share to be of one constraint.
fn likeness(verdict: &Verdict, with_rule: bool) -> impl Hash + Eq {
    (&verdict.check, &verdict.metric, with_rule.then_some((&verdict.rule, &verdict.name)))
}
