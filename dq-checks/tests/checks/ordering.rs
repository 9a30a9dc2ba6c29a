//! Text and NaN against bounds.

use std::sync::Arc;

use arrow::array::{ArrayRef, Float32Array, Float64Array, RecordBatch, StringArray};
use dq_checks::Status::{Error, Failure, Success};
use dq_checks::Verification;
use dq_testing::{Case, in_memory, settings};
use serde_json::json;

fn texts(values: &[&str]) -> ArrayRef {
    Arc::new(StringArray::from(values.to_vec()))
}

fn batch(columns: Vec<(&str, ArrayRef)>) -> RecordBatch {
    RecordBatch::try_from_iter(columns).unwrap()
}

fn case(columns: Vec<(&str, ArrayRef)>) -> Case {
    Case::of(batch(columns))
}

#[test]
fn the_extremes_of_text_are_those_of_the_values_that_it_holds() {
    let case = case(vec![
        ("n", texts(&["9", "100", "25.5"])),
        ("born", texts(&["9/23/1980", "12/25/1999", "3/14/1962"])),
        ("at", texts(&["2024-01-01T09:00:00+05:00", "2024-01-01 05:00", "2024-01-01"])),
        ("worked", texts(&["9:00:00", "26:00:00", "100:00:00"])),
    ]);
    let rules = [
        "max(n) <= '95'",
        "max(n) <= ${var.most}",
        "min(n) >= 10",
        "min(born) >= '1970-01-01'",
        "max(at) < '2024-01-01 05:00'",
        "max(worked) <= '95:00:00'",
        "max(worked) <= 20h",
    ];
    let run = case.clone().var("most", "95").rules(&rules);
    assert_eq!(
        run.values(),
        json!([100, 100, 9, "1962-03-14", "2024-01-01T05:00:00Z", 360_000, 360_000])
    );
    assert_eq!(run.failing_rows(), json!([1, 1, 1, 1, 1, 1, 2]));
    case.rules(&["max(n) <= 100", "min(born) >= '1962-03-14'"]).says(Success, &[]);
    case.rules(&["max(n, as_text=true) <= '95'"]).says(Success, &[]);

    let suite = case.loader().from_rules("t", &["max(n) <= 100"]).unwrap();
    let source = in_memory(&batch(vec![("n", texts(&["9", "100", "25.5"]))]));
    assert_eq!(Verification::new(&suite, settings()).dry_run(source).unwrap().status(), Success);
}

#[test]
fn text_that_holds_no_such_value_is_named() {
    let case = case(vec![
        ("day", texts(&["2024-01-05", "unknown"])),
        ("us", texts(&["12/25/2024", "03/04/2024"])),
        ("name", texts(&["Ann", "Bob"])),
    ]);
    case.rules(&["min(day) >= '2024-01-01'"]).says(Error, &["'unknown' is not a date"]);
    case.rules(&["max(us) <= '2025-01-01'"]).says(Error, &["'03/04/2024' is not a date"]);
    case.rules(&["min(name) >= '2024-01-01'"]).says(Error, &["'Ann' is not a date"]);
    case.rules(&["min(name) >= 'A'", "max(day) <= 'z'"]).says(Success, &[]);
    let redacted = case.examples(0).rules(&["min(day) >= '2024-01-01'"]);
    assert!(!format!("{:?}", redacted.says(Error, &[]).report()).contains("unknown"));
}

#[test]
fn a_baseline_of_text_is_compared_by_value() {
    let history = Arc::default();
    let run = |day: &str, builds: &[&str], rule: &str| {
        let case = case(vec![("build", texts(builds))]).history(&history);
        case.at(&format!("{day}T00:00:00Z")).rules(&[rule])
    };
    run("2024-03-01", &["9"], "max(build)");
    run("2024-03-02", &["9", "10"], "max(build) > last(1)").says(Success, &["10, expected > 9"]);
    run("2024-03-03", &["9"], "max(build) > last(1)").says(Failure, &[]);
}

#[test]
fn a_row_of_text_is_judged_by_its_value_and_fails_if_it_has_none() {
    let case = case(vec![
        ("n", texts(&["5", "100", "2 or so", "20"])),
        ("m", texts(&["10", "20", "3", "100"])),
        ("day", texts(&["2024-06-01", "2024-06-99", "6/30/2024", "2025-01-01"])),
    ]);
    let rules = [
        "is_between(n, 1, 50, nulls=pass)",
        "is_between(day, '2024-01-01', '2024-12-31')",
        "is_less_than(n, m, nulls=pass)",
        "is_less_than(n, m, as_text=true)",
    ];
    let run = case.rules(&rules);
    let rows = |rule| run.example_rows(rule);
    assert_eq!([0, 1, 2, 3].map(rows), [[2, 3], [2, 4], [2, 3], [1, 4]]);
    case.rules(&["is_between(day, '2024-01-01', '2024-13-01')"]).says(Error, &["2024-13-01"]);
}

#[test]
fn a_join_orders_text_by_value() {
    let case = case(vec![("k", texts(&["a", "a", "a"])), ("n", texts(&["9", "100", "many"]))]);
    let other = batch(vec![("k", texts(&["a"])), ("least", texts(&["10"]))]);
    let run = case.dataset("b", other).rules(&["unmatched_row_count(b, k = k, n >= least) = 0"]);
    assert_eq!(run.values(), json!([2]));
    assert_eq!(run.result(0).examples[0].values[1], ("n".into(), "9".into()));
}

#[test]
fn nan_meets_no_bound() {
    let case = case(vec![
        ("x", Arc::new(Float64Array::from(vec![2.5, f64::NAN, 3.0, f64::INFINITY]))),
        ("y", Arc::new(Float32Array::from(vec![1.0, 1.0, f32::NAN, 1.0]))),
    ]);
    let shares = [
        "is_positive(x, nulls=pass)",
        "is_non_negative(y)",
        "is_between(x, 0, inf)",
        "is_greater_than(x, y)",
        "is_less_than_or_equal_to(y, x)",
    ];
    assert_eq!(case.rules(&shares).values(), json!([0.75, 0.75, 0.75, 0.5, 0.5]));

    let whole = [
        "min(x) >= 0",
        "max(x) >= 0",
        "range(x) != 0",
        "quantile(x, 0.25) > 0",
        "interquartile_range(y) != 5",
        "approx_quantile(x, 0.25) > 0",
        "histogram(x, edges=[-inf, 0, inf], pick={count=0}) = 0",
        "mean(x) not between 0 and 1",
    ];
    let run = case.rules(&whole);
    assert_eq!(run.outcomes(), json!(vec!["failure"; whole.len()]));
    assert_eq!(run.failing_rows()[0], 1);

    for rule in ["size < ${var.most}", "is_between(x, 0, ${var.most})"] {
        case.clone().var("most", "NaN").rules(&[rule]).says(Error, &["NaN"]);
    }
}

#[test]
fn a_month_or_a_mistyped_date_is_no_plain_text() {
    let case = case(vec![
        ("month", texts(&["2024-02", "2024-11"])),
        ("named", texts(&["Jan 2024", "Dec 2023"])),
        ("day", texts(&["2024-01-05", "2024-02-05"])),
    ]);
    let months = ["min(month) >= '2024-02'", "is_between(month, '2024-01', '2024-11')"];
    case.rules(&months).says(Success, &[]);
    case.rules(&["max(month) < '2024-10'"]).says(Failure, &["1 of 2 rows fails"]);
    case.rules(&["min(named) >= '2024-01'"])
        .says(Error, &["is not a date or time in an unambiguous format"]);
    case.rules(&["max(day) <= '2024-13-01'"]).says(Error, &["2024-13-01"]);
}
