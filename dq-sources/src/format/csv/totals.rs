//! Recognising a row of totals by its label and by checking its sums.

use std::ops::Range;

use dq_core::Result;
use dq_core::text::Numeral;

use super::blocks::Blocks;
use super::file::CsvFile;
use super::sniff::{Label, Line, SampleCell, ValueKind, label_cell};
use crate::options::TableOptions;
use crate::typing::MARKS;

/// Rows up to this many bytes are always summed.
const CHEAP_PASS_BYTES: u64 = 1 << 20;
const MAX_SUMMED_COLUMNS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TotalsMatch {
    Totals,
    /// It has the label of totals or their values, but not both.
    Ambiguous,
    Data,
}

/// A line that could hold the totals of some other rows of a file.
pub(super) struct TotalsCandidate<'a> {
    pub(super) line: &'a Line,
    /// The rows next to it.
    pub(super) neighbours: &'a [Line],
    pub(super) rows: Range<u64>,
}

impl TotalsCandidate<'_> {
    pub(super) fn classify(&self, file: &CsvFile, options: &TableOptions) -> Result<TotalsMatch> {
        let line = self.line;
        let label = match Label::of(line) {
            Label::Other => return Ok(TotalsMatch::Data),
            _ if self.is_label_a_category() => Label::Neutral,
            label => label,
        };
        // After an id or another name, `Total` may be an ordinary value.
        let starts_with_label =
            line.filled().next().is_some_and(|first| Label::of_cell(first) == label);
        let is_declared = match label {
            Label::Total => starts_with_label,
            Label::MentionsTotal => starts_with_label && self.has_gap(),
            _ => false,
        };
        if self.rows.is_empty() {
            let is_zero = |cell: &SampleCell| {
                cell.value_kind() == ValueKind::Number
                    && values_of(cell.text.as_bytes()) == [0.0; 2]
            };
            let is_of_empty_report = is_declared && line.filled().skip(1).all(is_zero);
            return Ok(if is_of_empty_report { TotalsMatch::Totals } else { TotalsMatch::Data });
        }
        // To avoid a pass over a large file, first check that the line is larger than its
        // neighbours.
        let is_large = self.rows.end - self.rows.start > CHEAP_PASS_BYTES;
        if !is_declared && is_large && !is_largest(line, self.neighbours) {
            return Ok(TotalsMatch::Data);
        }
        let sums = column_sums(file, line, self.rows.clone(), options)?;
        let adds_up = |sum: &ColumnSum| sum.matches(&line.cells[sum.field].text);
        let adds_up_several = sums.iter().any(|sum| sum.terms > 1 && adds_up(sum));
        // Two small numbers often add up to a third by chance.
        let is_beyond_chance =
            sums.iter().all(adds_up) || sums.iter().any(|it| it.terms > 2 && adds_up(it));
        Ok(match label {
            Label::Total if is_declared && sums.iter().any(adds_up) => TotalsMatch::Totals,
            Label::Neutral if !is_beyond_chance => TotalsMatch::Data,
            _ if is_declared || adds_up_several => TotalsMatch::Ambiguous,
            _ => TotalsMatch::Data,
        })
    }

    /// Whether most of its neighbours have the same label, which is then an ordinary value.
    fn is_label_a_category(&self) -> bool {
        let text = |line| label_cell(line).map(|cell| &cell.text);
        let alike = self.neighbours.iter().filter(|row| text(row) == text(self.line));
        alike.count() * 2 > self.neighbours.len().max(2)
    }

    /// Whether it leaves a field empty that its ordinary neighbours all fill, as a subtotal does.
    fn has_gap(&self) -> bool {
        let ordinary = self.neighbours.iter().filter(|row| Label::of(row) == Label::Other);
        let is_filled = |row: &Line, field: usize| {
            row.cells.get(field).is_some_and(|cell| !cell.text.is_empty())
        };
        ordinary.clone().next().is_some()
            && (0..self.line.width()).any(|field| {
                !is_filled(self.line, field) && ordinary.clone().all(|row| is_filled(row, field))
            })
    }
}

/// Whether some number in `line` is far larger than those `above` it, as the sum of many is.
fn is_largest(line: &Line, above: &[Line]) -> bool {
    let size = |cell: &SampleCell| {
        values_of(cell.text.as_bytes()).map(f64::abs).into_iter().fold(0.0, f64::max)
    };
    line.cells.iter().enumerate().any(|(field, cell)| {
        let others = above.iter().filter_map(|row| row.cells.get(field)).map(size);
        size(cell) > 4.0 * others.fold(0.0, f64::max)
    })
}

/// `text` parsed with each of the [`MARKS`], or 0 where it is not a number.
fn values_of(text: &[u8]) -> [f64; 2] {
    MARKS.map(|mark| Numeral::parse(text, mark).and_then(|number| number.float()).unwrap_or(0.0))
}

/// The sum of a column under each decimal mark. Floats are precise enough to recognise a total.
struct ColumnSum {
    field: usize,
    sums: [f64; 2],
    /// How many values are not zero.
    terms: u64,
}

impl ColumnSum {
    /// Whether `total` equals this sum, rounded to the digits that `total` has.
    fn matches(&self, total: &str) -> bool {
        MARKS.iter().zip(self.sums).any(|(mark, sum)| {
            let Some(total) = Numeral::parse(total.as_bytes(), *mark) else { return false };
            let rounding = 0.5 * 10f64.powi(-(total.written_scale().min(20) as i32));
            total.float().is_some_and(|total| {
                (total - sum).abs() <= rounding + sum.abs() * 1e-12
                    && (sum != 0.0 || self.terms > 1)
            })
        })
    }
}

/// The sums, over `rows`, of the columns in which `line` has a number.
fn column_sums(
    file: &CsvFile,
    line: &Line,
    rows: Range<u64>,
    options: &TableOptions,
) -> Result<Vec<ColumnSum>> {
    let fields = 0..line.width().min(file.width());
    let mut columns: Vec<_> = fields
        .filter(|field| line.cells[*field].value_kind() == ValueKind::Number)
        .take(MAX_SUMMED_COLUMNS)
        .map(|field| ColumnSum { field, sums: [0.0; 2], terms: 0 })
        .collect();
    let mut blocks = Blocks::new(file, rows, options)?;
    while let Some(block) = blocks.next().map_err(|error| error.in_file(file))? {
        for column in &mut columns {
            for row in &block.rows {
                let text = block.records.text(*row as usize + column.field).unwrap_or_default();
                let values = values_of(text.trim_ascii());
                column.sums = [column.sums[0] + values[0], column.sums[1] + values[1]];
                column.terms += u64::from(values != [0.0; 2]);
            }
        }
    }
    Ok(columns)
}
