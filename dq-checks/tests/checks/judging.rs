//! Rules that must not pass by default, by a swap of their bounds, or having compared nothing.

use std::sync::Arc;

use dq_checks::Status::{Error, Failure, Success};
use dq_testing::{Case, Run, table};
use serde_json::json;

/// Judges the last of some daily sums by `assertion`.
fn after(sums: &[i32], assertion: &str) -> Run {
    let history = Arc::default();
    let runs = sums.iter().zip(1..).map(|(sum, day)| {
        let case = Case::new(&format!("x\n{sum}\n")).history(&history);
        case.at(&format!("2024-03-0{day}T00:00:00Z")).rules(&[format!("sum(x) {assertion}")])
    });
    runs.collect::<Vec<_>>().pop().unwrap()
}

#[test]
fn bounds_that_history_has_crossed_are_not_swapped() {
    after(&[100, 500], "between 1000 and last(1) * 2").says(Failure, &["between 1000 and 200"]);
    after(&[100, 70], "between last(1) * 0.9 and 50").says(Failure, &["which no value is"]);
    after(&[10, 90, 70], "between last(1) and avg(last(2))").says(Failure, &[]);
    after(&[-90, -10, -30], "between last(1) and avg(last(2))").says(Failure, &[]);
    after(&[100, 5], "not between 1000 and last(1) * 2").says(Error, &["above the upper bound"]);
}

#[test]
fn a_band_round_a_negative_baseline_is_the_range_between_its_ends() {
    for band in ["last(1) * 0.8 and 1.2 * last(1)", "last(1) - last(1) / 5 and last(1) * (1 + 20%)"]
    {
        after(&[-100, -110], &format!("between {band}")).says(Success, &["between -120 and -80"]);
        after(&[-100, -130], &format!("between {band}")).says(Failure, &[]);
        after(&[-100, -110], &format!("not between {band}")).says(Failure, &[]);
    }
}

#[test]
fn a_fixed_bound_holds_while_history_is_lacking() {
    after(&[500], "between 1000 and last(1) * 2").says(Failure, &["500, expected >= 1000"]);
    after(&[1500], "between 1000 and last(1) * 2").says(Success, &["too little history"]);
}

#[test]
fn a_dataset_is_judged_by_its_own_emptiness() {
    let suite = "datasets: {b: b.csv}
checks:
  - constraints:
      - {rule: is_complete(id) where id > 0, dataset: b}
      - {rule: is_complete(id) where id > 0 by id, dataset: b}
      - {rule: size = 0, dataset: b}
";
    let (none, negative) = (table("id\n-1\n").slice(0, 0), table("id\n-1\n"));
    let run = Case::new("id\n1\n").dataset("b", none).suite(suite);
    assert_eq!(run.outcomes(), json!(["failure", "failure", "success"]));
    run.says(
        Failure,
        &["nothing to measure: the table is empty", "0, expected 0; the table is empty"],
    );

    assert_eq!(
        Case::new("id\n").dataset("b", negative).suite(suite).outcomes(),
        json!(["skipped", "skipped", "failure"])
    );
}

#[test]
fn a_test_with_no_degrees_of_freedom_has_no_value() {
    let keys = |prefix: &str| {
        format!("k,n\n{}", (0..400).map(|n| format!("{prefix}{},1\n", n % 100)).collect::<String>())
    };
    let case = Case::new(&keys("a")).dataset("b", table(&keys("b")));
    let rules =
        ["chi_square_p_value(k, b.k) > 0.001", "chi_square(k, b.k) < 20", "chi_square(n) < 20"];
    let run = case.rules(&rules);
    assert_eq!(run.says(Failure, &["no degrees of freedom"]).values(), json!([null, null, null]));
    case.rules(&["psi(n, bins=1) < 0.1"]).says(Error, &["would compare nothing"]);

    let case = Case::new(&keys("a")).dataset("b", table("k,n\n"));
    case.rules(&["psi(k) < 0.1"]).says(Failure, &["`b` has no values to compare with"]);
}

#[test]
fn a_ratio_over_zero_meets_no_bound() {
    let case = Case::new("paid,billed\n5,0\n");
    case.rules(&["ratio_of_sums(paid, billed) >= 0.9"]).says(Failure, &["divisor is 0"]);
}

#[test]
fn a_count_that_no_rows_would_fail_is_not_skipped_for_lack_of_groups() {
    let case = Case::new("day,shop,v\n1,x,5\n");
    let rules = ["size > 0", "null_or_empty_count(v) = 0", "mean(v) > 0"];
    let rules = rules.map(|rule| format!("{rule} where day = 2 by shop"));
    let run = case.rules(&rules);
    assert_eq!(run.outcomes(), json!(["failure", "skipped", "skipped"]));
}
