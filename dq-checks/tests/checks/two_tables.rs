//! Rules between a table and a dataset. With `by`, a group is compared with the same group there.

use dq_checks::GroupResult;
use dq_checks::Status::{Error, Failure, Success};
use dq_testing::tables::with_dominant_key;
use dq_testing::{Case, Run, table, to_json};
use serde_json::{Value as Json, json};

/// The table `a` with the dataset `b`.
fn both(a: &str, b: &str) -> Case {
    Case::new(a).dataset("b", table(b))
}

/// Each group of the first constraint, with something of its result.
fn by_group(run: &Run, field: fn(&GroupResult) -> Json) -> Json {
    run.result(0).groups.iter().map(|group| json!([to_json(&group.key[0]), field(group)])).collect()
}

fn reconciled(expected: &str, formula: &str) -> String {
    format!(
        "datasets: {{b: b.csv}}\nchecks:\n  - constraints:\n      - rule: sum(v) by g\n        \
         fail_if: {{formula: {formula}, expected: {expected}, is: '!= 0'}}\n"
    )
}

#[test]
fn a_null_key_is_a_miss_unless_nulls_says_otherwise() {
    let rules = ["", ", nulls=pass", ", nulls=ignore"]
        .map(|nulls| format!("referential_integrity(k, b.id{nulls})"));
    let run = both("n,k\n1,1\n2,7\n3,7\n4,\n", "n,id\n1,1\n2,1\n3,\n").rules(&rules);
    assert_eq!(run.values(), json!([0.25, 0.5, 1.0 / 3.0]));
    assert_eq!(run.failing_rows(), json!([3, 2, 2]));
}

#[test]
fn dataset_match_says_what_differs() {
    let case =
        both("id,x,y\n1,a,\n2,b,1\n3,c,1\n4,d,1\n", "y,id,x\n,1,a\n2,2,b\n2,3,C\n1,5,e\n1,6,f\n");
    let run = case.rules(&[
        "dataset_match(b, id)",
        "dataset_match(b, id, compare=[x])",
        "row_count_match(b)",
        "schema_match(b)",
    ]);
    assert_eq!(run.values(), json!([1.0 / 6.0, 2.0 / 6.0, 0.8, 1.0]));
    run.says(
        Failure,
        &["2 rows missing (only in `b`), 1 extra (not in `b`), 2 changed (`x` in 1, `y` in 2)"],
    );
    assert_eq!(run.example_rows(0), [2, 3, 4]);
    case.rules(&["dataset_match(b, y)"]).says(Error, &["the key 1 is repeated in this table"]);
}

#[test]
fn a_dominant_key_cannot_pair_rows() {
    let case = both(&with_dominant_key(0), &with_dominant_key(0)).memory_limit(1_000_000);
    case.rules(&["dataset_match(b, k)"]).says(Error, &["the key 1 is repeated in this table"]);
}

#[test]
fn no_count_of_rows_matches_that_of_an_empty_dataset() {
    both("k\n1\n", "k\n")
        .rules(&["row_count_match(b) >= 0.95"])
        .says(Failure, &["other dataset has no rows"]);
}

#[test]
fn equal_tables_match_in_every_group() {
    let rows: String =
        (0..90).map(|id| format!("{id},{},{}\n", ["x", "y", ""][id % 3], id % 6)).collect();
    let text = format!("id,g,v\n{rows}");
    let rules = [
        "dataset_match(b, id) by g",
        "row_count_match(b) by g, v",
        "referential_integrity(id, b.id) by g",
        "unmatched_row_count(b, id = id, v >= v) = 0 by g",
        "psi(v) = 0 by g",
        "l_infinity(v, categorical=true) = 0 by g",
        "chi_square(v) = 0 by g",
    ];
    let case = both(&text, &text);
    case.rules(&rules).says(Success, &["holds in 3 groups"]);
    case.suite(&reconciled("{metric: sum, column: v, dataset: b}", "actual - expected"))
        .says(Success, &[]);
}

#[test]
fn the_terms_say_which_column_there_is_the_group() {
    let a = "id,g\n1,DE\n2,FR\n";
    let rules =
        ["referential_integrity(g, b.code) by g", "dataset_match(b, id, compare=[g = code]) by g"];
    both(a, "id,code,g\n1,DE,Germany\n2,FR,France\n").rules(&rules).says(Success, &[]);

    let run = both(a, "id\n1\n2\n").rules(&["row_count_match(b) by g"]);
    assert_eq!(by_group(&run, |group| to_json(&group.value)), json!([["DE", 0.5], ["FR", 0.5]]));
}

#[test]
fn an_expected_metric_is_that_of_the_same_group() {
    let case = both("g,v,w\nboth,1,1\nboth,1,1\nhere,4,5\n", "g,v\nboth,2\nboth,0\naway,4\n");
    let outcomes = |expected: &str, formula: &str| {
        let run = case.suite(&reconciled(expected, formula));
        by_group(run.says(Failure, &[]), |group| json!(group.outcome.to_string()))
    };
    let one_sided = json!([["both", "success"], ["here", "failure"], ["away", "failure"]]);
    assert_eq!(outcomes("{metric: sum, column: v, dataset: b}", "actual - expected"), one_sided);
    assert_eq!(outcomes("target_rows", "(expected - actual) / expected"), one_sided);
    assert_eq!(
        outcomes("{metric: sum, column: w}", "actual - expected"),
        json!([["both", "success"], ["here", "failure"]])
    );
    case.suite(&reconciled("{metric: sum, column: v}", "actual / expected"))
        .says(Failure, &["2 / 6", "4 / 6"]);
}
