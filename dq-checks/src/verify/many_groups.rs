//! Judging groups as they are measured, so that those that are not listed take no memory.

use std::sync::{Mutex, MutexGuard, PoisonError};

use dq_analyzers::internal::{Bounds, GroupVisitor, PassedGroups};
use dq_analyzers::{Measurement, MetricId};
use dq_core::{Error, Metric, Result};

use super::evaluation::{GroupTotal, ValueResult, listed};
use super::judge::Judge;
use crate::Outcome;

pub(super) struct GroupCollector<'a> {
    judge: Judge<'a>,
    pub(super) metric: MetricId,
    max_listed: usize,
    collected: Mutex<Collected>,
}

#[derive(Default)]
pub(super) struct Collected {
    pub(super) parts: Vec<(Measurement, ValueResult)>,
    pub(super) totals: Vec<GroupTotal>,
    /// The number of parts that were left when the last were moved to the totals.
    kept: usize,
}

impl Collected {
    /// Totals do not know their groups, so their rows can be found only if they have one offence.
    fn has_offence_of(&self, rows: u64, result: &ValueResult) -> bool {
        let mut with_rows = self.totals.iter().filter(|total| total.rows > 0);
        rows == 0 || with_rows.all(|total| total.result.offence == result.offence)
    }

    fn add_total(&mut self, more: GroupTotal) {
        let kind = |GroupTotal { result, is_exact, rows, .. }: &GroupTotal| {
            let offenders = result.offenders.map(|offenders| offenders.rows > 0);
            (result.outcome, result.offence.clone(), offenders, *is_exact, *rows > 0)
        };
        let Some(total) = self.totals.iter_mut().find(|total| kind(total) == kind(&more)) else {
            return self.totals.push(more);
        };
        total.groups += more.groups;
        total.rows += more.rows;
        if let (Some(offenders), Some(more)) = (&mut total.result.offenders, more.result.offenders)
        {
            *offenders += more;
        }
    }

    /// Keeps a group as a part if it `is_listed`, or if the totals cannot take it.
    fn add(&mut self, measurement: Measurement, result: ValueResult, is_listed: bool) {
        if is_listed || !self.has_offence_of(measurement.rows, &result) {
            return self.parts.push((measurement, result));
        }
        let is_exact = measurement.metric.exact;
        self.add_total(GroupTotal { groups: 1, rows: measurement.rows, is_exact, result });
    }
}

impl<'a> GroupCollector<'a> {
    pub(super) fn new(judge: Judge<'a>, metric: MetricId, max_listed: usize) -> Self {
        Self { judge, metric, max_listed, collected: Mutex::default() }
    }

    fn collected(&self) -> MutexGuard<'_, Collected> {
        self.collected.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn sort(&self, collected: &mut Collected) {
        let plan = &self.judge.bound.plan;
        plan.sort_groups(self.metric, &mut collected.parts, |(measurement, _)| measurement);
    }

    /// `None` if the totals came to have several offences, so that each group must be kept after all.
    pub(super) fn finish(self) -> Option<Collected> {
        let mut collected = std::mem::take(&mut *self.collected());
        self.sort(&mut collected);
        let mut totals = collected.totals.iter();
        totals.all(|total| collected.has_offence_of(total.rows, &total.result)).then_some(collected)
    }
}

impl GroupVisitor for GroupCollector<'_> {
    fn bounds(&self, sample: &Metric) -> Option<Bounds> {
        self.judge.bounds(sample)
    }

    fn passed(&self, PassedGroups { groups, total, .. }: PassedGroups) -> Result<()> {
        let result = self.judge.group(&total);
        if result.outcome != Outcome::Success {
            return Err(Error::Invalid(format!(
                "a group was both within its bounds and not ({}); this is a bug in dq",
                result.text
            )));
        }
        let is_exact = total.metric.exact;
        self.collected().add_total(GroupTotal { groups, rows: total.rows, is_exact, result });
        Ok(())
    }

    fn visit(&self, groups: Vec<Measurement>) -> Result<()> {
        let results: Vec<_> = groups.iter().map(|group| self.judge.group(group)).collect();
        let mut collected = self.collected();
        for (measurement, result) in groups.into_iter().zip(results) {
            let is_listed = result.outcome != Outcome::Success;
            collected.add(measurement, result, is_listed);
        }
        if collected.parts.len() > 2 * collected.kept.max(self.max_listed) {
            self.sort(&mut collected);
            let parts = std::mem::take(&mut collected.parts);
            let listed = listed(&parts, Some(self.max_listed));
            for ((measurement, result), is_listed) in parts.into_iter().zip(listed) {
                collected.add(measurement, result, is_listed);
            }
            collected.kept = collected.parts.len();
        }
        Ok(())
    }
}
