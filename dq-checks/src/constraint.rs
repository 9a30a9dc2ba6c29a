//! A metric and how to judge it.

use std::fmt;
use std::sync::Arc;

use dq_analyzers::MetricSpec;
use dq_core::Value;

use crate::anomaly::Anomaly;
use crate::assertion::Assertion;
use crate::fail_if::{Expected, FailIf};

/// A metric and how to judge it. A rule line and a mapping both parse to this.
#[derive(Debug, Clone, PartialEq)]
#[doc(alias = "rule", alias = "expectation")]
pub struct Constraint {
    pub(crate) metric: MetricSpec,
    pub(crate) judgement: Option<Judgement>,
    pub(crate) name: Option<String>,
    pub(crate) hint: Option<String>,
    pub(crate) on_empty: Option<OnEmpty>,
    pub(crate) quarantine: Option<bool>,
    pub(crate) for_each: Vec<String>,
    pub(crate) except: Vec<String>,
    pub(crate) picker: Option<Closure<Value>>,
    pub(crate) origin: SourceLine,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Judgement {
    Assert(Assertion),
    FailIf(Box<FailIf>),
    Anomaly(Anomaly),
    /// With its description.
    Satisfies(String, Closure<bool>),
}

/// The outcome of a constraint when it has nothing to measure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnEmpty {
    /// It succeeds.
    Pass,
    /// It fails.
    Fail,
    /// It is skipped.
    Skip,
}

/// The caller's function of a value. It equals only itself.
#[derive(Clone)]
pub(crate) struct Closure<T>(pub(crate) Arc<dyn Fn(&Value) -> T + Send + Sync>);

impl<T> PartialEq for Closure<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> fmt::Debug for Closure<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("closure")
    }
}

/// The file and line that a constraint was written on, which is no part of what it means.
#[derive(Debug, Clone, Default)]
pub(crate) struct SourceLine(pub(crate) Option<String>);

impl PartialEq for SourceLine {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Constraint {
    /// Measures `metric`. Unless it is a ready-made check, nothing judges it yet.
    pub fn new(metric: MetricSpec) -> Self {
        Self {
            metric,
            judgement: None,
            name: None,
            hint: None,
            on_empty: None,
            quarantine: None,
            for_each: Vec::new(),
            except: Vec::new(),
            picker: None,
            origin: SourceLine::default(),
        }
    }

    /// What it measures.
    pub fn metric(&self) -> &MetricSpec {
        &self.metric
    }

    /// Judges by `assertion`.
    pub fn assert(self, assertion: Assertion) -> Self {
        Self { judgement: Some(Judgement::Assert(assertion)), ..self }
    }

    /// Judges by a condition that describes bad data.
    pub fn fail_if(self, condition: FailIf) -> Self {
        Self { judgement: Some(Judgement::FailIf(Box::new(condition))), ..self }
    }

    /// Judges by how the value compares with its own history.
    pub fn anomaly(self, anomaly: Anomaly) -> Self {
        Self { judgement: Some(Judgement::Anomaly(anomaly)), ..self }
    }

    /// Whether judging it takes earlier runs.
    pub(crate) fn needs_history(&self) -> bool {
        match &self.judgement {
            Some(Judgement::Assert(assertion)) => assertion.lookback() > 0,
            Some(Judgement::FailIf(fail_if)) => {
                fail_if.lookback() > 0 || matches!(fail_if.expected, Expected::Average(_))
            }
            Some(Judgement::Anomaly(anomaly)) => anomaly.lookback() > 0,
            _ => false,
        }
    }

    /// Judges by a closure, which is never called with null or NaN.
    pub fn satisfies(
        self,
        description: impl Into<String>,
        assertion: impl Fn(&Value) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self {
            judgement: Some(Judgement::Satisfies(description.into(), Closure(Arc::new(assertion)))),
            ..self
        }
    }

    /// Judges and reports what `picker` takes from the metric's value.
    pub fn pick(self, picker: impl Fn(&Value) -> Value + Send + Sync + 'static) -> Self {
        Self { picker: Some(Closure(Arc::new(picker))), ..self }
    }

    /// Gives it a name in reports.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Adds advice for when it fails.
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Sets its outcome for when it has nothing to measure.
    pub fn on_empty(self, on_empty: OnEmpty) -> Self {
        Self { on_empty: Some(on_empty), ..self }
    }

    /// Quarantines its offending rows always, or never, rather than only when it fails.
    pub fn quarantine(self, quarantine: bool) -> Self {
        Self { quarantine: Some(quarantine), ..self }
    }

    /// Repeats it for each column that one of the names or globs matches, but for those in `except`.
    pub fn for_each(self, columns: &[&str], except: &[&str]) -> Self {
        let owned = |names: &[&str]| names.iter().map(|name| (*name).to_owned()).collect();
        Self { for_each: owned(columns), except: owned(except), ..self }
    }
}
