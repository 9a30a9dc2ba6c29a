//! The values of a column in both tables, and those that were added or removed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use dq_analyzers::internal::quote_text;
use dq_core::Value;
use dq_core::names::{counted, excerpt};

use super::finding::{Finding, FindingKind};
use super::pair::{NEW, OLD, Pair, SIGNIFICANCE};

/// The values that a message names.
const MAX_NAMED: usize = 5;
/// A column with more different numbers holds measurements, which are expected to differ.
const MAX_NUMERIC_CATEGORIES: usize = 20;

/// A value and its rows in the old and the new table, by a key that is the same however a number is spelt.
pub(super) type Categories = BTreeMap<String, (Value, [u64; 2])>;

fn key(value: &Value) -> String {
    // A 32-bit float is saved with the digits of its 64-bit form.
    let value =
        if let Value::Float32(float) = value { &Value::Float(f64::from(*float)) } else { value };
    value.to_decimal().map_or_else(|| value.to_string(), |number| number.normalized().to_string())
}

pub(super) fn in_words(value: &Value) -> String {
    if let Value::Text(text) = value { quote_text(&excerpt(text)) } else { value.to_string() }
}

impl Pair<'_> {
    /// `None` unless both tables have a histogram.
    pub(super) fn categories(&self) -> Option<Categories> {
        let mut categories = Categories::new();
        for (side, column) in [self.old, self.new].into_iter().enumerate() {
            for (value, count) in column.categories()? {
                categories.entry(key(value)).or_insert_with(|| (value.clone(), [0; 2])).1[side] +=
                    count;
            }
        }
        Some(categories)
    }

    /// For a column with too many values for a histogram: its most frequent values, and one category
    /// for all the rest.
    pub(super) fn frequent_categories(&self) -> Categories {
        let columns = [self.old, self.new];
        let totals = self.totals();
        let mut categories = Categories::new();
        for (side, column) in columns.into_iter().enumerate() {
            let listed: Vec<_> = match column.categories() {
                Some(all) => all.collect(),
                None => column.commonest.iter().collect(),
            };
            // A value that the other table does not list is taken to have the same share there, but
            // no more rows than the last value that it does list.
            let other = columns[1 - side];
            let max_unlisted = match (&other.histogram, other.commonest.get(9)) {
                (Some(_), _) => 0,
                (None, Some((_, count))) => *count,
                (None, None) => other.values / 500,
            };
            for (value, count) in listed {
                let assumed =
                    max_unlisted.min((*count as f64 * totals[1 - side] / totals[side]) as u64);
                let entry = categories.entry(key(value));
                entry.or_insert_with(|| (value.clone(), [assumed; 2])).1[side] = *count;
            }
        }
        let rest = [OLD, NEW].map(|side| {
            let listed = categories.values().map(|(_, counts)| counts[side]).sum();
            (totals[side] as u64).saturating_sub(listed)
        });
        categories.insert("\0".into(), (Value::Null, rest));
        categories
    }

    pub(super) fn compare_categories(&mut self, categories: &Categories) {
        if self.new.ranks.is_some() && categories.len() > MAX_NUMERIC_CATEGORIES {
            return;
        }
        let totals = self.totals();
        for (side, kind) in [(NEW, FindingKind::Came), (OLD, FindingKind::Went)] {
            let other = 1 - side;
            let mut values: Vec<_> = categories
                .values()
                .filter(|(_, counts)| counts[other] == 0)
                .map(|(value, counts)| (value.clone(), counts[side]))
                .collect();
            values.sort_by_key(|(_, count)| Reverse(*count));
            let Some((_, top_count)) = values.first() else { continue };
            let rows: u64 = values.iter().map(|(_, count)| count).sum();
            let share = rows as f64 / totals[side];

            // The probability that all the rows of the most frequent value fell in one table.
            let p_value = (totals[side] / (totals[OLD] + totals[NEW])).powf(*top_count as f64);
            // In a small table little is significant. There the Good-Turing estimate, which is the
            // share of the other table's values that occur once, says how many new ones to expect.
            let singletons = categories.values().filter(|(_, counts)| counts[other] == 1).count();
            let exceeds_expected = rows >= 3 && share - singletons as f64 / totals[other] >= 0.4;
            let is_drift = p_value < SIGNIFICANCE
                || exceeds_expected
                || (side == NEW && was_fixed_set(categories));

            let message = format!("{} ({})", listed(&values), counted(rows, "row"));
            let finding = Finding::new(&self.new.name, kind, share, is_drift, message);
            self.findings.push(Finding { values, ..finding });
        }
    }
}

/// Whether the old table has few values and no rare one. Then even one row of a new value is drift.
fn was_fixed_set(categories: &Categories) -> bool {
    let old_counts = categories.values().map(|(_, counts)| counts[OLD]).filter(|count| *count > 0);
    old_counts.clone().count() <= 10 && old_counts.min() >= Some(100)
}

fn listed(values: &[(Value, u64)]) -> String {
    let mut names: Vec<_> =
        values.iter().take(MAX_NAMED).map(|(value, _)| in_words(value)).collect();
    if values.len() > MAX_NAMED {
        names.push(format!("{} more", values.len() - MAX_NAMED));
    }
    names.join(", ")
}
