//! What differs between two profiles.
//!
//! Two samples of one source always differ a little. So a difference counts as drift only if it is
//! both too large for chance and large enough to matter. The rest are still reported, as minor.

mod categories;
mod column;
mod distribution;
mod finding;
mod pair;

use std::collections::{HashMap, VecDeque};

pub use self::finding::{Distances, Finding, FindingKind};
use crate::profile::Profile;

/// The differences between two tables.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Diff {
    /// The old table.
    pub old: Profile,
    /// The new one.
    pub new: Profile,
    /// Drift before what is minor, and each by falling size.
    pub findings: Vec<Finding>,
    /// For each column that both have, where its values can be compared.
    pub distances: Vec<(String, Distances)>,
}

impl Diff {
    /// Whether any difference is more than minor.
    pub fn has_drift(&self) -> bool {
        self.findings.iter().any(|finding| finding.is_drift)
    }
}

/// Compares two profiles. Columns are paired by their exact names.
pub fn diff(old: Profile, new: Profile) -> Diff {
    let mut findings = Vec::new();
    let mut distances = Vec::new();
    // Columns that share a name are paired in their order.
    let mut unpaired: HashMap<_, VecDeque<_>> = HashMap::new();
    for (position, column) in old.columns.iter().enumerate() {
        unpaired.entry(&column.name).or_default().push_back(position);
    }
    for column in &new.columns {
        let Some(position) = unpaired.get_mut(&column.name).and_then(VecDeque::pop_front) else {
            let message = format!("a new column of type {}", column.stored_type);
            findings.push(Finding::new(&column.name, FindingKind::Added, 1.0, true, message));
            continue;
        };
        if let Some(measured) = column::compare(&old.columns[position], column, &mut findings) {
            distances.push((column.name.clone(), measured));
        }
    }
    let mut removed: Vec<_> = unpaired.into_values().flatten().collect();
    removed.sort_unstable();
    for column in removed.into_iter().map(|position| &old.columns[position]) {
        let message = format!("the column, of type {}, is gone", column.stored_type);
        findings.push(Finding::new(&column.name, FindingKind::Removed, 1.0, true, message));
    }
    if (old.rows == 0) != (new.rows == 0) {
        let empty = if new.rows == 0 { "new" } else { "old" };
        let message = format!("the {empty} table has no rows");
        findings.push(Finding::new("*", FindingKind::Distribution, 1.0, true, message));
    }
    findings.sort_by(|a, b| b.is_drift.cmp(&a.is_drift).then(b.size.total_cmp(&a.size)));
    Diff { old, new, findings, distances }
}
