//! A data page of dictionary codes.

use std::sync::Arc;

use arrow::buffer::NullBuffer;
use bytes::Bytes;
use dq_core::{Coded, Column, Dictionary};
use parquet::errors::{ParquetError, Result};

use super::rle::RleDecoder;

/// The unread rows of a page.
pub(super) struct CodedPage {
    dictionary: Arc<Dictionary>,
    levels: Option<RleDecoder>,
    codes: RleDecoder,
    rows: usize,
}

impl CodedPage {
    pub(super) fn new(
        dictionary: Arc<Dictionary>,
        levels: Option<Bytes>,
        values: Bytes,
        rows: usize,
    ) -> Result<Self> {
        // A page of nothing but nulls may lack even the width of its codes.
        let codes = RleDecoder::new(
            values.slice(values.len().min(1)..),
            values.first().copied().unwrap_or(0),
        )?;
        let levels = levels.map(|levels| RleDecoder::new(levels, 1)).transpose()?;
        Ok(Self { dictionary, levels, codes, rows })
    }

    pub(super) fn rows(&self) -> usize {
        self.rows
    }

    pub(super) fn take(&mut self, rows: usize) -> Result<Column> {
        self.rows -= rows;
        let valid = self.levels.as_mut().map(|levels| levels.read_bits(rows)).transpose()?;
        let nulls = valid.map(NullBuffer::new);
        let mut codes = vec![0; rows - nulls.as_ref().map_or(0, NullBuffer::null_count)];
        let null = self.dictionary.null_code();
        if self.codes.read(&mut codes)?.is_some_and(|max| max >= null) {
            return Err(ParquetError::General("a code is outside its dictionary".into()));
        }
        Ok(Column::Coded(Coded::of_values(self.dictionary.clone(), codes.into(), nulls)))
    }
}
