//! The states of one column, and its profile from them.

use arrow::datatypes::DataType;
use dq_analyzers::internal::{Count, CountNulls, Frequencies, SketchFrequencies};
use dq_analyzers::{Plan, Slot, States};
use dq_core::{ColumnRef, Error, Numbers, Result, Source, Value};

use super::numbers::{FindStatistics, Statistics};
use super::profiler::Profiler;
use super::text::{TextAnalyzer, TextState};
use crate::profile::{ColumnProfile, ColumnType};

/// The most frequent values that are listed where there is no histogram.
const TOP_VALUES: usize = 10;

pub(super) struct ColumnPlan {
    column: ColumnRef,
    note: Option<String>,
    /// Absent if the column cannot be read at all.
    slots: Option<(Slot<Count>, Slot<Frequencies>)>,
    content: Content,
}

enum Content {
    Numbers(Slot<Statistics>),
    Text(TextAnalyzer, Slot<TextState>),
    Other,
}

impl ColumnPlan {
    pub(super) fn new(
        plan: &mut Plan,
        column: &ColumnRef,
        profiler: &Profiler,
        predefined: Option<ColumnType>,
    ) -> Self {
        let (column, note) = match column.clone().readable() {
            Ok(column) => (
                column.clone(),
                column.invalid_value().map(|value| format!("read as text: {}", value.in_full())),
            ),
            Err(problem) if plan.table().is_text() => (column.written(), Some(problem.to_string())),
            Err(problem) => {
                return Self {
                    column: column.clone(),
                    note: Some(problem.to_string()),
                    slots: None,
                    content: Content::Other,
                };
            }
        };
        let statistics = FindStatistics(profiler.kll.unwrap_or_default().sketch());
        let content = match column.data_type() {
            DataType::Utf8 => {
                let analyzer = TextAnalyzer {
                    statistics,
                    zone: plan.settings().environment.timezone,
                    predefined,
                    numbers_are_codes: plan.table().is_text(),
                };
                Content::Text(analyzer, plan.fold(&column, analyzer))
            }
            number if Value::is_stored_as_number(number) => {
                Content::Numbers(plan.fold(&column, statistics))
            }
            _ => Content::Other,
        };
        let frequencies =
            SketchFrequencies::new(profiler.histogram_threshold, plan.settings().keeps_states);
        let slots = (plan.fold(&column, CountNulls), plan.fold(&column, frequencies));
        Self { column, note, slots: Some(slots), content }
    }

    pub(super) fn profile(&self, states: &States, profiler: &Profiler) -> Result<ColumnProfile> {
        let data_type = self.column.data_type();
        let mut profile = ColumnProfile {
            name: self.column.name().to_owned(),
            data_type: ColumnType::of(data_type),
            stored_type: self.column.type_in_words(),
            ..ColumnProfile::default()
        };
        if let Some((count, frequencies)) = self.slots {
            let count = states.of(count)?;
            profile.values = count.values;
            profile.nulls = count.nulls;
            match states.of(frequencies) {
                // Arrow cannot tell the values of every nested type apart.
                Err(Error::Arrow(_)) if data_type.is_nested() => {}
                frequencies => self.count_values(frequencies?, &mut profile),
            }
        }
        let buckets = profiler.kll.map(|kll| kll.buckets);
        match &self.content {
            Content::Numbers(slot) => {
                states.of(*slot)?.describe(&mut profile, Numbers::scale(data_type), buckets)
            }
            Content::Text(analyzer, slot) => {
                analyzer.describe(states.of(*slot)?, &mut profile, buckets)
            }
            Content::Other => {}
        }
        if self.column.has_inferred_scale() {
            profile.trim_numbers();
        }
        profile.note = self.note.clone().or(profile.note);
        Ok(profile)
    }

    fn count_values(&self, frequencies: &Frequencies, profile: &mut ColumnProfile) {
        profile.approx_count_distinct = Some(frequencies.distinct().min(profile.values));
        if !frequencies.is_exact() {
            profile.commonest = frequencies.most_frequent(&self.column, TOP_VALUES);
            return;
        }
        let mut all = frequencies.most_frequent(&self.column, usize::MAX);
        if profile.nulls > 0 {
            all.insert(
                all.partition_point(|(_, count)| *count > profile.nulls),
                (Value::Null, profile.nulls),
            );
        }
        profile.histogram = Some(all);
    }
}
