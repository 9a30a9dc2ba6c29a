//! What the command prints, and how it exits.

use dq_testing::tables::orders;
use parquet::file::properties::WriterProperties;
use serde_json::json;

use crate::support::{Scratch, write_parquet};

#[test]
fn fail_on_moves_only_the_line_between_0_and_1() {
    let scratch = Scratch::with(&[("t.csv", "x\n1\n")]);
    for (level, rule, codes) in [
        ("error", "size > 0", [0, 0, 0, 0]),
        ("error", "mean(x) > 0 where x > 5", [0, 0, 1, 0]),
        ("warning", "size > 5", [0, 1, 0, 0]),
        ("error", "size > 5", [1, 1, 1, 0]),
        ("warning", "mean(y) > 0", [2, 2, 2, 2]),
    ] {
        scratch.write("dq.yaml", format!("checks: [{{level: {level}, constraints: [{rule}]}}]"));
        assert_eq!(
            ["error", "warning", "skipped", "never"]
                .map(|on| scratch.check(&["t.csv", "--fail-on", on]).code),
            codes,
            "{rule}"
        );
    }
}

#[test]
fn json_has_the_promised_fields() {
    let scratch = Scratch::with(&[("orders.csv", "id,email\n1,a\n2,\n")]);
    let run = scratch.rules(
        &["orders.csv", "--at", "2024-03-08 09:00", "--output", "report.json"],
        &["is_complete(EMAIL)", "approx_count_distinct(id)"],
    );
    assert_eq!(scratch.read("report.json"), run.out);
    let json = run.json();
    assert_eq!(
        json!([json["format_version"], json["name"], json["at"], json["status"]]),
        json!([1, "orders", "2024-03-08T09:00:00Z", "failure"])
    );
    assert_eq!(
        json!([json["checks"][0]["level"], json["checks"][0]["status"]]),
        json!(["error", "failure"])
    );
    let fields = [
        "metric",
        "columns",
        "status",
        "judged",
        "value",
        "exact",
        "expected",
        "rows",
        "failing_rows",
    ];
    let of = |index: usize| json!(fields.map(|field| run.each(field)[index].clone()));
    assert_eq!(of(0), json!(["is_complete", ["email"], "failure", true, 0.5, true, null, 2, 1]));
    assert_eq!(
        of(1),
        json!(["approx_count_distinct", ["id"], "success", false, 2, false, null, 2, null])
    );
}

#[test]
fn the_terminal_shows_failures_first_and_keeps_text_as_text() {
    let scratch = Scratch::with(&[("t.csv", "x,note\n-1,\u{1b}[31m${setValue(a=b)}\n")]);
    let run = scratch.check(&[
        "t.csv",
        "-r",
        "size > 0",
        "-r",
        "approx_count_distinct(x)",
        "-r",
        "max_length(note) < 3",
    ]);
    run.says(1, &["≈1", "FAILED t: 1 failed, 1 passed, 1 measured · 1 row in"]);
    assert!(
        run.out.starts_with("FAIL ")
            && !run.out.contains('\u{1b}')
            && !run.out.contains("${setValue("),
        "{}",
        run.out
    );
}

#[test]
fn a_constraint_that_cannot_run_fails_alone() {
    let scratch = Scratch::with(&[("t.csv", "x\n9223372036854775807\n1\n")]);
    let run = scratch.rules(
        &["t.csv"],
        &[
            "compliance(x + 1 > 0)",
            "compliance(x + 1 > 0) where x < 5",
            "mean(y) > 0",
            "min(x) = 1",
        ],
    );
    assert_eq!(
        run.says(2, &["overflows"]).each("status"),
        json!(["error", "success", "error", "success"])
    );
}

#[test]
fn explain_shows_shared_states_the_columns_read_and_footer_answers() {
    let scratch = Scratch::new();
    write_parquet(&scratch.path("t.parquet"), &orders(0, 50), WriterProperties::default());
    let args = [
        "t.parquet",
        "--explain",
        "-r",
        "stddev(qty)",
        "-r",
        "variance(qty)",
        "-r",
        "completeness(email)",
    ];
    let run = scratch.check(&args);
    run.says(0, &["3 metrics from 3 states", "from the footer", "  scan qty\n"]);
    assert!(!run.out.contains("scan email"));
    let run = scratch.check(&[&args[..], &["--read-all"]].concat());
    assert!(run.out.contains("  scan email\n") && !run.out.contains("footer"));
}
