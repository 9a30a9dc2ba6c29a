//! A sheet's cells keep the types that the sheet gives them.

use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook, Worksheet, XlsxError};

use crate::support::{Options, Table, read_files, refuses};

fn sheet(
    options: Options,
    fill: impl FnOnce(&mut Worksheet) -> Result<&mut Worksheet, XlsxError>,
) -> Table {
    let mut book = Workbook::new();
    fill(book.add_worksheet()).unwrap();
    read_files(&[("t.xlsx", &book.save_to_buffer().unwrap())], options).unwrap()
}

#[test]
fn text_cells_and_padded_numbers_are_text() {
    let zip = Format::new().set_num_format("00000");
    let table = sheet(&[], |sheet| {
        sheet.write_row(0, 0, ["part", "zip", "cost"])?;
        sheet.write_column(1, 0, ["2.1", "2.10"])?.write_column(1, 2, [0.1, 0.25])?;
        sheet.write_with_format(1, 1, 2134, &zip)?.write_with_format(2, 1, 60601, &zip)
    });
    assert_eq!(table.column("part"), "string: 2.1|2.10");
    assert_eq!(table.column("zip"), "string: 02134|60601");
    assert_eq!(table.column("cost"), "decimal(38, 2): 0.10|0.25");
}

#[test]
fn numbers_and_dates_need_no_options() {
    let (day, format) =
        (ExcelDateTime::from_ymd(2024, 5, 6).unwrap(), Format::new().set_num_format("d/m/yy"));
    let table = sheet(&[("date_format", "MM/dd/yyyy"), ("decimal", "comma")], |sheet| {
        sheet
            .write_row(0, 0, ["day", "cost"])?
            .write_with_format(1, 0, day, &format)?
            .write(1, 1, 1.125)
    });
    assert_eq!(table.rows(), "day,cost 2024-05-06,1.125");
}

#[test]
fn amounts_in_two_currencies_are_text() {
    let [pounds, euros] = ["\"£\"0.00", "0.00 [$€-407]"].map(|it| Format::new().set_num_format(it));
    let table = sheet(&[], |sheet| {
        sheet.write_row(0, 0, ["one", "two"])?;
        sheet.write_with_format(1, 0, 5, &euros)?.write_with_format(2, 0, 7, &euros)?;
        sheet.write_with_format(1, 1, 5, &pounds)?.write_with_format(2, 1, 7, &euros)
    });
    assert_eq!([table.column("one"), table.column("two")], ["int64: 5|7", "string: £5|€7"]);
}

#[test]
fn an_error_cell_is_null() {
    let table = sheet(&[], |sheet| {
        sheet.write_row(0, 0, ["name", "rate", "k"])?.write(2, 0, "b")?.write(2, 1, 4)?;
        sheet.write(1, 0, Formula::new("NA()").set_result("#N/A"))?.write_column(1, 2, [1, 2])?;
        sheet.write(1, 1, Formula::new("1/0").set_result("#DIV/0!"))
    });
    assert_eq!(table.rows(), "name,rate,k ∅,∅,1 b,4,2");
}

#[test]
fn a_formula_that_awaits_its_value_is_an_error() {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet().write_column(0, 0, ["n"]).unwrap();
    sheet.write(1, 0, Formula::new("2+2").set_result("4")).unwrap().write(2, 0, 0).unwrap();
    let computed = read_files(&[("t.xlsx", &book.save_to_buffer().unwrap())], &[]).unwrap();
    assert_eq!(computed.column("n"), "int64: 4|0");
    book.worksheet_from_index(0).unwrap().write(3, 0, Formula::new("3+3")).unwrap();
    refuses("t.xlsx", book.save_to_buffer().unwrap(), &[], &["row 4", "never computed"]);
}

#[test]
fn a_wrong_checksum_is_damage() {
    let mut book = Workbook::new();
    book.add_worksheet().write(0, 0, "n").unwrap().write(1, 0, 5).unwrap();
    let mut bytes = book.save_to_buffer().unwrap();
    // In the archive's directory, an entry's checksum is 30 bytes before its name.
    let name = memchr::memmem::rfind(&bytes, b"xl/worksheets/sheet1.xml").unwrap();
    bytes[name - 30] ^= 1;
    refuses("t.xlsx", bytes, &[], &["checksum", "damaged"]);
}

#[test]
fn totals_notes_and_comments_are_not_rows() {
    let with_footer = |label: &str, options: Options| {
        sheet(options, |sheet| {
            sheet.write_column(0, 0, ["item", "tea", "; recount, later", "rye", label])?;
            sheet.write(0, 1, "qty")?.write(1, 1, 2)?.write(3, 1, 3)?.write(4, 1, 5)
        })
    };
    assert_eq!(with_footer("Total", &[("comment", ";")]).rows(), "item,qty tea,2 rye,3");
    assert_eq!(with_footer("Both", &[("footer", "1")]).lines, [2, 3, 4]);
}

#[test]
fn an_unclear_workbook_gets_its_cause() -> Result<(), XlsxError> {
    let mut book = Workbook::new();
    book.add_worksheet().set_name("Orders")?.write(0, 0, "id")?.write_column(1, 0, [1, 2])?;
    book.add_worksheet();
    book.add_worksheet().set_name("Notes")?.write_column(0, 0, ["note", "x"])?.write(3, 0, "y")?;
    let bytes = book.save_to_buffer()?;
    refuses("t.xlsx", &bytes, &[], &["several sheets", "`Orders`"]);
    refuses("t.xlsx", &bytes, &[("sheet", "order")], &["did you mean `Orders`?"]);
    let rows = |sheet| read_files(&[("t.xlsx", &bytes)], &[("sheet", sheet)]).unwrap().rows();
    assert_eq!([rows("notes"), rows("1")], ["note x ∅ y", "id 1 2"]);

    refuses("text.xlsx", "a,b\n", &[], &["cannot be read as a workbook"]);
    book.worksheet_from_index(0)?.write(1_000_000, 16_000, "stray")?;
    refuses("t.xlsx", book.save_to_buffer()?, &[("sheet", "1")], &["limit"]);
    Ok(())
}
