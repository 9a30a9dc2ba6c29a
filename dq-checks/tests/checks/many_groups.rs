//! Groups that are judged by the column, and more groups than a result lists.

use std::sync::Arc;

use arrow::array::{ArrayRef, Date32Array, Int64Array, RecordBatch, TimestampSecondArray};
use dq_analyzers::Registry;
use dq_checks::{Check, Constraint, ConstraintResult, Outcome, Status, Suite, Verification};
use dq_core::Value;
use dq_repository::{MemoryRepository, Query, Repository};
use dq_testing::examples::rules;
use dq_testing::tables::{customers, orders};
use dq_testing::{Case, in_memory, in_parts, settings};

/// The results of `lines`, and which rows each of them quarantines.
fn verify(
    table: &RecordBatch,
    lines: &[String],
    lists_groups: bool,
    memory_limit: Option<usize>,
) -> (Vec<ConstraintResult>, RecordBatch) {
    let mut check = Check::error("all");
    for line in lines {
        check = check.constraint(Constraint::parse(line, &Registry::default()).unwrap());
    }
    let mut settings = settings();
    settings.memory_limit = memory_limit;
    let verified = Verification::new(&Suite::new("groups").check(check), settings)
        .dataset("customers", in_memory(&customers(0, 20)))
        .list_groups(lists_groups)
        .run(in_parts(table, table.num_rows().div_ceil(3)))
        .unwrap();
    let rows = verified.row_outcomes(std::slice::from_ref(table)).unwrap().remove(0);
    (verified.into_report().checks.remove(0).constraints, rows)
}

/// Judging by the column must change nothing but which groups are listed.
fn assert_same_either_way(table: &RecordBatch, lines: &[String], memory_limit: Option<usize>) {
    let (plain, plain_rows) = verify(table, lines, true, None);
    let (fast, fast_rows) = verify(table, lines, false, memory_limit);
    for (mut plain, fast) in plain.into_iter().zip(fast) {
        plain.groups.retain(|group| group.outcome != Outcome::Success);
        plain.groups.truncate(1000);
        // Debug output takes NaN to equal itself.
        assert_eq!(format!("{fast:#?}"), format!("{plain:#?}"));
    }
    assert_eq!(fast_rows, plain_rows);
}

#[test]
fn every_example_is_judged_alike_by_the_column() {
    for seed in 0..9 {
        let by = ["customer_id", "status, ordered", "email"][seed as usize % 3];
        let lines: Vec<_> = rules().iter().map(|rule| format!("{rule} by {by}")).collect();
        assert_same_either_way(&orders(seed, 90), &lines, None);
    }
}

#[test]
fn a_value_on_its_bound_is_judged_alike_by_the_column() {
    let metrics = [
        "size",
        "sum(total)",
        "sum(qty)",
        "mean(total)",
        "mean(qty)",
        "min(total)",
        "max(qty, nulls=fail)",
        "max(ordered)",
        "max_length(email)",
        "completeness(note)",
        "is_positive(qty)",
        "zeros_count(qty)",
        "histogram(status, pick={count='paid'})",
        "stddev(total)",
        "uniqueness(status)",
    ];
    for seed in 0..18 {
        let table = orders(seed, 60);
        let lines: Vec<_> = metrics.iter().map(|metric| format!("{metric} by ordered")).collect();
        let mut judged = Vec::new();
        for (metric, result) in metrics.iter().zip(verify(&table, &lines, true, None).0) {
            let is_finite =
                |value: &&Value| value.to_decimal().is_some() || matches!(value, Value::Date(_));
            let mut values: Vec<_> =
                result.groups.iter().map(|it| &it.value).filter(is_finite).collect();
            values.sort_by(|a, b| a.compare(b).unwrap());
            let [Some(low), Some(high)] = [1, 2].map(|third| values.get(values.len() * third / 3))
            else {
                continue;
            };
            let tests =
                ["=", "!=", "<", "<=", ">", ">="].map(|operator| format!("{operator} '{high}'"));
            let ranges =
                ["between", "not between"].map(|word| format!("{word} '{low}' and '{high}'"));
            judged.extend(
                tests.iter().chain(&ranges).map(|test| format!("{metric} {test} by ordered")),
            );
        }
        assert_same_either_way(&table, &judged, None);
    }
}

fn integers(rows: i64, of: impl Fn(i64) -> Option<i64>) -> ArrayRef {
    Arc::new(Int64Array::from_iter((0..rows).map(of)))
}

#[test]
fn failures_past_those_that_are_listed_are_counted_and_quarantined() {
    // In each group of three rows, `v` is null in none, one or two of them.
    let v = |row: i64| (row % 3 >= row / 3 % 3).then_some(row % 7);
    let table = RecordBatch::try_from_iter([
        ("g", integers(24_000, |row| Some(row / 3))),
        ("v", integers(24_000, v)),
    ]);
    let lines = [
        "max(v) <= 3",
        "completeness(v) > 50%",
        "completeness(v) between 0.5 and 0.7",
        "sum(v) < 3",
        "is_unique(v, nulls=fail) > 50%",
    ];
    let lines = lines.map(|line| format!("{line} by g"));
    let table = table.unwrap();
    let (plain, plain_rows) = verify(&table, &lines, true, None);
    let (fast, fast_rows) = verify(&table, &lines, false, Some(64 << 20));
    assert_eq!((fast[1].group_totals.failing, fast[1].failing_rows), (2666, Some(2667 + 2 * 2666)));
    for (plain, fast) in plain.iter().zip(&fast) {
        assert!(fast.group_totals.failing > 2000 && fast.groups.len() == 1000, "{}", fast.message);
        let totals =
            |it: &ConstraintResult| (it.group_totals, it.rows, it.failing_rows, it.message.clone());
        assert_eq!(totals(fast), totals(plain));
        assert_eq!(fast.examples.len(), plain.examples.len());
    }
    assert_eq!(fast_rows, plain_rows);
}

#[test]
fn past_a_hundred_thousand_groups_only_failures_are_listed_and_history_is_refused() {
    let table = |rows| RecordBatch::try_from_iter([("id", integers(rows, Some))]).unwrap();
    let history = Arc::new(MemoryRepository::default());
    let rules = ["max(id) < 99998 by id", "size >= last(1) by id"];
    let run = Case::of(table(100_001)).history(&history).rules(&rules);
    run.says(
        Status::Error,
        &[
            "fails in 3 of 100,001 groups",
            "`size >= last(1) by id` needs the history of each group",
        ],
    );
    let keys: Vec<_> = run.result(0).groups.iter().map(|group| group.key[0].clone()).collect();
    assert_eq!(keys, [99_998, 99_999, 100_000].map(Value::Integer));
    assert_eq!((run.result(0).rows, run.result(0).failing_rows), (Some(100_001), Some(3)));
    assert_eq!(run.example_rows(0), [99_999, 100_000, 100_001]);
    let stored = history.runs(&Query::default().with_metrics().with_verdicts()).unwrap();
    assert_eq!((stored[0].metrics.len(), stored[0].verdicts.len()), (0, 2));

    let run = Case::of(table(100_000)).rules(&["size by id"]);
    assert_eq!(run.result(0).groups.len(), 100_000);
}

#[test]
fn many_groups_pair_with_those_of_another_type() {
    const DAYS: i32 = 20_000;
    let days: ArrayRef = Arc::new(Date32Array::from_iter_values(0..DAYS));
    let midnights = (2..DAYS + 1).map(|day| i64::from(day) * 86_400);
    let midnights: ArrayRef = Arc::new(TimestampSecondArray::from_iter_values(midnights));
    let [table, copy] =
        [days, midnights].map(|day| RecordBatch::try_from_iter([("day", day)]).unwrap());
    let run = Case::of(table)
        .dataset("copy", copy)
        .memory_limit(1)
        .rules(&["row_count_match(copy) by day"]);
    run.says(
        Status::Failure,
        &[
            "fails in 3 of 20,001 groups",
            "the group is not in `copy`",
            "the group is only in `copy`",
        ],
    );
}
