//! Merging units in a fixed order, whichever order they finish in.

use std::collections::BTreeMap;
use std::ops::Range;

use dq_core::Source;

use super::unit::TaskStates;
use crate::plan::Table;

/// Merges one task's parts into files, and the files into a whole. Floats and sketches then come out
/// bit for bit the same at any number of threads, and whether or not a file's state was cached.
pub(super) struct Merger<'a> {
    table: &'a Table,
    /// The parts that are not merged yet.
    rest: Range<usize>,
    waiting: BTreeMap<usize, TaskStates>,
    file: Option<TaskStates>,
    pub(super) merged: Option<TaskStates>,
}

fn absorb(earlier: &mut Option<TaskStates>, later: TaskStates) {
    match earlier {
        Some(earlier) => earlier.merge(later),
        None => *earlier = Some(later),
    }
}

impl<'a> Merger<'a> {
    pub(super) fn new(table: &'a Table, parts: Range<usize>) -> Self {
        Self { table, rest: parts, waiting: BTreeMap::new(), file: None, merged: None }
    }

    pub(super) fn add(&mut self, part: usize, states: TaskStates) {
        self.waiting.insert(part, states);
        while let Some(states) = self.waiting.remove(&self.rest.start) {
            absorb(&mut self.file, states);
            self.rest.start += 1;
            let next = self.rest.start;
            if (self.rest.is_empty() || self.table.file(next) != self.table.file(next - 1))
                && let Some(file) = self.file.take()
            {
                absorb(&mut self.merged, file);
            }
        }
    }

    /// The positions of the states that have already failed, on which no more work is spent.
    pub(super) fn failed(&self) -> Vec<usize> {
        let states =
            self.merged.iter().chain(&self.file).flat_map(|task| task.states.iter().enumerate());
        states.filter(|(_, state)| state.has_failed()).map(|(position, _)| position).collect()
    }
}
