//! Building a column of text from cells: as a dictionary while it has few distinct values, so that
//! patterns and predicates cost once for each of them, and as plain text otherwise.

use std::hash::BuildHasher;
use std::sync::Arc;

use arrow::array::{ArrayRef, NullBufferBuilder, StringArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use dq_core::{Coded, Column, Dictionary, Error, Result};
use foldhash::fast::FixedState;
use hashbrown::HashTable;

use super::blocks::Block;
use crate::TableOptions;

const MOST_VALUES: usize = 1024;
/// The code of null until the dictionary's size is known.
const NULL: u32 = u32::MAX;

/// Which cells are null, apart from those with nothing in them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum NullCells {
    NoOthers,
    /// The words that `null_values` lists, as in a text column.
    Listed,
    /// Those that are null in a column of numbers.
    AsIfTyped,
}

#[derive(Default)]
struct Texts {
    bytes: Vec<u8>,
    ends: Vec<u32>,
}

impl Texts {
    #[inline]
    fn push(&mut self, text: &[u8]) {
        self.bytes.extend_from_slice(text);
        self.ends.push(self.bytes.len() as u32);
    }

    #[inline]
    fn get(&self, index: usize) -> &[u8] {
        &self.bytes[index.checked_sub(1).map_or(0, |before| self.ends[before] as usize)
            ..self.ends[index] as usize]
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        i32::try_from(self.bytes.len())
            .map_err(|_| Error::Limit("a batch of text is larger than 2 GB".into()))?;
        let offsets = OffsetBuffer::new(
            [0].into_iter().chain(self.ends.drain(..).map(|end| end as i32)).collect(),
        );
        let room = Vec::with_capacity(self.bytes.capacity());
        Ok(Arc::new(StringArray::try_new(
            offsets,
            std::mem::replace(&mut self.bytes, room).into(),
            nulls,
        )?))
    }
}

pub(super) struct TextBuilder<'a> {
    options: &'a TableOptions,
    null_cells: NullCells,
    /// The dictionary's values or, once that is given up, a value for each row.
    texts: Texts,
    /// The dictionary's index and each row's code, until it is given up.
    coding: Option<(HashTable<u32>, Vec<u32>)>,
    nulls: NullBufferBuilder,
}

impl<'a> TextBuilder<'a> {
    pub(super) fn new(null_cells: NullCells, options: &'a TableOptions) -> Self {
        let null_cells = if null_cells == NullCells::Listed && options.null_values.is_none() {
            NullCells::NoOthers
        } else {
            null_cells
        };
        Self {
            options,
            null_cells,
            texts: Texts::default(),
            coding: Some(Default::default()),
            nulls: NullBufferBuilder::new(0),
        }
    }

    /// Appends field `position` of each row.
    pub(super) fn append(&mut self, block: &Block, position: usize) {
        let (null_cells, options) = (self.null_cells, self.options);
        let cells = block.rows.iter().map(|row| {
            block.records.text(*row as usize + position).filter(|text| match null_cells {
                NullCells::NoOthers => true,
                NullCells::Listed => !options
                    .null_values
                    .iter()
                    .flatten()
                    .any(|word| word.as_bytes() == text.trim_ascii()),
                NullCells::AsIfTyped => !super::is_null(text.trim_ascii(), options),
            })
        });
        let Some((index, codes)) = &mut self.coding else {
            return cells.for_each(|text| {
                self.nulls.append(text.is_some());
                self.texts.push(text.as_deref().unwrap_or_default());
            });
        };
        let (texts, hash) = (&mut self.texts, |text: &[u8]| FixedState::default().hash_one(text));
        codes.extend(cells.map(|text| {
            let Some(text) = text else { return NULL };
            if let Some(code) = index.find(hash(&text), |code| texts.get(*code as usize) == &*text)
            {
                return *code;
            }
            texts.push(&text);
            *index
                .insert_unique(hash(&text), texts.ends.len() as u32 - 1, |code| {
                    hash(texts.get(*code as usize))
                })
                .get()
        }));
        if self.texts.ends.len() > MOST_VALUES {
            let dictionary = std::mem::take(&mut self.texts);
            for code in self.coding.take().into_iter().flat_map(|(_, codes)| codes) {
                self.nulls.append(code != NULL);
                self.texts.push(if code == NULL { &[] } else { dictionary.get(code as usize) });
            }
        }
    }

    /// The rows so far. The builder is left empty.
    pub(super) fn finish(&mut self) -> Result<Column> {
        let Some((index, codes)) = &mut self.coding else {
            return Ok(Column::Plain(self.texts.finish(self.nulls.finish())?));
        };
        index.clear();
        let dictionary = Dictionary::new(self.texts.finish(None)?)?;
        let codes: Vec<u32> =
            codes.drain(..).map(|code| code.min(dictionary.null_code())).collect();
        Ok(Column::Coded(Coded::new(dictionary, codes.into())))
    }
}
