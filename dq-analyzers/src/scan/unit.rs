//! One unit of work: one task on one part.

use arrow::buffer::BooleanBuffer;
use dq_core::{Column, Error, Result, Source, Values};

use super::enlarge::enlarged;
use super::schedule::{Feed, Takes, Task};
use super::tally::Tally;
use super::{Frame, Groups};
use crate::plan::{NodeState, Update};
use crate::{Plan, Table};

/// A state for each node of a task.
pub(super) struct Folded {
    pub(super) states: Vec<NodeState>,
    pub(super) rejected: u64,
}

/// Only an error of the source ends the unit. Any other stays with the nodes that it concerns.
pub(super) fn fold(
    plan: &Plan,
    table: &Table,
    task: &Task,
    part: usize,
    failed: &[usize],
) -> Result<Folded> {
    let nodes = task.nodes.iter().map(|node| &plan.nodes[*node]);
    let states = nodes
        .map(|node| NodeState::empty(&node.fold, plan.scopes[node.scope].groups.is_some()))
        .collect();
    let mut unit = Unit { plan, task, states };
    // The merged state keeps the real error, since it comes first.
    failed.iter().for_each(|position| unit.states[*position].fail(&Error::Cancelled));
    let mut tallies: Vec<Option<Tally>> = task.feeds.iter().map(|_| None).collect();
    let mut rejected = 0;

    let mut request = task.projection.request();
    request.nulls_may_trail = true;
    let mut batches = table.read(part, &request)?;
    if task.feeds.iter().any(|feed| plan.scopes[feed.scope].groups.is_some()) {
        batches = enlarged(batches);
    }
    for batch in batches {
        let batch = batch?;
        rejected += batch.rejected.len() as u64;
        let mut frame = Frame::new(&batch, &task.projection);
        // Feeds are in order of scope, so one scope's groups are held at a time.
        let mut groups = None;
        for (feed, tally) in task.feeds.iter().zip(&mut tallies) {
            unit.attempt(feed, |unit| unit.absorb(feed, &mut frame, tally, &mut groups));
        }
    }
    for (feed, tally) in task.feeds.iter().zip(&mut tallies) {
        unit.attempt(feed, |unit| unit.flush(feed, tally));
    }
    unit.states.iter_mut().for_each(NodeState::seal);
    Ok(Folded { states: unit.states, rejected })
}

struct Unit<'a> {
    plan: &'a Plan,
    task: &'a Task,
    states: Vec<NodeState>,
}

impl Unit<'_> {
    fn attempt(&mut self, feed: &Feed, work: impl FnOnce(&mut Self) -> Result<()>) {
        if feed.members.iter().any(|member| !self.states[*member].has_failed())
            && let Err(error) = work(self)
        {
            feed.members.iter().for_each(|member| self.states[*member].fail(&error));
        }
    }

    fn absorb(
        &mut self,
        feed: &Feed,
        frame: &mut Frame,
        tally: &mut Option<Tally>,
        groups: &mut Option<(usize, Groups)>,
    ) -> Result<()> {
        let scope = &self.plan.scopes[feed.scope];
        let in_scope = scope.filter.as_ref().map(|filter| frame.where_true(filter)).transpose()?;
        let rows = in_scope.as_ref().map_or(frame.rows(), BooleanBuffer::count_set_bits);
        let in_scope = in_scope.filter(|_| rows < frame.rows());
        if rows == 0 {
            return Ok(());
        }
        let columns = frame.columns(&feed.columns)?;

        if let Some(encoder) = &scope.groups {
            let (_, groups) = match groups {
                Some(known) if known.0 == feed.scope => known,
                _ => groups.insert((feed.scope, Groups::of(frame, encoder, in_scope.as_ref())?)),
            };
            return groups.split(&columns)?.try_for_each(|(group, columns, rows)| {
                self.absorb_group(feed, group, &columns, rows)
            });
        }
        match (feed.takes, columns.as_slice()) {
            (Takes::Counts, [column]) => {
                let nulls = column.nulls().map_or(0, |nulls| match &in_scope {
                    Some(keep) => rows - (nulls.inner() & keep).count_set_bits(),
                    None => nulls.null_count(),
                });
                self.give_values(feed, &[], &Values::counts((rows - nulls) as u64, nulls as u64));
            }
            (Takes::Values, [Column::Coded(coded)]) => {
                if !tally.as_ref().is_some_and(|tally| tally.can_add(coded)) {
                    self.flush(feed, tally)?;
                }
                let kept = in_scope.map(|keep| coded.filter(&keep));
                tally
                    .get_or_insert_with(|| Tally::new(coded.dictionary()))
                    .add(kept.as_ref().unwrap_or(coded));
            }
            (Takes::Values, [Column::Plain(array)]) => {
                self.give_values(feed, &[], &Values::of_rows(array, in_scope.as_ref())?)
            }
            _ => match &in_scope {
                Some(keep) => {
                    let columns = columns
                        .iter()
                        .map(|column| column.filter(keep))
                        .collect::<Result<Vec<_>>>()?;
                    self.give_rows(feed, &[], &columns, rows);
                }
                None => self.give_rows(feed, &[], &columns, rows),
            },
        }
        Ok(())
    }

    fn absorb_group(
        &mut self,
        feed: &Feed,
        group: &[u8],
        columns: &[Column],
        rows: usize,
    ) -> Result<()> {
        match (feed.takes, columns) {
            (Takes::Counts | Takes::Values, [Column::Coded(coded)])
                if coded.dictionary().values().len() < rows =>
            {
                let mut tally = Tally::new(coded.dictionary());
                tally.add(coded);
                self.give_values(feed, group, &tally.into_values()?);
            }
            (Takes::Counts | Takes::Values, [column]) => {
                self.give_values(feed, group, &Values::of_rows(&column.to_array()?, None)?)
            }
            _ => self.give_rows(feed, group, columns, rows),
        }
        Ok(())
    }

    fn flush(&mut self, feed: &Feed, tally: &mut Option<Tally>) -> Result<()> {
        if let Some(tally) = tally.take() {
            self.give_values(feed, &[], &tally.into_values()?);
        }
        Ok(())
    }

    fn give_values(&mut self, feed: &Feed, group: &[u8], values: &Values) {
        for member in &feed.members {
            let fold = &self.plan.nodes[self.task.nodes[*member]].fold;
            if let Update::Values { update, .. } = &fold.update {
                self.states[*member].update(fold, group, |state| update(state, values));
            }
        }
    }

    fn give_rows(&mut self, feed: &Feed, group: &[u8], columns: &[Column], rows: usize) {
        for member in &feed.members {
            let fold = &self.plan.nodes[self.task.nodes[*member]].fold;
            if let Update::Rows(update) = &fold.update {
                self.states[*member].update(fold, group, |state| update(state, columns, rows));
            }
        }
    }
}
