//! Rules about the range of numbers and times.

use dq_checks::rounded;
use dq_core::Value;
use dq_core::text::DAY;

use super::column::ColumnRules;
use crate::profile::ColumnType;
use crate::suggest::ranges::{bounds, widen};

impl ColumnRules<'_> {
    pub(super) fn numbers(&mut self, is_stored_as_text: bool) {
        let column = self.column;
        let name = self.name.clone();
        let is_increasing = self.is_increasing();
        let seen = format!("from {} to {}", rounded(&column.min), rounded(&column.max));
        let in_sql = |test: String| {
            format!(
                "compliance(cast(`{}` as double) {test}, nulls=pass)",
                column.name.replace('`', "``")
            )
        };
        if column.min.to_float().is_some_and(|min| min >= 0.0) {
            let rule = if is_stored_as_text {
                in_sql(">= 0".into())
            } else {
                format!("is_non_negative({name})")
            };
            self.add(rule, self.has_enough_values(), seen.clone());
        }
        let is_category =
            column.data_type == ColumnType::Integral && self.distinct() <= 10 && !is_increasing;
        let is_constant = self.distinct() == 1;
        let has_blocking_list = (is_category || is_constant) && self.allowed_values(5);
        if has_blocking_list || is_constant || is_increasing || column.non_finite != Some(0) {
            return;
        }
        let Some([low, high]) = bounds(column).map(|bounds| bounds.map(Value::Float)) else {
            return;
        };
        let rule = if is_stored_as_text {
            in_sql(format!("between {low} and {high}"))
        } else {
            format!("is_between({name}, {low}, {high})")
        };
        self.add(rule, self.has_enough_values(), seen);
        if self.has_enough_values() && !is_stored_as_text {
            self.mean();
        }
    }

    /// Allows half a standard deviation and five standard errors.
    fn mean(&mut self) {
        let column = self.column;
        let (Some(mean), Some(stddev)) = (column.mean.to_float(), column.stddev) else { return };
        let margin = stddev * (0.5 + 5.0 / (column.values as f64).sqrt());
        let bounds = [-margin, margin].map(|margin| widen(mean, margin, false).map(Value::Float));
        let [Some(low), Some(high)] = bounds else { return };
        let seen = format!(
            "mean {}, standard deviation {}",
            rounded(&column.mean),
            rounded(&stddev.into())
        );
        self.add(format!("mean({}) between {low} and {high}", self.name), false, seen);
    }

    /// Only a lower bound, which catches placeholder dates such as 1970-01-01 and 1900-01-01.
    pub(super) fn times(&mut self) {
        let day = |time: &Value| match time {
            Value::Date(day) => Some(i128::from(*day)),
            Value::Timestamp(nanoseconds) => Some(nanoseconds.div_euclid(DAY)),
            _ => None,
        };
        let Some((first, last)) = day(&self.column.min).zip(day(&self.column.max)) else { return };
        let Ok(floor) = i32::try_from(first - (last - first).max(366)).map(Value::Date) else {
            return;
        };
        self.add(
            format!("min({}) >= '{floor}'", self.name),
            false,
            format!("from {} to {}", self.column.min, self.column.max),
        );
    }
}
