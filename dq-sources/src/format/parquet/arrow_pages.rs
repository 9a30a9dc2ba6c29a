//! Running the parquet crate's Arrow reader on chosen pages.
//!
//! It decodes everything except levels, dictionary codes and plain text.

use std::sync::Arc;

use arrow::array::{ArrayRef, new_empty_array};
use arrow::datatypes::{Field, Fields};
use bytes::Bytes;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowGroups};
use parquet::arrow::{FieldLevels, ProjectionMask, parquet_to_arrow_field_levels};
use parquet::basic::{Encoding, Repetition};
use parquet::column::page::{Page, PageIterator, PageMetadata, PageReader};
use parquet::errors::Result;
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::schema::types::{SchemaDescriptor, Type};

use super::chunk::Handle;
use super::file::RowGroupColumn;
use super::pages::StoredPages;

/// The batch size for reading a whole column chunk. It is small because nested values may be large.
const NESTED_BATCH_ROWS: usize = 4096;

/// `values` as a page of a column that can have no nulls.
pub(super) fn page_without_levels(values: &Bytes, num_values: u32, encoding: Encoding) -> Page {
    Page::DataPage {
        buf: values.clone(),
        num_values,
        encoding,
        def_level_encoding: Encoding::RLE,
        rep_level_encoding: Encoding::RLE,
        statistics: None,
    }
}

impl RowGroupColumn<'_> {
    /// A reader of the whole column, however it is nested and encoded.
    pub(super) fn read_chunk(self, handle: &Handle) -> Result<ParquetRecordBatchReader> {
        let schema = self.file.metadata.file_metadata().schema_descr();
        let levels = parquet_to_arrow_field_levels(
            schema,
            ProjectionMask::roots(schema, [self.column]),
            Some(&self.file.hints),
        )?;
        let pages =
            |leaf| Ok(Box::new(StoredPages::open(self.file, handle, self.row_group, leaf)?) as _);
        self.reader(
            &levels,
            self.file.row_counts[self.row_group] as usize,
            NESTED_BATCH_ROWS,
            &pages,
        )
    }

    /// A reader of `pages` of a flat column, which hold `rows` rows.
    pub(super) fn read_pages(
        self,
        leaf: usize,
        pages: &[Page],
        rows: usize,
        has_levels: bool,
    ) -> Result<ParquetRecordBatchReader> {
        self.reader(&self.levels(leaf, has_levels)?, rows, dq_core::BATCH_ROWS, &|_| {
            Ok(Box::new(PageList::of(pages)))
        })
    }

    /// The values of a dictionary page, which is laid out as a plain page of a column without nulls.
    pub(super) fn dictionary(self, leaf: usize, buf: &Bytes, num_values: u32) -> Result<ArrayRef> {
        let values = num_values as usize;
        let page = page_without_levels(buf, num_values, Encoding::PLAIN);
        let mut reader = self.reader(&self.levels(leaf, false)?, values, values.max(1), &|_| {
            Ok(Box::new(PageList::of(std::slice::from_ref(&page))))
        })?;
        Ok(match reader.next().transpose()? {
            Some(batch) => batch.column(0).clone(),
            None => new_empty_array(self.file.hints[self.column].data_type()),
        })
    }

    /// A schema of the one leaf alone.
    fn levels(self, leaf: usize, is_optional: bool) -> Result<FieldLevels> {
        let stored = self.file.metadata.file_metadata().schema_descr().column(leaf);
        let alone = Type::primitive_type_builder(stored.name(), stored.physical_type())
            .with_repetition(if is_optional { Repetition::OPTIONAL } else { Repetition::REQUIRED })
            .with_converted_type(stored.converted_type())
            .with_logical_type(stored.logical_type_ref().cloned())
            .with_length(stored.type_length())
            .with_precision(stored.type_precision())
            .with_scale(stored.type_scale())
            .build()?;
        let root = Type::group_type_builder("schema").with_fields(vec![Arc::new(alone)]).build()?;
        let hint = Fields::from(vec![Field::new(
            stored.name(),
            self.file.hints[self.column].data_type().clone(),
            is_optional,
        )]);
        parquet_to_arrow_field_levels(
            &SchemaDescriptor::new(Arc::new(root)),
            ProjectionMask::all(),
            Some(&hint),
        )
    }

    fn reader(
        self,
        levels: &FieldLevels,
        rows: usize,
        batch_rows: usize,
        pages: &PagesOfLeaf,
    ) -> Result<ParquetRecordBatchReader> {
        ParquetRecordBatchReader::try_new_with_row_groups(
            levels,
            &SingleRowGroup { column_chunk: self, rows, pages },
            batch_rows.min(rows.max(1)),
            None,
        )
    }
}

type PagesOfLeaf<'a> = dyn Fn(usize) -> Result<Box<dyn PageReader>> + 'a;

struct SingleRowGroup<'a> {
    column_chunk: RowGroupColumn<'a>,
    rows: usize,
    pages: &'a PagesOfLeaf<'a>,
}

impl RowGroups for SingleRowGroup<'_> {
    fn num_rows(&self) -> usize {
        self.rows
    }

    fn column_chunks(&self, leaf: usize) -> Result<Box<dyn PageIterator>> {
        Ok(Box::new(OneChunk(Some((self.pages)(leaf)?))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::once(self.metadata().row_group(self.column_chunk.row_group)))
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.column_chunk.file.metadata
    }
}

struct OneChunk(Option<Box<dyn PageReader>>);

impl Iterator for OneChunk {
    type Item = Result<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}

impl PageIterator for OneChunk {}

struct PageList(std::vec::IntoIter<Page>);

impl PageList {
    fn of(pages: &[Page]) -> Self {
        Self(Vec::from(pages).into_iter())
    }
}

impl Iterator for PageList {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().map(Ok)
    }
}

impl PageReader for PageList {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        Ok(self.0.next())
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        let describe = |page: &Page| PageMetadata {
            num_rows: None,
            num_levels: Some(page.num_values() as usize),
            is_dict: page.is_dictionary_page(),
        };
        Ok(self.0.as_slice().first().map(describe))
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.0.next();
        Ok(())
    }
}
