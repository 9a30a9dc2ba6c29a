//! What a verdict makes of a value.

use dq_checks::Status::{Error, Failure, Success};
use dq_testing::{Case, table, to_json};
use serde_json::json;

#[test]
fn a_bound_keeps_every_digit() {
    Case::new("n\n9007199254740993\n").rules(&["min(n) <= 9007199254740992"]).says(Failure, &[]);
    Case::new("x\n0.1\n0.1\n0.1\n").rules(&["mean(x) = 0.1", "stddev(x) = 0"]).says(Success, &[]);
}

#[test]
fn a_whole_histogram_has_no_bound() {
    Case::new("k\na\n").rules(&["histogram(k) > 1"]).says(Error, &["use `pick`"]);
}

#[test]
fn nothing_to_measure_is_never_a_pass_unless_the_suite_says_so() {
    let suite = "checks: [{constraints: [mean(x) > 0, size = 0 where x > 9, 'mean(x) > 0 where x > 9', 'mean(x) > 0 by x', mean(x),
        {rule: mean(x) > 0 where x > 9, on_empty: pass}, {rule: size = 0 where x > 9, on_empty: fail}]}]";
    let (none, some) = (Case::new("x\n"), Case::new("x\n1\n"));
    let of_empty =
        json!(["failure", "success", "failure", "failure", "success", "success", "failure"]);
    assert_eq!(none.suite(suite).outcomes(), of_empty);
    assert_eq!(some.suite(&format!("where: x > 5\n{suite}")).outcomes(), of_empty);
    assert_eq!(
        some.suite(suite).outcomes(),
        json!(["success", "success", "skipped", "success", "success", "success", "failure"])
    );
    none.rules(&["size = 0"]).says(Success, &["the table is empty"]);
}

#[test]
fn a_percentage_without_its_sign_is_refused() {
    Case::new("x\n1\n").rules(&["contains_url(x) <= 5"]).says(Error, &["did you mean 5%"]);
}

#[test]
fn nan_fails_whatever_judges_it() {
    let run = Case::new("x\n1\nNaN\n").rules(&[
        "max(x) > 0",
        "mean(x) != 5",
        "sum(x) not between 1 and 2",
    ]);
    assert_eq!(run.outcomes(), json!(["failure", "failure", "failure"]));
}

#[test]
fn the_assertion_decides_which_rows_offend() {
    let case = Case::new("k,v\n1,a\n2,b\n3,b\n4,\n");
    let rules = [
        "pattern_match(v, 'a') >= 10%",
        "pattern_match(v, 'a') = 0",
        "pattern_match(v, 'a', nulls=pass)",
        "pattern_match(v, 'a', nulls=ignore)",
        "max(k) < 3",
        "min(k) >= 1",
        "min(k) < 0",
        "max_length(v, nulls=fail) <= 1",
        "sum(k) = 0",
    ];
    let run = case.rules(&rules);
    assert_eq!(run.failing_rows(), json!([3, 1, 2, 2, 2, 0, null, 1, null]));
    assert_eq!(run.example_rows(1), [1]);
    assert_eq!(
        run.result(1).examples[0].values,
        [("k".into(), 1.into()), ("v".into(), "a".into())]
    );
    run.says(Failure, &["3 of 4 rows fail (1 null)"]);
}

#[test]
fn groups_are_named_and_null_is_one() {
    let run = Case::new("g,x\nb,1\n,9\na,2\nb,3\n").rules(&["max(x) < 3 by g"]);
    let groups = run.result(0).groups.iter();
    let groups = groups.map(|group| {
        json!([to_json(&group.key[0]), to_json(&group.value), group.outcome.to_string()])
    });
    assert_eq!(
        json!(groups.collect::<Vec<_>>()),
        json!([[null, 9, "failure"], ["a", 2, "success"], ["b", 3, "failure"]])
    );
    run.says(Failure, &["fails in 2 of 3 groups: g = null (9, expected < 3), g = 'b'"]);
}

#[test]
fn freshness_is_measured_from_the_runs_time_in_the_suites_zone() {
    let case = Case::new("at,day\n2024-03-08 10:00:00,2024-03-08\n");
    let at = |time, zone| {
        let rules = "[freshness(at) < 2h, freshness(day) <= 1d, max(at)]";
        case.clone().at(time).suite(&format!("timezone: {zone}\nchecks: [constraints: {rules}]"))
    };
    assert_eq!(
        at("2024-03-08T11:00:00Z", "UTC").says(Success, &[]).values(),
        json!([3600, 39600, "2024-03-08T10:00:00Z"])
    );
    assert_eq!(
        at("2024-03-08T11:00:00Z", "Europe/Berlin").says(Failure, &[]).values(),
        json!([7200, 43200, "2024-03-08T09:00:00Z"])
    );
    at("2024-03-08T09:00:00Z", "UTC").says(Failure, &["in the future"]);
    case.rules(&["freshness(at) < 36"]).says(Error, &["such as 36h"]);
}

#[test]
fn fail_if_spells_out_its_arithmetic() {
    let case = Case::new(&format!("x\n{}{}", "0\n".repeat(7), "1\n".repeat(18)));
    let judged = |metric: &str, fail_if: &str| {
        case.suite(&format!(
            "checks: [{{constraints: [{{rule: {metric}, fail_if: {{{fail_if}}}}}]}}]"
        ))
    };
    judged("zeros_count(x)", "formula: actual - expected, expected: 6, is: '> 0'")
        .says(Failure, &["7 - 6 = 1 > 0"]);
    judged("zeros_count(x)", "formula: actual / expected, expected: source_rows, is: '> 28%'")
        .says(Success, &["7 / 25 = 28%, not > 28%"]);
    judged("size", "formula: (expected - actual) / expected, expected: -50, is: '>= 150'")
        .says(Failure, &["= 150% >= 150%"]);
    judged("size", "formula: actual / expected, expected: 0, is: '> 1'")
        .says(Error, &["divides by zero"]);
    judged("max(x) where x > 5", "formula: actual - expected, expected: 0, is: '> 1'")
        .says(Error, &["the actual value is null"]);
}

#[test]
fn a_share_of_a_sketch_is_of_the_values_and_not_of_the_rows() {
    let case = Case::new("k,x\na,0\na,1\na,9\na,10\nb,\nb,\n");
    let share = "kll_sketch(x, bins=2, pick={share=0})";
    let run = case.rules(&[share, &format!("{share} < 5% where k = 'b'")]);
    assert_eq!(run.says(Failure, &[]).values(), json!([0.5, null]));
    case.rules(&["kll_sketch(x, pick={count=null}) = 0"]).says(Error, &["no bin for"]);
}

#[test]
fn the_distances_are_rules_against_another_dataset() {
    let counted = |[a, b, c]: [usize; 3]| {
        format!("kind,n\n{}{}{},9\n", "a,1\n".repeat(a), "b,2\n".repeat(b), "c,3\n".repeat(c))
    };
    let now = Case::new(&counted([50, 50, 0]));
    let rules = [
        "l_infinity(kind, then.kind)",
        "chi_square(kind)",
        "l_infinity(n, then.n) where n < 9",
        "psi(kind) < 0.2",
    ];
    let run = now.clone().dataset("then", table(&counted([25, 25, 50]))).rules(&rules);
    let expected = [0.5, 200.0 / 3.0, 51.0 / 101.0, 0.5 * 2f64.ln() + 0.4999 * 5000f64.ln()];
    for (value, expected) in run.values().as_array().unwrap().iter().zip(expected) {
        assert!((value.as_f64().unwrap() - expected).abs() < 1e-9, "{value} is not {expected}");
    }
    assert_eq!(
        run.says(Failure, &[]).each(|result| json!(result.exact)),
        json!([true, true, false, true])
    );
}

#[test]
fn examples_of_many_repeated_keys_are_the_same_under_any_limit() {
    let rows: String = (0..70_000).map(|row| format!("{}\n", row % 30_000)).collect();
    let case = Case::new(&format!("id\n{rows}")).examples(20_000);
    let [tight, roomy] = [100_000, 1_000_000_000].map(|limit| {
        let run = case.clone().memory_limit(limit).rules(&["is_unique(id)"]);
        run.says(Failure, &["30,000 keys repeated, most frequent 0 ×3, 1 ×3, 2 ×3"]);
        run.result(0).examples.clone()
    });
    assert_eq!(tight.len(), 20_000);
    assert_eq!(tight, roomy);
}
