//! JSON's layouts, numbers, keys and wrappers.

use crate::support::{folder_of, read, read_files, read_path, refuses, says};

#[test]
fn numbers_are_exact_at_any_depth() {
    let rows = r#"{"v": 0.1, "id": 1234567890123456789, "in": {"v": [0.1, 0.25]}, "s": "1.10"}
                  {"v": 0.25, "id": 2.0, "in": null, "s": "$5"}"#;
    let table = read("t.jsonl", rows, &[]);
    assert_eq!(
        table.rows(),
        "v,id,in,s 0.10,1234567890123456789.0,{v: [0.10, 0.25]},1.10 0.25,2.0,∅,$5"
    );
    let declared = read("t.jsonl", rows, &[("types", "s=decimal(5, 2)")]);
    assert_eq!(declared.column("s"), "decimal(5, 2): 1.10|5.00");
}

#[test]
fn dates_are_settled_by_their_column() {
    let table = read("t.jsonl", "{\"v\": \"02/03/2024\"}\n{\"v\": \"25/03/2024\"}", &[]);
    assert_eq!(table.column("v"), "date: 2024-03-02|2024-03-25");
    says(read("t.jsonl", "{\"v\": \"02/03/2024\"}", &[]).why("v"), &["date_format"]);
}

#[test]
fn keys_that_change_case_are_one_column() {
    let rows = r#"{"Id": 1, "at": {"x": 1}} {"id": 2, "AT": {"X": 2}} {"ID ": 3}"#;
    assert_eq!(read("t.jsonl", rows, &[]).rows(), "Id,at 1,{x: 1} 2,{x: 2} 3,∅");
    let files = [("a.jsonl", &br#"{"id": 1}"#[..]), ("b.jsonl", br#"{"ID": 2}"#)];
    let table = read_files(&files, &[]).unwrap();
    assert_eq!((table.rows().as_str(), table.notes.as_str()), ("id 1 2", ""));
    assert_eq!(read("t.jsonl", r#"{"t": 1} {"T": 2, "t": 3}"#, &[]).rows(), "t,T 1,∅ 3,2");
}

#[test]
fn a_wrapper_is_never_one_row() {
    for (document, advice) in [
        (r#"{"ok": true, "a": {"n": 1, "b": {"list": [{"v": 1}]}}}"#, "such as a.b.list"),
        (r#"{"ok": true, "page": {"hits": []}}"#, "such as page.hits"),
        (r#"{"ok": true, "table": {"cells": [[1, 2]]}}"#, "`records`"),
        (r#"{"ok": true, "users": {"1": {"v": 1}, "2": {"v": 2}}}"#, "`records`"),
        (r#"{"ok": true, "data": null}"#, "`records`"),
        (r#"{"count": 0, "orders": null}"#, "`records`"),
        (r#"{"lat": 5, "hourly": {"time": [1], "rain": [0]}}"#, "`records`"),
        (r#"[{"ok": true, "results": []}]"#, "such as results"),
    ] {
        refuses("t.json", document, &[], &[advice]);
        assert_eq!(read("t.json", document, &[("records", ".")]).lines.len(), 1);
    }
    assert_eq!(
        read("t.jsonl", r#"{"id": 1, "items": [{"n": 2}]}"#, &[]).rows(),
        "id,items 1,[{n: 2}]"
    );
    refuses(
        "t.json",
        r#"{"page": 1, "data": [{"v": 1}]} {"page": 2, "data": []}"#,
        &[],
        &["such as data"],
    );
    let records = [("a.json", &br#"{"id": 1, "tags": []}"#[..]), ("b.json", br#"{"id": 2}"#)];
    assert_eq!(read_files(&records, &[]).unwrap().column("id"), "int64: 1|2");
    assert_eq!(read("t.json", r#"{"id": 1, "tags": ["a"]}"#, &[]).rows(), "id,tags 1,[a]");
}

#[test]
fn records_names_the_rows_of_every_document() {
    let pages = r#"{"note": "\"list\": [", "Page": {"other": [{"list": []}], "list": [
        {"v": 1, "list": ["]"]},
        {"v": NaN}]}, "list": [{"v": 9}]}
        {"page": {"list": null}}
        {"page": [{"list": [{"v": 3}]}]}"#;
    let table = read("t.json", pages, &[("records", "page.list")]);
    assert_eq!((table.column("v").as_str(), table.lines), ("float64: 1.0|NaN|3.0", vec![2, 3, 5]));
    for (content, cause) in [
        (r#"{"row": [{"v": 1}]}"#, "did you mean `row`"),
        (r#"{"rows": [{"v": 1}]} {"error": 1}"#, "has no `rows`"),
        (r#"{"rows": {"v": 1}}"#, "is not a list"),
        (r#"{"rows": [{"v": 1}], "more": "#, "truncated"),
        (r#"{"rows": []}"#, "no rows"),
    ] {
        refuses("t.json", content, &[("records", "rows")], &[cause]);
    }
}

#[test]
fn every_layout_gives_the_same_table() {
    let rows = [
        r#"{"id": 1, "day": "2024-03-01", "at": {"x": 0.5}, "tags": ["}", "\""]}"#,
        r#"{"at": null, "id": 2, "late": true, "tags": []}"#,
    ];
    let pretty = rows.map(|row| {
        serde_json::to_string_pretty(&serde_json::from_str::<serde_json::Value>(row).unwrap())
            .unwrap()
    });
    let utf16: Vec<u8> = format!("\u{feff}{}", rows.join("\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let layouts = [
        rows.join("\n"),
        format!("\u{feff}\r\n{}\r\n\r\n", rows.join("\r\n\r\n")),
        format!("[{}]", rows.join(",")),
        format!("[\n{}\n]\n", pretty.join(",\n")),
        pretty.concat(),
    ];
    for (content, name) in layouts
        .map(Vec::from)
        .into_iter()
        .chain([utf16])
        .zip(["t.jsonl", "t.ndjson", "t.json", "t.txt", "t.JSON", "t.jsonl"])
    {
        let table = read_path(&folder_of(&[(name, content)]).path().join(name), &[]).unwrap();
        let columns = ["id", "day", "at", "tags", "late"].map(|column| table.column(column));
        let expected = [
            "int64: 1|2",
            "date: 2024-03-01|∅",
            "struct: {x: 0.5}|∅",
            "list: [}, \"]|[]",
            "boolean: ∅|true",
        ];
        assert_eq!(columns, expected, "{name}");
    }
}

#[test]
fn what_is_not_a_table_gets_its_cause() {
    let deep = format!("{{\"a\":{}", "[".repeat(100_000));
    let cases = [
        ("{\"a\": 1}\n{\"a\": 2", "line 2: the row that starts here never ends"),
        (
            "{\"a\": \"x}\n{\"a\": 2}\n",
            "line 1: the row that starts here has text with no closing quote",
        ),
        ("[{\"a\": 1},", "array never ends"),
        ("{\"a\": 1}\n{'a': 2}\n", "line 2: this is not valid JSON"),
        ("{\"a\": 1}\n[1, 2]\n", "line 2: a row must be a JSON object"),
        ("{\"a\": 1, \"a\": 2}", "`a` is in one object twice"),
        ("{\"count\": 1, \"data\": [{\"a\": 1}]}", "one object, not a list of rows"),
        ("{\"a\": {\"0\": 1, \"1\": 2}}", "orient='records'"),
        ("[]", "no rows"),
        (&deep, "deeper than the limit"),
    ];
    for (content, cause) in cases {
        refuses("t.json", content, &[], &[cause]);
    }
}
