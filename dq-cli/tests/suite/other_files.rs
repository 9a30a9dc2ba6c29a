//! Workbooks and standard input.

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use serde_json::json;

use crate::support::Scratch;

#[test]
fn standard_input_may_be_compressed_and_is_read_once() {
    let scratch = Scratch::with(&[("t.csv", "n\n1\n2\n")]);
    scratch.write("t.zst", zstd::encode_all(&b"{\"n\":1}\n{\"n\":2}\n"[..], 0).unwrap());
    for input in ["gzip -c t.csv", "cat t.zst"] {
        let command = format!("{input} | dq check - --rule 'is_positive(n)' --rule 'max(n) < 2'");
        scratch.run("sh", &["-c", &command]).says(1, &["1 passed"]);
    }
    scratch.run("sh", &["-c", "cat t.csv | dq diff - -"]).says(2, &["only one"]);
    scratch
        .run("sh", &["-c", "true | dq check - --rule size"])
        .says(2, &["standard input", "empty"]);
}

fn orders() -> Workbook {
    let (mut book, date) = (Workbook::new(), Format::new().set_num_format("dd/mm/yyyy"));
    let sheet = book.add_worksheet().set_name("Orders").unwrap();
    sheet
        .write(1, 1, "Orders of March")
        .unwrap()
        .write_row(3, 1, ["id", "unit\nprice", "day", "zip", "paid"])
        .unwrap();
    for (row, id, price) in [(4, 1, 0.1 + 0.2), (6, 2, -1.5)] {
        sheet
            .write(row, 1, id)
            .unwrap()
            .write(row, 2, price)
            .unwrap()
            .write(row, 4, "00501")
            .unwrap()
            .write(row, 5, id == 1)
            .unwrap();
        sheet
            .write_with_format(row, 3, ExcelDateTime::from_ymd(2024, 3, id).unwrap(), &date)
            .unwrap();
    }
    book.add_worksheet();
    book
}

#[test]
fn a_workbook_as_people_save_it_gives_the_clean_result() {
    let scratch = Scratch::new();
    orders().save(scratch.path("t.xlsx")).unwrap();
    assert_eq!(scratch.rules(&["t.xlsx", "--sheet", "1"], &["size"]).values(), json!([2]));
    scratch.rules(&["t.xlsx", "--sheet", "order"], &["size"]).says(2, &["did you mean `Orders`?"]);
    let run = scratch.rules(
        &["t.xlsx"],
        &[
            "size",
            "sum(id)",
            "max(`unit\nprice`)",
            "max(day)",
            "min_length(zip)",
            "compliance(paid)",
        ],
    );
    assert_eq!(run.values(), json!([2, 3, 0.3, "2024-03-02", 5, 0.5]));
    scratch.rules(&["t.xlsx", "--failed-rows", "bad.csv"], &["compliance(paid)"]);
    assert!(scratch.read("bad.csv").ends_with("t.xlsx,7\n"));
}
