//! DolphinScheduler's way of judging: a formula of the actual and an expected value, and a condition
//! on its outcome that describes bad data.

use std::fmt;
use std::str::FromStr;

use bigdecimal::{BigDecimal, Zero};
use dq_analyzers::MetricSpec;
use dq_core::{Comparison, Environment, Error, Result, Value};

use crate::assertion::{Bound, Test};
use crate::baseline::Average;
use crate::show::Shown;

/// The constraint fails when `formula` of the two values meets the condition.
#[derive(Debug, Clone, PartialEq)]
pub struct FailIf {
    pub(crate) formula: Formula,
    pub(crate) expected: Expected,
    pub(crate) operator: Comparison,
    pub(crate) threshold: Bound,
}

/// How the actual and the expected value are combined. The outcome is signed and never rounded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Formula {
    /// `expected - actual`
    Shortfall,
    /// `actual - expected`
    Excess,
    /// `actual / expected`, as a percentage.
    Ratio,
    /// `(expected - actual) / expected`, as a percentage.
    RelativeShortfall,
}

/// What the actual value is compared with.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Expected {
    /// A number, as written. It may be a variable, or arithmetic on history such as `avg(last(7))`.
    Fixed(String),
    /// The mean of the metric's own earlier values.
    Average(Average),
    /// The rows in the constraint's scope.
    SourceRows,
    /// The rows of a dataset.
    TargetRows {
        /// Default: `target`, or the only dataset.
        target: Option<String>,
        /// A filter on it.
        filter: Option<String>,
    },
    /// Another metric, usually of another dataset.
    Metric(MetricSpec),
}

const FORMULAS: [(&str, Formula); 4] = [
    ("expected - actual", Formula::Shortfall),
    ("actual - expected", Formula::Excess),
    ("actual / expected", Formula::Ratio),
    ("(expected - actual) / expected", Formula::RelativeShortfall),
];

impl Formula {
    pub(crate) fn is_percentage(self) -> bool {
        matches!(self, Self::Ratio | Self::RelativeShortfall)
    }
}

impl FromStr for Formula {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bare = |text: &str| text.to_lowercase().replace(' ', "");
        let found = FORMULAS.iter().find(|(spelling, _)| bare(spelling) == bare(text));
        found.map(|(_, formula)| *formula).ok_or_else(|| {
            Error::Invalid(format!(
                "there is no formula `{text}`; the choices are {}",
                dq_core::names::list(&FORMULAS.map(|(spelling, _)| spelling))
            ))
        })
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            FORMULAS
                .iter()
                .find(|(_, formula)| formula == self)
                .map_or("", |(spelling, _)| spelling),
        )
    }
}

impl FailIf {
    /// The formula.
    pub fn formula(&self) -> Formula {
        self.formula
    }

    /// The operator and the threshold, such as `> 0`.
    pub fn condition(&self) -> String {
        format!("{} {}", self.operator, self.threshold)
    }

    /// Whether a larger actual value is the worse one.
    pub(crate) fn is_upper_limit(&self, actual: &Value, expected: &Value) -> bool {
        let rises = matches!(self.formula, Formula::Excess | Formula::Ratio);
        match self.operator {
            Comparison::Greater | Comparison::GreaterOrEqual => rises,
            Comparison::Less | Comparison::LessOrEqual => !rises,
            Comparison::NotEqual => {
                Test::Compare(Comparison::Equal, expected.clone()).is_upper_limit(actual)
            }
            Comparison::Equal => false,
        }
    }

    /// Whether the formula can be worked out with this expected value.
    pub(crate) fn can_use(&self, expected: &Value) -> bool {
        expected.to_float().is_some_and(|number| number != 0.0 || !self.formula.is_percentage())
    }

    /// Whether the data is bad, and the arithmetic that says so.
    pub(crate) fn evaluate(
        &self,
        actual: &Value,
        expected: &Value,
        past: &[Value],
        environment: &Environment,
    ) -> Result<(bool, String)> {
        for (role, value) in [("actual", actual), ("expected", expected)] {
            if value.to_float().is_none() {
                return Err(Error::Invalid(format!(
                    "the {role} value is {}, so `{}` cannot be worked out",
                    value.kind(),
                    self.formula
                )));
            }
        }
        if self.formula.is_percentage()
            && expected.to_decimal().is_some_and(|expected| expected.is_zero())
        {
            return Err(Error::Invalid(format!(
                "the expected value is 0, so `{}` divides by zero",
                self.formula
            )));
        }
        let outcome = match actual.to_decimal().zip(expected.to_decimal()) {
            Some((actual, expected)) => {
                Value::exact(self.apply(actual, expected, BigDecimal::from(100)).normalized())
            }
            None => actual
                .to_float()
                .zip(expected.to_float())
                .map(|(actual, expected)| self.apply(actual, expected, 100.0))
                .into(),
        };
        let threshold = self.threshold.with_history(past)?;
        let threshold = match threshold.evaluate(environment)? {
            Value::Text(text) if self.formula.is_percentage() => {
                Bound::Literal(text.trim_end_matches('%').to_owned()).number(environment)?
            }
            _ => threshold.number(environment)?,
        };
        if threshold.is_nan() {
            return Err(Error::Invalid("the threshold cannot be NaN".into()));
        }
        // A duration counts as its seconds.
        let threshold = threshold.to_decimal().map_or(threshold, Value::exact);
        let is_bad =
            outcome.is_nan() || Test::Compare(self.operator, threshold.clone()).holds(&outcome);

        let (a, e) =
            (Shown::plain(actual).beside(&[expected]), Shown::plain(expected).beside(&[actual]));
        let e = if e.starts_with('-') { format!("({e})") } else { e };
        let (sum, unit) = match self.formula {
            Formula::Shortfall => (format!("{e} - {a}"), ""),
            Formula::Excess => (format!("{a} - {e}"), ""),
            Formula::Ratio => (format!("{a} / {e}"), "%"),
            Formula::RelativeShortfall => (format!("({e} - {a}) / {e}"), "%"),
        };
        let (result, link) =
            (Shown::plain(&outcome).beside(&[&threshold]), if is_bad { "" } else { ", not" });
        Ok((is_bad, format!("{sum} = {result}{unit}{link} {} {threshold}{unit}", self.operator)))
    }

    /// Multiplies before it divides, so that 7 of 25 is exactly 28.
    fn apply<N>(&self, actual: N, expected: N, hundred: N) -> N
    where
        N: Clone
            + std::ops::Sub<Output = N>
            + std::ops::Mul<Output = N>
            + std::ops::Div<Output = N>,
    {
        match self.formula {
            Formula::Shortfall => expected - actual,
            Formula::Excess => actual - expected,
            Formula::Ratio => hundred * actual / expected,
            Formula::RelativeShortfall => hundred * (expected.clone() - actual) / expected,
        }
    }
}
