//! One unit of work: one task on one part.

use arrow::buffer::BooleanBuffer;
use dq_core::{Column, Error, Result, Source, Values};

use super::enlarge::enlarged;
use super::schedule::{GroupedScope, InputGroup, Task};
use crate::algebra::{Input, InputKind};
use crate::batch::{Frame, Tally};
use crate::groups::{GroupFinder, Groups};
use crate::measure::NodeState;
use crate::plan::{Plan, Table};

/// The states of one task.
pub(super) struct TaskStates {
    /// For each of [`Task::nodes`].
    pub(super) states: Vec<NodeState>,
    /// For each of [`Task::grouped`].
    pub(super) groups: Vec<Groups>,
    pub(super) rejected: u64,
}

impl TaskStates {
    pub(super) fn merge(&mut self, later: Self) {
        self.states.iter_mut().zip(later.states).for_each(|(state, later)| state.merge(later));
        self.groups.iter_mut().zip(later.groups).for_each(|(groups, later)| groups.merge(later));
        self.rejected += later.rejected;
    }
}

/// Only an error of the source ends the unit. Any other stays with the nodes that it concerns.
pub(super) fn run(
    plan: &Plan,
    table: &Table,
    task: &Task,
    part: usize,
    failed: &[usize],
) -> Result<TaskStates> {
    let states = task.nodes.iter().map(|node| plan.empty_state(&plan.nodes[*node])).collect();
    let mut whole = WholeStates { plan, task, states };
    // The merged state keeps the real error, since it comes first.
    failed.iter().for_each(|position| whole.states[*position].change(|_| Err(Error::Cancelled)));
    let mut tallies: Vec<Option<Tally>> = task.inputs.iter().map(|_| None).collect();
    let mut grouped: Vec<_> =
        task.grouped.iter().map(|scope| GroupedStates::new(plan, scope)).collect();
    let mut rejected = 0;

    let mut request = task.projection.request();
    request.nulls_may_trail = true;
    let mut batches = table.read(part, &request)?;
    if grouped.iter().any(GroupedStates::pays_for_each_group) {
        batches = enlarged(batches);
    }
    for batch in batches {
        let batch = batch?;
        rejected += batch.rejected.len() as u64;
        let mut frame = Frame::new(&batch, &task.projection);
        for (input, tally) in task.inputs.iter().zip(&mut tallies) {
            whole.attempt(input, |whole| whole.absorb(input, &mut frame, tally));
        }
        grouped.iter_mut().for_each(|scope| scope.absorb(&mut frame));
    }
    for (input, tally) in task.inputs.iter().zip(&mut tallies) {
        whole.attempt(input, |whole| whole.flush(input, tally));
    }
    whole.states.iter_mut().for_each(|state| state.change(|state| state.seal()));
    let mut groups: Vec<_> = grouped.into_iter().map(|scope| scope.groups).collect();
    groups.iter_mut().for_each(Groups::seal);
    Ok(TaskStates { states: whole.states, groups, rejected })
}

/// The rows of `frame` that are in `scope`, unless all are, and their number.
fn rows_in_scope(
    plan: &Plan,
    scope: usize,
    frame: &mut Frame,
) -> Result<(Option<BooleanBuffer>, usize)> {
    let Some(filter) = &plan.scopes[scope].filter else { return Ok((None, frame.rows())) };
    let in_scope = frame.where_true(filter)?;
    let rows = in_scope.count_set_bits();
    Ok(((rows < frame.rows()).then_some(in_scope), rows))
}

/// The states of a task that have no groups.
struct WholeStates<'a> {
    plan: &'a Plan,
    task: &'a Task,
    states: Vec<NodeState>,
}

impl WholeStates<'_> {
    fn attempt(&mut self, input: &InputGroup, work: impl FnOnce(&mut Self) -> Result<()>) {
        if input.members.iter().any(|member| !self.states[*member].has_failed())
            && let Err(error) = work(self)
        {
            for member in &input.members {
                self.states[*member].change(|_| Err(error.clone()));
            }
        }
    }

    fn absorb(
        &mut self,
        input: &InputGroup,
        frame: &mut Frame,
        tally: &mut Option<Tally>,
    ) -> Result<()> {
        let (in_scope, rows) = rows_in_scope(self.plan, input.scope, frame)?;
        if rows == 0 {
            return Ok(());
        }
        match (input.kind, frame.columns(&input.columns)?.as_slice()) {
            (InputKind::Counts, [column]) => {
                let nulls = column.nulls().map_or(0, |nulls| match &in_scope {
                    Some(keep) => rows - (nulls.inner() & keep).count_set_bits(),
                    None => nulls.null_count(),
                });
                let counts = Values::counts((rows - nulls) as u64, nulls as u64);
                self.update(input, Input::Values(&counts));
            }
            (InputKind::Values, [Column::Coded(coded)]) => {
                if !tally.as_ref().is_some_and(|tally| tally.can_add(coded)) {
                    self.flush(input, tally)?;
                }
                let kept = in_scope.map(|keep| coded.filter(&keep));
                tally
                    .get_or_insert_with(|| Tally::new(coded.dictionary()))
                    .add(kept.as_ref().unwrap_or(coded));
            }
            (InputKind::Values, [Column::Plain(array)]) => {
                self.update(input, Input::Values(&Values::of_rows(array, in_scope.as_ref())?));
            }
            _ => {
                let columns = frame.columns_in(&input.columns, in_scope.as_ref())?;
                self.update(input, Input::Rows(&columns, rows));
            }
        }
        Ok(())
    }

    fn flush(&mut self, input: &InputGroup, tally: &mut Option<Tally>) -> Result<()> {
        if let Some(tally) = tally.take() {
            self.update(input, Input::Values(&tally.into_values()?));
        }
        Ok(())
    }

    fn update(&mut self, group: &InputGroup, input: Input) {
        for member in &group.members {
            let analyzer = &self.plan.nodes[self.task.nodes[*member]].analyzer;
            self.states[*member].change(|state| analyzer.update(state, input));
        }
    }
}

/// The states of one scope that has groups. They share the work of finding each row's group.
struct GroupedStates<'a> {
    plan: &'a Plan,
    scope: &'a GroupedScope,
    groups: Groups,
    finder: GroupFinder,
}

impl<'a> GroupedStates<'a> {
    fn new(plan: &'a Plan, scope: &'a GroupedScope) -> Self {
        Self { plan, scope, groups: plan.empty_groups(scope.scope), finder: GroupFinder::default() }
    }

    fn pays_for_each_group(&self) -> bool {
        self.scope.nodes.iter().any(|node| {
            let column = self.groups.table.column(self.plan.nodes[*node].position);
            column.is_ok_and(|column| column.pays_for_each_group())
        })
    }

    fn absorb(&mut self, frame: &mut Frame) {
        if let Err(error) = self.try_absorb(frame) {
            for node in &self.scope.nodes {
                self.groups.table.fail(self.plan.nodes[*node].position, &error);
            }
        }
        if self.groups.grew() {
            self.finder = GroupFinder::default();
        }
    }

    fn try_absorb(&mut self, frame: &mut Frame) -> Result<()> {
        let (in_scope, rows) = rows_in_scope(self.plan, self.scope.scope, frame)?;
        if rows == 0 {
            return Ok(());
        }
        let encoder = &self.scope.encoder;
        let table = &mut self.groups.table;
        let keys = frame.columns_in(encoder.columns(), in_scope.as_ref())?;
        let rows = self.finder.insert(&mut table.index, encoder, &keys, rows)?;
        let groups = table.len();
        for node in self.scope.nodes.iter().map(|node| &self.plan.nodes[*node]) {
            table.change(node.position, |states| {
                states.update(&rows, &frame.columns_in(&node.columns, in_scope.as_ref())?, groups)
            });
        }
        Ok(())
    }
}
