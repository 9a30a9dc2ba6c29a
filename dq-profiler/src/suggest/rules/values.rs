//! Rules about the type of a column's values, and about which values it may have.

use dq_analyzers::Arg;
use dq_checks::percentage;
use dq_core::Value;
use dq_core::names::counted;

use super::column::{ColumnRules, MIN_VALUES};
use crate::profile::ColumnType;
use crate::suggest::ranges::wilson_lower_bound;

/// Longer values are not listed in a rule.
const MAX_LISTED_BYTES: usize = 100;

/// As `has_data_type` names it.
fn type_name(data_type: ColumnType) -> String {
    if data_type == ColumnType::Fractional { "numeric".to_owned() } else { data_type.to_string() }
}

impl ColumnRules<'_> {
    pub(super) fn values(&mut self, is_text: bool) {
        let column = self.column;
        let is_stored_as_text = column.stored_type == "string";
        let is_typed = !matches!(column.data_type, ColumnType::String | ColumnType::Unknown);
        if (is_text || is_stored_as_text) && is_typed {
            let kind = type_name(column.data_type);
            let rule = format!("has_data_type({}, {kind})", self.name);
            self.add(rule, true, format!("every value is {kind}"));
        }
        if let Some(mostly) = &column.mostly {
            let kind = type_name(mostly.data_type);
            let invalid = mostly.misfit_count;
            let bound = wilson_lower_bound(column.values - invalid, column.values);
            let seen = format!("{kind} but for {}, which may be faults", counted(invalid, "value"));
            self.add(format!("has_data_type({}, {kind}) >= {bound}%", self.name), false, seen);
            return;
        }
        // Digits of one length that someone chose to store as text are more likely codes than amounts.
        let is_code = is_stored_as_text
            && column.data_type == ColumnType::Integral
            && column.min_length == column.max_length
            && column.min_length > Some(4);
        match column.data_type {
            _ if is_code => self.text(),
            ColumnType::String => self.text(),
            number if number.is_number() => self.numbers(is_stored_as_text),
            time if time.is_time() && !is_stored_as_text => self.times(),
            _ => {}
        }
    }

    /// Adds a list of allowed values if the column seems to have a fixed set. Gives whether that rule
    /// blocks, which it does only for up to `max_blocking` values.
    pub(super) fn allowed_values(&mut self, max_blocking: usize) -> bool {
        let Some(categories) = self.column.categories() else { return false };
        let all: Vec<_> = categories.collect();
        let rows = self.column.values;
        if rows < 2 || all.iter().any(|(value, _)| value.to_string().len() > MAX_LISTED_BYTES) {
            return false;
        }
        // The more values occur only once, the more have not been seen at all.
        let singletons = all.iter().filter(|(_, count)| *count == 1).count();
        if singletons * 10 > all.len() {
            if singletons * 10 <= all.len() * 4 {
                self.frequent_values(&all);
            }
            return false;
        }
        let is_sure =
            (2..=max_blocking).contains(&all.len()) && rows >= MIN_VALUES.max(5 * all.len() as u64);
        let seen = match all.len() {
            1 => "always the same value".to_owned(),
            count => format!("only these {count} values"),
        };
        self.add(self.is_contained_in(&all), is_sure, seen);
        is_sure
    }

    /// Lists the most frequent values that together cover 90% of the rows.
    fn frequent_values(&mut self, all: &[&(Value, u64)]) {
        let rows = self.column.values;
        let mut taken = 0;
        let mut covered = 0;
        while taken < all.len() && covered * 10 < rows * 9 {
            covered += all[taken].1;
            taken += 1;
        }
        let bound = wilson_lower_bound(covered, rows);
        let seen = format!("{} of the values are these", percentage(covered as f64 / rows as f64));
        self.add(format!("{} >= {bound}%", self.is_contained_in(&all[..taken])), false, seen);
    }

    fn is_contained_in(&self, values: &[&(Value, u64)]) -> String {
        let values: Vec<_> = values.iter().map(|(value, _)| value.to_string()).collect();
        format!("is_contained_in({}, {})", self.name, Arg::from(values))
    }
}
