//! Judging against earlier runs. A retry on the same data gets the verdict of the first attempt.

use std::sync::Arc;

use chrono::{TimeDelta, Utc};
use dq_checks::Loader;
use dq_checks::Status::{Failure, Success};
use dq_repository::MemoryRepository;
use dq_testing::{Case, says, settings, table};
use serde_json::json;

const SHRINKS: &str = "size >= last(1) * 0.8";

/// A table with so many rows in each of the groups `a`, `b` and so on.
fn load(history: &Arc<MemoryRepository>, rows: &[usize]) -> Case {
    let groups = rows.iter().zip('a'..);
    let rows: String = groups.map(|(rows, group)| format!("5,{group}\n").repeat(*rows)).collect();
    Case::new(&format!("x,g\n{rows}")).history(history)
}

#[test]
fn each_group_has_its_history_and_one_that_vanishes_fails() {
    let history = Arc::default();
    let on = |day: u32, rows: &[usize]| {
        load(&history, rows)
            .at(&format!("2024-03-0{day}T09:00:00Z"))
            .rules(&["size >= last(1) by g"])
    };
    on(1, &[1, 2]);
    on(2, &[1, 2, 1]).says(Success, &["skipped in 1 of 3 groups"]);
    on(3, &[2, 0, 1]).says(Failure, &["g = 'b' (0, expected >= 2)", "has no rows now"]);
}

#[test]
fn retries_are_left_out_of_later_baselines() {
    let (history, rules) = (Arc::default(), ["size >= avg(last(2))"]);
    for rows in [90, 100, 10, 10, 10] {
        load(&history, &[rows]).rules(&rules);
    }
    load(&history, &[20]).rules(&rules).says(Failure, &["20, expected >= 55"]);
}

#[test]
fn a_pass_and_a_skip_are_repeated_too() {
    let history = Arc::default();
    let outcome = |rows| load(&history, &[rows]).rules(&["size > last(1)"]).outcomes()[0].clone();
    assert_eq!([5, 5, 6, 6].map(outcome), ["skipped", "skipped", "success", "success"]);
}

#[test]
fn a_table_that_stays_the_same_builds_history() {
    let (history, rules) = (Arc::default(), ["size = avg(last(3))"]);
    for minutes in [60, 55, 50] {
        let at = (Utc::now() - TimeDelta::minutes(minutes)).to_rfc3339();
        assert_eq!(load(&history, &[7]).at(&at).rules(&rules).outcomes(), json!(["skipped"]));
    }
    assert_eq!(load(&history, &[7]).rules(&rules).outcomes(), json!(["success"]));
}

#[test]
fn other_data_with_the_same_value_is_a_new_run() {
    let (history, rules) = (Arc::default(), [SHRINKS, "count_distinct(g)"]);
    load(&history, &[100]).rules(&rules);
    load(&history, &[10]).rules(&rules).says(Failure, &[]);
    load(&history, &[5, 5]).rules(&rules).says(Success, &[]);
}

#[test]
fn a_lookup_table_may_change_between_attempts() {
    let history = Arc::default();
    let attempt = |rows: usize, lookup: &str| {
        load(&history, &[rows])
            .dataset("b", table(lookup))
            .rules(&[SHRINKS, "row_count_match(b) > 0"])
    };
    attempt(100, "k\n1\n");
    attempt(10, "k\n1\n").says(Failure, &[]);
    attempt(10, "k\n1\n2\n").says(Failure, &["10, expected >= 80"]);
}

#[test]
fn mistakes_about_history_are_refused_when_the_suite_is_loaded() {
    for (constraint, phrase) in [
        ("size > avg(last(7))", "`repository: .dq/history.db`"),
        ("{metric: size, anomaly: auto}", "`repository: .dq/history.db`"),
        ("size > last(7)", "avg(last(7))"),
        ("size > avg(last(0))", "from 1 to"),
        ("size > medain(last(7))", "`median`"),
        ("{metric: size, anomaly: {strategy: holt_winter}}", "`holt_winters`"),
        (
            "{metric: size, anomaly: {strategy: online_normal, upper_deviation: 2}}",
            "`upper_deviation_factor`",
        ),
        ("{metric: size, anomaly: {strategy: absolute_change}}", "`max_rate_increase` or both"),
        (
            "{metric: size, anomaly: {strategy: batch_normal, lower_deviation_factor: null, upper_deviation_factor: null}}",
            "no value could be",
        ),
        (
            "{metric: size, fail_if: {formula: actual - expected, expected: weekly_avg, is: '> 0'}}",
            "`weekly_average`",
        ),
    ] {
        let suite = format!("checks:\n  - constraints:\n      - {constraint}\n");
        let error = Loader::new(&settings()).parse(&suite, "dq.yaml", "t").unwrap_err();
        says(&error.to_string(), &["dq.yaml:3", phrase]);
    }
}
