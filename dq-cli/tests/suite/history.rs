//! Recording runs, judging against them, and looking at them.

use serde_json::{Value as Json, json};

use crate::support::{Run, Scratch};

/// A suite whose table has one row for each of some values of `x`.
struct Daily(Scratch);

impl Daily {
    fn new(constraints: &[&str]) -> Self {
        let daily = Self(Scratch::new());
        daily.rules("", constraints);
        daily
    }

    fn rules(&self, keys: &str, constraints: &[&str]) {
        let constraints: String =
            constraints.iter().map(|constraint| format!("      - {constraint}\n")).collect();
        self.0.write("dq.yaml", format!("data: t.csv\nrepository: .dq/h.db\n{keys}\nchecks:\n  - name: c\n    constraints:\n{constraints}"));
    }

    fn on(&self, day: u32, rows: &str, flags: &[&str]) -> Run {
        self.0.write(
            "t.csv",
            format!(
                "x,g\n{}",
                rows.split(' ')
                    .map(|row| format!("{row}{}\n", if row.contains(',') { "" } else { ",a" }))
                    .collect::<String>()
            ),
        );
        self.0.check(
            &[&["--at", &format!("2024-03-{day:02}T09:00:00Z"), "--format", "json"], flags]
                .concat(),
        )
    }

    fn history(&self, flags: &[&str]) -> Json {
        self.0.dq(&[&["history", "--format", "json"], flags].concat()).says(0, &[]).json()
    }

    fn days(&self, flags: &[&str]) -> Vec<u32> {
        self.history(flags)["runs"]
            .as_array()
            .unwrap()
            .iter()
            .map(|run| run["at"].as_str().unwrap()[8..10].parse().unwrap())
            .collect()
    }
}

fn lows(run: &Run) -> Json {
    run.each("expected_range")
        .as_array()
        .unwrap()
        .iter()
        .map(|range| range["low"].clone())
        .collect()
}

#[test]
fn a_baseline_is_the_runs_before_this_one() {
    let daily = Daily::new(
        &[
            "avg(last(3)) * 0.5",
            "median(last(3))",
            "min(last(3))",
            "max(last(2))",
            "stddev(last(2))",
            "last(1)",
        ]
        .map(|bound| format!("sum(x) >= {bound}"))
        .each_ref()
        .map(String::as_str),
    );
    daily.on(1, "10", &[]).says(0, &["skipped", "needs 3 earlier runs and has 0, so 3 more"]);
    daily.on(2, "999", &[]);
    daily.on(2, "40", &[]);
    daily.on(3, "NA", &[]).says(1, &["nothing to measure"]);
    daily.on(4, "1 NaN", &[]).says(1, &[]);
    daily.on(9, "5000", &[]);
    daily.on(5, "7000", &["--tag", "other=yes"]);
    daily.on(5, "7000", &["--name", "other"]);
    daily.on(5, "7000", &["--no-record"]);
    daily.on(5, "7000", &["--where", "x > 0"]).says(0, &["not recorded"]);
    daily.on(6, "1", &[]).says(1, &[]);
    for _ in 0..2 {
        assert_eq!(lows(&daily.on(7, "30", &[])), json!([8.5, 10.0, 1.0, 40.0, 19.5, 1.0]));
    }
}

#[test]
fn a_series_outlives_thresholds_spellings_and_variables_but_not_filters() {
    let daily = Daily::new(&[]);
    daily.rules(
        "vars: {least: 0}\nwhere: x > ${var.least}",
        &["{metric: SUM, column: x, assert: '> 0'}"],
    );
    daily.on(1, "10", &[]).says(0, &[]);
    daily.rules(
        "vars: {least: 0}\nwhere: x > ${var.least}",
        &["sum(x) >= last(1)", "sum(x) >= last(1) where x < 99"],
    );
    assert_eq!(
        daily.on(2, "1 20", &["--var", "least=5"]).each("status"),
        json!(["success", "skipped"])
    );
    daily.rules("", &["sum(x) >= last(1)"]);
    assert_eq!(daily.on(3, "1", &[]).each("status"), json!(["skipped"]));
}

#[test]
fn days_start_in_the_suites_zone() {
    let rule = |expected: &str| {
        format!(
            "{{metric: sum, column: x, fail_if: {{formula: actual - expected, expected: {expected}, is: '> 99'}}}}"
        )
    };
    let daily = Daily::new(&[]);
    daily.rules(
        "timezone: Pacific/Honolulu",
        &[
            &rule("daily_average"),
            &rule("weekly_average"),
            &rule("monthly_average"),
            &rule("avg(last(2))"),
        ],
    );
    // 09:00 UTC on the 1st and on Monday the 4th are 23:00 on the day before.
    [(1, "1"), (4, "2"), (5, "4"), (6, "7")]
        .iter()
        .for_each(|(day, x)| drop(daily.on(*day, x, &[])));
    assert_eq!(daily.on(7, "0", &[]).each("expected"), json!([null, 5.5, 13.0 / 3.0, 5.5]));
    daily.on(7, "0", &["--fail-on", "skipped"]).says(1, &["no baseline yet"]);
}

#[test]
fn an_anomaly_states_its_range_and_a_failure_says_since_when() {
    let daily = Daily::new(&[
        "{metric: sum, column: x, anomaly: {strategy: absolute_change, max_rate_increase: 5}}",
    ]);
    daily.on(1, "10", &[]).says(0, &["skipped"]);
    let run = daily.on(2, "16", &[]);
    assert_eq!(
        run.says(1, &["16, expected <= 15"]).each("expected_range"),
        json!([{"low": null, "high": 15.0}])
    );
    assert_eq!(run.each("change"), json!(["new"]));
    daily.on(3, "30", &[]);
    assert_eq!(daily.on(4, "40", &[]).each("failing_since"), json!(["2024-03-02T09:00:00Z"]));
    assert_eq!(daily.on(5, "40", &[]).each("change"), json!(["fixed"]));
}

#[test]
fn mistakes_about_history_are_refused_before_any_data_is_read() {
    let scratch = Scratch::new();
    scratch.write("dq.yaml", "checks:\n  - constraints:\n      - size > avg(last(7))\n");
    scratch.check(&["missing.csv"]).says(2, &["dq.yaml:3", "`repository: .dq/history.db`"]);
    scratch
        .rules(&["missing.csv", "--repository", "h.db"], &["size > 0"])
        .says(2, &["needs --name"]);
    scratch.rules(&["missing.csv", "--reuse"], &["size > 0"]).says(2, &["needs a repository"]);
    assert!(!scratch.path("h.db").exists());
}

#[test]
fn reuse_takes_what_is_stored_under_the_key_and_computes_the_rest() {
    let daily = Daily::new(&["sum(x) > 0", "size by g", "max(x) where x < ${var.top}"]);
    let top = ["--var", "top=9"];
    daily.on(1, "1 2", &["--no-record", top[0], top[1]]);
    assert!(!daily.0.path(".dq").exists());
    daily.on(1, "1 2", &top);
    daily.rules("", &["sum(x) > 5", "min(x)", "max(x) where x < ${var.top}"]);
    assert_eq!(
        daily
            .on(1, "7 8", &["--reuse=required", "--no-record", top[0], top[1]])
            .says(2, &["not stored"])
            .each("value"),
        json!([3, null, 2])
    );
    assert_eq!(
        daily
            .on(1, "7 8", &["--reuse", "--var", "top=8"])
            .says(1, &["reused 1 of 3"])
            .each("value"),
        json!([3, 7, 7])
    );
    daily.rules("", &["min(x) = 7", "size = 2 by g"]);
    daily.on(1, "0", &["--reuse=required"]).says(0, &[]);
    daily.on(2, "0", &["--reuse=required"]).says(2, &["there is no run"]);
}

#[test]
fn history_lists_filters_forgets_and_prunes() {
    let daily = Daily::new(&["{rule: sum(x) < 25, name: '=cmd'}", "min(x) > 0"]);
    [(1, "10"), (2, "20"), (3, "30"), (4, "-1 41")]
        .iter()
        .for_each(|(day, x)| drop(daily.on(*day, x, &["--failed-rows", "bad.csv"])));
    daily.on(5, "10", &["--tag", "region=eu"]);
    assert_eq!(daily.days(&["--status", "failure"]), [3, 4]);
    assert_eq!(daily.days(&["--since", "2024-03-02", "--until", "2024-03-03"]), [2, 3]);
    assert_eq!(
        (daily.days(&["--tag", "region=eu"]), daily.days(&["--limit", "2"])),
        (vec![5], vec![4, 5])
    );

    let verdict = &daily.history(&[])["runs"][3]["verdicts"][1];
    assert_eq!(
        [&verdict["value"], &verdict["operator"], &verdict["threshold"], &verdict["level"]],
        [&json!(-1), &json!(">"), &json!("0"), &json!("error")]
    );
    assert!(verdict["failed_rows_file"].as_str().unwrap().ends_with("/bad.csv"));
    daily.0.dq(&["history", "--metric", "SUM( x )"]).says(0, &["▁▃▆█"]);
    daily.0.dq(&["history", "--metric", "sum(y)"]).says(2, &["did you mean `sum(x)`"]);
    daily.0.dq(&["history", "--format", "csv"]).says(0, &["sum(x) < 25,\"'=cmd\",failure,30,25"]);

    daily
        .0
        .dq(&["history", "forget", "--name", "dq", "--at", "2024-03-05T09:00:00Z"])
        .says(2, &["no run"]);
    daily.0.dq(&["history", "forget", "--name", "dq", "--at", "2024-03-03T09:00:00Z"]).says(0, &[]);
    daily
        .0
        .dq(&["history", "prune", "--before", "2024-03-02T09:00:00Z"])
        .says(0, &["removed 1 run"]);
    assert_eq!(daily.days(&[]), [2, 4, 5]);
}

#[test]
fn no_run_is_removed_that_a_filter_leaves_out() {
    let daily = Daily::new(&["sum(x) < 25"]);
    daily.on(1, "10", &[]);
    daily.on(2, "10", &["--tag", "region=eu", "--tag", "env=test"]);
    daily.on(3, "10", &["--tag", "region=us", "--tag", "env=test"]);
    let history = |line: &str| daily.0.dq(&line.split(' ').collect::<Vec<_>>());

    history("history forget --name dq --at 2024-03-01T09:00:00Z --status failure")
        .says(2, &["no run", "the status failure"]);
    history("history --metric sum(x) prune --before 2025-01-01").says(2, &["are for listing"]);
    history("history --tag region=eu prune --tag env=test --before 2025-01-01")
        .says(0, &["removed 1 run"]);
    assert_eq!(daily.days(&[]), [1, 3]);
}
