//! Metrics that rest on files or on SQL. The others are tested in dq-analyzers and dq-checks.

use serde_json::json;

use crate::support::Scratch;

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
fn json_gives_examples_as_written_and_groups_by_name() {
    let run = Scratch::with(&[("t.csv", "k,g\n1,a\n2,\n")])
        .rules(&["t.csv"], &["pattern_match(g, 'a') = 0", "max(k) < 2 by g"]);
    assert_eq!(
        run.each("examples")[0],
        json!([{"file": "t.csv", "row": 2, "values": {"k": "1", "g": "a"}}])
    );
    let groups = run.each("groups")[1].clone();
    let groups =
        [0, 1].map(|at| json!([groups[at]["key"], groups[at]["value"], groups[at]["status"]]));
    assert_eq!(json!(groups), json!([[{"g": null}, 2, "failure"], [{"g": "a"}, 1, "success"]]));
}

#[test]
fn text_from_a_query_is_ordered_by_the_number_that_it_holds() {
    Scratch::with(&[("t.csv", "n\n1\n")])
        .rules(&["t.csv"], &["custom_sql('select ''100''') <= '95'"])
        .says(1, &[]);
}
