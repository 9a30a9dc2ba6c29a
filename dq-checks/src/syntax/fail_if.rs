//! Parsing the condition and the fixed expected value of a `fail_if`.

use dq_core::{Error, Result, Value};

use super::bounds::{assertion, bound};
use crate::assertion::{Assertion, Bound, Test};
use crate::fail_if::{Expected, FailIf, Formula};

impl FailIf {
    /// `condition` is an operator and a threshold, such as `> 0`. In a percentage formula `> 2` and
    /// `> 2%` are the same.
    pub fn new(formula: Formula, expected: Expected, condition: &str) -> Result<Self> {
        let Assertion(Test::Compare(operator, threshold)) = assertion(condition)? else {
            return Err(Error::Invalid(
                "`is` needs one operator and a threshold, as in \"> 0\"".into(),
            ));
        };
        let threshold = match threshold.to_string().strip_suffix('%') {
            Some(percent) if formula.is_percentage() && Value::number(percent).is_some() => {
                bound(percent)?
            }
            _ if threshold.to_string().contains('%') => {
                return Err(Error::Invalid(format!(
                    "`{formula}` is not a percentage, so its threshold cannot be {threshold}"
                )));
            }
            _ => threshold,
        };
        if let Expected::Fixed(number) = &expected {
            bound(number)?;
        }
        Ok(Self { formula, expected, operator, threshold })
    }

    /// The earlier runs that its bounds need.
    pub(crate) fn lookback(&self) -> usize {
        let fixed =
            if let Expected::Fixed(number) = &self.expected { bound(number).ok() } else { None };
        fixed.iter().chain([&self.threshold]).map(Bound::lookback).max().unwrap_or(0)
    }
}
