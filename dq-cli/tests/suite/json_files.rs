//! JSON as people save it.

use serde_json::json;

use crate::support::Scratch;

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
        let scratch = Scratch::new();
        scratch.write(name, content);
        let run = scratch.rules(
            &[name],
            &[
                "sum(id)",
                "max(day)",
                "sum(at.x)",
                "completeness(late)",
                "compliance(size(tags) = 2) > 0",
            ],
        );
        assert_eq!(run.values(), json!([3, "2024-03-01", 0.5, 0.5, 0.5]), "{name}");
    }
}

#[test]
fn numbers_keep_their_digits_and_text_stays_text() {
    let rows = "{\"big\": 18446744073709551617, \"f\": NaN, \"g\": -Infinity, \"zip\": \"00501\", \"n\": 1}\n{\"big\": 1, \"f\": 1, \"g\": 2, \"zip\": \"NaN\", \"n\": \"two\"}\n";
    let scratch = Scratch::with(&[("t.jsonl", rows)]);
    scratch
        .rules(&["t.jsonl"], &["sum(big)", "max(f)", "min(g)", "max_length(zip) = 5"])
        .says(0, &["18446744073709551618", "\"NaN\"", "\"-inf\""]);
    scratch.rules(&["t.jsonl"], &["sum(n)"]).says(2, &["t.jsonl, line 2 holds `two`"]);
    scratch
        .rules(&["t.jsonl", "--type", "n=integer"], &["sum(n)"])
        .says(2, &["line 2", "does not fit"]);
    scratch
        .rules(&["t.jsonl", "--type", "n=integer", "--failed-rows", "bad.csv"], &["size = 1"])
        .says(1, &[]);
    assert!(scratch.read("bad.csv").contains("1,1,2,NaN,two,"));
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
        Scratch::with(&[("t.json", content)]).rules(&["t.json"], &["size"]).says(2, &[cause]);
    }
}

#[test]
fn a_large_file_is_typed_from_all_its_rows_and_evidence_has_its_line() {
    let mut rows: String =
        (0..50_000).map(|row| format!("{{\"n\": {row}, \"pad\": \"{:100}\"}}\n", "x")).collect();
    rows.push_str("\n{\"n\": -0.5}\n");
    let run = Scratch::with(&[("t.jsonl", &rows)]).check(&[
        "t.jsonl",
        "--rule",
        "sum(n) = 1249974999.5",
        "--rule",
        "is_non_negative(n)",
    ]);
    run.says(1, &["1 passed", "50002"]);
}
