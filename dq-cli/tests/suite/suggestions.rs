//! Suggested suites pass on their own data and on the next day's, and catch what is planted there.

use parquet::file::properties::WriterProperties;
use proptest::prelude::*;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::support::{Scratch, seeded, write_parquet};
use crate::tables::{oddities, orders};

/// A month of trips, as CSV. `fault` may change the cells of each row.
pub(crate) fn trips(month: u32, seed: u64, fault: fn(usize, &mut [String; 8])) -> String {
    let mut random = StdRng::seed_from_u64(seed);
    let rows = (0..4000).map(|row| {
        let route = random.random_range(0..40u8);
        let delay = (-random.random::<f64>().ln() * 3.0).powi(2) - 10.0;
        let mut cells = [
            (month as usize * 4000 + row).to_string(),
            format!("2024-{month:02}-{:02}", 1 + row / 150),
            month.to_string(),
            ["north", "south", "east"][random.random_range(0..3)].to_owned(),
            format!(
                "A{}{}",
                char::from(b'A' + route / 8),
                char::from(b'A' + (route + month as u8) % 8)
            ),
            (80 + u32::from(route) * 60).to_string(),
            if random.random_bool(0.03) { String::new() } else { format!("{delay:.1}") },
            "word ".repeat(random.random_range(1..9)) + &row.to_string(),
        ];
        fault(row, &mut cells);
        cells.join(",") + "\n"
    });
    ["id,day,month,depot,stop,distance,delay,remark\n".to_owned()].into_iter().chain(rows).collect()
}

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
fn a_suite_bears_the_next_month_and_catches_faults_in_it() {
    let scratch = Scratch::with(&[("1.csv", &trips(1, 1, |_, _| {}))]);
    scratch.dq(&["suggest", "1.csv", "--output", "dq.yaml"]).says(0, &["wrote"]);
    let next = |fault: fn(usize, &mut [String; 8])| {
        scratch.write("2.csv", trips(2, 2, fault));
        scratch.check(&["2.csv"])
    };
    next(|_, _| {}).says(0, &["WARN   is_contained_in(month, [1])"]);
    next(|row, cells| cells[3].truncate(row * 99)).says(1, &["FAIL   is_complete(depot)"]);
    next(|row, cells| cells[3] = if row == 9 { "west".into() } else { cells[3].clone() })
        .says(1, &["FAIL   is_contained_in(depot"]);
    next(|row, cells| cells[4] = if row == 9 { "Abc".into() } else { cells[4].clone() })
        .says(1, &["FAIL   pattern_match(stop, '^[A-Z]{3}$')"]);
    next(|row, cells| cells[0] = row.max(1).to_string()).says(1, &["FAIL   is_primary_key(id)"]);
    next(|_, cells| cells[5] = (cells[5].parse::<u32>().unwrap() * 16 / 10).to_string())
        .says(1, &["FAIL   is_between(distance"]);
    next(|_, cells| cells[5] = (cells[5].parse::<u32>().unwrap() * 10 / 16).to_string())
        .says(1, &["FAIL   is_between(distance"]);
}

#[test]
fn a_key_is_confirmed_exactly() {
    let scratch =
        Scratch::with(&[("t.csv", &trips(1, 1, |row, cells| cells[0] = row.max(1).to_string()))]);
    assert!(
        !scratch
            .dq(&["suggest", "t.csv"])
            .says(0, &["is_complete(id)"])
            .out
            .contains("is_primary_key(id)")
    );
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
    scratch.dq(&[&suggest[..], &["--force"]].concat()).says(0, &[]);
    scratch.check(&["--suite", "sub/dq.yaml"]).says(0, &["PASSED", "has_data_type(a, numeric)"]);
}
