//! What rules make of JSON. dq-sources tests the reading itself.

use serde_json::json;

use crate::support::Scratch;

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

#[test]
fn rules_reach_fields_lists_and_keys_that_come_late() {
    let rows = r#"{"id": 1, "day": "2024-03-01", "at": {"x": 0.5}, "tags": ["}", "\""]}
                  {"at": null, "id": 2, "late": true, "tags": []}"#;
    let rules = [
        "sum(id)",
        "max(day)",
        "sum(at.x)",
        "completeness(late)",
        "compliance(size(tags) = 2) > 0",
    ];
    let run = Scratch::with(&[("t.jsonl", rows)]).rules(&["t.jsonl"], &rules);
    assert_eq!(run.values(), json!([3, "2024-03-01", 0.5, 0.5, 0.5]));
}
