//! The grouped form of exact keys.

use std::sync::Arc;

use dq_core::{Column, Result};

use crate::algebra::{AnyAnalyzer, AnyState, into_typed};
use crate::groups::{GroupedRows, GroupedState, StateRef, Written, update_state};
use crate::keys::{GroupedKeyTables, KeyTable};

/// With so many rows of a batch for each group, the groups will all be large. Each then takes its rows
/// as a whole table does, which counts a dictionary's codes first.
const MIN_ROWS_FOR_OWN_TABLE: usize = 256;

pub(crate) struct GroupedKeys {
    pub(crate) analyzer: Arc<dyn AnyAnalyzer>,
    pub(crate) tables: GroupedKeyTables,
}

impl GroupedState for GroupedKeys {
    fn emptied(&self) -> Box<dyn GroupedState> {
        Box::new(Self { analyzer: self.analyzer.clone(), tables: self.tables.empty() })
    }

    fn update(&mut self, rows: &GroupedRows, columns: &[Column], groups: usize) -> Result<()> {
        if rows.ids().len() < groups * MIN_ROWS_FOR_OWN_TABLE {
            return self.tables.add_rows(columns, rows.ids());
        }
        rows.split(columns)?.try_for_each(|part| {
            let table = self.tables.large_table(part.group);
            update_state(self.analyzer.as_ref(), table, &part.columns, part.rows.len())
        })
    }

    fn merge(&mut self, other: Box<dyn GroupedState>, ids: &[u32], _: usize) -> Result<()> {
        self.tables.merge(other.into_typed::<Self>()?.tables, ids)
    }

    fn merge_state(&mut self, group: u32, state: Box<dyn AnyState>) -> Result<()> {
        self.tables.add_table(group, into_typed(state)?)
    }

    fn seal(&mut self) -> Result<()> {
        self.tables.seal()
    }

    fn write(&self, groups: &[u32], to: &mut Written) -> Result<()> {
        self.tables.write(groups, &mut to.bytes, &mut to.key_tables);
        Ok(())
    }

    fn merge_written(
        &mut self,
        bytes: &[u8],
        key_tables: &[KeyTable],
        ids: &[u32],
        _: usize,
    ) -> Result<()> {
        self.tables.merge_written(bytes, key_tables, ids)
    }

    fn state(&self, group: Option<u32>) -> Result<StateRef<'_>> {
        let Some(group) = group else {
            return Ok(StateRef::Made(Box::new(self.tables.empty_table())));
        };
        Ok(match self.tables.kept_table(group) {
            Some(table) => StateRef::Kept(table),
            None => StateRef::Made(Box::new(self.tables.table(group))),
        })
    }

    fn size(&self) -> usize {
        self.tables.size()
    }
}
