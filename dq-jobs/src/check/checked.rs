//! The result of a check.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use dq_analyzers::Progress;
use dq_checks::{Report, Verified};
use dq_core::{Error, Result};

use super::rows::{self, RowKind};
use crate::runtime::WeakRuntime;

/// A job that reached a verdict.
#[non_exhaustive]
pub struct Checked {
    /// The verdict.
    pub report: Report,
    /// What was read and computed, if that was asked for.
    pub plan: Option<String>,
    /// Why the outputs could not be written, or the run not recorded. If there is any, the job has
    /// failed whatever the verdict.
    pub unwritten: Vec<Error>,
    /// Why alerts were not delivered. That does not change the verdict.
    pub undelivered: Vec<Error>,
    /// For reading the rows again. A dry run has none.
    verified: Option<Verified>,
    runtime: WeakRuntime,
    progress: Arc<Progress>,
}

impl Checked {
    pub(super) fn new(
        report: Report,
        verified: Option<Verified>,
        runtime: WeakRuntime,
        progress: Arc<Progress>,
    ) -> Self {
        let (unwritten, undelivered) = Default::default();
        Self { report, plan: None, unwritten, undelivered, verified, runtime, progress }
    }

    /// Reads the table again for the rows that `failed_rows` of the job would write.
    pub fn failed_rows(&self) -> Result<(SchemaRef, Vec<RecordBatch>)> {
        self.collect(RowKind::Failed)
    }

    /// Likewise for its `valid_rows`. It is an error if they cannot be trusted.
    pub fn valid_rows(&self) -> Result<(SchemaRef, Vec<RecordBatch>)> {
        self.collect(RowKind::Valid)
    }

    /// The verification, for reading its failed rows or, if they `must_be_valid`, its valid ones in
    /// another way. It is an error where the two methods above would give one.
    pub fn with_rows(&self, must_be_valid: bool) -> Result<&Verified> {
        let Some(verified) = &self.verified else {
            return Err(Error::Invalid("a dry run reads no rows".into()));
        };
        match verified.withheld_by() {
            Some(rule) if must_be_valid => Err(Error::Invalid(format!(
                "there are no valid rows: they cannot be trusted while `{rule}` does not hold"
            ))),
            _ => Ok(verified),
        }
    }

    fn collect(&self, kind: RowKind) -> Result<(SchemaRef, Vec<RecordBatch>)> {
        let verified = self.with_rows(kind == RowKind::Valid)?;
        let runtime = self.runtime.upgrade();
        runtime.admit(&self.progress)?.compute(|| rows::collect(verified, kind))
    }
}
