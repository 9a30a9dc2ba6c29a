//! Verifying batches as they arrive.

use std::sync::Arc;

use arrow::array::RecordBatch;
use dq_analyzers::States;
use dq_core::{Error, Result};
use dq_repository::Scanned;

use super::{BoundSuite, Verified, conclude};

/// A suite bound to a schema, with what it has learnt from the batches pushed so far.
///
/// Batches are not kept. So there are no example rows, the rows past the bound of a `min` or `max`
/// are not counted, and queries and `failed_row_share` end in an error.
pub struct Session {
    bound: Arc<BoundSuite>,
    states: States,
}

impl Session {
    pub(super) fn new(bound: BoundSuite) -> Self {
        Self { states: bound.plan.empty_states(), bound: Arc::new(bound) }
    }

    /// Absorbs more rows.
    pub fn push(&mut self, batch: &RecordBatch) -> Result<()> {
        self.bound.plan.push(&mut self.states, batch)
    }

    /// A session of the same suite with no rows yet, for another thread or partition.
    pub fn fork(&self) -> Self {
        Self { bound: self.bound.clone(), states: self.bound.plan.empty_states() }
    }

    /// Absorbs the rows of a [fork](Self::fork).
    pub fn merge(&mut self, other: Self) -> Result<()> {
        if !Arc::ptr_eq(&self.bound, &other.bound) {
            return Err(Error::State("only a fork of this session can be merged into it".into()));
        }
        self.states.merge(other.states)
    }

    /// Reads any datasets, and judges.
    pub fn finish(self) -> Result<Verified> {
        // Stored states and the datasets. The table itself has no rows but those that were pushed.
        let Scanned { mut states, notes, .. } = self.bound.verification.scan(&self.bound.plan)?;
        states.merge(self.states)?;
        conclude(self.bound, states, notes)
    }
}
