//! `dq suggest` writes suites that load, and that pass on the files that they were learnt from.

use dq_testing::seeded;
use dq_testing::tables::{oddities, orders, trips};
use parquet::file::properties::WriterProperties;
use proptest::prelude::*;

use crate::support::{Scratch, write_parquet};

proptest! {
    #![proptest_config(seeded(18))]

    #[test]
    fn a_suggested_suite_loads_and_passes_on_its_own_data(seed in 0..900u64, size in 0..6usize) {
        let (scratch, rows) = (Scratch::new(), [0, 1, 2, 12, 60, 400][size]);
        write_parquet(&scratch.path("orders.parquet"), &orders(seed, rows), WriterProperties::default());
        write_parquet(&scratch.path("odd.parquet"), &oddities(seed, rows), WriterProperties::default());
        scratch.rules(&["orders.parquet", "--valid-rows", "orders.csv"], &["size"]).says(0, &[]);
        for table in ["orders.parquet", "odd.parquet", "orders.csv"] {
            let suggested = scratch.dq(&["suggest", table]);
            scratch.write("dq.yaml", &suggested.says(0, &[]).out);
            let run = scratch.check(&["--fail-on", "warning"]);
            prop_assert!(run.code == 0 && run.out.contains("PASSED") && !suggested.out.contains("{setValue("), "{}{}{}", suggested.out, run.out, run.err);
            prop_assert!(rows < 12 || suggested.out.lines().count() > 14, "{}", suggested.out);
        }
    }
}

#[test]
fn a_rule_that_fails_on_the_rows_held_out_is_reported_and_left_out() {
    let scratch =
        Scratch::with(&[("t.csv", &trips(1, 1, |row, cells| cells[3].truncate(row * 99)))]);
    let suggest = |seed: &u32| {
        scratch.dq(&["suggest", "t.csv", "--holdout", "0.5", "--seed", &seed.to_string()]).out
    };
    let seed = (0..20).find(|seed| suggest(seed).contains("# - is_complete(depot)")).unwrap();
    assert_eq!(suggest(&seed), suggest(&seed));
    scratch.write("dq.yaml", suggest(&seed));
    scratch.check(&["--fail-on", "warning"]).says(0, &[]);
    scratch.dq(&["suggest", "t.csv", "--holdout", "20"]).says(2, &["between 0 and 1"]);
}

#[test]
fn the_same_rows_are_held_out_whatever_the_format() {
    let scratch = Scratch::with(&[("t.csv", &trips(1, 1, |_, _| {}))]);
    scratch.rules(&["t.csv", "--valid-rows", "t.parquet"], &["size"]).says(0, &[]);
    // These two are exact, whereas a range rests on estimated quantiles.
    let rules = ["completeness(delay)", "mean(delay)"];
    let of_delay = |table| {
        let run = scratch.dq(&["suggest", table, "--holdout", "0.5", "--seed", "1"]);
        let out = &run.says(0, &rules).out;
        rules.map(|rule| out.lines().find(|line| line.contains(rule)).map(str::to_owned))
    };
    assert_eq!(of_delay("t.parquet"), of_delay("t.csv"));
}

#[test]
fn a_suite_is_not_overwritten_unasked_and_reads_its_table_as_it_was_read() {
    let scratch = Scratch::with(&[("t.csv", "a|b\n1,5|-\n2,5|x\n"), ("sub/dq.yaml", "mine")]);
    let suggest = [
        "suggest",
        "t.csv",
        "--separator",
        "|",
        "--decimal",
        "comma",
        "--null-values",
        "-",
        "--type",
        "a=float",
        "-o",
        "sub/dq.yaml",
    ];
    scratch.dq(&suggest).says(2, &["--force"]);
    assert_eq!(scratch.read("sub/dq.yaml"), "mine");
    scratch.dq(&[&suggest[..], &["--force"]].concat()).says(0, &["wrote"]);
    scratch.check(&["--suite", "sub/dq.yaml"]).says(0, &["PASSED", "has_data_type(a, numeric)"]);
}
