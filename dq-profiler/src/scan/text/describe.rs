//! The profile of a text column, from its state.

use dq_core::Value;
use dq_core::text::{DAY, Time};

use super::analyzer::TextAnalyzer;
use super::state::TextState;
use crate::profile::{ColumnProfile, ColumnType};

/// If at least this share of the values has one type, the rest are reported as invalid.
const MIN_DOMINANT_SHARE: f64 = 0.75;
/// The types that text can hold, each before any wider one.
const TYPES: [ColumnType; 5] = [
    ColumnType::Integral,
    ColumnType::Fractional,
    ColumnType::Boolean,
    ColumnType::Date,
    ColumnType::Timestamp,
];

impl TextAnalyzer {
    /// Fills in `profile`, whose counts and histogram are known.
    pub(in crate::scan) fn describe(
        &self,
        text: &TextState,
        profile: &mut ColumnProfile,
        buckets: Option<usize>,
    ) {
        let length = |length: &Value| length.to_float().map(|length| length as u64);
        profile.min_length = length(&text.lengths.min);
        profile.max_length = length(&text.lengths.max);
        profile.shape = text.shape.pattern();
        self.describe_types(text, profile);
        if profile.data_type.is_number() {
            describe_numbers(text, profile, buckets);
        } else if profile.data_type.is_time() {
            self.describe_times(text, profile, buckets);
        }
    }

    fn describe_types(&self, text: &TextState, profile: &mut ColumnProfile) {
        // Of types that fit equally many rows, the narrowest wins.
        let best = TYPES.into_iter().rev().max_by_key(|kind| text.rows_that_fit(*kind));
        let best = best.unwrap_or_default();
        let is_code = self.numbers_are_codes && best.is_number();
        profile.data_type = match self.predefined {
            Some(predefined) => predefined,
            None if profile.values == 0 => ColumnType::Unknown,
            None if text.rows_that_fit(best) == profile.values && !is_code => best,
            None => ColumnType::String,
        };
        if self.predefined == Some(ColumnType::String) {
            return;
        }
        profile.type_counts =
            ColumnType::ALL.iter().map(|(_, kind)| (*kind, text.counts[*kind as usize])).collect();
        profile.type_counts[ColumnType::Unknown as usize].1 = profile.nulls;

        let invalid = text.invalid_values(self.predefined.unwrap_or(best));
        let are_few =
            invalid.misfit_count as f64 <= profile.values as f64 * (1.0 - MIN_DOMINANT_SHARE);
        let is_reported = invalid.misfit_count > 0 && (are_few || self.predefined.is_some());
        profile.mostly = is_reported.then_some(invalid);
    }

    fn describe_times(
        &self,
        text: &TextState,
        profile: &mut ColumnProfile,
        buckets: Option<usize>,
    ) {
        match &text.times {
            [Some(_), Some(_)] if text.is_ambiguous => {
                let note = "its dates could start with the day or with the month, so their range is not known";
                profile.note = Some(note.into());
            }
            [Some(times), _] | [_, Some(times)] => {
                times.describe(profile, 0, buckets);
                if profile.data_type == ColumnType::Date {
                    self.make_date(&mut profile.min);
                    self.make_date(&mut profile.max);
                }
            }
            [None, None] => {
                let note = "some of its dates start with the day and others with the month";
                profile.note = Some(note.into());
            }
        }
    }

    /// Turns the instant at which a day starts in the zone back into that day.
    fn make_date(&self, value: &mut Value) {
        let Value::Timestamp(midnight) = *value else { return };
        // A zone is less than a day from UTC, so it is the day that UTC has then, or the next.
        let utc_day = midnight.div_euclid(DAY);
        let is_same_day = Time::unzoned(utc_day * DAY).instant(self.zone) == midnight;
        let day = if is_same_day { utc_day } else { utc_day + 1 };
        *value = Value::Date(day as i32);
    }
}

fn describe_numbers(text: &TextState, profile: &mut ColumnProfile, buckets: Option<usize>) {
    let Some(numbers) = &text.numbers else { return };
    numbers.describe(profile, 0, buckets);
    if let Some(exact) = &text.exact {
        exact.describe(profile);
        profile.trim_numbers();
    }
}

#[cfg(test)]
mod tests {
    use dq_core::{Analyzer, State, Tz};

    use super::*;
    use crate::scan::numbers::FindStatistics;

    /// A state file may hold any counts.
    #[test]
    fn counts_that_no_table_has_are_refused_or_described() {
        let statistics = FindStatistics(Default::default());
        let analyzer =
            TextAnalyzer { statistics, zone: Tz::UTC, predefined: None, numbers_are_codes: false };
        let counting = |rows| TextState { counts: [0, rows, 0, 0, 0, 0, 0], ..analyzer.empty() };
        assert!(counting(1).merge(counting(u64::MAX)).is_err());

        let mut profile = ColumnProfile { values: 1, ..ColumnProfile::default() };
        analyzer.describe(&counting(5), &mut profile, None);
        assert!(profile.mostly.is_none());
    }
}
