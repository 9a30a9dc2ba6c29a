//! CSV as people save it gives the clean file's table, or a message that names the cause.

use crate::support::{csv, read, read_files, refuses, says};

const CLEAN: &str =
    "id,name,price,day\n1,Ann,1234.5,2024-01-31\n2,\"Bob, Jr\",0.25,2024-02-03\n3,Cé,,2024-03-04\n";

fn with_dates(dates: [&str; 3]) -> String {
    ["2024-01-31", "2024-02-03", "2024-03-04"]
        .iter()
        .zip(dates)
        .fold(CLEAN.to_owned(), |text, (clean, date)| text.replace(clean, date))
}

#[test]
fn files_as_people_save_them_give_the_clean_table() {
    let expected = "1,Ann,1234.50,2024-01-31 2,Bob, Jr,0.25,2024-02-03 3,Cé,∅,2024-03-04";
    let separated =
        |separator: &str| CLEAN.replace(", ", "\0").replace(',', separator).replace('\0', ", ");
    let utf16 = [0xFF, 0xFE]
        .into_iter()
        .chain(separated("\t").encode_utf16().flat_map(u16::to_le_bytes))
        .collect::<Vec<u8>>();
    let variants = [
        CLEAN.to_owned(),
        separated(";"),
        separated("\t"),
        separated("|"),
        separated(", "),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace("\n2", "\n\n  \n,,,\n2") + "\n,,,\n\n",
        CLEAN.trim_end().to_owned(),
        CLEAN.replace("id,name,price", " ID , Name,PRICE "),
        CLEAN.replace(",,", ",NA,"),
        CLEAN.replace("1234.5", "\"1,234.5\""),
        CLEAN.replace("1234.5", " 1.2345e3 "),
        format!("Sales report\n\n{CLEAN}"),
        format!("Sales report,,,\n,,,\n{CLEAN}"),
        format!("Exported:,2024-03-05\nBy:,ops\n{CLEAN}"),
        format!("# one\n# two, with a comma\n{CLEAN}"),
        format!("Who,,What,\n{CLEAN}"),
        format!("sep=;\n{}", separated(";")),
        separated(";").replace("1234.5", "1.234,5").replace("0.25", "0,25"),
        separated(";").replace("1234.5", "1\u{a0}234,5").replace("0.25", "0,25"),
        with_dates(["31/01/2024", "03/02/2024", "04/03/2024"]),
        with_dates(["1/31/24", "2/3/24", "3/4/24"]),
        with_dates(["31.01.2024", "03.02.2024", "04.03.2024"]),
        with_dates(["31 Jan 2024", "3-Feb-2024", "\"March 4, 2024\""]),
    ];
    for content in variants.map(String::into_bytes).into_iter().chain([utf16]) {
        let rows = read_files(&[("t.csv", &content)], &[]).unwrap().rows();
        let (header, rows) = rows.split_once(' ').unwrap();
        let text = String::from_utf8_lossy(&content);
        assert_eq!(
            (header.to_lowercase().as_str(), rows),
            ("id,name,price,day", expected),
            "{text}"
        );
    }
    says(
        &csv(&format!("Sales report\n\n{CLEAN}\n")).notes,
        &["skipped 2 title lines and 1 blank row"],
    );
    let totalled = csv(&format!("{CLEAN}Total,,1234.75,\n"));
    assert_eq!(totalled.lines, [2, 3, 4]);
    says(&totalled.notes, &["1 footer line"]);
    assert_eq!(read("t.csv", &format!("{CLEAN}Total,,9,\n"), &[("footer", "1")]).lines, [2, 3, 4]);
}

#[test]
fn damage_is_an_error_with_its_line_and_remedy() {
    for (content, phrases) in [
        (&b""[..], &["t.csv", "empty"][..]),
        (b"a,b\n1,2\n3\n4,5\n", &["t.csv, line 3", "1 field", "ragged"]),
        (b"a,b\n1,2,3\n4,5,6\n", &["t.csv, line 2", "3 fields"]),
        (b"a,b\nx,y,z\nu,v,w\n", &["t.csv, line 2", "3 fields"]),
        (b"a,b\n\"x\ny\",2\n3,\"open\n", &["t.csv, line 4", "never closed"]),
        (b"a,b\n1,\"5 nail\n2,\"6 nail\n", &["t.csv, line 2", "quote"]),
        (b"a,b\n1,2\n3,caf\xE9\n", &["t.csv, line 3", "not UTF-8", "encoding"]),
    ] {
        refuses("t.csv", content, &[], phrases);
    }
    let latin = read_files(&[("t.csv", b"a,b\n3,caf\xE9\n")], &[("encoding", "latin-1")]);
    assert_eq!(latin.unwrap().cells("b"), ["café"]);
}
