//! A workbook's sheet as a table. It is converted to CSV, because sheets have the same titles,
//! blank rows and hand-typed values as CSV files, and must give the same results.

mod archive;
mod sheet;
mod to_csv;
mod values;

use dq_core::Result;
use dq_core::text::DecimalMark;

use self::sheet::cells;
use self::to_csv::to_csv;
use super::csv::CsvTable;
use crate::options::TableOptions;
use crate::parallel::try_each;
use crate::store::InputFile;

pub(super) fn open(
    inputs: &[InputFile],
    notes: Vec<String>,
    options: &TableOptions,
) -> Result<CsvTable> {
    let mut as_csv = options.clone();
    as_csv.is_from_workbook = true;
    as_csv.separator = Some(Some(b','));
    as_csv.quote = Some(Some(b'"'));
    as_csv.has_escapes = Some(false);
    as_csv.encoding = None;
    as_csv.comment.get_or_insert(None);
    // This is for text cells that are declared as numbers.
    as_csv.decimal.get_or_insert(DecimalMark::Point);
    let sheet = options.sheet.as_deref().map(|sheet| options.fill(sheet)).transpose()?;
    let as_text =
        |input| to_csv(input, &cells(input, sheet.as_deref())?, options.comment.flatten());
    CsvTable::open(try_each(inputs, as_text)?, notes, &as_csv)
}
