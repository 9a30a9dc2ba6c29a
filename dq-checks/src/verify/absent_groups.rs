//! Judging groups that have no rows here, or none in the expected metric.

use std::collections::HashSet;

use dq_analyzers::Measurement;
use dq_analyzers::internal::GroupId;
use dq_core::{Metric, Result, Value};

use super::evaluation::ValueResult;
use super::item::Measured;
use super::judge::Judge;
use super::subject::Subject;
use crate::{FailIf, Outcome};

impl Judge<'_> {
    fn id(&self, key: &[Value]) -> GroupId {
        GroupId::of(key, self.bound.plan.settings().environment.timezone)
    }

    /// Judges the groups that have no rows here, but that the expected metric or the run before has.
    /// A group whose rows did not arrive at all must not pass for lack of a value.
    pub(super) fn add_absent_groups(
        &self,
        actual: &Measured,
        expected: &[Measurement],
        parts: &mut Vec<(Measurement, ValueResult)>,
    ) -> Result<()> {
        let earlier = match actual.planned() {
            Some(_) if self.constraint.needs_history() => {
                self.bound.history.groups(self.item, self.as_of)?
            }
            _ => Vec::new(),
        };
        if earlier.is_empty() && expected.is_empty() {
            return Ok(());
        }
        let mut seen: HashSet<_> = parts.iter().map(|(part, _)| self.id(&part.key)).collect();
        let expected = expected.iter().map(|group| (group.key.clone(), false));
        for (key, has_vanished) in expected.chain(earlier.into_iter().map(|key| (key, true))) {
            if key.is_empty() || !seen.insert(self.id(&key)) {
                continue;
            }
            let measurement = Measurement::known(key, 0, actual.of_no_rows(&self.bound.plan)?);
            let mut judged =
                ValueResult { offence: None, is_absent: true, ..self.value(&measurement) };
            if has_vanished {
                let has_no_verdict =
                    measurement.metric.value.is_null() && self.constraint.on_empty.is_none();
                if has_no_verdict && self.table_rows > 0 {
                    judged.outcome = Outcome::Skipped;
                }
                judged.details.push("the group was in the run before, but has no rows now".into());
            } else {
                judged.details.push("only the expected metric has the group".into());
            }
            parts.push((measurement, judged));
        }
        Ok(())
    }

    /// The verdict when `by` found no groups. A count of no rows that would fail without `by` fails
    /// with it too, even where the constraint's own filter left no rows.
    pub(super) fn no_groups(&self, actual: &Measured) -> Result<ValueResult> {
        let of = |metric| ValueResult {
            offence: None,
            ..self.value(&Measurement::known(Vec::new(), 0, metric))
        };
        let nothing = of(Metric::new(Value::Null));
        if nothing.outcome == Outcome::Skipped {
            let count = of(actual.of_no_rows(&self.bound.plan)?);
            if count.outcome == Outcome::Failure && self.expected_metric.is_none() {
                let text = format!("no row is in scope: {}", count.text);
                return Ok(ValueResult { text, value: Value::Null, ..count });
            }
        }
        Ok(nothing)
    }

    /// Judges `measurement` against the expected value of its own group.
    pub(super) fn by_fail_if(
        &self,
        subject: &Subject,
        fail_if: &FailIf,
        measurement: &Measurement,
    ) -> Result<ValueResult> {
        let Some(metric) = self.expected_metric else {
            return subject.by_fail_if(fail_if, measurement.rows.into());
        };
        let key = if metric.is_grouped() { measurement.key.as_slice() } else { &[] };
        if let Some(expected) = self.expected.get(&self.id(key)) {
            return subject.by_fail_if(fail_if, expected.clone());
        }
        // The expected metric lacks the group. A count of it is 0, and other metrics have no value.
        let expected = metric.of_no_rows(&self.bound.plan)?.value;
        let lacking = "the expected metric has no rows in the group";
        if fail_if.can_use(&expected) {
            let result = subject.by_fail_if(fail_if, expected)?;
            Ok(ValueResult { text: format!("{}; {lacking}", result.text), ..result })
        } else {
            Ok(subject.found(false, &[], &format!(", but {lacking}")))
        }
    }
}
