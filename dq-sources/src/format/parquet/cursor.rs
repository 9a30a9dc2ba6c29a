//! Reading one column chunk: as codes where its pages use the dictionary, and as values elsewhere.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, new_null_array};
use arrow::datatypes::DataType;
use bytes::Bytes;
use dq_core::{Column, Dictionary};
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use parquet::basic::{Encoding, Type};
use parquet::column::page::{Page, PageReader};
use parquet::errors::{ParquetError, Result};

use super::arrow_pages::page_without_levels;
use super::chunk::Handle;
use super::coded_page::CodedPage;
use super::file::{ParquetFile, RowGroupColumn};
use super::pages::StoredPages;
use super::rle::RleDecoder;
use super::text_page::TextPage;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ReadMode {
    /// The plain path, which the others are tested against.
    ByArrow,
    InOrder,
    /// The values as densely as they are stored, and then the nulls, which need only be counted.
    NullsLast,
}

pub(super) struct Cursor<'a> {
    column_chunk: RowGroupColumn<'a>,
    /// Absent if the Arrow reader has the whole chunk.
    pages: Option<Pages>,
    current: Current,
}

struct Pages {
    reader: StoredPages,
    leaf: usize,
    is_optional: bool,
    is_text: bool,
    dictionary: Option<(Page, Arc<Dictionary>)>,
    /// In [`ReadMode::NullsLast`], how many nulls have been skipped so far.
    trailing_nulls: Option<usize>,
}

enum Current {
    Nothing,
    Codes(CodedPage),
    Text(TextPage),
    Nulls(usize),
    Values { reader: ParquetRecordBatchReader, pending: Option<ArrayRef> },
}

fn invalid(problem: impl ToString) -> ParquetError {
    ParquetError::General(problem.to_string())
}

impl<'a> Cursor<'a> {
    pub(super) fn new(
        file: &'a ParquetFile,
        handle: &Handle,
        row_group: usize,
        column: usize,
        mode: ReadMode,
    ) -> Result<Self> {
        let column_chunk = RowGroupColumn { file, row_group, column };
        let is_plain = mode == ReadMode::ByArrow || file.schema.field(column).data_type().is_null();
        let Some(leaf) = file.flat_leaves[column].filter(|_| !is_plain) else {
            return Ok(Self {
                column_chunk,
                pages: None,
                current: Current::Values {
                    reader: column_chunk.read_chunk(handle)?,
                    pending: None,
                },
            });
        };
        let stored = file.metadata.file_metadata().schema_descr().column(leaf);
        let pages = Pages {
            reader: StoredPages::open(file, handle, row_group, leaf)?,
            leaf,
            is_optional: stored.max_def_level() > 0,
            is_text: stored.physical_type() == Type::BYTE_ARRAY
                && file.hints[column].data_type() == &DataType::Utf8,
            dictionary: None,
            trailing_nulls: (mode == ReadMode::NullsLast).then_some(0),
        };
        Ok(Self { column_chunk, pages: Some(pages), current: Current::Nothing })
    }

    /// The rows that the next [`take`](Self::take) can give, at least one.
    pub(super) fn available(&mut self) -> Result<usize> {
        self.advance()?.ok_or_else(|| invalid("a column has fewer rows than its row group"))
    }

    /// To be called when the row group's rows have all been taken.
    pub(super) fn finish(&mut self) -> Result<()> {
        self.advance()?
            .map_or(Ok(()), |_| Err(invalid("a column has more rows than its row group")))
    }

    fn advance(&mut self) -> Result<Option<usize>> {
        loop {
            match &mut self.current {
                Current::Codes(page) if page.rows() > 0 => return Ok(Some(page.rows())),
                Current::Text(page) if page.rows() > 0 => return Ok(Some(page.rows())),
                Current::Nulls(rows @ 1..) => return Ok(Some(*rows)),
                Current::Values { pending: Some(array), .. } if !array.is_empty() => {
                    return Ok(Some(array.len()));
                }
                Current::Values { reader, pending } => match reader.next().transpose()? {
                    Some(batch) => *pending = batch.columns().first().cloned(),
                    None => self.current = Current::Nothing,
                },
                _ => match self
                    .pages
                    .as_mut()
                    .map(|pages| pages.next(self.column_chunk))
                    .transpose()?
                    .flatten()
                {
                    Some(next) => self.current = next,
                    None => return Ok(None),
                },
            }
        }
    }

    /// The next `rows` rows, which must be [available](Self::available).
    pub(super) fn take(&mut self, rows: usize) -> Result<Column> {
        match &mut self.current {
            Current::Codes(page) => page.take(rows),
            Current::Text(page) => {
                Column::from_array(&(Arc::new(page.take(rows)?) as ArrayRef)).map_err(invalid)
            }
            Current::Nulls(left) => {
                *left -= rows;
                let field = self.column_chunk.file.schema.field(self.column_chunk.column);
                Ok(Column::Plain(new_null_array(field.data_type(), rows)))
            }
            Current::Values { pending: Some(array), .. } => {
                let taken = array.slice(0, rows);
                *array = array.slice(rows, array.len() - rows);
                Column::from_array(&taken).map_err(invalid)
            }
            _ => Err(invalid("no rows are available")),
        }
    }
}

impl Pages {
    fn next(&mut self, column_chunk: RowGroupColumn) -> Result<Option<Current>> {
        let Some(mut page) = self.reader.get_next_page()? else {
            return Ok(self.trailing_nulls.take().map(Current::Nulls));
        };
        if let Page::DictionaryPage { buf, num_values, .. } = &page {
            let values = self.dictionary_values(column_chunk, buf, *num_values)?;
            self.dictionary = Some((page, Dictionary::new(values).map_err(invalid)?));
            return Ok(Some(Current::Nothing));
        }
        let mut rows = page.num_values() as usize;
        let mut has_levels = self.is_optional;
        let mut sections = self.sections(&page)?;
        if let Some(nulls) = &mut self.trailing_nulls
            && let Some((levels, values)) = &mut sections
            && let Some(levels) = levels.take()
        {
            let present = RleDecoder::new(levels, 1)?.count_ones(rows)?;
            *nulls += rows - present;
            if present == 0 {
                return Ok(Some(Current::Nothing));
            }
            page = page_without_levels(values, present as u32, page.encoding());
            rows = present;
            has_levels = false;
        }

        let mut pages = Vec::new();
        if matches!(page.encoding(), Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY) {
            let (raw, dictionary) = self
                .dictionary
                .as_ref()
                .ok_or_else(|| invalid("a page has codes but no dictionary"))?;
            if let Some((levels, codes)) = sections {
                let page = CodedPage::new(dictionary.clone(), levels, codes, rows)?;
                return Ok(Some(Current::Codes(page)));
            }
            pages.push(raw.clone());
        } else if page.encoding() == Encoding::PLAIN
            && self.is_text
            && let Some((levels, values)) = sections
        {
            return Ok(Some(Current::Text(TextPage::new(levels, values, rows)?)));
        }
        pages.push(page);
        let reader = column_chunk.read_pages(self.leaf, &pages, rows, has_levels)?;
        Ok(Some(Current::Values { reader, pending: None }))
    }

    fn dictionary_values(
        &self,
        column_chunk: RowGroupColumn,
        buf: &Bytes,
        num_values: u32,
    ) -> Result<ArrayRef> {
        let count = num_values as usize;
        if count > buf.len().saturating_mul(8) {
            return Err(invalid("a dictionary has more values than bytes"));
        }
        if self.is_text {
            return Ok(Arc::new(TextPage::new(None, buf.clone(), count)?.take(count)?));
        }
        let stored = column_chunk.dictionary(self.leaf, buf, num_values)?;
        Column::from_array(&stored).and_then(|column| column.to_array()).map_err(invalid)
    }

    /// A data page's definition levels and its values, unless the levels have the obsolete encoding.
    fn sections(&self, page: &Page) -> Result<Option<(Option<Bytes>, Bytes)>> {
        let buf = page.buffer();
        let levels: Range<usize> = match page {
            Page::DataPageV2 { rep_levels_byte_len, def_levels_byte_len, .. } => {
                *rep_levels_byte_len as usize
                    ..*rep_levels_byte_len as usize + *def_levels_byte_len as usize
            }
            _ if !self.is_optional => 0..0,
            Page::DataPage { def_level_encoding: Encoding::RLE, .. } => {
                4..4 + buf.first_chunk().map_or(0, |length| u32::from_le_bytes(*length) as usize)
            }
            _ => return Ok(None),
        };
        if levels.end > buf.len() {
            return Err(invalid("a page's levels run past its end"));
        }
        Ok(Some((self.is_optional.then(|| buf.slice(levels.clone())), buf.slice(levels.end..))))
    }
}
