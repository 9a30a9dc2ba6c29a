//! Rules about completeness and uniqueness.

use dq_checks::percentage;
use dq_core::names::grouped;

use super::column::ColumnRules;
use crate::profile::ColumnType;
use crate::suggest::ranges::wilson_lower_bound;

impl ColumnRules<'_> {
    pub(super) fn completeness(&mut self) {
        let column = self.column;
        if column.nulls == 0 {
            self.add(format!("is_complete({})", self.name), true, "no nulls".into());
            return;
        }
        let bound = wilson_lower_bound(column.values, column.values + column.nulls);
        if bound > 0 {
            let share = percentage(column.completeness().unwrap_or(0.0));
            let seen = format!("{share} complete; the bound is that of 95% confidence");
            self.add(format!("completeness({}) >= {bound}%", self.name), false, seen);
        }
    }

    /// Only for integers and text, since fractions and times are often unique by chance. So are the
    /// values of a small table, unless the column's name or position suggests a key.
    pub(super) fn key(&mut self, is_first: bool) {
        let column = self.column;
        let has_key_type = matches!(column.data_type, ColumnType::Integral | ColumnType::String);
        let looks_like_key = self.is_named_as_id()
            || (self.has_enough_values() && (is_first || self.is_rising || column.shape.is_some()));
        let is_plausible = looks_like_key || is_first || self.has_enough_values();
        if !(self.may_be_unique() && has_key_type && is_plausible) {
            return;
        }
        // A foreign key may be unique by chance too.
        let is_own_key = is_first
            || self.is_rising
            || column.values >= 1000
            || column.name.eq_ignore_ascii_case("id");
        let metric = if column.nulls == 0 { "is_primary_key" } else { "is_unique" };
        let seen = format!("all {} values differ, counted exactly", grouped(column.values));
        self.add(format!("{metric}({})", self.name), looks_like_key && is_own_key, seen);
    }
}
