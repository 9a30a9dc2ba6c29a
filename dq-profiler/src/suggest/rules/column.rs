//! What every kind of rule needs to know of a column.

use crate::profile::{ColumnProfile, ColumnType};
use crate::suggest::suggestion::Suggestion;

/// Fewer values than this show little of what is possible.
pub(super) const MIN_VALUES: u64 = 30;
/// The last words of the names of columns that identify or count up.
const ID_WORDS: [&str; 14] = [
    "id", "key", "no", "nr", "num", "number", "seq", "sequence", "serial", "uuid", "guid",
    "version", "year", "pk",
];

/// Where years, yyyyMM, yyyyMMdd and epoch times from seconds to nanoseconds lie as numbers.
const TIME_RANGES: [(f64, f64); 7] = [
    (1900.0, 2100.0),
    (190_001.0, 210_012.0),
    (19_000_101.0, 21_001_231.0),
    (9e8, 4e9),
    (9e11, 4e12),
    (9e14, 4e15),
    (9e17, 4e18),
];

/// Collects the rules for one column.
pub(super) struct ColumnRules<'a> {
    pub(super) column: &'a ColumnProfile,
    /// As a rule line has it.
    pub(super) name: String,
    pub(super) is_rising: bool,
    pub(super) found: &'a mut Vec<Suggestion>,
}

impl ColumnRules<'_> {
    pub(super) fn add(&mut self, rule: String, is_sure: bool, seen: String) {
        self.found.push(Suggestion::new(Some(&self.column.name), rule, is_sure, seen));
    }

    pub(super) fn has_enough_values(&self) -> bool {
        self.column.values >= MIN_VALUES
    }

    pub(super) fn distinct(&self) -> u64 {
        self.column.approx_count_distinct.unwrap_or(0)
    }

    /// Allows for the error of an estimated distinct count.
    pub(super) fn may_be_unique(&self) -> bool {
        let min_percent = if self.column.histogram.is_some() { 100 } else { 96 };
        self.column.values > 1 && self.distinct() * 100 >= self.column.values * min_percent
    }

    pub(super) fn is_named_as_id(&self) -> bool {
        let name = &self.column.name;
        let word =
            name.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or_default().to_lowercase();
        ID_WORDS.contains(&word.as_str())
            || word.ends_with("key")
            || name.ends_with("Id")
            || name.ends_with("ID")
    }

    /// Whether later tables will have greater values: ids, and dates or times written as numbers.
    pub(super) fn is_increasing(&self) -> bool {
        let min = self.column.min.to_float().unwrap_or(0.0);
        let max = self.column.max.to_float().unwrap_or(0.0);
        let is_dense = self.column.data_type == ColumnType::Integral
            && self.may_be_unique()
            && max - min < 10.0 * self.column.values as f64;
        self.is_rising
            || self.is_named_as_id()
            || is_dense
            || TIME_RANGES.iter().any(|(first, last)| min >= *first && max <= *last)
    }
}
