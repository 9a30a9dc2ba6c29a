//! What failing rows have in common: planted causes are found, and none is made up.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch, StringArray, TimestampSecondArray};
use dq_checks::{Cause, Loader, Status, Verification};
use dq_testing::{Case, in_parts, settings};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

/// The number of values in each of the columns `c0`, `c1` and so on.
const CARDINALITIES: [u32; 6] = [2, 3, 5, 12, 30, 200];

/// Rows of random categories, whose `n` is negative with the chance that `risk` gives for them.
fn random_table(random: &mut StdRng, rows: usize, risk: impl Fn(&[u32]) -> f64) -> RecordBatch {
    let mut row = || CARDINALITIES.map(|values| random.random_range(0..values));
    let categories: Vec<_> = (0..rows).map(|_| row()).collect();
    let n = categories.iter().map(|row| if random.random_bool(risk(row)) { -1 } else { 1 });
    let mut columns = vec![("n".to_owned(), Arc::new(Int64Array::from_iter_values(n)) as ArrayRef)];
    for column in 0..CARDINALITIES.len() {
        let values = categories.iter().map(|row| row[column]);
        let array: ArrayRef = match column % 2 {
            0 => Arc::new(Int64Array::from_iter_values(values.map(i64::from))),
            _ => Arc::new(StringArray::from_iter_values(values.map(|value| value.to_string()))),
        };
        columns.push((format!("c{column}"), array));
    }
    RecordBatch::try_from_iter(columns).unwrap()
}

fn causes(table: &RecordBatch, rows_per_part: usize, yaml: &str) -> Vec<Cause> {
    let suite = Loader::new(&settings()).parse(yaml, "dq.yaml", "t").unwrap();
    let verification = Verification::new(&suite, settings()).why(true);
    let mut report = verification.run(in_parts(table, rows_per_part)).unwrap().into_report();
    assert_eq!(report.notes, [""; 0]);
    report.checks.remove(0).constraints.remove(0).causes
}

fn suite(rule: &str) -> String {
    format!("checks:\n  - name: c\n    constraints:\n      - {rule}\n")
}

fn described(causes: &[Cause]) -> Vec<String> {
    let describe =
        |it: &Cause| format!("{} {} {}/{}", it.column, it.value, it.failing_rows, it.rows);
    causes.iter().map(describe).collect()
}

#[test]
fn a_planted_cause_comes_first() {
    let mut random = StdRng::seed_from_u64(1);
    let is_found = |_: &usize| {
        let column = random.random_range(0..5);
        let value = random.random_range(0..CARDINALITIES[column]);
        let (planted, background) = (random.random_range(0.3..1.0), random.random_range(0.0..0.02));
        let risk = |row: &[u32]| if row[column] == value { planted } else { background };
        let found = causes(&random_table(&mut random, 2000, risk), 700, &suite("is_positive(n)"));
        let first = found.first().map(|cause| (cause.column.clone(), cause.value.to_string()));
        first == Some((format!("c{column}"), value.to_string()))
    };
    let found = (0..200).filter(is_found).count();
    println!("found {found} of 200");
    assert!(found >= 190, "{found} of 200");
}

#[test]
fn failures_that_fell_at_random_have_no_cause() {
    let mut random = StdRng::seed_from_u64(2);
    let has_cause = |trial: &usize| {
        let (rows, risk) = ([30, 300, 2000][trial % 3], [0.002, 0.02, 0.1, 0.5, 0.9][trial % 5]);
        let table = random_table(&mut random, rows, |_| risk);
        !causes(&table, 700, &suite("is_positive(n)")).is_empty()
    };
    let made_up = (0..300).filter(has_cause).count();
    println!("made up {made_up} of 300");
    assert!(made_up < 6, "{made_up} of 300");
}

/// Ten thousand hours, of which `n` is negative in the 24 that start at `first_bad`, where `note` is null.
fn hours(first_bad: i64) -> RecordBatch {
    let is_bad = |hour: i64| (first_bad..first_bad + 24).contains(&hour);
    let numbers = |value: &dyn Fn(i64) -> i64| -> ArrayRef {
        Arc::new(Int64Array::from_iter_values((0..10_000).map(value)))
    };
    let times = TimestampSecondArray::from_iter_values((0..10_000).map(|hour| hour * 3600));
    let notes = StringArray::from_iter((0..10_000).map(|hour| (hour >= 100).then_some("x")));
    RecordBatch::try_from_iter([
        ("id", numbers(&|hour| hour)),
        ("n", numbers(&|hour| if is_bad(hour) { -1 } else { 1 })),
        ("ts", Arc::new(times.with_timezone("UTC"))),
        ("note", Arc::new(notes)),
    ])
    .unwrap()
}

#[test]
fn a_day_is_that_of_the_suites_zone_however_the_table_is_split() {
    let in_tokyo = format!("timezone: Asia/Tokyo\n{}", suite("is_positive(n)"));
    for rows_per_part in [10_000, 999] {
        let utc = causes(&hours(48), rows_per_part, &suite("is_positive(n)"));
        assert_eq!(described(&utc), ["date(ts) 1970-01-03 24/24", "note null 24/100"]);
        let tokyo = causes(&hours(48 - 9), rows_per_part, &in_tokyo);
        assert_eq!(described(&tokyo)[0], "date(ts) 1970-01-03 24/24");
    }
}

#[test]
fn a_rules_own_filter_is_no_cause() {
    let found = causes(&hours(48), 999, &suite("is_positive(n) where id < 100"));
    assert_eq!(described(&found), ["date(ts) 1970-01-03 24/24"]);
    assert_eq!((found[0].all_failing_rows, found[0].all_rows), (24, 100));
}

#[test]
fn causes_are_only_sought_when_asked_for_and_allowed_to_quote() {
    let run = Case::of(hours(48)).rules(&["is_positive(n)"]);
    assert_eq!(run.says(Status::Failure, &[]).result(0).causes, []);

    let suite = Loader::new(&settings()).from_rules("t", &["is_positive(n)"]).unwrap();
    let redacted = Verification::new(&suite, settings()).why(true).examples(0);
    let error = redacted.run(in_parts(&hours(48), 999)).err().unwrap();
    assert!(error.to_string().contains("0 examples"), "{error}");
}
