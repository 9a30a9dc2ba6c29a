//! Reading a plan's metrics from its states.

pub(crate) mod causes;
mod groups;
mod pairing;
mod row_test;
mod visitor;

use std::sync::{Mutex, PoisonError};

pub use causes::Cause;
use dq_core::{Error, Metric, Result, State, Value};
pub use pairing::GroupId;
pub use row_test::Offenders;
pub(crate) use row_test::RowTest;
pub use visitor::{GroupVisitor, PassedGroups};

use self::groups::{GroupKey, GroupView};
use crate::keys::{KeyMap, OwnedKey};
use crate::measure::{Group, Slot, StateView, States};
use crate::plan::{Bound, MetricId, Plan};

/// A metric's value for the whole table or for one group.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Measurement {
    /// The group's value in each column that is grouped by. Empty for the whole table.
    pub key: Vec<Value>,
    /// The rows in scope.
    pub rows: u64,
    /// What was measured.
    pub metric: Metric,
    group: Option<GroupKey<OwnedKey>>,
}

impl Measurement {
    /// One that no scan gave, and whose offending rows therefore cannot be found.
    pub fn known(key: Vec<Value>, rows: u64, metric: Metric) -> Self {
        Self { key, rows, metric, group: None }
    }

    /// The key of its group, if that has rows in the metric's own table.
    fn own_key(&self) -> Option<&OwnedKey> {
        match &self.group {
            Some(GroupKey::Own(key)) => Some(key),
            _ => None,
        }
    }
}

impl Plan {
    /// The rows of the main table that `states` hold.
    pub fn rows(&self, states: &States) -> Result<u64> {
        Ok(states.of(self.scopes[0].rows)?.values)
    }

    /// A metric's value: one measurement, or one for each group in order of their keys.
    pub fn measure(&self, metric: MetricId, states: &States) -> Result<Vec<Measurement>> {
        let bound = self.measurable(metric, states)?;
        let mut measurements =
            self.map_groups(bound, states, |group| self.measurement(bound, group).map(Some))?;
        self.sort_groups(metric, &mut measurements, |measurement| measurement);
        Ok(measurements)
    }

    fn measurable(&self, metric: MetricId, states: &States) -> Result<&Bound> {
        self.check_made(states)?;
        let bound = self.metrics.get(metric.0);
        let bound =
            bound.ok_or_else(|| Error::Invalid("the metric belongs to another plan".into()))?;
        if states.has_pushed_rows && !bound.definition.merges() {
            return Err(Error::Invalid(format!(
                "`{}` needs the whole table, so it cannot be computed from pushed batches",
                bound.definition.name
            )));
        }
        Ok(bound)
    }

    /// What `read` gives for the whole scope or for each group, in no particular order.
    pub(crate) fn map_groups<T: Send>(
        &self,
        bound: &Bound,
        states: &States,
        read: impl Fn(GroupView) -> Result<Option<T>> + Sync,
    ) -> Result<Vec<T>> {
        if self.scopes[bound.scope].groups.is_none() {
            let whole = GroupView { states: StateView::new(states), key: None, is_paired: false };
            return read(whole).map(Vec::from_iter).map_err(|error| self.redact(error));
        }
        let all = Mutex::new(Vec::new());
        let mut outcomes = self.each_chunk(&[bound], states, |_, chunk| {
            let mut found = Vec::new();
            for position in chunk.positions() {
                found.extend(chunk.view(position, &read)?);
            }
            all.lock().unwrap_or_else(PoisonError::into_inner).append(&mut found);
            Ok(())
        });
        outcomes.remove(0)?;
        Ok(all.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    fn measurement(&self, bound: &Bound, group: GroupView) -> Result<Measurement> {
        let mut metric = (bound.measure.metric)(group.states)?;
        if bound.has_inferred_scale {
            metric.value = metric.value.trimmed();
        }
        metric.detail = self.unpaired_note(bound, group).or(metric.detail);
        Ok(Measurement {
            key: group.key.map(|key| self.key_values(bound, key)).unwrap_or_default(),
            rows: group.states.get(self.scopes[bound.scope].rows)?.values,
            metric,
            group: group.key.map(GroupKey::into_owned),
        })
    }
}

#[doc(hidden)]
impl Plan {
    /// The rows of the table that `metric` measures, before its own filter.
    pub fn table_rows(&self, metric: MetricId, states: &States) -> Result<u64> {
        Ok(states.of(self.metrics[metric.0].table_rows)?.values)
    }

    /// Whether `metric` has more than `limit` groups in either of its tables.
    pub fn has_more_groups(&self, metric: MetricId, states: &States, limit: usize) -> Result<bool> {
        let bound = self.measurable(metric, states)?;
        for scope in bound.listed_scopes() {
            if self.scopes[scope].groups.is_some() && states.groups_of(scope)?.exceeds(limit)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The first `rows` of the result, if `metric` is a query that gives rows.
    pub fn result_rows(&self, metric: MetricId, rows: usize) -> Result<Vec<Vec<(String, Value)>>> {
        let query = self.metrics[metric.0].measure.result_rows.as_ref();
        query.map_or(Ok(Vec::new()), |query| query.first(rows).map_err(|error| self.redact(error)))
    }

    /// What a metric comes to in a group that has no rows.
    pub fn measure_no_rows(&self, metric: MetricId) -> Result<Metric> {
        let bound = &self.metrics[metric.0];
        let states = self.states_of_no_rows();
        let empty = |scope: usize| Some(Group::new(scope, &states.groups.get(&scope)?.table, None));
        let own = empty(bound.scope);
        let paired = bound.pairing.and_then(|pairing| empty(pairing.scope));
        let mut view = StateView::new(states);
        view.group = own.as_ref();
        view.paired = paired.as_ref();
        (bound.measure.metric)(view)
    }

    /// More on each of some measurements that failed, such as the most frequent repeated keys.
    pub fn explain_failures(
        &self,
        metric: MetricId,
        failures: &[&Measurement],
        states: &States,
    ) -> Result<Vec<Option<String>>> {
        let bound = &self.metrics[metric.0];
        let mut explanations = vec![None; failures.len()];
        let Some(explain) = bound.measure.explanation.as_ref().filter(|_| !failures.is_empty())
        else {
            return Ok(explanations);
        };
        let mut positions = KeyMap::default();
        for (position, failure) in failures.iter().enumerate() {
            if let Some(key) = failure.own_key() {
                positions.insert(key.clone(), position);
            }
        }
        let found = self.map_groups(bound, states, |GroupView { mut states, key, .. }| {
            let position = match key {
                None => Some(&0),
                Some(GroupKey::Own(key)) => positions.get(key),
                Some(GroupKey::Other(_)) => None,
            };
            states.is_explanation = true;
            position.map(|position| Ok((*position, explain(states)?))).transpose()
        })?;
        for (position, explanation) in found {
            explanations[position] = explanation;
        }
        Ok(explanations)
    }
}

impl States {
    /// The state that [`Plan::fold`] asked for, or the error that kept it from being computed.
    #[doc(hidden)]
    pub fn of<S: State>(&self, slot: Slot<S>) -> Result<&S> {
        StateView::new(self).get(slot)
    }
}
