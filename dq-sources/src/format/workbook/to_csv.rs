//! Writing a sheet's cells as CSV.

use std::io::{self, BufWriter, Write};

use dq_core::{Error, Result, names};

use super::values::Cell;
use crate::store::InputFile;

/// The maximum number of cells, counting empty ones, from A1 to the last row and column with a
/// value.
const MAX_CELLS: u64 = 200_000_000;

/// A CSV file of the sorted `cells`, which takes the place of `input`.
pub(super) fn to_csv(input: &InputFile, cells: &[Cell], comment: Option<u8>) -> Result<InputFile> {
    let columns = || cells.iter().map(|cell| cell.column);
    let (Some(left), Some(right), Some(last)) = (columns().min(), columns().max(), cells.last())
    else {
        return Err(input.error("the sheet is empty; check the job that writes it, or choose another with `sheet` (--sheet)"));
    };
    if (u64::from(last.row) + 1) * (u64::from(right) + 1) > MAX_CELLS {
        let limit = names::grouped(MAX_CELLS);
        return Err(Error::Limit(format!(
            "{} spans more than the limit of {limit} cells; clear any stray value far from the table",
            input.name
        )));
    }
    input.decoded(|copy| {
        let mut to = BufWriter::new(copy);
        let mut rest = cells;
        for row in 0..=last.row {
            let (own, later) = rest.split_at(rest.partition_point(|cell| cell.row == row));
            let first = own.first().filter(|cell| cell.is_text && cell.column == left);
            match comment.filter(|mark| first.is_some_and(|it| it.text.as_bytes()[0] == *mark)) {
                Some(mark) => to.write_all(&[mark])?,
                None => write_row(&mut to, own, left..=right)?,
            }
            to.write_all(b"\r")?;
            rest = later;
        }
        to.flush()
    })
}

/// Text gets quotes and nothing else does, which is how the reader tells them apart.
fn write_row(
    to: &mut impl Write,
    cells: &[Cell],
    columns: std::ops::RangeInclusive<u32>,
) -> io::Result<()> {
    let mut cells = cells.iter().peekable();
    for column in columns.clone() {
        if column > *columns.start() {
            to.write_all(b",")?;
        }
        // A damaged sheet may have one cell twice.
        match std::iter::from_fn(|| cells.next_if(|cell| cell.column == column)).last() {
            Some(cell) if cell.is_text || cell.text.contains([',', '"']) => {
                write!(to, "\"{}\"", cell.text.replace('"', "\"\""))?;
            }
            Some(cell) => to.write_all(cell.text.as_bytes())?,
            None => {}
        }
    }
    Ok(())
}
