//! Building a column of text from cells: as a dictionary while it has few distinct values, so that
//! patterns and predicates cost once for each of them, and as plain text otherwise.

use std::sync::Arc;

use arrow::array::{ArrayRef, NullBufferBuilder, StringArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use dq_core::{Column, Error, Result, TextCoder};

use super::blocks::Block;
use super::text_nulls::TextNulls;
use super::tokenize::Records;
use crate::typing::may_be_null_word;

/// The code of null until the dictionary's size is known.
const NULL: u32 = u32::MAX;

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
    pub(super) null_rule: TextNulls<'a>,
    /// The dictionary and each row's code. It is `None` once there are too many distinct values.
    coding: Option<(TextCoder, Vec<u32>)>,
    /// Each row's value, once there is no dictionary.
    texts: Texts,
    nulls: NullBufferBuilder,
}

impl<'a> TextBuilder<'a> {
    pub(super) fn new(null_rule: TextNulls<'a>) -> Self {
        Self {
            null_rule,
            texts: Texts::default(),
            coding: Some(Default::default()),
            nulls: NullBufferBuilder::new(0),
        }
    }

    /// Appends field `position` of each row.
    pub(super) fn append(&mut self, block: &Block, position: usize) {
        let records = block.records;
        let mut rows = block.rows.as_slice();
        let may_be_plain = self.null_rule.are_nulls_only_words() && records.are_spans_text();
        if let Some((coder, codes)) = &mut self.coding {
            let before = codes.len();
            let mut coded = 0;
            codes.resize(before + rows.len(), NULL);
            for (slot, row) in codes[before..].iter_mut().zip(rows) {
                let field = *row as usize + position;
                let code = match plain_value(&records, field).filter(|_| may_be_plain) {
                    Some((bytes, length)) => coder.code(bytes, length),
                    None => code_of_any(coder, &mut self.null_rule, records, field),
                };
                let Some(code) = code else { break };
                *slot = code;
                coded += 1;
            }
            codes.truncate(before + coded);
            rows = &rows[coded..];
        }
        if let Some((coder, codes)) = self.coding.take_if(|_| !rows.is_empty()) {
            codes.into_iter().for_each(|code| self.push(coder.text(code)));
        }
        for field in rows.iter().map(|row| *row as usize + position) {
            match plain_value(&records, field).filter(|_| may_be_plain) {
                Some((bytes, length)) => self.push(Some(&bytes[..length])),
                None => {
                    let text = self.null_rule.text(records, field);
                    self.push(text.as_deref());
                }
            }
        }
    }

    #[inline(always)]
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

/// The buffer from the start of a field, and the field's length, unless it may be null.
#[inline(always)]
fn plain_value<'a>(records: &Records<'a>, field: usize) -> Option<(&'a [u8], usize)> {
    let (start, length) = records.span(field, records.dialect.quote);
    let bytes = &records.bytes[start..];
    (length > 0 && !may_be_null_word(bytes[0], bytes[1])).then_some((bytes, length))
}

/// The slow path. It is not inlined, which keeps the loop over plain fields small and fast.
#[inline(never)]
fn code_of_any(
    coder: &mut TextCoder,
    null_rule: &mut TextNulls,
    records: Records,
    field: usize,
) -> Option<u32> {
    match null_rule.text(records, field) {
        Some(text) => coder.code(&text, text.len()),
        None => Some(NULL),
    }
}
