//! What each strategy of anomaly detection implements.

use std::sync::Arc;

use chrono::DateTime;
use dq_core::{Result, Tz};

use super::parameters::Parameters;

/// A strategy's name in suites, and how to make it.
pub(super) struct Entry {
    pub(super) name: &'static str,
    pub(super) parameters: &'static [&'static str],
    pub(super) make: fn(&Parameters) -> Result<Arc<dyn Strategy>>,
}

/// A value, and the time of its run in the suite's zone.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sample {
    pub(crate) at: DateTime<Tz>,
    pub(crate) value: f64,
}

/// A strategy's judgement of a value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Expectation {
    /// The values that are normal. An open end is infinite.
    Range { low: f64, high: f64, is_normal: bool },
    /// It needs at least this many earlier runs.
    Needs(usize),
}

impl Expectation {
    /// A value exactly on a bound is normal.
    pub(super) fn between(low: f64, high: f64, value: f64) -> Self {
        Self::Range { low, high, is_normal: (low..=high).contains(&value) }
    }
}

pub(super) trait Strategy: Send + Sync {
    /// The maximum number of earlier runs that it uses.
    fn lookback(&self) -> usize;

    /// `past` is oldest first, and all its values are finite.
    fn expect(&self, past: &[Sample], now: Sample) -> Expectation;
}
