//! Failed and valid rows, and the files that they go to.

use std::sync::Arc;

use arrow::array::{ArrayRef, Date32Array, Float32Array, RecordBatch, StructArray};

use crate::support::{Scratch, write_parquet};

const SPLIT: &[&str] = &["t.csv", "--failed-rows", "bad.csv", "--valid-rows", "good.csv"];
const TABLE: &str = "id,x,note\n1,1.50,\"\"\n2,-1,\"two\nlines\"\n2,NA,\n4,007,=1+1\n";

fn with_suite(constraints: &str, level: &str) -> Scratch {
    let suite =
        format!("types: {{x: float}}\nchecks: [{{level: {level}, constraints: [{constraints}]}}]");
    Scratch::with(&[("t.csv", TABLE), ("dq.yaml", &suite)])
}

#[test]
fn rows_keep_their_order_their_text_and_their_line() {
    let scratch = with_suite("is_unique(id), {rule: is_positive(x), name: positive}", "error");
    scratch.check(SPLIT).says(1, &["2 failed rows written to bad.csv", "2 valid rows"]);
    assert_eq!(scratch.read("good.csv"), "id,x,note\n1,1.50,\"\"\n4,007,=1+1\n");
    assert_eq!(
        scratch.read("bad.csv"),
        "id,x,note,dq_failed_rules,dq_file,dq_row\n2,-1,\"two\nlines\",\"is_unique(id); positive\",t.csv,3\n2,NA,,is_unique(id),t.csv,5\n"
    );
    scratch.check(&["t.csv", "--valid-rows", "good.jsonl"]).says(1, &[]);
    assert_eq!(
        scratch.read("good.jsonl"),
        "{\"id\":1,\"x\":1.5,\"note\":\"\"}\n{\"id\":4,\"x\":7.0,\"note\":\"=1+1\"}\n"
    );
}

#[test]
fn levels_and_the_quarantine_key_decide_who_is_quarantined() {
    for (constraint, level, fail_on, failed) in [
        ("is_unique(id)", "warning", "error", 0),
        ("is_unique(id)", "warning", "warning", 2),
        ("is_unique(id) > 10%", "error", "error", 0),
        ("{rule: is_unique(id) > 10%, quarantine: true}", "warning", "error", 2),
        ("{rule: is_unique(id), quarantine: false}", "error", "error", 0),
    ] {
        let split = with_suite(constraint, level)
            .rules(&[SPLIT, &["--fail-on", fail_on]].concat(), &[])
            .json()["quarantine"]
            .clone();
        assert_eq!(
            (split["failed_rows"].as_u64(), split["valid_rows"].as_u64()),
            (Some(failed), Some(4 - failed)),
            "{constraint}"
        );
    }
}

#[test]
fn no_rows_are_valid_when_a_rule_about_the_table_fails_or_cannot_run() {
    for (constraint, code) in [
        ("size > 9", 1),
        ("sum(x) < 0", 1),
        ("has_column(y)", 1),
        ("min(id) = 0", 1),
        ("is_complete(y)", 2),
    ] {
        let scratch = with_suite(&format!("is_unique(id), {constraint}"), "error");
        scratch.write("good.csv", "earlier");
        scratch.check(SPLIT).says(code, &["no valid rows written", "2 failed rows"]);
        assert!(!scratch.path("good.csv").exists(), "{constraint}");
    }
    let scratch = with_suite("size > 0", "error");
    scratch.write("good.csv", "earlier");
    scratch.write("t.csv", "");
    scratch.check(SPLIT).says(2, &["empty"]);
    assert!(!scratch.path("good.csv").exists());
}

#[test]
fn failed_row_share_bounds_what_is_quarantined() {
    let tolerant = "{rule: is_unique(id) > 10%, quarantine: true}";
    with_suite(&format!("failed_row_share <= 50%, {tolerant}"), "error")
        .check(SPLIT)
        .says(0, &["2 valid rows"]);
    with_suite(&format!("failed_row_share < 50%, {tolerant}"), "error")
        .check(SPLIT)
        .says(1, &["2 of 4 rows quarantined", "no valid rows"]);
}

#[test]
fn rows_that_cannot_be_read_are_quarantined_and_never_pass_in_silence() {
    let scratch = with_suite("is_positive(x), size = 2", "error");
    scratch.write("t.csv", "id,x\n1,abc\n2,-2\n3\n4,4\n5,5,surplus\n");
    scratch
        .check(&["t.csv", "--ragged", "quarantine"])
        .says(2, &["t.csv, line 2", "`abc` does not fit float64"]);
    scratch.check(SPLIT).says(2, &["t.csv, line 4", "has 1 field"]);
    scratch.check(&[SPLIT, &["--ragged", "quarantine"]].concat()).says(1, &["3 of 5 rows fail"]);
    assert_eq!(scratch.read("good.csv"), "id,x\n4,4\n");
    let failed: Vec<_> = scratch
        .read("bad.csv")
        .lines()
        .skip(1)
        .map(|line| line[..6].to_owned() + &line[line.len() - 2..])
        .collect();
    assert_eq!(failed, ["1,abc,,2", "2,-2,i,3", "3,,\"th,4", "5,\"5,s,6"]);
}

#[test]
fn failed_text_cannot_become_a_formula_unless_that_is_asked_for() {
    let scratch = Scratch::with(&[("t.csv", "=a,b\n=1+1,-5\n@x,-2+3\n+cmd,\"\t=x\"\n")]);
    let written = |more: &[&str]| {
        scratch
            .check(
                &[&["t.csv", "--rule", "compliance(false)", "--failed-rows", "bad.csv"], more]
                    .concat(),
            )
            .says(1, &[]);
        scratch
            .read("bad.csv")
            .lines()
            .map(|line| line.split(',').take(2).collect::<Vec<_>>().join(" "))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        written(&[]),
        ["\"'=a\" b", "\"'=1+1\" -5", "\"'@x\" \"'-2+3\"", "\"'+cmd\" \"'\t=x\""]
    );
    assert_eq!(written(&["--keep-formulas"])[1], "=1+1 -5");
}

#[test]
fn awkward_parquet_values_are_written_as_they_are_or_refused() {
    let pair = StructArray::try_from(vec![(
        "a",
        Arc::new(Float32Array::from(vec![0.1, 0.1])) as ArrayRef,
    )])
    .unwrap();
    let days = Date32Array::from(vec![0, i32::MAX]);
    let batch =
        RecordBatch::try_from_iter([("pair", Arc::new(pair) as ArrayRef), ("day", Arc::new(days))])
            .unwrap();
    let scratch = Scratch::new();
    write_parquet(&scratch.path("t.parquet"), &batch, Default::default());
    scratch.rules(&["t.parquet"], &["is_unique(pair)"]).says(1, &["{a: 0.1} ×2"]);
    let args = ["t.parquet", "--valid-rows", "good.jsonl"];
    scratch.rules(&args, &["size > 0"]).says(2, &["`day`", "as Parquet"]);
    scratch.rules(&args, &["max(day) < '2100-01-01'"]).says(1, &[]);
    assert_eq!(scratch.read("good.jsonl"), "{\"pair\":{\"a\":0.1},\"day\":\"1970-01-01\"}\n");
}

#[test]
fn an_output_that_names_an_input_is_refused() {
    let scratch = Scratch::with(&[("in/t.csv", TABLE), ("other.csv", TABLE)]);
    for args in [
        &["in/t.csv", "--valid-rows", "./in/../in/t.csv"][..],
        &["in", "--failed-rows", "in/new.csv"],
        &["in/*.csv", "--failed-rows", "in/new.csv"],
        &["in", "--dataset", "o=other.csv", "--failed-rows", "other.csv"],
    ] {
        scratch.rules(args, &["size > 9"]).says(2, &["an input"]);
    }
    scratch
        .rules(&["in", "--failed-rows", "a.csv", "--valid-rows", "./a.csv"], &["size > 0"])
        .says(2, &["two outputs"]);
    assert_eq!(scratch.read("in/t.csv"), TABLE);
}

#[cfg(unix)]
#[test]
fn a_failed_write_leaves_earlier_files_whole() {
    let scratch = Scratch::with(&[
        ("t.csv", &format!("x\n{}", "12345\n".repeat(5000))),
        ("good.csv", "earlier"),
        ("bad.csv", "earlier"),
    ]);
    // A limit on file size makes writes fail as a full disk does.
    let script = "trap '' XFSZ; ulimit -f 8; dq check t.csv --rule 'is_positive(x)' --failed-rows bad.csv --valid-rows good.csv";
    scratch.run("sh", &["-c", script]).says(2, &["cannot write", "good.csv"]);
    assert_eq!([scratch.read("good.csv"), scratch.read("bad.csv")], ["earlier", "earlier"]);
    assert_eq!(scratch.path("").read_dir().unwrap().count(), 3);
}

#[test]
fn with_no_examples_no_cell_is_quoted() {
    let scratch = Scratch::with(&[("t.csv", "k,n\nsecret,1\nsecret,hidden\n")]);
    let rules = ["is_unique(k)", "mean(n) > 0", "max_length(k) < 3", "dataset_match(b, k)"];
    scratch.rules(&["t.csv", "--dataset", "b=t.csv"], &rules).says(2, &["secret", "hidden"]);
    for more in
        [&[][..], &["--type", "n=integer"], &["--type", "n=integer", "--valid-rows", "good.csv"]]
    {
        let run = scratch
            .rules(&[&["t.csv", "--dataset", "b=t.csv", "--examples", "0"], more].concat(), &rules);
        assert!(
            run.code == 2
                && ["secret", "hidden"]
                    .iter()
                    .all(|cell| !run.out.contains(cell) && !run.err.contains(cell)),
            "{}{}",
            run.out,
            run.err
        );
    }
}
