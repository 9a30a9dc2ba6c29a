//! Building a column of text from cells: as a dictionary while it has few distinct values, so that
//! patterns and predicates cost once for each of them, and as plain text otherwise.

use std::sync::Arc;

use arrow::array::{ArrayRef, NullBufferBuilder, StringArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use dq_core::{Column, Error, Result, TextCoder};

use super::blocks::Block;
use crate::TableOptions;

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
    /// The dictionary and each row's code, until it is given up.
    coding: Option<(TextCoder, Vec<u32>)>,
    /// After that, a value for each row.
    texts: Texts,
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
        let is_kept = |text: &[u8]| match null_cells {
            NullCells::NoOthers => true,
            NullCells::Listed => !options
                .null_values
                .iter()
                .flatten()
                .any(|word| word.as_bytes() == text.trim_ascii()),
            NullCells::AsIfTyped => !super::is_null(text.trim_ascii(), options),
        };
        let cell =
            |row: &u32| block.records.text(*row as usize + position).filter(|text| is_kept(text));
        let mut rows = block.rows.as_slice();
        if let Some((coder, codes)) = &mut self.coding {
            let before = codes.len();
            codes.extend(rows.iter().map_while(|row| {
                match block
                    .plain(*row as usize + position)
                    .filter(|_| null_cells == NullCells::NoOthers)
                {
                    Some((start, length)) => coder.code(&block.records.bytes[start..], length),
                    None => cell(row).map_or(Some(NULL), |text| coder.code(&text, text.len())),
                }
            }));
            rows = &rows[codes.len() - before..];
        }
        if let Some((coder, codes)) = self.coding.take_if(|_| !rows.is_empty()) {
            codes.into_iter().for_each(|code| self.push(coder.text(code)));
        }
        rows.iter().for_each(|row| self.push(cell(row).as_deref()));
    }

    #[inline]
    fn push(&mut self, text: Option<&[u8]>) {
        self.nulls.append(text.is_some());
        self.texts.push(text.unwrap_or_default());
    }

    /// The rows so far. The builder is left empty.
    pub(super) fn finish(&mut self) -> Result<Column> {
        match self.coding.as_mut().map(std::mem::take) {
            Some((coder, codes)) => coder.finish(codes).map(Column::Coded),
            None => self.texts.finish(self.nulls.finish()).map(Column::Plain),
        }
    }
}
