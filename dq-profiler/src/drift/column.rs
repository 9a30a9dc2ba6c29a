//! Comparing one column: its type, nulls, number of distinct values and range.

use dq_analyzers::internal::quote_text;
use dq_checks::{percentage, rounded};
use dq_core::names::{counted, grouped};

use super::finding::{Distances, Finding, FindingKind};
use super::pair::{CRITICAL_Z, Pair};
use crate::profile::{ColumnProfile, ColumnType};

/// Adds to `findings`, and gives the distances if the values can be compared.
pub(super) fn compare<'a>(
    old: &'a ColumnProfile,
    new: &'a ColumnProfile,
    findings: &'a mut Vec<Finding>,
) -> Option<Distances> {
    let mut pair = Pair { old, new, findings };
    pair.compare_nulls();
    // With no values a column of a text file has no type.
    if old.values == 0 || new.values == 0 {
        pair.compare_types(|column| column.stored_type != "empty");
        return None;
    }
    pair.compare_types(|_| true);
    pair.compare_distinct();
    let is_comparable = old.data_type.holds(new.data_type) || new.data_type.holds(old.data_type);
    let categories = pair.categories().filter(|_| is_comparable);
    if let Some(categories) = &categories {
        pair.compare_categories(categories);
    }
    pair.compare_range();
    pair.compare_distributions(categories).filter(|_| is_comparable)
}

impl Pair<'_> {
    fn compare_types(&mut self, is_known: fn(&ColumnProfile) -> bool) {
        let Self { old, new, .. } = *self;
        // Fractions in text are decimals of no fixed scale, or floats where they do not fit one.
        let is_fraction =
            |column: &ColumnProfile| matches!(&*column.stored_type, "decimal" | "float64");
        let is_stored_alike =
            old.stored_type == new.stored_type || (is_fraction(old) && is_fraction(new));
        let holds_other_values = old.values > 0 && new.values > 0 && old.data_type != new.data_type;
        if !is_known(old) || !is_known(new) || (is_stored_alike && !holds_other_values) {
            return;
        }
        let mut message = format!("{} → {}", type_in_words(old), type_in_words(new));
        if let Some(invalid) = new.mostly.as_ref().and_then(|mostly| mostly.misfits.first()) {
            message += &format!(", with values such as {}", quote_text(invalid));
        }
        self.report(FindingKind::Retyped, 1.0, true, message);
    }

    /// A two-proportion z-test.
    fn compare_nulls(&mut self) {
        let [old_nulls, new_nulls] = [self.old, self.new].map(|column| column.nulls as f64);
        let [old_rows, new_rows] =
            [self.old, self.new].map(|column| (column.nulls + column.values) as f64);
        let old = old_nulls / old_rows;
        let new = new_nulls / new_rows;
        let pooled = (old_nulls + new_nulls) / (old_rows + new_rows);
        let standard_error = (pooled * (1.0 - pooled) * (1.0 / old_rows + 1.0 / new_rows)).sqrt();
        let gap = (new - old).abs();
        let matters = gap >= 0.01 || old.max(new) >= 2.0 * old.min(new);
        let is_drift = gap > CRITICAL_Z * standard_error && matters;
        if is_drift || gap >= 0.01 || (gap > 0.0 && old.min(new) == 0.0) {
            let message = format!("{} → {} null", percentage(old), percentage(new));
            self.report(FindingKind::Nulls, gap, is_drift, message);
        }
    }

    /// Only where a histogram is missing, since two histograms show which values differ.
    fn compare_distinct(&mut self) {
        let counts = self.old.approx_count_distinct.zip(self.new.approx_count_distinct);
        let Some((old_count, new_count)) = counts else { return };
        let [old, new] = [old_count as f64, new_count as f64];
        // The count may stay the same or change in proportion to the rows, or anything between.
        let [old_total, new_total] = self.totals();
        let growth = new_total / old_total;
        let gap = (old * growth.min(1.0) - new).max(new - old * growth.max(1.0));
        let lacks_histogram = self.old.histogram.is_none() || self.new.histogram.is_none();
        if gap > 0.1 * old.min(new) && lacks_histogram {
            let is_drift = gap > 0.25 * old.min(new) && gap > CRITICAL_Z * (old + new).sqrt();
            let message =
                format!("≈{} → ≈{} different values", grouped(old_count), grouped(new_count));
            self.report(FindingKind::Distinct, gap / old.max(new) / 2.0, is_drift, message);
        }
    }

    /// A few outliers do not move the distribution, but may be what went wrong.
    fn compare_range(&mut self) {
        let Self { old, new, .. } = *self;
        let ends = |column: &ColumnProfile| column.min.to_float().zip(column.max.to_float());
        let lengths = |column: &ColumnProfile| column.min_length.zip(column.max_length);
        let message = match (ends(old).zip(ends(new)), lengths(old).zip(lengths(new))) {
            _ if old.non_finite == Some(0) && new.non_finite > Some(0) => {
                format!("{} NaN or infinite", counted(new.non_finite.unwrap_or(0), "value"))
            }
            (Some(((low, high), (min, max))), _)
                if (low - min).max(max - high) > (high - low) / 2.0 && high > low
                    || (low >= 0.0 && min < 0.0) =>
            {
                format!(
                    "{} to {} → {} to {}",
                    rounded(&old.min),
                    rounded(&old.max),
                    rounded(&new.min),
                    rounded(&new.max)
                )
            }
            (None, Some((then, now)))
                if then != now && (then.0 == then.1 || now.1 > 2 * then.1) =>
            {
                format!("lengths {} to {} → {} to {}", then.0, then.1, now.0, now.1)
            }
            (None, _) if old.shape.is_some() && old.shape != new.shape => {
                format!(
                    "shape {} → {}",
                    old.shape.as_deref().unwrap_or_default(),
                    new.shape.as_deref().unwrap_or("none")
                )
            }
            _ => return,
        };
        self.report(FindingKind::Range, 0.0, false, message);
    }
}

fn type_in_words(column: &ColumnProfile) -> String {
    let holds_typed_values = !matches!(column.data_type, ColumnType::String | ColumnType::Unknown);
    if column.stored_type == "string" && holds_typed_values {
        format!("string holding {} values", column.data_type)
    } else {
        column.stored_type.clone()
    }
}
