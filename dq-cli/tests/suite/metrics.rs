//! Values of single metrics, and what a verdict makes of them.

use serde_json::json;

use crate::support::Scratch;

#[test]
fn values_on_the_example_table_are_those_that_duckdb_gives() {
    let cases = [
        ("range(total)", 338.9),
        ("sum(qty)", 40.0),
        ("mean(total)", 95.5),
        ("mean(total) where country = 'US'", 85.95),
        ("ratio_of_sums(discount, total)", 0.054537521815008726),
        ("variance(qty)", 9.38888888888889),
        ("stddev(total)", 94.140612914937),
        ("skewness(total)", 1.726332452004318),
        ("kurtosis(total)", 2.2848824734093327),
        ("correlation(qty, discount)", 0.9392954827320081),
        ("quantile(total, 0.9)", 176.41),
        ("interquartile_range(qty)", 3.25),
        ("approx_quantile(qty, 0.5)", 2.0),
        ("approx_count_distinct(email)", 7.0),
        ("count_distinct(country, status)", 7.0),
        ("distinctness(email)", 0.6363636363636364),
        ("entropy(country)", 1.0775563270668007),
        ("mutual_information(country, status)", 0.17349113363784952),
        ("zeros_count(discount)", 7.0),
        ("is_between(total, 24.9, 149.5, include_max=false)", 0.6666666666666666),
        ("is_less_than(ordered, shipped)", 0.5833333333333334),
        ("are_complete(email, shipped)", 0.5),
        ("are_any_complete(note, shipped)", 0.5833333333333334),
        ("max_length(note)", 17.0),
        ("uniqueness(email)", 0.2727272727272727),
        ("unmatched_row_count(customers, customer_id = id, total < spent)", 4.0),
        (
            "unmatched_row_count(customers, total > spent, ordered <= joined, country != country)",
            11.0,
        ),
    ];
    let run = Scratch::examples().rules(
        &["examples/orders.csv", "--dataset", "customers=examples/customers.csv"],
        &cases.map(|(rule, _)| rule),
    );
    for ((rule, expected), got) in cases.iter().zip(run.each("value").as_array().unwrap()) {
        assert!(
            got.as_f64().is_some_and(|got| (got - expected).abs() <= 1e-9 * expected),
            "{rule} gave {got}"
        );
    }
}

#[test]
fn large_integers_keep_every_digit() {
    let scratch = Scratch::with(&[(
        "t.csv",
        "n\n9007199254740993\n9007199254740995\n9007199254740997\n9007199254740999\n",
    )]);
    let run = scratch.rules(
        &["t.csv"],
        &["sum(n)", "variance(n)", "quantile(n, 0.25)", "min(n) <= 9007199254740992"],
    );
    run.says(1, &["36028797018963984", "\"value\": 5.0", "9007199254740994.5"]);
}

#[test]
fn the_mean_of_a_constant_is_that_constant() {
    Scratch::with(&[("t.csv", "x\n0.1\n0.1\n0.1\n")])
        .rules(&["t.csv"], &["mean(x) = 0.1", "stddev(x) = 0"])
        .says(0, &[]);
}

#[test]
fn histograms_list_bins_and_give_up_their_parts() {
    let scratch = Scratch::with(&[("t.csv", "k,x\na,0\nb,5\na,10\n,\"\"\nb,2\na,\n")]);
    let rules = [
        "histogram(k)",
        "histogram(x, bins=2)",
        "histogram(x, edges=[1, 5, 6], pick=1)",
        "histogram(k, pick={share=null})",
        "histogram(k, pick=bins)",
    ];
    assert_eq!(
        scratch.rules(&["t.csv"], &rules).each("value"),
        json!([
            [{"value": "a", "count": 3}, {"value": "b", "count": 2}, {"value": null, "count": 1}],
            [{"value": [0.0, 5.0], "count": 2}, {"value": [5.0, 10.0], "count": 2}, {"value": null, "count": 2}],
            1, 1.0 / 6.0, 3
        ])
    );
    scratch.rules(&["t.csv"], &["histogram(k) > 1"]).says(2, &["use `pick`"]);
}

#[test]
fn nothing_to_measure_is_never_a_pass_unless_the_suite_says_so() {
    let suite = "checks: [{constraints: [mean(x) > 0, size = 0 where x > 9, 'mean(x) > 0 where x > 9', 'mean(x) > 0 by x', mean(x),
        {rule: mean(x) > 0 where x > 9, on_empty: pass}, {rule: size = 0 where x > 9, on_empty: fail}]}]";
    let scratch = Scratch::with(&[("dq.yaml", suite), ("none.csv", "x\n"), ("some.csv", "x\n1\n")]);
    let statuses = |args: &[&str]| scratch.rules(args, &[]).each("status");
    let of_empty =
        json!(["failure", "success", "failure", "failure", "success", "success", "failure"]);
    assert_eq!(statuses(&["none.csv"]), of_empty);
    assert_eq!(statuses(&["some.csv", "--where", "x > 5"]), of_empty);
    assert_eq!(
        statuses(&["some.csv"]),
        json!(["success", "success", "skipped", "success", "success", "success", "failure"])
    );
    scratch.check(&["none.csv", "--rule", "size = 0"]).says(0, &["the table is empty"]);
}

#[test]
fn a_percentage_without_its_sign_is_refused() {
    Scratch::with(&[("t.csv", "x\n1\n")])
        .rules(&["t.csv"], &["contains_url(x) <= 5"])
        .says(2, &["did you mean 5%"]);
}

#[test]
fn nan_fails_whatever_judges_it() {
    let run = Scratch::with(&[("t.csv", "x\n1\nNaN\n")])
        .rules(&["t.csv"], &["max(x) > 0", "mean(x) != 5", "sum(x) not between 1 and 2"]);
    assert_eq!(run.each("status"), json!(["failure", "failure", "failure"]));
}

#[test]
fn the_assertion_decides_which_rows_offend() {
    let scratch = Scratch::with(&[("t.csv", "k,v\n1,a\n2,b\n3,b\n4,\n")]);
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
    let run = scratch.rules(&["t.csv"], &rules);
    assert_eq!(run.each("failing_rows"), json!([3, 1, 2, 2, 2, 0, null, 1, null]));
    assert_eq!(
        run.each("examples")[1],
        json!([{"file": "t.csv", "row": 2, "values": {"k": "1", "v": "a"}}])
    );
    run.says(1, &["3 of 4 rows fail (1 null)"]);
}

#[test]
fn groups_are_named_and_null_is_one() {
    let run = Scratch::with(&[("t.csv", "g,x\nb,1\n,9\na,2\nb,3\n")])
        .rules(&["t.csv"], &["max(x) < 3 by g"]);
    let groups: Vec<_> = run.each("groups")[0]
        .as_array()
        .unwrap()
        .iter()
        .map(|group| json!([group["key"], group["value"], group["status"]]))
        .collect();
    assert_eq!(
        json!(groups),
        json!([[{"g": null}, 9, "failure"], [{"g": "a"}, 2, "success"], [{"g": "b"}, 3, "failure"]])
    );
    run.says(1, &["fails in 2 of 3 groups: g = null (9, expected < 3), g = 'b'"]);
}

#[test]
fn freshness_is_measured_from_the_runs_time_in_the_suites_zone() {
    let scratch = Scratch::with(&[("t.csv", "at,day\n2024-03-08 10:00,2024-03-08\n")]);
    let at = |time, zone| {
        scratch.rules(
            &["t.csv", "--at", time, "--timezone", zone],
            &["freshness(at) < 2h", "freshness(day) <= 1d", "max(at)"],
        )
    };
    assert_eq!(
        at("2024-03-08T11:00:00Z", "UTC").says(0, &[]).each("value"),
        json!([3600, 39600, "2024-03-08T10:00:00Z"])
    );
    assert_eq!(
        at("2024-03-08T11:00:00Z", "Europe/Berlin").says(1, &[]).each("value"),
        json!([7200, 43200, "2024-03-08T09:00:00Z"])
    );
    at("2024-03-08 09:00", "UTC").says(1, &["in the future"]);
    scratch.rules(&["t.csv"], &["freshness(at) < 36"]).says(2, &["such as 36h"]);
}

#[test]
fn fail_if_spells_out_its_arithmetic() {
    let scratch =
        Scratch::with(&[("t.csv", &format!("x\n{}{}", "0\n".repeat(7), "1\n".repeat(18)))]);
    let judged = |metric: &str, fail_if: &str| {
        scratch.write(
            "dq.yaml",
            format!("checks: [{{constraints: [{{rule: {metric}, fail_if: {{{fail_if}}}}}]}}]"),
        );
        scratch.check(&["t.csv"])
    };
    judged("zeros_count(x)", "formula: actual - expected, expected: 6, is: '> 0'")
        .says(1, &["7 - 6 = 1 > 0"]);
    judged("zeros_count(x)", "formula: actual / expected, expected: source_rows, is: '> 28%'")
        .says(0, &["7 / 25 = 28%, not > 28%"]);
    judged("size", "formula: (expected - actual) / expected, expected: -50, is: '>= 150'")
        .says(1, &["= 150% >= 150%"]);
    judged("size", "formula: actual / expected, expected: 0, is: '> 1'")
        .says(2, &["divides by zero"]);
    judged("max(x) where x > 5", "formula: actual - expected, expected: 0, is: '> 1'")
        .says(2, &["the actual value is null"]);
}

#[test]
fn a_schema_contract_holds_for_every_file() {
    let scratch = Scratch::with(&[
        ("t/a.csv", "id,name\n1,a\n"),
        ("t/b.csv", "name,id,age\nb,2,3\n"),
        ("empty.csv", "id,name\n"),
    ]);
    let contract = |data, options: &str| {
        scratch.check(&[
            data,
            "--rule",
            &format!("has_schema({{id=integer, name=string}}{options})"),
        ])
    };
    contract("t/a.csv", ", ordered=true").says(0, &[]);
    contract("empty.csv", "").says(0, &[]);
    contract("t", ", extra_columns=true").says(0, &[]);
    contract("t", "").says(1, &["b.csv, `age` is not in the contract"]);
    contract("t", ", extra_columns=true, ordered=true")
        .says(1, &["`id` should come before `name`"]);
    scratch.check(&["t", "--rule", "has_column(age)"]).says(1, &["a.csv, `age` is missing"]);
    scratch
        .check(&["t/a.csv", "--rule", "has_schema({id=date, nmae=any})"])
        .says(1, &["`id` is int64, not date", "(there is `name`)"]);
}

#[test]
fn a_variable_shares_no_state_with_sql_that_is_spelt_like_its_value() {
    let rules = [
        "size where a = b",
        "size where a = ${var.v}",
        "compliance(a = b or b is null) >= 0",
        "compliance(a = ${var.v} or b is null) >= 0",
    ];
    let run = Scratch::with(&[("t.csv", "a,b\nx,x\ny,y\nb,\nz,q\n")])
        .rules(&["t.csv", "--var", "v=b"], &rules);
    assert_eq!(run.values(), json!([2, 1, 0.75, 0.25]));
}

#[test]
fn a_share_of_a_sketch_is_of_the_values_and_not_of_the_rows() {
    let scratch = Scratch::with(&[("t.csv", "k,x\na,0\na,1\na,9\na,10\nb,\nb,\n")]);
    let share = "kll_sketch(x, bins=2, pick={share=0})";
    let run = scratch.rules(&["t.csv"], &[share, &format!("{share} < 5% where k = 'b'")]);
    assert_eq!(run.says(1, &[]).each("value"), json!([0.5, null]));
    scratch.rules(&["t.csv"], &["kll_sketch(x, pick={count=null}) = 0"]).says(2, &["no bin for"]);
}
