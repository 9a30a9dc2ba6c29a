//! Additive Holt-Winters, with Deequ's starting values and its narrow band.

use std::sync::Arc;

use dq_core::Error;

use super::strategy::{Entry, Expectation, Sample, Strategy};

pub(super) const HOLT_WINTERS: Entry = Entry {
    name: "holt_winters",
    parameters: &["metrics_interval", "seasonality", "period", "window"],
    make: |given| {
        let word = |name: &str| given.text(name).map(str::to_lowercase);
        let period = match (
            given.count("period", 1, 10_000)?,
            word("metrics_interval").as_deref(),
            word("seasonality").as_deref(),
        ) {
            (Some(period), None, None) => period,
            (None, Some("hourly"), Some("daily")) => 24,
            (None, Some("daily"), Some("weekly")) => 7,
            (None, Some("monthly"), Some("yearly")) => 12,
            _ => {
                return Err(Error::Invalid(
                    "`holt_winters` needs a `period` in runs, or a `metrics_interval` and a `seasonality`: \
                     hourly and daily, daily and weekly, or monthly and yearly"
                        .into(),
                ));
            }
        };
        Ok(Arc::new(HoltWinters { period, window: given.window(2 * period)? }))
    },
};

struct HoltWinters {
    period: usize,
    window: usize,
}

impl HoltWinters {
    /// Calls `missed` with the error of each one-step forecast, and gives the next forecast.
    fn smooth(
        &self,
        past: &[Sample],
        [alpha, beta, gamma]: [f64; 3],
        mut missed: impl FnMut(f64),
    ) -> f64 {
        let (period, sum) = (self.period, |samples: &[Sample]| {
            samples.iter().map(|sample| sample.value).sum::<f64>()
        });
        let mut level = sum(&past[..period]) / period as f64;
        let mut trend =
            (sum(&past[period..2 * period]) - sum(&past[..period])) / (period * period) as f64;
        let mut seasons: Vec<_> =
            past[..period].iter().map(|sample| sample.value - level).collect();
        for cycle in past.chunks(period) {
            for (Sample { value, .. }, season) in cycle.iter().zip(&mut seasons) {
                let carried = level + trend;
                missed(value - carried - *season);
                let next = alpha * (value - *season) + (1.0 - alpha) * carried;
                *season = gamma * (value - carried) + (1.0 - gamma) * *season;
                trend = beta * (next - level) + (1.0 - beta) * trend;
                level = next;
            }
        }
        level + trend + seasons[past.len() % period]
    }

    /// The weights with the least squared error, by a compass search from Deequ's starting point.
    fn weights(&self, past: &[Sample]) -> [f64; 3] {
        const MAX_ITERATIONS: usize = 200;
        let cost = |weights: [f64; 3]| {
            let mut squares = 0.0;
            self.smooth(past, weights, |error| squares += error * error);
            squares
        };
        let (mut best, mut step) = ([0.3, 0.1, 0.1], 0.1);
        let mut least = cost(best);
        for _ in 0..MAX_ITERATIONS {
            let before = least;
            for (weight, direction) in (0..3).flat_map(|weight| [(weight, step), (weight, -step)]) {
                let mut tried = best;
                tried[weight] = (tried[weight] + direction).clamp(0.0, 1.0);
                if let Some(lower) =
                    (tried != best).then(|| cost(tried)).filter(|cost| *cost < least)
                {
                    (best, least) = (tried, lower);
                }
            }
            step /= if least < before { 1.0 } else { 2.0 };
            if step < 1e-4 {
                break;
            }
        }
        best
    }
}

impl Strategy for HoltWinters {
    fn lookback(&self) -> usize {
        self.window
    }

    fn expect(&self, past: &[Sample], now: Sample) -> Expectation {
        if past.len() < 2 * self.period {
            return Expectation::Needs(2 * self.period);
        }
        let mut errors = Vec::new();
        let forecast = self.smooth(past, self.weights(past), |error| errors.push(error.abs()));
        let mean = errors.iter().sum::<f64>() / errors.len() as f64;
        let variance = errors.iter().map(|error| (error - mean).powi(2)).sum::<f64>()
            / (errors.len() - 1) as f64;
        // A series that is forecast exactly must not be flagged for rounding.
        let width = (1.96 * variance.sqrt()).max(forecast.abs() * 1e-12);
        Expectation::between(forecast - width, forecast + width, now.value)
    }
}
