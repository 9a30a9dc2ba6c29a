use std::sync::Arc;

use super::strategy::{Entry, Expectation, Sample, Strategy};

const BOUNDS: [&str; 2] = ["lower_bound", "upper_bound"];

pub(super) const SIMPLE_THRESHOLD: Entry = Entry {
    name: "simple_threshold",
    parameters: &BOUNDS,
    make: |parameters| Ok(Arc::new(Threshold(parameters.limits(BOUNDS)?))),
};

struct Threshold([f64; 2]);

impl Strategy for Threshold {
    fn lookback(&self) -> usize {
        0
    }

    fn expect(&self, _: &[Sample], now: Sample) -> Expectation {
        Expectation::between(self.0[0], self.0[1], now.value)
    }
}
