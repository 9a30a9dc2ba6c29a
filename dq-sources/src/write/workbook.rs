//! Writing an Excel workbook, a row at a time.

use std::fs::File;
use std::io;

use arrow::array::{Array, RecordBatch};
use arrow::datatypes::{DataType, Schema};
use arrow::util::display::{ArrayFormatter, FormatOptions};
use dq_core::names::grouped;
use rust_xlsxwriter::{Color, Format, Workbook, Worksheet, XlsxError};

/// A sheet has one more, for the header.
const MAX_ROWS: u32 = 1_048_575;
const MAX_COLUMNS: usize = 16_384;
/// The digits that Excel keeps of a number.
const MAX_DIGITS: usize = 15;
const COLUMN_WIDTH: f64 = 18.0;
const ADVICE: &str = "write the rows to a .csv or .parquet file";

pub(super) struct WorkbookWriter {
    workbook: Workbook,
    file: File,
    rows: u32,
    columns: u16,
    /// For a cell that is not marked, and for one that is.
    value_formats: [Format; 2],
    text_formats: [Format; 2],
}

impl WorkbookWriter {
    /// With `has_notes`, the first column is wide and stays in view.
    pub(super) fn new(file: File, schema: &Schema, has_notes: bool) -> io::Result<Self> {
        if schema.fields().len() > MAX_COLUMNS {
            let limit = grouped(MAX_COLUMNS as u64);
            return Err(io::Error::other(format!("a sheet holds only {limit} columns; {ADVICE}")));
        }
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet_with_constant_memory().map_err(io::Error::other)?;
        write_header(sheet, schema, has_notes).map_err(io::Error::other)?;

        let marked = |format: Format| {
            format.set_background_color(Color::RGB(0xFFC7CE)).set_font_color(Color::RGB(0x9C0006))
        };
        // The text format keeps a cell from turning into a formula or a number when it is edited.
        let text = Format::new().set_num_format("@").set_text_wrap();
        Ok(Self {
            workbook,
            file,
            rows: 0,
            columns: schema.fields().len() as u16,
            value_formats: [Format::new(), marked(Format::new())],
            text_formats: [text.clone(), marked(text)],
        })
    }

    pub(super) fn write(
        &mut self,
        batch: &RecordBatch,
        is_marked: &dyn Fn(usize, usize) -> bool,
    ) -> io::Result<()> {
        if batch.num_rows() > (MAX_ROWS - self.rows) as usize {
            let limit = grouped(MAX_ROWS.into());
            return Err(io::Error::other(format!("a sheet holds only {limit} rows; {ADVICE}")));
        }
        let options = FormatOptions::new();
        let formatters =
            batch.columns().iter().map(|array| ArrayFormatter::try_new(array, &options));
        let formatters = formatters.collect::<Result<Vec<_>, _>>().map_err(io::Error::other)?;
        let sheet = self.workbook.worksheet_from_index(0).map_err(io::Error::other)?;
        for row in 0..batch.num_rows() {
            self.rows += 1;
            for (column, field) in batch.schema_ref().fields().iter().enumerate() {
                let text =
                    formatters[column].value(row).try_to_string().map_err(io::Error::other)?;
                let (at, style) = (column as u16, usize::from(is_marked(row, column)));
                let plain = &self.value_formats[style];
                let written = match (field.data_type(), as_number(field.data_type(), &text)) {
                    _ if batch.column(column).is_null(row) => {
                        sheet.write_blank(self.rows, at, plain)
                    }
                    (DataType::Boolean, _) => {
                        sheet.write_boolean_with_format(self.rows, at, text == "true", plain)
                    }
                    (_, Some(number)) => {
                        sheet.write_number_with_format(self.rows, at, number, plain)
                    }
                    _ => sheet.write_string_with_format(
                        self.rows,
                        at,
                        text,
                        &self.text_formats[style],
                    ),
                };
                written.map_err(|error| match error {
                    XlsxError::MaxStringLengthExceeded => io::Error::other(format!(
                        "`{}` has a value of more than the 32,767 characters that a cell holds; {ADVICE}",
                        field.name()
                    )),
                    other => io::Error::other(other),
                })?;
            }
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        let sheet = self.workbook.worksheet_from_index(0).map_err(io::Error::other)?;
        sheet
            .autofilter(0, 0, self.rows, self.columns.saturating_sub(1))
            .map_err(io::Error::other)?;
        self.workbook.save_to_writer(&self.file).map_err(io::Error::other)
    }
}

fn write_header(sheet: &mut Worksheet, schema: &Schema, has_notes: bool) -> Result<(), XlsxError> {
    let bold = Format::new().set_bold().set_num_format("@");
    for (column, field) in schema.fields().iter().enumerate() {
        let width = if has_notes && column == 0 { 3.0 * COLUMN_WIDTH } else { COLUMN_WIDTH };
        sheet.set_column_width(column as u16, width)?;
        sheet.write_string_with_format(0, column as u16, field.name(), &bold)?;
    }
    sheet.set_freeze_panes(1, has_notes.into()).map(drop)
}

/// The number that `text` spells, if its column is of numbers and Excel would keep every digit.
fn as_number(data_type: &DataType, text: &str) -> Option<f64> {
    let digits = text.trim_start_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit);
    let is_kept =
        data_type.is_floating() || (data_type.is_numeric() && digits.count() <= MAX_DIGITS);
    is_kept.then(|| text.parse::<f64>().ok()).flatten().filter(|number| number.is_finite())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow::array::{ArrayRef, Int64Array};

    use super::*;

    #[test]
    fn a_row_past_the_end_of_the_sheet_is_refused() {
        let numbers: ArrayRef = Arc::new(Int64Array::from(vec![1]));
        let batch = RecordBatch::try_from_iter([("n", numbers)]).unwrap();
        let file = tempfile::tempfile().unwrap();
        let mut writer = WorkbookWriter::new(file, batch.schema_ref(), false).unwrap();
        writer.rows = 1_048_574;
        writer.write(&batch, &|_, _| false).unwrap();
        let error = writer.write(&batch, &|_, _| false).unwrap_err().to_string();
        assert!(error.contains("only 1,048,575 rows"), "{error}");
    }

    #[test]
    fn a_number_that_excel_would_round_stays_text() {
        assert_eq!(as_number(&DataType::Int64, "-999999999999999"), Some(-999_999_999_999_999.0));
        assert_eq!(as_number(&DataType::Int64, "4111111111111111"), None);
        assert_eq!(as_number(&DataType::Decimal128(20, 2), "0.05"), Some(0.05));
        assert_eq!(as_number(&DataType::Float64, "NaN"), None);
        assert_eq!(as_number(&DataType::Utf8, "007"), None);
    }
}
