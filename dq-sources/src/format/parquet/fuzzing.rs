//! What the fuzz targets `dictionary_pages` and `snappy_pages` need of this module.

use std::sync::Arc;

use arrow::array::StringArray;
use bytes::Bytes;
use dq_core::{Column, Dictionary};

use super::coded_page::CodedPage;
use super::rle::RleDecoder;
use super::snappy;
use super::text_page::TextPage;

/// The codes of a page that is read in `batches` of so many rows, or `None` if it is refused.
pub fn codes(
    dictionary: Arc<Dictionary>,
    levels: Option<&[u8]>,
    values: &[u8],
    batches: &[usize],
) -> Option<Vec<u32>> {
    let levels = levels.map(Bytes::copy_from_slice);
    let values = Bytes::copy_from_slice(values);
    let mut page = CodedPage::new(dictionary, levels, values, batches.iter().sum()).ok()?;
    let mut codes = Vec::new();
    for rows in batches {
        let Column::Coded(coded) = page.take(*rows).ok()? else { panic!("a batch has no codes") };
        assert_eq!(coded.codes().len(), *rows);
        codes.extend(coded.codes());
    }
    Some(codes)
}

/// How many of `rows` levels say that there is a value.
pub fn present(levels: &[u8], rows: usize) -> Option<usize> {
    RleDecoder::new(Bytes::copy_from_slice(levels), 1).ok()?.count_ones(rows).ok()
}

/// What a Snappy `stream` decompresses to, or `None` if it is refused.
pub fn decompressed(stream: &[u8]) -> Option<Vec<u8>> {
    let bytes = snappy::decompress(&[], stream);
    assert!(snappy::only_literal(stream).is_none_or(|literal| Some(literal) == bytes.as_deref()));
    bytes
}

/// As [`codes`], for a page of plain text.
pub fn texts(levels: Option<&[u8]>, values: &[u8], batches: &[usize]) -> Option<Vec<StringArray>> {
    let levels = levels.map(Bytes::copy_from_slice);
    let values = Bytes::copy_from_slice(values);
    let mut page = TextPage::new(levels, values, batches.iter().sum()).ok()?;
    batches.iter().map(|rows| page.take(*rows).ok()).collect()
}
