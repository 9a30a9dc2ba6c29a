//! A range of some standard deviations around the mean.

use std::sync::Arc;

use dq_core::{Error, Result};

use super::parameters::Parameters;
use super::strategy::{Entry, Expectation, Sample, Strategy};

const FACTORS: [&str; 2] = ["lower_deviation_factor", "upper_deviation_factor"];

pub(super) const BATCH_NORMAL: Entry = Entry {
    name: "batch_normal",
    parameters: &[FACTORS[0], FACTORS[1], "include_interval", "window"],
    make: |given| {
        let basis = if given.flag("include_interval")? == Some(true) {
            Basis::AllAsSample
        } else {
            Basis::Past
        };
        Normal::make(given, basis, 0.0)
    },
};

pub(super) const ONLINE_NORMAL: Entry = Entry {
    name: "online_normal",
    parameters: &[FACTORS[0], FACTORS[1], "ignore_start_percentage", "ignore_anomalies", "window"],
    make: |given| {
        // Only the newest point is ever tested, so there is no earlier anomaly to leave out.
        given.flag("ignore_anomalies")?;
        match given.number("ignore_start_percentage", Some(0.1))?.unwrap_or(0.0) {
            share @ 0.0..1.0 => Normal::make(given, Basis::AllAsPopulation, share),
            _ => Err(given.invalid("ignore_start_percentage", "a number from 0 to below 1")),
        }
    },
};

/// The values that the mean and the deviation are of.
#[derive(Clone, Copy)]
enum Basis {
    /// The earlier ones, as a sample.
    Past,
    AllAsSample,
    AllAsPopulation,
}

impl Basis {
    /// With `n` earlier values whose squared distances from their mean add up to S, a value is
    /// normal while its own squared distance is at most S times this. A value that is part of its
    /// own deviation can never be far enough out while there are few, and then this is `None`.
    fn variance_factor(self, n: f64, factor: f64) -> Option<f64> {
        let square = factor * factor;
        let (above, below) = match self {
            Self::Past => (square, n - 1.0),
            Self::AllAsSample => (square * (n + 1.0) * (n + 1.0), n * (n * n - square * (n + 1.0))),
            Self::AllAsPopulation => (square * (n + 1.0), n * (n - square)),
        };
        (below > 0.0).then(|| above / below)
    }
}

struct Normal {
    factors: [Option<f64>; 2],
    basis: Basis,
    needs: usize,
    window: usize,
}

impl Normal {
    /// The first `exempt` share of a series is never flagged.
    fn make(given: &Parameters, basis: Basis, exempt: f64) -> Result<Arc<dyn Strategy>> {
        let factor = |name: &str| match given.number(name, Some(3.0))? {
            Some(factor) if !(0.0..=100.0).contains(&factor) => {
                Err(given.invalid(name, "a number from 0 to 100, or null"))
            }
            factor => Ok(factor),
        };
        let factors = [factor(FACTORS[0])?, factor(FACTORS[1])?];
        let can_flag = |n: &usize| {
            let n = *n as f64;
            n >= exempt * (n + 1.0)
                && factors
                    .iter()
                    .flatten()
                    .any(|factor| basis.variance_factor(n, *factor).is_some())
        };
        let needs = (1..100_000).find(can_flag);
        let needs = needs.ok_or_else(|| {
            Error::Invalid("with these parameters no value could be an anomaly".into())
        })?;
        Ok(Arc::new(Self { factors, basis, needs, window: given.window(needs)? }))
    }
}

impl Strategy for Normal {
    fn lookback(&self) -> usize {
        self.window
    }

    fn expect(&self, past: &[Sample], now: Sample) -> Expectation {
        if past.len() < self.needs {
            return Expectation::Needs(self.needs);
        }
        // From the first value, so that the mean of a constant is that constant.
        let (n, origin) = (past.len() as f64, past[0].value);
        let mean = origin + past.iter().map(|sample| sample.value - origin).sum::<f64>() / n;
        let squares: f64 = past.iter().map(|sample| (sample.value - mean).powi(2)).sum();
        let [below, above] = self.factors.map(|factor| {
            factor
                .and_then(|factor| self.basis.variance_factor(n, factor))
                .map_or(f64::INFINITY, |variance_factor| (variance_factor * squares).sqrt())
        });
        Expectation::between(mean - below, mean + above, now.value)
    }
}
