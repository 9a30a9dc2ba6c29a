//! Some groups in memory: their index, and a column for each state.

use dq_core::{Error, Result};

use super::{GroupIndex, GroupedState, Written};
use crate::algebra::foreign;
use crate::keys::KeyTable;
use crate::resources::Memory;

pub(crate) struct GroupTable {
    pub(crate) index: GroupIndex,
    /// An error stays with its column.
    columns: Vec<Result<Box<dyn GroupedState>>>,
}

impl GroupTable {
    pub(crate) fn new(columns: impl Iterator<Item = Box<dyn GroupedState>>) -> Self {
        Self { index: GroupIndex::default(), columns: columns.map(Ok).collect() }
    }

    /// The same columns and failures, with no groups.
    pub(crate) fn emptied(&self) -> Self {
        let emptied = |position| self.column(position).map(GroupedState::emptied);
        Self {
            index: GroupIndex::default(),
            columns: (0..self.columns.len()).map(emptied).collect(),
        }
    }

    /// As [`emptied`](Self::emptied), where only the `wanted` columns take part in merges and can be read.
    pub(super) fn emptied_with(&self, wanted: &[usize]) -> Self {
        let mut columns: Vec<_> = self.columns.iter().map(|_| Err(foreign())).collect();
        for position in wanted.iter().filter(|position| **position < self.columns.len()) {
            columns[*position] = self.column(*position).map(GroupedState::emptied);
        }
        Self { index: GroupIndex::default(), columns }
    }

    /// The number of groups.
    pub(crate) fn len(&self) -> usize {
        self.index.len()
    }

    /// The number of columns.
    pub(super) fn width(&self) -> usize {
        self.columns.len()
    }

    pub(crate) fn column(&self, position: usize) -> Result<&dyn GroupedState> {
        let column = self.columns.get(position).ok_or_else(foreign)?;
        column.as_deref().map_err(Clone::clone)
    }

    pub(crate) fn failure(&self, position: usize) -> Option<&Error> {
        self.columns.get(position)?.as_ref().err()
    }

    /// Applies `change` to a column that has not failed. An error becomes the column's.
    pub(crate) fn change(
        &mut self,
        position: usize,
        change: impl FnOnce(&mut dyn GroupedState) -> Result<()>,
    ) {
        if let Some(column) = self.columns.get_mut(position)
            && let Ok(states) = column
            && let Err(error) = change(states.as_mut())
        {
            *column = Err(error);
        }
    }

    /// Takes a column's states out, and leaves it empty.
    pub(crate) fn take_column(&mut self, position: usize) -> Option<Box<dyn GroupedState>> {
        let states = self.columns.get_mut(position)?.as_mut().ok()?;
        let empty = states.emptied();
        Some(std::mem::replace(states, empty))
    }

    pub(crate) fn fail(&mut self, position: usize, error: &Error) {
        self.change(position, |_| Err(error.clone()));
    }

    pub(super) fn fail_all(&mut self, error: &Error) {
        (0..self.columns.len()).for_each(|position| self.fail(position, error));
    }

    pub(super) fn copy_failures(&mut self, other: &Self) {
        for (position, column) in other.columns.iter().enumerate() {
            if let Err(error) = column {
                self.fail(position, error);
            }
        }
    }

    pub(super) fn seal(&mut self) {
        (0..self.columns.len()).for_each(|position| self.change(position, |states| states.seal()));
    }

    /// Absorbs the groups of later rows.
    pub(super) fn merge(&mut self, other: Self) {
        self.index.reserve(other.len());
        let keys = (0..other.len() as u32).map(|group| other.index.key(group));
        let ids: Vec<_> = keys.map(|key| self.index.insert(key)).collect();
        let groups = self.len();
        for (position, column) in other.columns.into_iter().enumerate() {
            self.change(position, |states| states.merge(column?, &ids, groups));
        }
    }

    /// Appends `groups` with their states.
    pub(super) fn write(&self, groups: &[u32], to: &mut Written) -> Result<()> {
        to.section(|to| {
            self.index.write(groups, &mut to.bytes);
            Ok(())
        })?;
        for column in &self.columns {
            to.section(|to| column.as_ref().map_or(Ok(()), |states| states.write(groups, to)))?;
        }
        Ok(())
    }

    /// Absorbs what one [`write`](Self::write) appended. A column that had failed then has failed here.
    pub(super) fn merge_written(
        &mut self,
        mut bytes: &[u8],
        key_tables: &[KeyTable],
    ) -> Result<()> {
        let keys = Written::read_section(&mut bytes)?;
        let ids = self.index.insert_written(keys).ok_or_else(Memory::damaged)?;
        let groups = self.len();
        for position in 0..self.columns.len() {
            let section = Written::read_section(&mut bytes)?;
            self.change(position, |states| states.merge_written(section, key_tables, &ids, groups));
        }
        Ok(())
    }

    pub(super) fn size(&self) -> usize {
        self.index.size() + self.columns.iter().flatten().map(|states| states.size()).sum::<usize>()
    }
}
