//! Rules between a table and a dataset.

use serde_json::json;

use crate::support::Scratch;

const BOTH: &[&str] = &["a.csv", "--dataset", "b=b.csv"];

#[test]
fn keys_compare_by_value_across_types() {
    let scratch = Scratch::with(&[
        ("a.csv", "k,code,day\n1,7,2024-01-31\n300,8,2024-02-01\n"),
        ("b.csv", "k,code,day\n1.0,7,2024-01-31 00:00\n300,X,2024-02-01 09:00\n"),
    ]);
    let rules = [
        "referential_integrity(k, b.k)",
        "referential_integrity(code, b.code)",
        "referential_integrity(day, b.day)",
    ];
    for declared in ["k=int16", "k=decimal(9, 2)", "k=uint64"] {
        assert_eq!(
            scratch.rules(&[BOTH, &["--type", declared]].concat(), &rules).each("value"),
            json!([1.0, 0.5, 0.5])
        );
    }
    scratch.rules(BOTH, &["referential_integrity(k, b.day)"]).says(2, &["cannot be compared"]);
    scratch.rules(BOTH, &["referential_integrity(k, c.k)"]).says(2, &["no dataset named `c`"]);
    scratch.write("a.csv", "k\n9007199254740993\n");
    scratch.write("b.csv", "k\n9007199254740992.0\n");
    scratch.rules(BOTH, &["referential_integrity(k, b.k)"]).says(1, &[]);
    scratch.write("b.csv", "k\n9007199254740992.0\nNaN\n");
    scratch.rules(BOTH, &["referential_integrity(k, b.k)"]).says(2, &["too large"]);
}

#[test]
fn a_query_can_read_the_suites_tables_and_do_nothing_else() {
    let scratch = Scratch::with(&[("a.csv", "K\n1\n2\n3\n"), ("b.csv", "k\n2\n")]);
    let query = |sql: &str| {
        scratch.rules(BOTH, &[&format!("custom_sql({})", dq_analyzers::internal::quote_text(sql))])
    };
    assert_eq!(
        query("select sum(d.k) / 8 from ${src_table} d where K not in (select k from B);")
            .each("value"),
        json!([0.5])
    );
    for sql in [
        "copy data to 'out.csv'",
        "select * into copy from data",
        "create table t as select 1",
        "select 1; drop table data",
        "select count(*) from 'b.csv'",
        "select count(*) from generate_series(1, 5)",
        "select count(*) from information_schema.tables",
    ] {
        query(sql).says(2, &[]);
    }
    assert!(!scratch.path("out.csv").exists());
}

#[test]
fn the_example_has_all_ten_rules_of_dolphinscheduler() {
    let run = Scratch::examples().rules(&["--suite", "examples/dolphinscheduler.yaml"], &[]);
    assert_eq!(run.each("value"), json!([12, 1, 0, 0, 11, 2, 0, 1146.0, 1, 0]));
    assert_eq!(run.says(0, &["1 - 0 = 1 > 0"]).json()["status"], "warning");
}

#[test]
fn schema_match_looks_inside_nested_columns() {
    let scratch = Scratch::with(&[
        ("a.jsonl", r#"{"same": {"x": 1, "y": "a"}, "user": {"id": 1}, "tags": [1], "n": 1}"#),
        ("b.jsonl", r#"{"same": {"y": "b", "x": 2}, "user": {"id": "a"}, "tags": ["a"], "n": 2}"#),
    ]);
    let run = scratch.rules(&["a.jsonl", "--dataset", "b=b.jsonl"], &["schema_match(b)"]);
    run.says(1, &["`user` is struct<id: int64> here and struct<id: string> in `b`", "list<int64>"]);
    assert_eq!(run.each("value"), json!([0.5]));
}
