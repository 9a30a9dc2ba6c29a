//! Counting the values of a low-cardinality column in several sets of rows at once.

use arrow::array::{Array, ArrayRef};
use arrow::buffer::BooleanBuffer;
use dq_core::{Coded, Column, Result, Value};
use hashbrown::HashMap;

use crate::keys::Cells;

/// Enough for the days of eleven years. A column with more is not made of categories.
pub(super) const MAX_VALUES: usize = 4096;
/// Nor is one with longer text.
const MAX_TEXT_BYTES: usize = 256;
const NULL_ID: u32 = 0;

pub(super) struct ValueCounts {
    /// By id.
    values: Vec<Value>,
    /// For each set of rows, the count of each id.
    counts: Vec<Vec<u64>>,
    integer_ids: HashMap<i64, u32>,
    byte_ids: HashMap<Vec<u8>, u32>,
    /// The latest dictionary, and the id of each of its codes that has occurred.
    dictionary: Option<u64>,
    code_ids: Vec<Option<u32>>,
}

impl ValueCounts {
    pub(super) fn new(sets: usize) -> Self {
        Self {
            values: vec![Value::Null],
            counts: vec![Vec::new(); sets],
            integer_ids: HashMap::new(),
            byte_ids: HashMap::new(),
            dictionary: None,
            code_ids: Vec::new(),
        }
    }

    /// Gives false, and counts nothing, once the column proves not to be of categories.
    pub(super) fn add(&mut self, column: &Column, sets: &[BooleanBuffer]) -> Result<bool> {
        let ids = match column {
            Column::Plain(array) => self.ids_of_rows(array)?,
            Column::Coded(coded) => self.ids_of_codes(coded)?,
        };
        let Some(ids) = ids else { return Ok(false) };
        for (counts, set) in self.counts.iter_mut().zip(sets) {
            counts.resize(self.values.len(), 0);
            if set.count_set_bits() == ids.len() {
                ids.iter().for_each(|id| counts[*id as usize] += 1);
            } else {
                set.set_indices().for_each(|row| counts[ids[row] as usize] += 1);
            }
        }
        Ok(true)
    }

    /// Each value, null first, with its count in each set.
    pub(super) fn into_counts(self) -> impl Iterator<Item = (Value, Vec<u64>)> {
        self.values.into_iter().enumerate().map(move |(id, value)| {
            (value, self.counts.iter().map(|counts| counts.get(id).copied().unwrap_or(0)).collect())
        })
    }

    fn ids_of_rows(&mut self, array: &ArrayRef) -> Result<Option<Vec<u32>>> {
        let (cells, nulls) = (Cells::of(array)?, array.logical_nulls());
        let mut ids = vec![NULL_ID; array.len()];
        for (row, id) in ids.iter_mut().enumerate() {
            if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
                let Some(found) = self.id(array, &cells, row)? else { return Ok(None) };
                *id = found;
            }
        }
        Ok(Some(ids))
    }

    fn ids_of_codes(&mut self, coded: &Coded) -> Result<Option<Vec<u32>>> {
        let dictionary = coded.dictionary();
        if self.dictionary.replace(dictionary.id()) != Some(dictionary.id()) {
            self.code_ids = vec![None; dictionary.values().len()];
            self.code_ids.push(Some(NULL_ID));
        }
        let mut cells = None;
        let mut ids = vec![NULL_ID; coded.rows()];
        for (id, code) in ids.iter_mut().zip(coded.codes()) {
            let code = *code as usize;
            if self.code_ids[code].is_none() {
                let cells = match &mut cells {
                    Some(cells) => cells,
                    None => cells.insert(Cells::of(dictionary.values())?),
                };
                self.code_ids[code] = self.id(dictionary.values(), cells, code)?;
            }
            let Some(found) = self.code_ids[code] else { return Ok(None) };
            *id = found;
        }
        Ok(Some(ids))
    }

    #[inline]
    fn id(&mut self, array: &ArrayRef, cells: &Cells, row: usize) -> Result<Option<u32>> {
        let next = self.values.len() as u32;
        let id = match cells {
            Cells::Integers(integers) => *self.integer_ids.entry(integers[row]).or_insert(next),
            Cells::Wide(wide) => {
                *self.byte_ids.entry_ref(&wide[row].to_le_bytes()[..]).or_insert(next)
            }
            Cells::Bytes(bytes) if bytes.value(row).len() > MAX_TEXT_BYTES => return Ok(None),
            Cells::Bytes(bytes) => *self.byte_ids.entry_ref(bytes.value(row)).or_insert(next),
        };
        if id as usize > MAX_VALUES {
            return Ok(None);
        }
        if id == next {
            self.values.push(Value::from_array(array, row)?);
        }
        Ok(Some(id))
    }
}
