//! A retry on the same data gets the verdict of the first attempt.

use chrono::{TimeDelta, Utc};
use serde_json::{Value as Json, json};

use crate::support::{Run, Scratch};

const SHRINKS: &str = "size >= last(1) * 0.8";

struct Pipeline(Scratch);

impl Pipeline {
    fn new(constraints: &[&str]) -> Self {
        let constraints: String =
            constraints.iter().map(|rule| format!("      - {rule}\n")).collect();
        let suite =
            format!("data: t.csv\nrepository: h.db\nchecks:\n  - constraints:\n{constraints}");
        Self(Scratch::with(&[("dq.yaml", &suite)]))
    }

    /// Checks a table with so many rows in each of the groups `a`, `b` and so on.
    fn load(&self, rows: &[usize], flags: &[&str]) -> Run {
        let groups = rows.iter().zip('a'..);
        let rows: String =
            groups.map(|(rows, group)| format!("5,{group},2024-01-01\n").repeat(*rows)).collect();
        self.0.write("t.csv", format!("x,g,day\n{rows}"));
        self.0.check(&[&["--format", "json"], flags].concat())
    }

    fn statuses(&self, rows: &[usize], flags: &[&str]) -> Json {
        self.load(rows, flags).each("status")
    }
}

fn ago(time: TimeDelta) -> String {
    (Utc::now() - time).to_rfc3339()
}

#[test]
fn a_failure_stands_against_baselines_of_every_kind() {
    let averaged = |average: &str| {
        format!(
            "{{metric: size, fail_if: {{formula: actual / expected, expected: {average}, is: '< 30'}}}}"
        )
    };
    let pipeline = Pipeline::new(&[
        SHRINKS,
        "sum(x) >= min(last(2))",
        "size >= avg(last(2)) * 0.5 by g",
        "{metric: size, anomaly: {strategy: relative_rate_of_change, max_rate_decrease: 0.5}}",
        "{metric: size, anomaly: batch_normal}",
        &averaged("last_7_days_average"),
        &averaged("last(1)"),
        "freshness(day) > 1d",
        "custom_sql('select cast(now() as string)')",
    ]);
    pipeline.load(&[1001], &["--at", &ago(TimeDelta::days(3))]);
    pipeline.load(&[1000], &["--at", &ago(TimeDelta::days(2))]);
    for _ in 0..4 {
        let statuses = pipeline.statuses(&[10], &[]);
        assert_eq!(statuses.as_array().unwrap()[..7], ["failure"; 7]);
    }
    pipeline.load(&[10], &["--no-record"]).says(1, &["this is a retry"]);
    let history = pipeline.0.dq(&["history", "--format", "json"]).json();
    assert_eq!(history["runs"].as_array().unwrap().len(), 6);
}

#[test]
fn a_group_that_vanished_is_missed_on_every_attempt() {
    let pipeline = Pipeline::new(&["mean(x) >= last(1) * 0.5 by g"]);
    pipeline.load(&[1, 1], &[]);
    for _ in 0..3 {
        pipeline.load(&[1], &["--fail-on", "skipped"]).says(1, &["skipped in 1 of 2 groups"]);
    }
    pipeline.load(&[1], &[]).says(0, &[]);
}

#[test]
fn a_run_that_could_not_start_does_not_end_the_retries() {
    let pipeline = Pipeline::new(&["sum(x) >= last(1) * 0.8"]);
    pipeline.load(&[100], &[]);
    pipeline.load(&[2], &[]).says(1, &[]);
    pipeline.0.write("t.csv", "y\n1\n2\n");
    pipeline.0.check(&[]).says(2, &["no column"]);
    pipeline.load(&[2], &[]).says(1, &["10, expected >= 400"]);
}

#[test]
fn a_failure_stands_until_a_later_period_is_named() {
    let pipeline = Pipeline::new(&[SHRINKS]);
    pipeline.load(&[1000], &["--at", "2024-03-01"]);
    for at in ["2024-03-02", "2024-03-02", "2024-03-02 00:05", "2024-03-02 09:00"] {
        pipeline.load(&[10], &["--at", at]).says(1, &["10, expected >= 800"]);
    }
    pipeline.load(&[10], &["--no-record"]).says(1, &[]);
    pipeline.load(&[10], &["--at", "2024-03-03"]).says(0, &[]);
    pipeline.load(&[10], &[]).says(0, &[]);
}

#[test]
fn a_query_of_another_table_or_a_variable_may_change_between_attempts() {
    let pipeline = Pipeline::new(&[
        SHRINKS,
        "custom_sql('select count(*) from b') > 0",
        "size >= 0 where x > ${var.least}",
    ]);
    let attempt = |rows: usize, least: usize| {
        pipeline.0.write("b.csv", format!("k\n{}", "1\n".repeat(least)));
        pipeline.load(&[rows], &["--dataset", "b=b.csv", "--var", &format!("least={least}")])
    };
    attempt(100, 1);
    for least in [1, 2, 9] {
        attempt(10, least).says(1, &["10, expected >= 80"]);
    }
}

#[test]
fn a_failure_on_a_dataset_stands_while_the_main_table_grows() {
    let pipeline = Pipeline::new(&[
        "{metric: size, dataset: b, assert: '>= last(1) * 0.8'}",
        "custom_sql('select count(*) from b') >= last(1) * 0.8",
    ]);
    let attempt = |rows: usize, in_dataset: usize| {
        pipeline.0.write("b.csv", format!("k\n{}", "1\n".repeat(in_dataset)));
        pipeline.statuses(&[rows], &["--dataset", "b=b.csv"])
    };
    attempt(1, 100);
    for rows in 2..5 {
        assert_eq!(attempt(rows, 10), json!(["failure", "failure"]));
    }
    assert_eq!(attempt(5, 11), json!(["success", "success"]));
}
