//! The pages of one column chunk, decompressed and with their checksums verified.

use std::borrow::Cow;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::serialized_reader::SerializedPageReader;

use super::chunk::{Chunk, Handle};
use super::file::ParquetFile;
use super::snappy;

pub(super) struct StoredPages {
    reader: SerializedPageReader<Chunk>,
    /// If so, the reader is told that the pages are uncompressed, and they are decompressed here.
    is_snappy: bool,
}

impl StoredPages {
    pub(super) fn open(
        file: &ParquetFile,
        handle: &Handle,
        row_group: usize,
        leaf: usize,
    ) -> Result<Self> {
        let mut metadata = file.chunk(row_group, leaf)?;
        let is_snappy = metadata.compression() == Compression::SNAPPY;
        if is_snappy {
            let builder = metadata.into_owned().into_builder();
            metadata = Cow::Owned(builder.set_compression(Compression::UNCOMPRESSED).build()?);
        }
        let (start, length) = metadata.byte_range();
        if start.saturating_add(length) > file.input.len {
            return Err(ParquetError::EOF("a column runs past the end of the file".into()));
        }
        let chunk = Arc::new(Chunk::of_column(handle.clone(), start..start + length)?);
        let rows = file.row_counts[row_group] as usize;
        Ok(Self { reader: SerializedPageReader::new(chunk, &metadata, rows, None)?, is_snappy })
    }
}

fn decompress(page: &mut Page) -> Option<()> {
    let (buf, levels) = match page {
        Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. } => (buf, 0),
        Page::DataPageV2 { is_compressed: false, .. } => return Some(()),
        Page::DataPageV2 { buf, rep_levels_byte_len, def_levels_byte_len, .. } => {
            (buf, *rep_levels_byte_len as usize + *def_levels_byte_len as usize)
        }
    };
    let (levels, stream) = buf.split_at_checked(levels)?;
    // Writers leave the stream out if a page has no values.
    if stream.is_empty() {
        return Some(());
    }
    *buf = match snappy::only_literal(stream) {
        Some(literal) if levels.is_empty() => buf.slice_ref(literal),
        _ => snappy::decompress(levels, stream)?.into(),
    };
    Some(())
}

impl PageReader for StoredPages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let mut page = self.reader.get_next_page()?;
        if let Some(page) = page.as_mut().filter(|_| self.is_snappy) {
            decompress(page)
                .ok_or_else(|| ParquetError::General("a page is not valid Snappy".into()))?;
        }
        Ok(page)
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.reader.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.reader.skip_next_page()
    }

    fn at_record_boundary(&mut self) -> Result<bool> {
        self.reader.at_record_boundary()
    }
}

impl Iterator for StoredPages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
