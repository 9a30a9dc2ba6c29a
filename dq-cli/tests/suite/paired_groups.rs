//! With `by`, a group is compared with the same group of the other table.

use serde_json::{Value as Json, json};

use crate::support::{Run, Scratch};

const BOTH: &[&str] = &["a.csv", "--dataset", "b=b.csv"];

/// One field of each group of a constraint, by the group's value in the column `g`.
fn by_group(run: &Run, constraint: usize, field: &str) -> Json {
    let groups = run.each("groups")[constraint].as_array().expect(&run.out).clone();
    groups.iter().map(|group| json!([group["key"]["g"], group[field]])).collect()
}

#[test]
fn a_group_on_one_side_fails_a_comparison_but_a_lookup_may_have_more() {
    let scratch = Scratch::with(&[
        ("a.csv", "id,g,v\n1,both,1\n2,both,2\n3,here,3\n"),
        ("b.csv", "id,g,v\n1,both,1\n2,both,2\n3,away,3\n"),
    ]);
    let rules = ["dataset_match(b, id)", "row_count_match(b)", "psi(v) < 0.1"];
    let rules = rules.map(|rule| format!("{rule} by g"));
    let run = scratch.rules(BOTH, &rules.each_ref().map(String::as_str));
    for rule in 0..3 {
        assert_eq!(
            by_group(&run, rule, "status"),
            json!([["away", "failure"], ["both", "success"], ["here", "failure"]])
        );
    }
    run.says(1, &["the group is only in `b`", "the group is not in `b`"]);

    let run = scratch.rules(
        &[BOTH, &["--failed-rows", "bad.csv"]].concat(),
        &[
            "referential_integrity(id, b.id) by g",
            "referential_integrity(id, b.id, same_group=false) by g",
        ],
    );
    assert_eq!(by_group(&run, 0, "value"), json!([["both", 1.0], ["here", 0.0]]));
    assert_eq!(by_group(&run, 1, "value"), json!([["both", 1.0], ["here", 1.0]]));
    run.says(1, &["same_group=false"]);
    let failed = scratch.read("bad.csv");
    assert_eq!(failed.lines().skip(1).map(|line| &line[..6]).collect::<Vec<_>>(), ["3,here"]);
}

#[test]
fn a_missing_group_keeps_the_valid_rows_back() {
    let scratch = Scratch::with(&[("a.csv", "id,g\n1,x\n"), ("b.csv", "id,g\n1,x\n2,y\n")]);
    let flags = [BOTH, &["--valid-rows", "good.csv"]].concat();
    scratch.rules(&flags, &["dataset_match(b, id) by g"]).says(1, &[]);
    assert!(!scratch.path("good.csv").exists());
}

#[test]
fn groups_pair_by_value_across_types() {
    let scratch = Scratch::with(&[
        ("a.csv", "g,day\n1,2024-03-01\n20,2024-03-02\n"),
        ("b.csv", "g,day\n1.0,2024-03-01 00:00\n20.00,2024-03-02 00:00\n"),
    ]);
    for zone in ["UTC", "Asia/Tokyo", "America/Denver"] {
        let flags = [BOTH, &["--timezone", zone]].concat();
        scratch.rules(&flags, &["row_count_match(b) by g, day"]).says(0, &["holds in 2 groups"]);
    }
    scratch.write("b.csv", "g\n1\n20\nX\n");
    let run = scratch.rules(BOTH, &["row_count_match(b) by g"]);
    run.says(1, &["fails in 1 of 3 groups: g = 'X'"]);
}

#[test]
fn states_and_the_cache_give_the_groups_of_a_full_scan() {
    let scratch = Scratch::with(&[
        ("lake/1.csv", "id,g\n1,x\n2,y\n"),
        ("lake/2.csv", "id,g\n3,x\n4,x\n"),
        ("b.csv", "id,g\n1,x\n2,y\n3,x\n4,y\n"),
    ]);
    let values = |flags: &[&str]| {
        let flags = [flags, &["--dataset", "b=b.csv"]].concat();
        by_group(&scratch.rules(&flags, &["dataset_match(b, id) by g"]), 0, "value")
    };
    values(&["lake/1.csv", "--save-state", "1.state"]);
    for flags in [
        &["lake/2.csv", "--state", "1.state"][..],
        &["lake", "--cache", "cache"],
        &["lake", "--cache", "cache"],
    ] {
        assert_eq!(values(flags), json!([["x", 2.0 / 3.0], ["y", 0.5]]));
    }
}
