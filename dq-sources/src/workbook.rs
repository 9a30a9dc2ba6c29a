//! A sheet of a workbook as a table. It is written out as CSV, since it has the same titles, blank
//! rows and typed-in values, and must give the same result.

use std::io::{Cursor, Read, Seek};

use calamine::{Data, DataRef, Reader, SheetType, SheetVisible, Sheets};
use chrono::NaiveTime;
use dq_core::{Error, Result, names};

use crate::TableOptions;
use crate::csv::CsvTable;
use crate::input::{Input, try_each};
use crate::options::DecimalMark;

const FORMAT: &str = "a workbook";

/// The most cells, empty ones too, from A1 to the far corner of a sheet's values.
const MOST_CELLS: u64 = 200_000_000;

/// A row, a column and a value, counted from 0.
type Cell = (u32, u32, String);

pub(crate) fn open(
    inputs: &[Input],
    notes: Vec<String>,
    options: &TableOptions,
) -> Result<CsvTable> {
    let mut as_csv = options.clone();
    (as_csv.is_from_workbook, as_csv.separator, as_csv.encoding) = (true, Some(Some(b',')), None);
    let mark = *as_csv.decimal.get_or_insert(DecimalMark::Point);
    let sheet = options.sheet.as_deref().map(|sheet| options.fill(sheet)).transpose()?;
    CsvTable::open(
        try_each(inputs, |input| written(input, &cells(input, sheet.as_deref(), mark)?))?,
        notes,
        &as_csv,
    )
}

/// Those of the sheet that was named, or of the only one that shows any.
fn cells(input: &Input, wanted: Option<&str>, mark: DecimalMark) -> Result<Vec<Cell>> {
    let content = input.bytes(0, usize::MAX)?;
    let mut book = input.guarded(FORMAT, || {
        calamine::open_workbook_auto_from_rs(Cursor::new(&content))
            .map_err(|_| "it is not one, or it has a password")
    })?;
    let sheets: Vec<_> = book
        .sheets_metadata()
        .iter()
        .filter(|sheet| sheet.typ == SheetType::WorkSheet)
        .cloned()
        .collect();
    let names: Vec<&str> = sheets.iter().map(|sheet| sheet.name.as_str()).collect();
    if let Some(wanted) = wanted {
        let by_name =
            names.iter().find(|name| name.trim().to_lowercase() == wanted.trim().to_lowercase());
        let name = by_name.or_else(|| names.get(wanted.parse::<usize>().ok()?.checked_sub(1)?));
        return of_sheet(
            input,
            &mut book,
            name.ok_or_else(|| input.error(Error::unknown("sheet", wanted, &names)))?,
            mark,
        );
    }
    let mut found = Vec::new();
    for sheet in sheets.iter().filter(|sheet| sheet.visible == SheetVisible::Visible) {
        let cells = of_sheet(input, &mut book, &sheet.name, mark)?;
        if !found.is_empty() && !cells.is_empty() {
            return Err(input.error(format!(
                "has several sheets; choose one of {} with `sheet` (--sheet)",
                names::list(&names)
            )));
        }
        found.extend(cells);
    }
    Ok(found)
}

fn of_sheet<R: Read + Seek>(
    input: &Input,
    book: &mut Sheets<R>,
    name: &str,
    mark: DecimalMark,
) -> Result<Vec<Cell>> {
    let (mut cells, mut uncomputed) = (Vec::new(), None);
    input.guarded(FORMAT, || -> Result<(), calamine::Error> {
        // Cell by cell, a stray value in a far corner costs no memory.
        if let Sheets::Xlsx(book) = book {
            let mut reader = book.worksheet_cells_reader(name)?;
            while let Some(cell) = reader.next_cell_with_formula()? {
                uncomputed = uncomputed
                    .or((cell.formula.is_some() && cell.value == DataRef::Empty)
                        .then_some(cell.pos.0));
                cells.push((cell.pos.0, cell.pos.1, text(&cell.value.into(), mark)));
                cells.pop_if(|(.., text)| text.is_empty());
            }
            return Ok(());
        }
        let range = book.worksheet_range(name)?;
        let (top, left) = range.start().unwrap_or_default();
        cells.extend(range.used_cells().map(|(row, column, value)| {
            (top + row as u32, left + column as u32, text(value, mark))
        }));
        Ok(())
    })?;
    if let Some(row) = uncomputed {
        let problem = "has a formula whose value was never computed; open the workbook in a spreadsheet program and save it";
        return Err(Error::input(
            format!("{}, sheet `{name}`, row {}", input.name, row + 1),
            problem,
        ));
    }
    cells.sort_by_key(|(row, column, _)| (*row, *column));
    Ok(cells)
}

fn text(value: &Data, mark: DecimalMark) -> String {
    match value {
        Data::Float(number) => {
            // A spreadsheet keeps 15 digits, and shows 0.1 + 0.2 as 0.3.
            let shown = if number.fract() == 0.0 {
                *number
            } else {
                format!("{number:.14e}").parse().unwrap_or(*number)
            };
            let digits = if shown.abs() < 1e18 { shown.to_string() } else { format!("{shown:e}") };
            if mark == DecimalMark::Comma { digits.replace('.', ",") } else { digits }
        }
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            let seconds = (time.as_f64().abs() * 86_400.0).round() as u64;
            let sign = if time.as_f64() < 0.0 { "-" } else { "" };
            format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
        Data::DateTime(time) => match time.as_datetime() {
            Some(time) if time.time() == NaiveTime::MIN => time.date().to_string(),
            Some(time) => time.to_string(),
            None => time.as_f64().to_string(),
        },
        // Rows end with a carriage return, so that a line break in a cell does not shift their numbers.
        other => other.to_string().replace("\r\n", "\n").replace('\r', "\n"),
    }
}

fn written(input: &Input, cells: &[Cell]) -> Result<Input> {
    let columns = || cells.iter().map(|(_, column, _)| *column as usize);
    let (Some(left), Some(right), Some((bottom, ..))) =
        (columns().min(), columns().max(), cells.last())
    else {
        return Err(input.error("the sheet is empty; check the job that writes it, or choose another with `sheet` (--sheet)"));
    };
    if (u64::from(*bottom) + 1) * (right as u64 + 1) > MOST_CELLS {
        let limit = names::grouped(MOST_CELLS);
        return Err(Error::Limit(format!(
            "{} spans more than the limit of {limit} cells; clear any stray value far from the table",
            input.name
        )));
    }
    input.decoded(|copy| {
        let mut writer =
            csv::WriterBuilder::new().terminator(csv::Terminator::Any(b'\r')).from_writer(copy);
        let mut rest = cells.iter().peekable();
        for row in 0..=*bottom {
            let mut fields = vec![""; right - left + 1];
            while let Some((_, column, text)) = rest.next_if(|cell| cell.0 == row) {
                fields[*column as usize - left] = text;
            }
            // The writer would quote a lone empty field, which is empty text and not null.
            if fields == [""] {
                writer.flush()?;
                std::io::Write::write_all(&mut &**writer.get_ref(), b"\r")?;
            } else {
                writer.write_record(fields)?;
            }
        }
        writer.flush()
    })
}
