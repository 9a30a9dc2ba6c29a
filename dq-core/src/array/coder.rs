//! Dictionary encoding of low-cardinality text, so that a pattern or a predicate is evaluated once
//! for each distinct value.

use std::sync::Arc;

use arrow::array::{
    Array, AsArray, GenericStringArray, OffsetSizeTrait, StringArray, StringViewArray,
};
use arrow::datatypes::DataType;

use super::{Coded, Dictionary};
use crate::error::Result;

const SLOT_BITS: u32 = 12;
const EMPTY: u16 = u16::MAX;

/// Text up to this long is all in its key.
const INLINE: usize = 12;

/// Builds a small dictionary of strings, with codes in order of first appearance.
pub struct TextCoder {
    slots: Box<[u16; 1 << SLOT_BITS]>,
    keys: Vec<u128>,
    texts: Vec<Box<[u8]>>,
}

impl Default for TextCoder {
    fn default() -> Self {
        Self { slots: Box::new([EMPTY; 1 << SLOT_BITS]), keys: Vec::new(), texts: Vec::new() }
    }
}

/// As in Arrow's views: the length, and then the text. Of long text, its first 4 and last 8 bytes.
/// `bytes` start with the text, and may go on.
#[inline(always)]
fn key(bytes: &[u8], length: usize) -> u128 {
    let content = match (bytes.first_chunk::<16>(), bytes[..length].last_chunk::<8>()) {
        (_, Some(last)) if length > INLINE => {
            u128::from(u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]))
                | u128::from(u64::from_le_bytes(*last)) << 32
        }
        (Some(word), _) => u128::from_le_bytes(*word) & ((1 << (8 * length)) - 1),
        (None, _) => {
            bytes[..length].iter().rev().fold(0, |content, byte| content << 8 | u128::from(*byte))
        }
    };
    content << 32 | u128::from(length as u32)
}

impl TextCoder {
    /// The maximum number of distinct strings.
    pub const MAX_ENTRIES: usize = 1024;

    /// The code of the `length` bytes that `bytes` start with, or `None` if it has no room for them.
    #[inline(always)]
    pub fn code(&mut self, bytes: &[u8], length: usize) -> Option<u32> {
        self.find(key(bytes, length), if length > INLINE { Some(&bytes[..length]) } else { None })
    }

    /// `long` is the text, unless the key has it all.
    #[inline(always)]
    fn find(&mut self, key: u128, long: Option<&[u8]>) -> Option<u32> {
        /// Texts that differ only in their middles share a key, and are not worth a long search.
        const MAX_PROBES: usize = 32;
        let hash = (key as u64 ^ ((key >> 64) as u64).wrapping_mul(0xD6E8_FEB8_6659_FD93))
            .wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let first = (hash >> (64 - SLOT_BITS)) as usize;
        for slot in (first..first + MAX_PROBES).map(|slot| slot % (1 << SLOT_BITS)) {
            let code = usize::from(self.slots[slot]);
            match self.keys.get(code) {
                Some(known)
                    if *known == key && long.is_none_or(|text| *self.texts[code] == *text) =>
                {
                    return Some(code as u32);
                }
                Some(_) => {}
                None => return self.add(slot, key, long),
            }
        }
        None
    }

    #[cold]
    fn add(&mut self, slot: usize, key: u128, long: Option<&[u8]>) -> Option<u32> {
        let code = Some(self.keys.len()).filter(|code| *code < Self::MAX_ENTRIES)?;
        self.slots[slot] = code as u16;
        self.keys.push(key);
        self.texts.push(
            long.map_or_else(|| key.to_le_bytes()[4..4 + key as u32 as usize].into(), Box::from),
        );
        Some(code as u32)
    }

    /// The text of a code.
    pub fn text(&self, code: u32) -> Option<&[u8]> {
        self.texts.get(code as usize).map(AsRef::as_ref)
    }

    /// The column of `codes`. A code that is not in the dictionary stands for null.
    pub fn finish(self, mut codes: Vec<u32>) -> Result<Coded> {
        let texts = arrow::array::BinaryArray::from_iter_values(&self.texts);
        let dictionary = Dictionary::new(Arc::new(StringArray::try_from_binary(texts)?))?;
        let null = dictionary.null_code();
        codes.iter_mut().for_each(|code| *code = null.min(*code));
        Ok(Coded::new(dictionary, codes.into()))
    }
}

/// `array` dictionary-encoded, if it is text whose cardinality is low from its first rows on.
pub(super) fn encode(array: &dyn Array) -> Option<Result<Coded>> {
    const MIN_ROWS: usize = 1024;
    match array.data_type() {
        _ if array.len() < MIN_ROWS => None,
        DataType::Utf8 => of_offsets(array.as_string::<i32>()),
        DataType::LargeUtf8 => of_offsets(array.as_string::<i64>()),
        DataType::Utf8View => of_views(array.as_string_view()),
        _ => None,
    }
}

fn of_offsets<O: OffsetSizeTrait>(texts: &GenericStringArray<O>) -> Option<Result<Coded>> {
    let (offsets, bytes) = (texts.value_offsets(), texts.value_data());
    each_row(texts, |coder, row| {
        coder.code(&bytes[offsets[row].as_usize()..], (offsets[row + 1] - offsets[row]).as_usize())
    })
}

fn of_views(texts: &StringViewArray) -> Option<Result<Coded>> {
    let views = texts.views().as_ref();
    each_row(texts, |coder, row| match views[row] {
        inline if inline as u32 as usize <= INLINE => coder.find(inline, None),
        _ => coder.code(texts.value(row).as_bytes(), texts.value(row).len()),
    })
}

#[inline(always)]
fn each_row(
    array: &dyn Array,
    code: impl Fn(&mut TextCoder, usize) -> Option<u32>,
) -> Option<Result<Coded>> {
    const CHUNK_ROWS: usize = 256;
    let (mut coder, mut codes, nulls) =
        (TextCoder::default(), Vec::with_capacity(array.len()), array.nulls());
    for start in (0..array.len()).step_by(CHUNK_ROWS) {
        for row in start..array.len().min(start + CHUNK_ROWS) {
            codes.push(if nulls.is_some_and(|nulls| nulls.is_null(row)) {
                u32::MAX
            } else {
                code(&mut coder, row)?
            });
        }
        if coder.keys.len() > CHUNK_ROWS * 3 / 4 + start / 2 {
            return None;
        }
    }
    Some(coder.finish(codes))
}

#[cfg(test)]
mod tests {
    use arrow::array::ArrayRef;
    use arrow::compute::cast;

    use super::*;
    use crate::array::Column;

    #[test]
    fn coded_text_is_the_same_text() {
        let words = [
            "",
            "a",
            "a\0",
            "twelve bytes",
            "thirteen byte",
            "same start, ONE, same end",
            "same start, TWO, same end",
            "é",
        ];
        let few = (0..3000).map(|row| words.get(row * 7 % 9).map(|word| (*word).to_owned()));
        let alike = (0..3000).map(|row| Some(format!("same start, {:03}, same end", row % 100)));
        let many = (0..3000).map(|row| Some(row.to_string()));
        for (texts, is_coded) in [
            (few.collect::<StringArray>(), true),
            (alike.collect(), false),
            (many.collect(), false),
        ] {
            let texts: ArrayRef = Arc::new(texts);
            for layout in [DataType::Utf8, DataType::LargeUtf8, DataType::Utf8View] {
                let column =
                    Column::from_array(&cast(&texts, &layout).unwrap().slice(1, 2999)).unwrap();
                assert_eq!(
                    (&column.to_array().unwrap(), matches!(column, Column::Coded(_))),
                    (&texts.slice(1, 2999), is_coded)
                );
            }
        }
    }
}
