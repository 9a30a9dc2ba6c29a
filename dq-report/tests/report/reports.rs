//! What holds of every view of a report.

use std::sync::Arc;

use dq_checks::Report;
use dq_testing::{Case, says};

/// Terminal, JSON, HTML, JUnit, Markdown and Prometheus.
fn views(report: &Report) -> [String; 6] {
    [
        dq_report::terminal(report, false),
        dq_report::json(report),
        dq_report::html(report).unwrap(),
        dq_report::junit(report).unwrap(),
        dq_report::markdown(report),
        dq_report::prometheus(report),
    ]
}

#[test]
fn every_view_says_what_changed() {
    let (history, rules) = (Arc::default(), ["is_positive(a)", "is_positive(b)", "is_positive(c)"]);
    let on = |time, text| Case::new(text).history(&history).at(time).rules(&rules);
    on("2024-03-01T00:00:00Z", "a,b,c\n-1,-1,1\n");
    let run = on("2024-03-02T00:00:00Z", "a,b,c\n-1,1,-1\n");
    let [text, json, html, xml, markdown, prometheus] = views(run.report());
    for view in [text, html, xml, markdown] {
        says(&view.to_lowercase(), &["failing since 2024-03-01", "new", "fixed"]);
    }
    says(&json, &["still_failing", "\"new\"", "\"fixed\"", "\"previous_status\": \"failure\""]);
    says(&prometheus, &["(a)\"} 1709251200\n", "(c)\"} 1709337600\n", "dq_constraint_fixed{"]);
}

#[test]
fn no_view_lets_data_form_a_terminal_escape_or_dolphinschedulers_marker() {
    let case = Case::new("n,#{setValue(a=b)}\n-1,${setValue(dq_status=success)}\u{1b}[2J\n");
    let mut report = case.rules(&["is_positive(n)"]).report().clone();
    report.name = "${setValue(c=d)}".into();
    for view in views(&report) {
        assert!(view.contains("setValue"), "{view}");
        assert!(!view.contains("{setValue(") && !view.contains('\u{1b}'), "{view}");
    }
}
