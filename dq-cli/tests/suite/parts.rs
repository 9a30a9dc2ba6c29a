//! Running part of a suite, or none of it, and finding the rules.

use serde_json::json;

use crate::support::Scratch;

const SUITE: &str = "data: t.csv\nrepository: h.db\nchecks:\n  - {name: volume, constraints: [size > 0]}\n  - {name: signs, constraints: [is_positive(n), has_column(n)]}\n";

#[test]
fn only_selects_checks_and_leaves_history_alone() {
    let scratch = Scratch::with(&[("dq.yaml", SUITE), ("t.csv", "n\n-1\n")]);
    assert_eq!(
        scratch
            .check(&["--only", "Volume", "--format", "json"])
            .says(0, &["not recorded"])
            .each("rule"),
        json!(["size > 0"])
    );
    scratch.check(&["--only", "volume", "--only", "sign"]).says(2, &["did you mean `signs`?"]);
    assert!(!scratch.path("h.db").exists());
}

#[test]
fn a_dry_run_finds_what_the_schema_shows_and_writes_nothing() {
    let scratch =
        Scratch::with(&[("dq.yaml", SUITE), ("t.csv", "n\n-1\n"), ("other.csv", "N,m\n1,x\n")]);
    let run = scratch.check(&[
        "--dry-run",
        "--format",
        "json",
        "--output",
        "r.html",
        "--fail-on",
        "skipped",
    ]);
    assert_eq!(
        run.says(0, &["\"dry_run\": true"]).each("status"),
        json!(["skipped", "skipped", "success"])
    );
    assert!(!scratch.path("r.html").exists() && !scratch.path("h.db").exists());
    scratch.check(&["other.csv", "--dry-run"]).says(1, &["has_column(n)"]);
    assert_eq!(
        scratch
            .rules(&["other.csv", "--dry-run"], &["sum(m)", "sum(k)"])
            .says(2, &[])
            .each("status"),
        json!(["error", "error"])
    );
}

#[test]
fn a_rule_is_explained_by_any_of_its_names() {
    let scratch = Scratch::new();
    scratch.dq(&["rules"]).says(0, &["is_primary_key", "failed_row_share"]);
    for name in ["pattern_match", "hasPattern"] {
        scratch.dq(&["rules", name]).says(
            0,
            &[
                "`pattern`",
                "Nulls: By default a null fails",
                "In Deequ: `hasPattern`",
                "pattern_match(",
            ],
        );
    }
    scratch.dq(&["rules", "null_check"]).says(0, &["null_or_empty_count", "In DolphinScheduler"]);
    scratch.dq(&["rules", "is_uniqe"]).says(2, &["did you mean `is_unique`?"]);
    scratch.run("bash", &["-c", "source <(dq completions bash); COMP_WORDS=(dq check --dry); COMP_CWORD=2; _dq dq --dry check; echo $COMPREPLY"]).says(0, &["--dry-run"]);
    assert!(
        dq_checks::registry(Default::default())
            .definitions()
            .iter()
            .all(|definition| !definition.nulls.is_empty())
    );
}

#[test]
fn a_dry_run_finds_a_bound_of_the_wrong_type() {
    let rules = ["max(id) > '2024-01-01'", "size > 1h", "max(id) > 0"];
    let run = Scratch::with(&[("t.csv", "id\n1\n")]).rules(&["t.csv", "--dry-run"], &rules);
    assert_eq!(run.each("status"), json!(["error", "error", "skipped"]));
}
