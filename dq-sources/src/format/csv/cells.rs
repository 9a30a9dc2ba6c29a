//! One column of a block, as cells to be typed.

use dq_core::text::number_shape;

use super::blocks::Block;
use super::file::CsvFile;
use super::tokenize::{NO_QUOTE, Records};
use crate::options::TableOptions;
use crate::typing::{Cell, CellKind, Cells};

pub(super) struct BlockColumn<'a> {
    records: Records<'a>,
    /// The first field of each row.
    rows: &'a [u32],
    /// Which field of each row.
    position: usize,
    /// The quote that is stripped from numbers. It is `NO_QUOTE` if quotes mark a value as text.
    number_quote: u8,
    is_from_workbook: bool,
}

impl<'a> BlockColumn<'a> {
    pub(super) fn new(
        block: &'a Block<'a>,
        position: usize,
        file: &CsvFile,
        options: &TableOptions,
    ) -> Self {
        let layout = &file.layout;
        let number_quote = if layout.quoting.marks_text { NO_QUOTE } else { layout.dialect.quote };
        Self {
            records: block.records,
            rows: &block.rows,
            position,
            number_quote,
            is_from_workbook: options.is_from_workbook,
        }
    }

    #[inline(always)]
    pub(super) fn field(&self, row: usize) -> usize {
        self.rows[row] as usize + self.position
    }

    #[inline(always)]
    fn padded_inside(&self, row: usize, quote: u8) -> (&[u8], usize) {
        let (start, length) = self.records.span(self.field(row), quote);
        (&self.records.bytes[start..], length)
    }
}

impl Cells for BlockColumn<'_> {
    fn count(&self) -> usize {
        self.rows.len()
    }

    fn get(&self, row: usize) -> Option<Cell<'_>> {
        let records = self.records;
        let field = self.field(row);
        let mut cell = Cell::new(records.text(field)?, CellKind::Untyped);
        let is_quoted = records.is_quoted(field);
        if self.is_from_workbook {
            cell.kind = if is_quoted { CellKind::Text } else { CellKind::Native };
        } else if is_quoted && self.number_quote == NO_QUOTE && number_shape(&cell.text).is_some() {
            // Only a plain number counts, since an amount such as "1,200" may need its quotes.
            cell.kind = CellKind::Text;
        }
        Some(cell)
    }

    #[inline(always)]
    fn padded(&self, row: usize) -> (&[u8], usize) {
        self.padded_inside(row, self.records.dialect.quote)
    }

    #[inline(always)]
    fn padded_number(&self, row: usize) -> (&[u8], usize) {
        self.padded_inside(row, self.number_quote)
    }
}
