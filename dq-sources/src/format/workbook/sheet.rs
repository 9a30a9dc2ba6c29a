//! Choosing a sheet and reading its cells.

use std::collections::{HashMap, HashSet};
use std::io::{Cursor, Read, Seek};

use calamine::{Data, Range, Reader, SheetType, SheetVisible, Sheets, Xlsx, XlsxError};
use dq_core::names::folded;
use dq_core::{Error, Result, names};

use super::archive::{self, FORMAT};
use super::values::{Cell, CodeFormat, currency_of};
use crate::store::InputFile;

/// The cells of the `wanted` sheet, or else of the only visible sheet that has any.
pub(super) fn cells(input: &InputFile, wanted: Option<&str>) -> Result<Vec<Cell>> {
    let content = input.bytes(0, usize::MAX)?;
    archive::verify(input, &content)?;
    let awaits_calculation = archive::awaits_calculation(&content);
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
        let by_name = names.iter().find(|name| folded(name) == folded(wanted));
        let name = by_name.or_else(|| names.get(wanted.parse::<usize>().ok()?.checked_sub(1)?));
        return of_sheet(
            input,
            &mut book,
            name.ok_or_else(|| input.error(Error::unknown("sheet", wanted, &names)))?,
            awaits_calculation,
        );
    }
    let mut found = Vec::new();
    for sheet in sheets.iter().filter(|sheet| sheet.visible == SheetVisible::Visible) {
        let cells = of_sheet(input, &mut book, &sheet.name, awaits_calculation)?;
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
    input: &InputFile,
    book: &mut Sheets<R>,
    name: &str,
    awaits_calculation: bool,
) -> Result<Vec<Cell>> {
    let mut cells = Vec::new();
    let mut uncomputed = None;
    input.guarded(FORMAT, || -> Result<(), calamine::Error> {
        // Reading cell by cell means that a stray value in a far corner costs no memory.
        if let Sheets::Xlsx(book) = book {
            let mut reader = book.worksheet_cells_reader(name)?;
            while let Some(cell) = reader.next_cell_with_formula()? {
                let value = cell.value.into();
                let is_missing =
                    value == Data::Empty || (awaits_calculation && is_placeholder(&value));
                if cell.formula.is_some() && is_missing {
                    uncomputed.get_or_insert(cell.pos.0);
                }
                cells.extend(Cell::new(cell.pos.0, cell.pos.1, &value));
            }
            drop(reader);
            cells.sort_by_key(|cell| (cell.row, cell.column));
            return Ok(apply_formats(book, name, &mut cells)?);
        }
        let range = book.worksheet_range(name)?;
        uncomputed = first_uncomputed_row(&book.worksheet_formula(name)?, &range);
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, value) in range.used_cells() {
            cells.extend(Cell::new(top + row as u32, left + column as u32, value));
        }
        Ok(())
    })?;
    if let Some(row) = uncomputed {
        let problem = "has a formula whose value was never computed; open the workbook in a spreadsheet program and save it";
        return Err(Error::input(
            format!("{}, sheet `{name}`, row {}", input.name, row + 1),
            problem,
        ));
    }
    Ok(cells)
}

/// Whether `value` is what a writer that cannot compute formulas stores for them.
fn is_placeholder(value: &Data) -> bool {
    matches!(value, Data::Empty | Data::Float(0.0) | Data::Int(0)) || *value == ""
}

/// For formats other than xlsx, which do not record whether formulas were computed. They are taken
/// as uncomputed if none has a value.
fn first_uncomputed_row(formulas: &Range<String>, values: &Range<Data>) -> Option<u32> {
    let (top, left) = formulas.start()?;
    let mut cells =
        formulas.used_cells().map(|(row, column, _)| (top + row as u32, left + column as u32));
    let is_blank = |cell| values.get_value(cell).is_none_or(|it| *it == Data::Empty || *it == "");
    cells.clone().all(is_blank).then(|| cells.next())?.map(|(row, _)| row)
}

/// Applies the number formats that change the meaning of the sorted `cells`: a code's leading
/// zeros, and currencies in a column that has several. The sheet is read again only if the workbook
/// has such formats.
fn apply_formats<R: Read + Seek>(
    book: &mut Xlsx<R>,
    name: &str,
    cells: &mut [Cell],
) -> Result<(), XlsxError> {
    let mut reader = book.worksheet_cells_reader(name)?;
    let styles = reader.styles().iter().map(|style| style.number_format.as_ref());
    let formats: Vec<&str> = styles.map(|it| it.map_or("", |it| it.format_code.as_str())).collect();
    let codes: Vec<_> = formats.iter().map(|format| CodeFormat::parse(format)).collect();
    let currencies: Vec<_> = formats.iter().map(|format| currency_of(format)).collect();
    let has_currencies = currencies.iter().flatten().collect::<HashSet<_>>().len() > 1;
    if !has_currencies && codes.iter().all(Option::is_none) {
        return Ok(());
    }
    // For each column, its cells with a currency, and the symbol of each.
    let mut amounts: HashMap<u32, Vec<(usize, &String)>> = HashMap::new();
    while let Some((row, column, style)) = reader.next_style_id()? {
        let found = cells.binary_search_by_key(&(row, column), |cell| (cell.row, cell.column));
        let Ok(index) = found else { continue };
        if let Some(Some(format)) = codes.get(style) {
            cells[index].show_as(format);
        } else if let Some(Some(symbol)) = currencies.get(style)
            && !cells[index].is_text
        {
            amounts.entry(column).or_default().push((index, symbol));
        }
    }
    for column in amounts.values().filter(|all| all.iter().any(|(_, it)| *it != all[0].1)) {
        for (index, symbol) in column {
            cells[*index].text.insert_str(0, symbol);
        }
    }
    Ok(())
}
