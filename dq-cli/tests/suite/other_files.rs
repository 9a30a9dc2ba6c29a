//! Workbooks, packed files and standard input.

use std::io::Write;

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use serde_json::json;

use crate::support::Scratch;

fn gzip(text: &str) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packer.write_all(text.as_bytes()).unwrap();
    packer.finish().unwrap()
}

#[test]
fn packed_files_and_pipes_are_read_whole_or_not_at_all() {
    let scratch = Scratch::with(&[("t.csv", "n\n1\n2\n")]);
    let packed = [
        ("t.csv.gz", [gzip("n\n1\n"), gzip("2\n")].concat()),
        ("t.jsonl.zst", zstd::encode_all(&b"{\"n\":1}\n{\"n\":2}\n"[..], 0).unwrap()),
    ];
    for (name, content) in packed {
        scratch.write(name, &content);
        scratch.rules(&[name], &["sum(n) = 3"]).says(0, &[]);
        scratch
            .run(
                "sh",
                &[
                    "-c",
                    &format!("dq check - --rule 'is_positive(n)' --rule 'max(n) < 2' < {name}"),
                ],
            )
            .says(1, &["1 passed"]);
        scratch.write(name, &content[..content.len() - 3]);
        scratch.rules(&[name], &["size"]).says(2, &[name, "truncated"]);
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

#[test]
fn an_unclear_workbook_gets_its_cause() {
    let (scratch, mut book) = (Scratch::with(&[("text.xlsx", "a,b\n")]), orders());
    book.add_worksheet()
        .set_name("Notes")
        .unwrap()
        .write_column(0, 0, ["note", "x"])
        .unwrap()
        .write(3, 0, "y")
        .unwrap();
    book.save(scratch.path("t.xlsx")).unwrap();
    scratch.rules(&["t.xlsx"], &["size"]).says(2, &["several sheets", "`Orders`"]);
    scratch.rules(&["t.xlsx", "--sheet", "order"], &["size"]).says(2, &["did you mean `Orders`?"]);
    assert_eq!(
        scratch
            .rules(&["t.xlsx", "--sheet", "notes"], &["size", "null_or_empty_count(note)"])
            .values(),
        json!([3, 1])
    );
    assert_eq!(scratch.rules(&["t.xlsx", "--sheet", "1"], &["size"]).values(), json!([2]));
    scratch.rules(&["text.xlsx"], &["size"]).says(2, &["cannot be read as a workbook"]);
    book.worksheet_from_index(0).unwrap().write(1_000_000, 16_000, "stray").unwrap();
    book.save(scratch.path("t.xlsx")).unwrap();
    scratch.rules(&["t.xlsx", "--sheet", "1"], &["size"]).says(2, &["limit"]);
}
