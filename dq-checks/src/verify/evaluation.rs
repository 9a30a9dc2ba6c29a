//! What judging a constraint gives, before it is put into words.

use chrono::{DateTime, Utc};
use dq_analyzers::internal::Offence;
use dq_analyzers::{Cause, Example, Measurement};
use dq_core::{Error, RowCount, Value};

use crate::Outcome;
use crate::assertion::Test;

/// Up to this many groups, a result lists them all and history keeps their values.
pub(super) const MAX_KEPT_GROUPS: usize = 100_000;

/// All that is known of one constraint.
#[derive(Default)]
pub(super) struct Evaluation {
    /// For the table, or for each group that is not among the `totals`.
    pub(super) parts: Vec<(Measurement, ValueResult)>,
    /// Groups that were only counted.
    pub(super) totals: Vec<GroupTotal>,
    /// In place of both: it could not run, or there are no groups.
    pub(super) instead: Option<ValueResult>,
    /// If only groups that did not pass are listed, the most of them. Their values are then not kept.
    pub(super) max_listed: Option<usize>,
    /// The offenders that a second pass counted.
    pub(super) counted: Option<u64>,
    pub(super) examples: Vec<Example>,
    pub(super) examples_are_of_query: bool,
    /// Words for the end of the message, which may quote cells.
    pub(super) clue: Option<String>,
    pub(super) causes: Vec<Cause>,
    /// The values of the expected metric, if it has one.
    pub(super) expected: Vec<Measurement>,
    /// The time of the first attempt, if this is a retry.
    pub(super) retry_of: Option<DateTime<Utc>>,
}

/// Groups that were judged alike.
pub(super) struct GroupTotal {
    pub(super) groups: u64,
    pub(super) rows: u64,
    pub(super) is_exact: bool,
    /// That of one of them, with the offenders of them all.
    pub(super) result: ValueResult,
}

/// How one value was judged.
#[derive(Default)]
pub(super) struct ValueResult {
    pub(super) outcome: Outcome,
    pub(super) value: Value,
    /// The value, with digits enough to tell it from its bounds.
    pub(super) shown: String,
    pub(super) expected: Value,
    /// An assertion, with its bounds worked out.
    pub(super) test: Option<Test<Value>>,
    pub(super) range: [Option<f64>; 2],
    /// Whether a greater value would be a worse one.
    pub(super) is_upper_limit: bool,
    pub(super) text: String,
    /// More words, such as a metric's objection.
    pub(super) details: Vec<String>,
    /// Words that may quote cells, such as the most frequent repeated keys.
    pub(super) quotes: Option<String>,
    /// In place of `text`, where that may quote a cell.
    pub(super) redacted_text: Option<String>,
    pub(super) offence: Option<Offence>,
    /// Absent while only a second pass can tell.
    pub(super) offenders: Option<RowCount>,
    /// Whether it is of a group that only history or the expected metric has.
    pub(super) is_absent: bool,
}

impl Evaluation {
    pub(super) fn only(result: ValueResult) -> Self {
        Self { instead: Some(result), ..Self::default() }
    }

    pub(super) fn outcome(&self) -> Outcome {
        self.results().map(|result| result.outcome).max().unwrap_or_default()
    }

    pub(super) fn results(&self) -> impl Iterator<Item = &ValueResult> {
        let parts = self.parts.iter().map(|(_, result)| result);
        parts.chain(self.totals.iter().map(|total| &total.result)).chain(&self.instead)
    }

    /// The number of groups whose outcome `is_counted`.
    pub(super) fn groups(&self, is_counted: impl Fn(Outcome) -> bool) -> u64 {
        let parts = self.parts.iter().filter(|(_, result)| is_counted(result.outcome)).count();
        let totals = self.totals.iter().filter(|total| is_counted(total.result.outcome));
        parts as u64 + totals.map(|total| total.groups).sum::<u64>()
    }

    /// For each of the `parts`, whether a result lists it. Failures are listed before skipped groups are.
    pub(super) fn listed(&self) -> Vec<bool> {
        listed(&self.parts, self.max_listed)
    }

    /// All the offenders, if single rows can offend and their number is known.
    pub(super) fn offenders(&self) -> Option<RowCount> {
        let mut offences = self.results().filter(|result| result.offence.is_some()).peekable();
        offences.peek()?;
        let mut total = RowCount::new(self.counted.unwrap_or(0), 0);
        for result in offences {
            total += result.offenders.or(self.counted.map(|_| RowCount::default()))?;
        }
        Some(total)
    }
}

/// As [`Evaluation::listed`], for `parts` in order of their keys.
pub(super) fn listed(parts: &[(Measurement, ValueResult)], max_listed: Option<usize>) -> Vec<bool> {
    let Some(max_listed) = max_listed else { return vec![true; parts.len()] };
    let failing = parts.iter().filter(|(_, result)| result.outcome >= Outcome::Failure).count();
    let mut room_for_failing = max_listed;
    let mut room_for_skipped = max_listed.saturating_sub(failing);
    let is_listed = |(_, result): &(Measurement, ValueResult)| {
        let room = match result.outcome {
            Outcome::Success => return false,
            Outcome::Skipped => &mut room_for_skipped,
            Outcome::Failure | Outcome::Error => &mut room_for_failing,
        };
        let has_room = *room > 0;
        *room -= usize::from(has_room);
        has_room
    };
    parts.iter().map(is_listed).collect()
}

impl ValueResult {
    pub(super) fn error(error: Error, quote_cells: bool) -> Self {
        let error = error.redacted_unless(quote_cells);
        Self {
            outcome: Outcome::Error,
            text: error.to_string(),
            redacted_text: Some(error.redacted().to_string()),
            ..Self::default()
        }
    }

    /// Whether it is known that no row offends.
    pub(super) fn has_no_offenders(&self) -> bool {
        self.offenders.is_some_and(|offenders| offenders.rows == 0)
    }
}
