//! One column in the old and in the new profile.

use super::finding::{Finding, FindingKind};
use crate::profile::ColumnProfile;

/// A difference is significant below this p-value, which is small to allow for many columns.
pub(super) const SIGNIFICANCE: f64 = 1e-5;
/// The same level, in standard errors.
pub(super) const CRITICAL_Z: f64 = 4.4;

/// Indices into an array that has an item for each table.
pub(super) const OLD: usize = 0;
pub(super) const NEW: usize = 1;

pub(super) struct Pair<'a> {
    pub(super) old: &'a ColumnProfile,
    pub(super) new: &'a ColumnProfile,
    pub(super) findings: &'a mut Vec<Finding>,
}

impl Pair<'_> {
    pub(super) fn report(&mut self, kind: FindingKind, size: f64, is_drift: bool, message: String) {
        self.findings.push(Finding::new(&self.new.name, kind, size, is_drift, message));
    }

    /// The rows that are not null, in each table.
    pub(super) fn totals(&self) -> [f64; 2] {
        [self.old.values as f64, self.new.values as f64]
    }
}
