//! Limits on the change since earlier runs. Each verdict comes from Deequ's own arithmetic rather
//! than from the range, whose rounding could differ on a bound.

use std::sync::Arc;

use super::strategy::{Entry, Expectation, Sample, Strategy};

const LIMITS: [&str; 2] = ["max_rate_decrease", "max_rate_increase"];
const PARAMETERS: &[&str] = &[LIMITS[0], LIMITS[1], "order"];

pub(super) const ABSOLUTE_CHANGE: Entry = Entry {
    name: "absolute_change",
    parameters: PARAMETERS,
    make: |given| {
        Ok(Arc::new(Difference {
            limits: given.limits(LIMITS)?,
            order: given.count("order", 0, 100)?.unwrap_or(1),
        }))
    },
};

pub(super) const RELATIVE_RATE_OF_CHANGE: Entry = Entry {
    name: "relative_rate_of_change",
    parameters: PARAMETERS,
    make: |given| {
        Ok(Arc::new(Ratio {
            limits: given.limits(LIMITS)?,
            order: given.count("order", 1, 100_000)?.unwrap_or(1),
        }))
    },
};

/// The finite difference of the given `order`.
struct Difference {
    limits: [f64; 2],
    order: usize,
}

impl Strategy for Difference {
    fn lookback(&self) -> usize {
        self.order
    }

    fn expect(&self, past: &[Sample], now: Sample) -> Expectation {
        let Some(first) = past.len().checked_sub(self.order) else {
            return Expectation::Needs(self.order);
        };
        let change_to = |value: f64| {
            let mut values: Vec<_> =
                past[first..].iter().map(|sample| sample.value).chain([value]).collect();
            while values.len() > 1 {
                values = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
            }
            values[0]
        };
        let [low, high] = self.limits.map(|limit| limit - change_to(0.0));
        Expectation::Range {
            low,
            high,
            is_normal: (self.limits[0]..=self.limits[1]).contains(&change_to(now.value)),
        }
    }
}

/// The value divided by that of `order` runs ago.
struct Ratio {
    limits: [f64; 2],
    order: usize,
}

impl Strategy for Ratio {
    fn lookback(&self) -> usize {
        self.order
    }

    fn expect(&self, past: &[Sample], now: Sample) -> Expectation {
        let Some(then) = past.len().checked_sub(self.order) else {
            return Expectation::Needs(self.order);
        };
        let then = past[then].value;
        let [a, b] = self
            .limits
            .map(|limit| if then == 0.0 && limit.is_infinite() { limit } else { limit * then });
        // Zero over zero is NaN, which is neither.
        let ratio = now.value / then;
        Expectation::Range {
            low: a.min(b),
            high: a.max(b),
            is_normal: !(ratio < self.limits[0] || ratio > self.limits[1]),
        }
    }
}
