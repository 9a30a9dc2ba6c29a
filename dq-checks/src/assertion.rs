//! Comparisons of a value with bounds.

use std::fmt;

use bigdecimal::{BigDecimal, ToPrimitive, Zero};
use dq_core::text::{TextKind, read_like};
use dq_core::{Comparison, Environment, Error, Result, Value, text};

use crate::baseline::Aggregate;

/// Such as `>= 98%` or `between 20 and 500`. It is made by parsing.
#[derive(Debug, Clone, PartialEq)]
pub struct Assertion(pub(crate) Test<Bound>);

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Test<B> {
    Compare(Comparison, B),
    Between { low: B, high: B, is_negated: bool },
}

/// An expression that gives a bound.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Bound {
    /// A number, a percentage or a duration, as written.
    Literal(String),
    /// Read in the type of the value. It may hold variables.
    Text(String),
    Variable(String),
    Negated(Box<Bound>),
    Parenthesised(Box<Bound>),
    Arithmetic(Box<Bound>, char, Box<Bound>),
    /// Such as `avg(last(7))`. `last(1)` needs no aggregate.
    Past(Option<Aggregate>, usize),
    /// The value of such an aggregate, once history is filled in.
    Known(Value),
}

/// Reads a number, a percentage or a duration.
pub(crate) fn literal(text: &str) -> Option<Value> {
    let text = text.trim().replace('_', "");
    match text.strip_suffix('%') {
        Some(percent) => Some(Value::exact(
            (Value::number(percent)?.to_decimal()? / BigDecimal::from(100)).normalized(),
        )),
        None => Value::number(&text).or_else(|| text::duration(&text).map(Value::Duration)),
    }
}

impl Bound {
    pub(crate) fn evaluate(&self, environment: &Environment) -> Result<Value> {
        match self {
            Self::Literal(text) => literal(text).ok_or_else(|| {
                Error::Invalid(format!("`{text}` is not a number, a percentage or a duration"))
            }),
            Self::Text(text) => Ok(Value::Text(environment.fill(text)?)),
            Self::Variable(name) => Ok(environment.var(name)?.into()),
            Self::Known(value) => Ok(value.clone()),
            Self::Past(..) => Err(Error::Invalid(format!("`{self}` needs history"))),
            Self::Parenthesised(inner) => inner.evaluate(environment),
            Self::Negated(inner) => match inner.number(environment)? {
                Value::Float(float) => Ok(Value::Float(-float)),
                other => arithmetic(&other, '*', &Value::Integer(-1)),
            },
            Self::Arithmetic(left, operator, right) => {
                arithmetic(&left.number(environment)?, *operator, &right.number(environment)?)
            }
        }
    }

    /// The number of earlier runs that it needs.
    pub(crate) fn lookback(&self) -> usize {
        match self {
            Self::Past(_, runs) => *runs,
            Self::Negated(inner) | Self::Parenthesised(inner) => inner.lookback(),
            Self::Arithmetic(left, _, right) => left.lookback().max(right.lookback()),
            _ => 0,
        }
    }

    /// The baseline that this is a multiple of, as `avg(last(7)) * 0.8` is.
    fn multiplied_baseline(&self) -> Option<&Self> {
        match self {
            Self::Past(..) => Some(self),
            Self::Negated(inner) | Self::Parenthesised(inner) => inner.multiplied_baseline(),
            Self::Arithmetic(left, '*' | '/', right) if right.lookback() == 0 => {
                left.multiplied_baseline()
            }
            Self::Arithmetic(left, '*', right) if left.lookback() == 0 => {
                right.multiplied_baseline()
            }
            Self::Arithmetic(left, '+' | '-', right) => left
                .multiplied_baseline()
                .filter(|baseline| right.multiplied_baseline() == Some(baseline)),
            _ => None,
        }
    }

    /// This with its history filled in. `past` is oldest first, and has at least its [lookback](Self::lookback).
    pub(crate) fn with_history(&self, past: &[Value]) -> Result<Self> {
        let given = |inner: &Self| inner.with_history(past).map(Box::new);
        Ok(match self {
            Self::Past(aggregate, runs) => {
                Self::Known(aggregate.unwrap_or(Aggregate::Max).of(&past[past.len() - runs..])?)
            }
            Self::Negated(inner) => Self::Negated(given(inner)?),
            Self::Parenthesised(inner) => Self::Parenthesised(given(inner)?),
            Self::Arithmetic(left, operator, right) => {
                Self::Arithmetic(given(left)?, *operator, given(right)?)
            }
            other => other.clone(),
        })
    }

    /// As [`evaluate`](Self::evaluate), reading text as a number or a duration.
    pub(crate) fn number(&self, environment: &Environment) -> Result<Value> {
        match self.evaluate(environment)? {
            Value::Text(text) => Self::Literal(text).evaluate(environment),
            number => Ok(number),
        }
    }

    /// The bound in a type that compares with `value`.
    fn against(&self, value: &Value, environment: &Environment) -> Result<Value> {
        let bound = match self.evaluate(environment)? {
            Value::Text(text) => read_like(value, &text, environment.timezone)
                .or_else(|| literal(&text))
                .unwrap_or(Value::Text(text)),
            other => other,
        };
        if bound.is_nan() {
            return Err(Error::Invalid(format!("the bound {self} is NaN, which bounds nothing")));
        }
        let advice = match value {
            _ if value.is_null() || value.compare(&bound).is_some() => return Ok(bound),
            Value::List(_) | Value::Record(_) => "use `pick` to judge one part of it",
            Value::Date(_) => "write a date such as '2024-01-31'",
            Value::Timestamp(_) => "write a time such as '2024-01-31 14:30:00'",
            Value::Time(_) => "write a time of day such as '14:30:00'",
            Value::Duration(_) => "write a duration such as 36h",
            Value::Text(_) => "declare the column's type under `types`",
            _ => "check the column's type",
        };
        Err(Error::Invalid(format!(
            "the value is {}, which cannot be compared with {self}; {advice}",
            value.kind()
        )))
    }
}

fn arithmetic(left: &Value, operator: char, right: &Value) -> Result<Value> {
    let invalid = || Error::Invalid(format!("cannot work out {left} {operator} {right}"));
    let (a, b) = left.to_decimal().zip(right.to_decimal()).ok_or_else(invalid)?;
    let result = match operator {
        '+' => a + b,
        '-' => a - b,
        '*' => a * b,
        _ if b.is_zero() => return Err(invalid()),
        _ => a / b,
    };
    match (matches!(left, Value::Duration(_)), operator, matches!(right, Value::Duration(_))) {
        (false, _, false) | (true, '/', true) => Ok(Value::exact(result.normalized())),
        (true, '+' | '-', true) | (true, '*' | '/', false) | (false, '*', true) => (result
            * BigDecimal::from(text::SECOND))
        .to_i128()
        .map(Value::Duration)
        .ok_or_else(invalid),
        _ => Err(invalid()),
    }
}

impl Assertion {
    /// The default of a ready-made check.
    pub(crate) fn is_one() -> Self {
        Self(Test::Compare(Comparison::Equal, Bound::Literal("1".into())))
    }

    /// The default of a query of bad rows.
    pub(crate) fn is_zero() -> Self {
        Self(Test::Compare(Comparison::Equal, Bound::Literal("0".into())))
    }

    /// The number of earlier runs that it needs.
    pub(crate) fn lookback(&self) -> usize {
        self.0.bounds().into_iter().map(Bound::lookback).max().unwrap_or(0)
    }

    /// Whether it is `=` or `!=`, which need no order.
    pub(crate) fn is_equality(&self) -> bool {
        matches!(&self.0, Test::Compare(operator, _) if operator.is_equality())
    }

    /// What its fixed bounds hold, unless that is plain text.
    pub(crate) fn kind_of_bounds(&self, environment: &Environment) -> Option<TextKind> {
        self.0.bounds().into_iter().find_map(|bound| match bound.evaluate(environment).ok()? {
            Value::Text(text) => TextKind::of(&text),
            Value::Duration(_) => Some(TextKind::Duration),
            _ => Some(TextKind::Number),
        })
    }

    /// The half of a `between` that can be judged with no history, if just one can.
    pub(crate) fn fixed_half(&self) -> Option<Self> {
        let Test::Between { low, high, is_negated: false } = &self.0 else { return None };
        match (low.lookback(), high.lookback()) {
            (0, 1..) => Some(Self(Test::Compare(Comparison::GreaterOrEqual, low.clone()))),
            (1.., 0) => Some(Self(Test::Compare(Comparison::LessOrEqual, high.clone()))),
            _ => None,
        }
    }

    /// The test with its bounds evaluated, in the type of `value`.
    pub(crate) fn resolve(
        &self,
        value: &Value,
        past: &[Value],
        environment: &Environment,
    ) -> Result<Test<Value>> {
        let resolve = |bound: &Bound| bound.with_history(past)?.against(value, environment);
        let (low, high, is_negated) = match &self.0 {
            Test::Compare(operator, bound) => return Ok(Test::Compare(*operator, resolve(bound)?)),
            Test::Between { low, high, is_negated } => (low, high, *is_negated),
        };
        let test = Test::Between { low: resolve(low)?, high: resolve(high)?, is_negated };
        if !test.is_crossed() || value.is_null() {
            return Ok(test);
        }
        // 0.8 times a negative average is above 1.2 times it, yet the range between them is meant.
        if let Some(baseline) = low.multiplied_baseline()
            && high.multiplied_baseline() == Some(baseline)
            && resolve(baseline)?.to_float().is_some_and(|baseline| baseline < 0.0)
        {
            return Ok(Test::Between { low: resolve(high)?, high: resolve(low)?, is_negated });
        }
        // Where history has moved one bound past the other, no value is between them. That is a
        // failure, but `not between` would pass having tested nothing.
        if self.lookback() > 0 && !is_negated {
            return Ok(test);
        }
        Err(Error::Invalid(format!(
            "the lower bound {} is above the upper bound {}",
            resolve(low)?,
            resolve(high)?
        )))
    }
}

impl<B> Test<B> {
    pub(crate) fn bounds(&self) -> Vec<&B> {
        match self {
            Self::Compare(_, bound) => vec![bound],
            Self::Between { low, high, .. } => vec![low, high],
        }
    }

    pub(crate) fn describe(&self, show: impl Fn(&B) -> String) -> String {
        match self {
            Self::Compare(operator, bound) => format!("{operator} {}", show(bound)),
            Self::Between { low, high, is_negated } => {
                format!(
                    "{}between {} and {}",
                    if *is_negated { "not " } else { "" },
                    show(low),
                    show(high)
                )
            }
        }
    }
}

impl Test<Value> {
    /// Whether its lower bound is above its upper one.
    pub(crate) fn is_crossed(&self) -> bool {
        let Self::Between { low, high, .. } = self else { return false };
        low.compare(high).is_some_and(|order| order.is_gt())
    }

    /// NaN fails every test.
    pub(crate) fn holds(&self, value: &Value) -> bool {
        let is = |operator: Comparison, bound: &Value| {
            value.compare(bound).is_some_and(|order| operator.holds(order))
        };
        !value.is_nan()
            && match self {
                Self::Compare(operator, bound) => is(*operator, bound),
                Self::Between { low, high, is_negated } => {
                    (is(Comparison::GreaterOrEqual, low) && is(Comparison::LessOrEqual, high))
                        != *is_negated
                }
            }
    }

    /// The least and the greatest value that pass, or that just fail.
    pub(crate) fn range(&self) -> [Option<f64>; 2] {
        [true, false]
            .map(|of_minimum| self.row_bound(of_minimum).and_then(|(_, bound)| bound.to_float()))
    }

    /// Whether it limits `value` from above, as `< 5` and `= 0` do.
    pub(crate) fn is_upper_limit(&self, value: &Value) -> bool {
        let is_above = |a: &Value, b: &Value| a.compare(b).is_some_and(|order| order.is_gt());
        match self {
            Self::Compare(Comparison::Less | Comparison::LessOrEqual, _) => true,
            Self::Compare(Comparison::Equal, bound) => {
                !is_above(bound, &Value::Integer(0)) || is_above(value, bound)
            }
            Self::Between { low, high, is_negated: false } => {
                is_above(value, high) || !is_above(low, &Value::Integer(0))
            }
            _ => false,
        }
    }

    /// The bound that every row must meet, where the assertion is on a minimum or a maximum.
    pub(crate) fn row_bound(&self, of_minimum: bool) -> Option<(Comparison, Value)> {
        let within = if of_minimum { Comparison::GreaterOrEqual } else { Comparison::LessOrEqual };
        let strictly = if of_minimum { Comparison::Greater } else { Comparison::Less };
        match self {
            Self::Compare(operator, bound) if *operator == strictly => {
                Some((strictly, bound.clone()))
            }
            Self::Compare(operator, bound) if [within, Comparison::Equal].contains(operator) => {
                Some((within, bound.clone()))
            }
            Self::Between { low, high, is_negated: false } => {
                Some((within, if of_minimum { low } else { high }.clone()))
            }
            _ => None,
        }
    }
}

impl fmt::Display for Assertion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.describe(Bound::to_string))
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Literal(text) => f.write_str(text),
            Self::Text(text) => f.write_str(&dq_analyzers::internal::quote_text(text)),
            Self::Variable(name) => write!(f, "${{var.{name}}}"),
            Self::Past(Some(aggregate), runs) => write!(f, "{aggregate}(last({runs}))"),
            Self::Past(None, runs) => write!(f, "last({runs})"),
            Self::Known(value) => write!(f, "{value}"),
            Self::Negated(inner) => write!(f, "-{inner}"),
            Self::Parenthesised(inner) => write!(f, "({inner})"),
            Self::Arithmetic(left, operator, right) => write!(f, "{left} {operator} {right}"),
        }
    }
}
