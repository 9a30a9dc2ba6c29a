//! The values that are typed, as a format reader gives them.

use std::borrow::Cow;

use arrow::array::{Array, StringArray};
use dq_core::text::{DecimalMark, Numeral};

/// One value as it is in the file, without surrounding spaces.
#[derive(Clone)]
pub(crate) struct Cell<'a> {
    pub(crate) text: Cow<'a, [u8]>,
    pub(crate) kind: CellKind,
}

/// What the file itself says about a cell's type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum CellKind {
    /// Nothing, as for most fields of a CSV file.
    Untyped,
    /// It is a typed value, such as a JSON number or a workbook's date. It is spelt with a decimal
    /// point or in ISO 8601, whatever the table's options say.
    Native,
    /// It is text, and so no number or boolean unless it is declared as one. It can be a date, since
    /// most formats have no other way to store one.
    Text,
}

impl<'a> Cell<'a> {
    pub(crate) fn new(text: Cow<'a, [u8]>, kind: CellKind) -> Self {
        let text = match text {
            Cow::Borrowed(text) => text.trim_ascii().into(),
            Cow::Owned(text) => text.trim_ascii().to_vec().into(),
        };
        Self { text, kind }
    }

    pub(crate) fn of_str(text: &'a str, kind: CellKind) -> Self {
        Self::new(text.as_bytes().into(), kind)
    }

    /// Parses the cell as a number. With no `mark`, it must mean the same with both decimal marks.
    pub(super) fn numeral(&self, mark: Option<DecimalMark>) -> Option<Numeral<'_>> {
        match mark {
            _ if self.kind == CellKind::Native => Numeral::of_plain(Cow::Borrowed(&self.text)),
            Some(mark) => Numeral::parse(&self.text, mark),
            None => {
                let point = Numeral::parse(&self.text, DecimalMark::Point)?;
                let comma = Numeral::parse(&self.text, DecimalMark::Comma)?;
                point.equals(&comma).then_some(point)
            }
        }
    }
}

/// Some rows of one column.
pub(crate) trait Cells {
    fn count(&self) -> usize;

    /// `None` if the row has nothing there.
    fn get(&self, row: usize) -> Option<Cell<'_>>;

    /// For the fast parsers: the bytes from the start of a cell to the end of a padded buffer, and
    /// the cell's length. If there are no bytes, the general parsers read the cell.
    fn padded(&self, _row: usize) -> (&[u8], usize) {
        (&[], 0)
    }

    /// As [`padded`](Self::padded), but a cell that is marked as text must not look like a number.
    fn padded_number(&self, row: usize) -> (&[u8], usize) {
        self.padded(row)
    }
}

impl Cells for [Option<Cell<'_>>] {
    fn count(&self) -> usize {
        self.len()
    }

    fn get(&self, row: usize) -> Option<Cell<'_>> {
        let cell = self[row].as_ref()?;
        Some(Cell { text: Cow::Borrowed(&cell.text), kind: cell.kind })
    }
}

impl Cells for StringArray {
    fn count(&self) -> usize {
        self.len()
    }

    fn get(&self, row: usize) -> Option<Cell<'_>> {
        self.is_valid(row).then(|| Cell::of_str(self.value(row), CellKind::Untyped))
    }
}
