//! Sorting a batch's rows into groups.

use std::ops::Range;

use arrow::array::UInt32Array;
use arrow::buffer::BooleanBuffer;
use dq_core::{Column, Result};
use hashbrown::HashMap;

use super::Frame;
use crate::keys::Encoder;

/// The rows in scope, ordered by group.
pub(crate) struct Groups {
    /// Row numbers: those of the first group, then those of the second, each in input order.
    pub(crate) order: UInt32Array,
    /// Each group's key, and where its rows stand in `order`.
    pub(crate) groups: Vec<(Vec<u8>, Range<usize>)>,
}

impl Groups {
    pub(crate) fn of(
        frame: &Frame,
        encoder: &Encoder,
        scope: Option<&BooleanBuffer>,
    ) -> Result<Self> {
        let columns = frame.columns(encoder.columns())?;
        let writer = encoder.long_writer(&columns)?;
        let rows: Vec<usize> = match scope {
            Some(scope) => scope.set_indices().collect(),
            None => (0..frame.rows()).collect(),
        };

        let mut ids: HashMap<Vec<u8>, u32> = HashMap::new();
        let mut key = Vec::new();
        let mut id_of_row = |row: usize| {
            key.clear();
            writer.write(row, &mut key);
            let next = ids.len() as u32;
            *ids.entry_ref(key.as_slice()).or_insert(next)
        };
        let group_of: Vec<u32> = match columns.as_slice() {
            // One key is encoded for each code rather than for each row.
            [Column::Coded(coded)] if coded.dictionary().values().len() <= frame.rows() => {
                let mut by_code = vec![None; coded.dictionary().null_code() as usize + 1];
                let codes = coded.codes();
                rows.iter()
                    .map(|row| {
                        *by_code[codes[*row] as usize].get_or_insert_with(|| id_of_row(*row))
                    })
                    .collect()
            }
            _ => rows.iter().map(|row| id_of_row(*row)).collect(),
        };

        let mut starts = vec![0; ids.len() + 1];
        group_of.iter().for_each(|group| starts[*group as usize + 1] += 1);
        (1..starts.len()).for_each(|group| starts[group] += starts[group - 1]);
        let mut groups: Vec<_> = ids
            .into_iter()
            .map(|(key, id)| (key, starts[id as usize]..starts[id as usize + 1]))
            .collect();
        groups.sort_unstable_by_key(|(_, range)| range.start);
        let mut order = vec![0; rows.len()];
        for (row, group) in rows.iter().zip(group_of) {
            order[starts[group as usize]] = *row as u32;
            starts[group as usize] += 1;
        }
        Ok(Self { order: order.into(), groups })
    }

    /// For each group, its key, its part of `columns` and its number of rows.
    pub(crate) fn split(
        &self,
        columns: &[Column],
    ) -> Result<impl Iterator<Item = (&[u8], Vec<Column>, usize)> + use<'_>> {
        let sorted =
            columns.iter().map(|column| column.take(&self.order)).collect::<Result<Vec<_>>>()?;
        Ok(self.groups.iter().map(move |(key, range)| {
            (
                key.as_slice(),
                sorted.iter().map(|column| column.slice(range.start, range.len())).collect(),
                range.len(),
            )
        }))
    }
}
