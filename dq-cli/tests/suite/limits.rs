//! Past a limit of `docs/limits.md` the refusal names it, and needs little memory.

use serde_json::json;

use crate::support::{Run, Scratch};

const TABLE: &str = "a,s\n1,aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\n";

/// `dq check` in 2 GB of address space, where the system can cap that.
fn checked(table: &str, suite: &str) -> Run {
    let script = "ulimit -v 2000000 2>/dev/null; dq check t.csv --threads 2 --format json";
    Scratch::with(&[("t.csv", table), ("dq.yaml", suite)]).run("sh", &["-c", script])
}

fn suite_of(constraints: &serde_json::Value) -> String {
    format!("checks:\n- constraints: {constraints}")
}

fn by_rule(rule: &str) -> Run {
    checked(TABLE, &suite_of(&json!([rule])))
}

fn nested(open: &str, inside: &str, close: &str, depth: usize) -> String {
    format!("{}{inside}{}", open.repeat(depth), close.repeat(depth))
}

/// `value`, then lists of twenty aliases each of the one before.
fn aliased(value: &str) -> String {
    (1..12).fold(format!("a0: &a0 {value}"), |yaml, n| {
        format!("{yaml}\na{n}: &a{n} [{}]", format!("*a{},", n - 1).repeat(20))
    })
}

#[test]
fn yaml_is_limited_in_size_depth_and_aliases() {
    let deep_by_aliases = (1..40)
        .fold("a0: &a0 x".to_owned(), |yaml, n| format!("{yaml}\na{n}: &a{n} [*a{}]", n - 1));
    for (suite, limit) in [
        ("#".repeat((16 << 20) + 1), "larger than the limit of 16 MB"),
        (format!("checks: {}", nested("[", "", "]", 40)), "deeper than the limit of 32"),
        (format!("checks: {}", nested("[", "", "]", 100_000)), "deeper than the limit of 32"),
        (format!("{}x", "- ".repeat(100_000)), "deeper than the limit of 32"),
        (deep_by_aliases, "deeper than the limit of 32"),
        (aliased("x"), "more values than the limit of 2,000,000"),
        (aliased(&"x".repeat(1000)), "larger than the limit of 64 MB"),
    ] {
        checked(TABLE, &suite).says(2, &["dq.yaml", limit]);
    }
}

#[test]
fn a_suite_is_limited_in_what_it_expands_to() {
    let checks = |constraint: &str, each: usize, checks: usize| {
        let constraints = format!("&one {constraint}{}", ", *one".repeat(each - 1));
        format!(
            "checks:\n- &all {{constraints: [{constraints}]}}\n{}",
            "- *all\n".repeat(checks - 1)
        )
    };
    checked(TABLE, &checks("size", 1000, 201))
        .says(2, &["more constraints than the limit of 200,000"]);
    checked(TABLE, &checks("zz", 1000, 100)).says(2, &["stopped at the limit of 1,000 mistakes"]);

    let (value, uses) = ("x".repeat(100_000), "${var.v}".repeat(1000));
    let suite =
        format!("vars: {{v: {value}}}\n{}", suite_of(&json!([format!("min(s) = '{uses}'")])));
    checked(TABLE, &suite).says(2, &["variables", "limit of 64 MB"]);

    let names: Vec<_> = (0..1000).map(|column| format!("c{column}")).collect();
    let wide = format!("{}\n{}\n", names.join(","), ["1"; 1000].join(","));
    checked(&wide, &checks("{metric: is_complete, for_each: '*'}", 201, 1))
        .says(2, &["more constraints than the limit of 200,000"]);
    let long = json!([{"metric": "is_contained_in", "values": [value], "for_each": "*"}]);
    checked(&wide, &suite_of(&long)).says(2, &["`for_each`", "limit of 64 MB"]);
}

#[test]
fn a_rule_line_is_limited_in_length_and_depth() {
    by_rule(&format!("size = 1{}", " + 0".repeat(63))).says(0, &[]);
    for (rule, limit) in [
        (format!("size = 1{}", " + 0".repeat(64)), "more terms than the limit of 64"),
        (format!("size = {}1", "-".repeat(100_000)), "more terms than the limit of 64"),
        (format!("size = {}", nested("(", "1", ")", 100_000)), "deeper than the limit of 64"),
        (
            format!("is_contained_in(a, [{}])", "1,".repeat(1 << 20)),
            "longer than the limit of 2 MB",
        ),
        ("size > avg(last(100001))".into(), "limit of 100,000"),
    ] {
        by_rule(&rule).says(2, &["dq.yaml:2", limit]);
    }
}

#[test]
fn sql_is_limited_in_length_and_depth() {
    let by_predicate =
        |sql: &str| checked(TABLE, &suite_of(&json!([{"metric": "compliance", "predicate": sql}])));
    by_predicate(&format!("a = 1{}", " or a = 2".repeat(500))).says(0, &[]);
    by_predicate(&(nested("coalesce(a, ", "a", ")", 20) + " = 1")).says(0, &[]);
    by_predicate(&nested("(", "a = 1", ")", 40)).says(0, &[]);
    for (sql, limit) in [
        (format!("a{} = 1", " + 0".repeat(501)), "at most 500 operators"),
        (nested("(", "a = 1", ")", 100_000), "at most 50 deep"),
        (nested("abs(", "a", ")", 100) + " = 1", "at most 50 deep"),
        (nested("case when true then ", "true", " end", 100), "at most 50 deep"),
        (nested("not ", "true", "", 100), "at most 50 deep"),
        (nested("coalesce(", "a", ", 1)", 30) + " = 1", "limit of 20,000 terms"),
        (nested("(", "(a = 1)", " between true and true)", 22), "limit of 20,000 terms"),
        (format!("a in ({}1)", "1,".repeat(1 << 20)), "at most 2 MB"),
    ] {
        by_predicate(&sql).says(2, &["dq.yaml:2", limit]);
    }
}

#[test]
fn a_query_is_limited_in_the_tables_that_it_reads() {
    let doubled = |times: usize| {
        let steps = (0..times)
            .map(|n| format!(", t{} as (select a from t{n} union all select a from t{n})", n + 1));
        let sql = format!(
            "with t0 as (select a from data){} select count(a) from t{times}",
            steps.collect::<String>()
        );
        checked(TABLE, &suite_of(&json!([{"metric": "custom_sql", "sql": sql}])))
    };
    assert_eq!(doubled(4).values(), json!([16]));
    doubled(40).says(2, &["dq.yaml:2", "at most 1,000 tables"]);
}

#[test]
fn a_pattern_is_limited_in_size_depth_and_steps() {
    let by_pattern = |pattern: &str| {
        let constraint = json!({"metric": "pattern_match", "column": "s", "pattern": pattern});
        checked(TABLE, &suite_of(&json!([constraint])))
    };
    by_pattern(&nested("(", "a", ")", 63).replacen('(', "(?=", 1)).says(0, &[]);
    for (pattern, limit) in [
        ("a".repeat(100_001), "longer than the limit of 100,000 bytes"),
        ("((a{1000}){1000}){1000}".into(), "limit of 10 MB"),
        ("(?=a)(a{1000}){1000}".into(), "limit of 10 MB"),
        (nested("(", "a", ")", 64).replacen('(', "(?=", 1), "deeper than the limit of 63"),
        (nested("(", "a", ")", 10_000), "deeper than the limit of 63"),
        (r"^(a|a?)+(?=b)\1".into(), "limit of 1,000,000 steps"),
    ] {
        by_pattern(&pattern).says(2, &[limit]);
    }
}

#[test]
fn a_csv_row_is_limited_in_length_and_width() {
    checked(&"a,".repeat(100_002), &suite_of(&json!(["size = 0"])))
        .says(2, &["more columns than the limit of 100,000"]);
    let table = format!("a,s\n{}2,\"{}\"\n", "1,x\n".repeat(20_000), "x".repeat(65 << 20));
    checked(&table, &suite_of(&json!(["is_complete(s)"])))
        .says(2, &["longer than the limit of 64 MB"]);
}

#[test]
fn of_very_many_groups_json_has_the_totals_and_the_failures() {
    let table = (0..=100_000).fold("a\n".to_owned(), |table, row| table + &format!("{row}\n"));
    let run = checked(&table, &suite_of(&json!(["sum(a) > 0 by a"])));
    run.says(1, &["fails in 1 of 100,001 groups: a = 0"]);
    assert_eq!(run.each("group_totals"), json!([{"groups": 100_001, "failing": 1, "skipped": 0}]));
    let groups = &run.each("groups")[0];
    assert_eq!((groups.as_array().unwrap().len(), &groups[0]["key"]), (1, &json!({"a": 0})));
}
