//! The four ways to judge a value.

use chrono::{DateTime, Utc};
use dq_core::names::{counted, excerpt};
use dq_core::text::{TextKind, read_like};
use dq_core::{Environment, Error, Result, Value};
use dq_repository::{Point, Window};

use super::evaluation::ValueResult;
use crate::anomaly::{Expectation, Sample};
use crate::assertion::Test;
use crate::baseline::Aggregate;
use crate::show::Shown;
use crate::{Anomaly, Assertion, Expected, FailIf, Outcome, syntax};

/// A value that is to be judged.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub(super) value: &'a Value,
    pub(super) is_share: bool,
    pub(super) is_exact: bool,
    pub(super) environment: &'a Environment,
    /// Whether text is ordered by its characters, whatever it holds.
    pub(super) as_text: bool,
    /// The time that its history is seen from.
    pub(super) now: DateTime<Utc>,
    /// Its earlier values, oldest first.
    pub(super) past: &'a dyn Fn(Window) -> Result<Vec<Point>>,
}

impl Subject<'_> {
    fn show(&self, bounds: &[&Value]) -> String {
        format!(
            "{}{}",
            if self.is_exact { "" } else { "≈" },
            Shown::new(self.value, self.is_share).beside(bounds)
        )
    }

    /// A result whose text is the value, then `words`.
    pub(super) fn found(&self, holds: bool, bounds: &[&Value], words: &str) -> ValueResult {
        let (outcome, shown) =
            (if holds { Outcome::Success } else { Outcome::Failure }, self.show(bounds));
        ValueResult { outcome, text: format!("{shown}{words}"), shown, ..ValueResult::default() }
    }

    fn waits(&self, why: &str) -> ValueResult {
        match self.value.is_nan() {
            true => self.found(false, &[], ", expected a number"),
            false => ValueResult {
                outcome: Outcome::Skipped,
                ..self.found(true, &[], &format!("; {why}"))
            },
        }
    }

    fn waits_for(&self, needed: usize, there: usize) -> ValueResult {
        let (needed, more) = (counted(needed as u64, "earlier run"), needed - there);
        self.waits(&format!(
            "too little history: it needs {needed} and has {there}, so {more} more"
        ))
    }

    /// Earlier values from before a column changed its type are a baseline only if they can be read
    /// as the kind that it has now.
    fn earlier(&self, window: Window) -> Result<Vec<Point>> {
        let mut points = if window.limit == Some(0) { Vec::new() } else { (self.past)(window)? };
        for point in &mut points {
            if matches!(point.value, Value::Text(_) | Value::Date(_))
                && point.value.kind() != self.value.kind()
                && let Some(alike) =
                    read_like(self.value, &point.value.to_string(), self.environment.timezone)
            {
                point.value = alike;
            }
        }
        points.retain(|point| point.value.kind() == self.value.kind());
        Ok(points)
    }

    fn values(&self, window: Window) -> Result<Vec<Value>> {
        Ok(self.earlier(window)?.into_iter().map(|point| point.value).collect())
    }

    /// The value that text holds, if `assertion` orders it against a number, a time or a duration.
    fn held_value(&self, assertion: &Assertion) -> Result<Option<Value>> {
        let Value::Text(text) = self.value else { return Ok(None) };
        if self.as_text || assertion.is_equality() {
            return Ok(None);
        }
        let mut kind = assertion.kind_of_bounds(self.environment);
        if kind.is_none() && assertion.lookback() > 0 {
            let past = (self.past)(Window::last(assertion.lookback()))?;
            let mut past = past.iter().map(|point| point.value.to_string());
            kind = TextKind::of(text).or_else(|| past.find_map(|text| TextKind::of(&text)));
        }
        let Some(kind) = kind else { return Ok(None) };
        let value = kind.read(text, self.environment.timezone).ok_or_else(|| {
            Error::Invalid(format!(
                "the value {} is not {}, so it cannot be ordered against its bound",
                dq_analyzers::internal::quote_text(&excerpt(text)),
                kind.description()
            ))
        })?;
        // A month stays text.
        Ok(Some(value).filter(|value| !matches!(value, Value::Text(_))))
    }

    /// `assertion` with its bounds worked out, given the `past` values that it needs.
    pub(super) fn test(&self, assertion: &Assertion, past: &[Value]) -> Result<Test<Value>> {
        let test = assertion.resolve(self.value, past, self.environment)?;
        let is_above_all =
            |bound: &&Value| bound.compare(&Value::Integer(1)).is_some_and(|order| order.is_gt());
        if self.is_share
            && assertion.lookback() == 0
            && let Some(bound) = test.bounds().into_iter().find(is_above_all)
        {
            return Err(Error::Invalid(format!(
                "a share is at most 1, so it cannot be judged against {bound}; did you mean {bound}%?"
            )));
        }
        Ok(test)
    }

    pub(super) fn by_assertion(&self, assertion: &Assertion) -> Result<ValueResult> {
        if let Some(value) = self.held_value(assertion)? {
            return Subject { value: &value, ..*self }.by_assertion(assertion);
        }
        let (lookback, is_whole) =
            (assertion.lookback(), matches!(self.value, Value::List(_) | Value::Record(_)));
        if lookback > 0 && is_whole {
            return Err(Error::Invalid(format!(
                "the value is {}; use `pick` to judge one part of it",
                self.value.kind()
            )));
        }
        let past = self.values(Window::last(lookback))?;
        if past.len() < lookback {
            if let Some(fixed) = assertion.fixed_half() {
                let result = self.by_assertion(&fixed)?;
                if result.outcome == Outcome::Failure {
                    return Ok(result);
                }
            }
            return Ok(self.waits_for(lookback, past.len()));
        }
        let test = self.test(assertion, &past)?;
        // A bound that the user wrote is shown whole, and one from history is rounded.
        let wanted = test.describe(|bound| {
            Shown::new(bound, self.is_share).beside(&[if lookback > 0 {
                self.value
            } else {
                bound
            }])
        });
        let crossed = if test.is_crossed() { ", which no value is" } else { "" };
        let found = self.found(
            test.holds(self.value),
            &test.bounds(),
            &format!(", expected {}{crossed}", wanted.trim_start_matches("= ")),
        );
        Ok(ValueResult {
            is_upper_limit: test.is_upper_limit(self.value),
            range: test.range(),
            test: Some(test),
            ..found
        })
    }

    /// `measured` is the expected value, where that is the rows in scope or another metric.
    pub(super) fn by_fail_if(&self, fail_if: &FailIf, measured: Value) -> Result<ValueResult> {
        let has_baseline =
            fail_if.lookback() > 0 || matches!(fail_if.expected, Expected::Average(_));
        if has_baseline && self.value.to_float().is_none() {
            return Err(Error::Invalid(format!(
                "the actual value is {}, so `{}` cannot be worked out",
                self.value.kind(),
                fail_if.formula
            )));
        }
        let past = self.values(Window::last(fail_if.lookback()))?;
        if past.len() < fail_if.lookback() {
            return Ok(self.waits_for(fail_if.lookback(), past.len()));
        }
        let expected = match &fail_if.expected {
            Expected::Fixed(number) => {
                syntax::bound(number)?.with_history(&past)?.number(self.environment)?
            }
            Expected::Average(average) => match &self
                .values(average.window(self.now, self.environment.timezone))?[..]
            {
                [] => return Ok(self.waits(&format!(
                    "no baseline yet: `{average}` needs 1 earlier run in its window and has none"
                ))),
                values => Aggregate::Mean.of(values)?,
            },
            _ => measured,
        };
        let (is_bad, sum) = fail_if.evaluate(self.value, &expected, &past, self.environment)?;
        let (text, is_upper_limit) =
            (format!("{}: {sum}", fail_if.formula), fail_if.is_upper_limit(self.value, &expected));
        Ok(ValueResult { text, is_upper_limit, expected, ..self.found(!is_bad, &[], "") })
    }

    pub(super) fn by_anomaly(&self, anomaly: &Anomaly) -> Result<ValueResult> {
        let sample = |at: DateTime<Utc>, value: &Value| {
            Some(Sample {
                at: at.with_timezone(&self.environment.timezone),
                value: value.to_float()?,
            })
        };
        let now = sample(self.now, self.value);
        let now = now.ok_or_else(|| {
            Error::Invalid(format!(
                "the value is {}, but `anomaly` needs a number",
                self.value.kind()
            ))
        })?;
        if now.value.is_nan() {
            return Ok(self.found(false, &[], ", expected a number"));
        }
        let past = self.earlier(Window::last(anomaly.lookback()))?;
        let past: Vec<_> = past.iter().filter_map(|point| sample(point.at, &point.value)).collect();
        let (low, high, is_normal) = match anomaly.expect(&past, now) {
            Expectation::Needs(runs) => return Ok(self.waits_for(runs, past.len())),
            Expectation::Range { low, high, is_normal } => (low, high, is_normal),
        };
        let range = [low, high].map(|end| end.is_finite().then_some(end));
        let [low, high] = range.map(|end| match self.value {
            Value::Duration(_) => end.map(|seconds| Value::Duration((seconds * 1e9) as i128)),
            _ => end.map(Value::Float),
        });
        let show = |end: &Value| Shown::new(end, self.is_share).beside(&[self.value]);
        let wanted = match (&low, &high) {
            (Some(low), Some(high)) if low == high => show(low),
            (Some(low), Some(high)) => format!("between {} and {}", show(low), show(high)),
            (Some(low), None) => format!(">= {}", show(low)),
            (None, Some(high)) => format!("<= {}", show(high)),
            (None, None) => "any value".to_owned(),
        };
        let bounds: Vec<_> = low.iter().chain(&high).collect();
        let is_upper_limit = range[1].is_some_and(|high| now.value > high);
        Ok(ValueResult {
            range,
            is_upper_limit,
            ..self.found(
                is_normal,
                &bounds,
                &format!(", expected {wanted} ({})", anomaly.strategy()),
            )
        })
    }
}
