//! Anomaly detection: judging a value by its own history. A strategy is one file and one line in [`STRATEGIES`].

mod auto;
mod change;
mod holt_winters;
mod normal;
mod parameters;
mod seasonal_fit;
mod strategy;
mod threshold;

use std::fmt;
use std::sync::Arc;

use dq_core::{Error, Result};

use self::parameters::Parameters;
use self::strategy::{Entry, Strategy};
pub(crate) use self::strategy::{Expectation, Sample};

const STRATEGIES: [Entry; 7] = [
    auto::AUTO,
    threshold::SIMPLE_THRESHOLD,
    change::ABSOLUTE_CHANGE,
    change::RELATIVE_RATE_OF_CHANGE,
    normal::BATCH_NORMAL,
    normal::ONLINE_NORMAL,
    holt_winters::HOLT_WINTERS,
];

/// A strategy with its parameters.
#[derive(Clone)]
pub struct Anomaly {
    name: &'static str,
    given: Vec<(String, String)>,
    strategy: Arc<dyn Strategy>,
}

fn entry(strategy: &str) -> Result<&'static Entry> {
    let name = strategy.trim().to_lowercase().replace(['-', ' '], "_");
    let name = if name == "rate_of_change" { change::ABSOLUTE_CHANGE.name } else { &name };
    let found = STRATEGIES.iter().find(|entry| entry.name == name);
    found.ok_or_else(|| Error::unknown("strategy", strategy, Anomaly::strategies()))
}

impl Anomaly {
    /// The strategy of this name. Its parameters are written as in a suite, where `null` turns one off.
    pub fn new(strategy: &str, parameters: &[(&str, &str)]) -> Result<Self> {
        let entry = entry(strategy)?;
        if let Some((unknown, _)) =
            parameters.iter().find(|(name, _)| !entry.parameters.contains(name))
        {
            return Err(Error::unknown("parameter", unknown, entry.parameters));
        }
        let given: Vec<_> = parameters
            .iter()
            .map(|(name, value)| ((*name).to_owned(), value.trim().to_owned()))
            .collect();
        Ok(Self { name: entry.name, strategy: (entry.make)(&Parameters(&given))?, given })
    }

    /// The names of the strategies.
    pub fn strategies() -> impl Iterator<Item = &'static str> {
        STRATEGIES.iter().map(|entry| entry.name)
    }

    /// The names of a strategy's parameters.
    pub fn parameter_names(strategy: &str) -> Result<&'static [&'static str]> {
        Ok(entry(strategy)?.parameters)
    }

    /// The strategy's name.
    pub fn strategy(&self) -> &str {
        self.name
    }

    pub(crate) fn parameters(&self) -> &[(String, String)] {
        &self.given
    }

    pub(crate) fn lookback(&self) -> usize {
        self.strategy.lookback()
    }

    pub(crate) fn expect(&self, past: &[Sample], now: Sample) -> Expectation {
        self.strategy.expect(past, now)
    }
}

impl PartialEq for Anomaly {
    fn eq(&self, other: &Self) -> bool {
        (self.name, &self.given) == (other.name, &other.given)
    }
}

impl fmt::Debug for Anomaly {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.name, self.given)
    }
}

#[cfg(test)]
mod tests;
