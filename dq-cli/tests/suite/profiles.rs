//! `dq profile`: its options, its saved states and its history.

use serde_json::json;

use crate::support::{Scratch, project};

#[test]
fn a_declared_type_skips_detection_and_columns_are_chosen_by_name() {
    let scratch = Scratch::with(&[("t.csv", "zip,n\n12,1\n34,2\n")]);
    let zip = &scratch
        .dq(&["profile", "t.csv", "--type", "zip=string", "--columns", "ZIP", "--format", "json"])
        .json()["columns"];
    assert_eq!(
        (&zip[0]["data_type"], &zip[0]["sum"], &zip[1]),
        (&json!("string"), &json!(null), &json!(null))
    );
    scratch.dq(&["profile", "t.csv", "--columns", "zipp"]).says(2, &["did you mean `zip`"]);
}

#[test]
fn profiles_merge_are_cached_and_are_reused() {
    let scratch = Scratch::with(&[("lake/1.csv", "n,t\n1,a\n2,\n"), ("lake/2.csv", "n,t\n4,b\n")]);
    let profile = |args: &[&str]| scratch.dq(&[&["profile", "--format", "json"], args].concat());
    let columns = |args: &[&str]| profile(args).says(0, &[]).json()["columns"].clone();
    let (whole, key) =
        (columns(&["lake"]), ["--repository", "h.db", "--name", "t", "--at", "2024-03-01"]);
    columns(&["lake/1.csv", "--save-state", "s"]);
    assert_eq!(columns(&["lake/2.csv", "--state", "s"]), whole);
    assert_eq!(
        [columns(&["lake", "--cache", "c"]), columns(&["lake", "--cache", "c"])],
        [whole.clone(), whole.clone()]
    );
    columns(&["lake", "--cache", "c", "--where", "n > 1"]);
    profile(&["lake", "--cache", "c"]).says(0, &["took 2 from the cache"]);

    let kept = |args: &[&str]| profile(&[&key, args].concat());
    kept(&["lake", "--where", "n > 1"]).says(0, &["not recorded"]);
    kept(&["lake", "--columns", "n"]).says(0, &[]);
    kept(&["lake", "--reuse=required"]).says(2, &["no profile of `t`"]);
    scratch.write("lake/2.csv", "n,t\n400,b\n");
    assert_eq!(kept(&["lake", "--reuse"]).says(0, &["reused 1 of 2"]).json()["columns"], whole);
    assert_eq!(kept(&["--reuse=required"]).json()["columns"], whole);
    kept(&["lake", "--reuse=required", "--kll"]).says(2, &["with these options"]);
}

#[test]
fn profiles_in_format_1_still_open() {
    let (scratch, fixtures) = (Scratch::new(), project().join("dq-cli/tests/fixtures/format-1"));
    let path = |name: &str| fixtures.join(name).to_str().unwrap().to_owned();
    let columns = |args: &[&str]| {
        scratch.dq(&[&["profile", "--format", "json"], args].concat()).says(0, &[]).json()["columns"].clone()
    };
    assert_eq!(
        columns(&["--state", &path("first-profile.state"), &path("second.parquet")]),
        columns(&[&path("first.parquet"), &path("second.parquet")])
    );
    let diff = scratch
        .dq(&["diff", &path("first-profile.json"), &path("first.parquet"), "--format", "json"])
        .json();
    assert_eq!(
        (&diff["findings"], &diff["minor"], diff["distances"].as_array().unwrap().len()),
        (&json!([]), &json!([]), 7)
    );
}

#[test]
fn kll_buckets_are_as_many_as_were_asked_for() {
    let scratch = Scratch::with(&[("t.csv", "x\n1\n2\n9\n")]);
    let profile =
        scratch.dq(&["profile", "t.csv", "--kll-buckets", "4", "--format", "json"]).json();
    assert_eq!(profile["columns"][0]["buckets"].as_array().unwrap().len(), 4);
}
