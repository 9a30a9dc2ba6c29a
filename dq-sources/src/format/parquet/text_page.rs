//! A data page of plain text, in which each value follows its length.

use arrow::array::StringArray;
use arrow::buffer::{NullBuffer, OffsetBuffer};
use bytes::{Buf, Bytes};
use parquet::errors::{ParquetError, Result};

use super::rle::RleDecoder;

/// A value up to this long is copied as this many bytes. A copy of its true length would branch on
/// that length, and be mispredicted in most rows.
const SHORT: usize = 64;

/// The unread rows of a page.
pub(super) struct TextPage {
    levels: Option<RleDecoder>,
    values: Bytes,
    rows: usize,
}

impl TextPage {
    pub(super) fn new(levels: Option<Bytes>, values: Bytes, rows: usize) -> Result<Self> {
        if i32::try_from(values.len()).is_err() {
            return Err(ParquetError::General("a page is larger than 2 GB".into()));
        }
        let levels = levels.map(|levels| RleDecoder::new(levels, 1)).transpose()?;
        Ok(Self { levels, values, rows })
    }

    pub(super) fn rows(&self) -> usize {
        self.rows
    }

    pub(super) fn take(&mut self, rows: usize) -> Result<StringArray> {
        let valid = self.levels.as_mut().map(|levels| levels.read_bits(rows)).transpose()?;
        let nulls = valid.map(NullBuffer::new).filter(|nulls| nulls.null_count() > 0);
        let mut text =
            Vec::with_capacity(self.values.len().div_ceil(self.rows.max(1)) * rows + SHORT);
        let mut ends = vec![0; rows - nulls.as_ref().map_or(0, NullBuffer::null_count) + 1];
        let mut rest = &self.values[..];
        let mut splits_a_character = false;
        for end in &mut ends[1..] {
            let (value, after) = split_value(rest)
                .ok_or_else(|| ParquetError::EOF("a page ends before its last row".into()))?;
            let length = text.len() + value.len();
            match rest[4..].first_chunk::<SHORT>() {
                Some(padded) if value.len() <= SHORT => text.extend_from_slice(padded),
                _ => text.extend_from_slice(value),
            }
            text.truncate(length);
            splits_a_character |= value.first().is_some_and(|byte| byte & 0xC0 == 0x80);
            *end = length as i32;
            rest = after;
        }
        if splits_a_character || simdutf8::basic::from_utf8(&text).is_err() {
            return Err(ParquetError::General("a text is not valid UTF-8".into()));
        }
        self.values.advance(self.values.len() - rest.len());
        self.rows -= rows;

        if let Some(nulls) = &nulls {
            let mut values = 0;
            let of_rows = nulls.iter().map(|is_valid| {
                values += usize::from(is_valid);
                ends[values]
            });
            ends = std::iter::once(0).chain(of_rows).collect();
        }
        let offsets = OffsetBuffer::new(ends.into());
        #[allow(unsafe_code)]
        // SAFETY: there is an offset for each row and one more, and each is the end of a value in
        // `text`. That is UTF-8 and no value starts inside a character, so every value is UTF-8.
        // The checked constructor would validate it again, without vector instructions.
        Ok(unsafe { StringArray::new_unchecked(offsets, text.into(), nulls) })
    }
}

#[inline]
fn split_value(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.split_at_checked(u32::from_le_bytes(*length) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(values: &[&[u8]]) -> Vec<u8> {
        values
            .iter()
            .flat_map(|value| [&(value.len() as u32).to_le_bytes(), *value].concat())
            .collect()
    }

    fn read(bytes: Vec<u8>, rows: usize) -> Result<StringArray> {
        TextPage::new(None, bytes.into(), rows)?.take(rows)
    }

    #[test]
    fn values_of_every_length_reach_their_rows_in_any_batches() {
        let texts: Vec<_> =
            (0..3 * SHORT).map(|n| "é".repeat(n / 2) + &"x".repeat(n % 2)).collect();
        let values = page(&texts.iter().map(String::as_bytes).collect::<Vec<_>>());
        // Three nulls, all the values, and two nulls.
        let levels = Bytes::from_static(&[3 << 1, 0, 0x80, 3, 1, 2 << 1, 0]);
        let present = texts.iter().map(|text| Some(text.as_str()));
        let rows: Vec<_> = [None; 3].into_iter().chain(present).chain([None; 2]).collect();
        for size in [1, 7, rows.len()] {
            let mut page =
                TextPage::new(Some(levels.clone()), values.clone().into(), rows.len()).unwrap();
            for batch in rows.chunks(size) {
                assert_eq!(page.take(batch.len()).unwrap(), StringArray::from(batch.to_vec()));
            }
        }
    }

    #[test]
    fn text_that_is_cut_or_is_not_utf8_is_refused() {
        let read_chunk = page(&[b"ab", b"cd"]);
        assert_eq!(read(read_chunk.clone(), 2).unwrap(), StringArray::from(vec!["ab", "cd"]));
        assert!(
            (0..read_chunk.len()).all(|length| read(read_chunk[..length].to_vec(), 2).is_err())
        );
        assert!(read(page(&[b"\xFF"]), 1).is_err());
        // Together these make an é.
        assert!(read(page(&[b"\xC3", b"", b"\xA9"]), 3).is_err());
    }
}
