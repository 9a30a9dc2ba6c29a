//! What every executor does.

use dq_core::{Result, Value};

use crate::measure::States;
use crate::plan::{Definition, Plan};
use crate::results::Offenders;

/// Computes the states of a plan from its tables, and goes back to the rows for evidence.
///
/// An executor that leaves key tables elsewhere gives states that reduce them there.
pub trait Executor: Send + Sync {
    /// Fails, and says what to do instead, unless it can do this.
    fn require(&self, capability: Capability) -> Result<()>;

    /// Reads every table in use, once.
    fn scan(&self, plan: &Plan) -> Result<States>;

    /// Answers all the `searches`.
    fn search(&self, plan: &Plan, states: &States, searches: &[Search]) -> Result<Vec<Found>>;

    /// The rows that are among any of `offenders`, each of which comes with its number of rows.
    fn count_offending(
        &self,
        plan: &Plan,
        states: &States,
        offenders: &[(Offenders, u64)],
    ) -> Result<u64>;
}

/// What not every [`Executor`] can do.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Capability<'a> {
    /// Compute this metric.
    Metric(&'a Definition),
    /// Scan parts of a table by themselves, and have whole states here to store and to merge.
    StoredStates,
    /// Read all the rows here, so that they can be written to files.
    RowFiles,
    /// Read all the rows here, to find what the failing ones have in common.
    Causes,
}

/// What to find out about some offenders.
#[derive(Debug, Clone)]
pub struct Search {
    /// The rows in question.
    pub offenders: Offenders,
    /// How many of them to fetch.
    pub examples: usize,
    /// Whether to count them all.
    pub count: bool,
}

/// The answer to a [`Search`].
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Found {
    /// In input order.
    pub examples: Vec<Example>,
    /// The number of offenders, if it was asked for.
    pub count: Option<u64>,
}

/// One offending row.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Example {
    /// Its file, if the table has files.
    pub file: Option<String>,
    /// Its number in that file, from 1. In a text file, the line that it starts on.
    pub row: u64,
    /// Its cells by column, in the table's order. Those of a text file are as written.
    pub values: Vec<(String, Value)>,
}

impl Example {
    /// Row number `row` of a query's result.
    #[doc(hidden)]
    pub fn of_result(row: u64, values: Vec<(String, Value)>) -> Self {
        Self { file: None, row, values }
    }
}
