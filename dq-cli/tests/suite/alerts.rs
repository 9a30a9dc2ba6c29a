//! Alerts, sent to a server on loopback.

use dq_testing::webhook::{Hook, KEY};
use serde_json::{Value as Json, json};

use crate::support::{Run, Scratch};

fn suite(hook: &Hook, notify: &str, constraints: &str) -> Scratch {
    let suite = format!(
        "name: orders\ndata: t.csv\nrepository: h.db\nnotify: {notify}\nchecks:\n  - constraints: {constraints}\n"
    );
    Scratch::with(&[("dq.yaml", &suite), ("t.csv", "n,who\n-1,ann-private\n2,ann-private\n")])
        .env("HOOK", &hook.address)
        .env("NO_PROXY", "127.0.0.1")
}

const WEBHOOK: &str = "{webhook: '${env.HOOK}', timeout: 1s}";

#[track_caller]
fn keeps_the_secret(run: &Run) {
    assert!(!run.out.contains("secret-key") && !run.err.contains("secret-key"), "{}", run.err);
}

#[test]
fn a_failure_is_posted_with_cells_only_if_asked() {
    let (hook, rules) =
        (Hook::answering(&["200 OK"]), "[is_positive(n), is_unique(who), sum(who), size > 0]");
    suite(&hook, WEBHOOK, rules).check(&[]).says(2, &["ann-private"]);
    let [body] = &hook.bodies()[..] else { panic!() };
    assert_eq!(
        [
            &body["status"],
            &body["counts"]["failed"],
            &body["problems"][1]["rule"],
            &body["problems"][1]["change"]
        ],
        [&json!("error"), &json!(2), &json!("is_positive(n)"), &json!("new")]
    );
    assert!(!body.to_string().contains("ann-private"), "{body}");
    suite(
        &hook,
        "[{webhook: '${env.HOOK}', examples: true}, {slack: '${env.HOOK}', examples: true}]",
        rules,
    )
    .check(&[]);
    assert_eq!(
        hook.bodies().iter().filter(|body| body.to_string().contains("ann-private")).count(),
        2
    );
}

#[test]
fn each_moment_picks_its_runs() {
    for (when, expected) in [
        ("failure", json!(["failure", "failure"])),
        ("change", json!(["failure", "success"])),
        ("always", json!(["success", "failure", "failure", "success", "success"])),
    ] {
        let hook = Hook::answering(&["204 No Content"]);
        let scratch = suite(
            &hook,
            &format!("{{webhook: '${{env.HOOK}}', when: {when}}}"),
            "[is_positive(n)]",
        );
        for n in [1, -1, -1, 1, 1] {
            scratch.write("t.csv", format!("n\n{n}\n"));
            scratch.check(&[]);
        }
        scratch.write("t.csv", "n\n-1\n");
        scratch.check(&["--no-notify"]).says(1, &[]);
        scratch.check(&["--dry-run"]).says(0, &[]);
        assert_eq!(
            hook.bodies().iter().map(|body| body["status"].clone()).collect::<Json>(),
            expected,
            "{when}"
        );
    }
}

#[test]
fn a_run_that_could_not_start_is_posted() {
    let hook = Hook::answering(&["200 OK"]);
    suite(&hook, WEBHOOK, "[size > 0]").check(&["absent.csv"]).says(2, &[]);
    suite(&hook, WEBHOOK, "[sise > 0]").check(&[]).says(2, &[]);
    for (body, cause) in hook
        .bodies()
        .iter()
        .zip(["absent.csv", "`sise`"])
        .collect::<Vec<_>>()
        .try_into()
        .map(|both: [_; 2]| both)
        .unwrap()
    {
        assert!(
            body["status"] == "error"
                && body["name"] == "orders"
                && body["problems"][0]["message"].as_str().unwrap().contains(cause),
            "{body}"
        );
    }
}

#[test]
fn a_failed_delivery_is_reported_and_leaves_the_verdict() {
    let cases: [(&[&str], usize, &str); 3] = [
        (&["500 Oops", "200 OK"], 2, ""),
        (&["404 Gone"], 1, "answered 404"),
        (&[""], 3, "did not answer within 1 s"),
    ];
    for (answers, attempts, said) in cases {
        let hook = Hook::answering(answers);
        let run = suite(&hook, WEBHOOK, "[is_positive(n)]").check(&["--fail-on", "never"]);
        keeps_the_secret(run.says(0, &[said]));
        assert_eq!(
            (hook.bodies().len(), run.err.contains("not sent")),
            (attempts, !said.is_empty())
        );
    }
}

#[test]
fn a_mistake_in_notify_shows_no_address() {
    let hook = Hook::answering(&["200 OK"]);
    let address = &hook.address;
    for notify in [
        address.clone(),
        format!("{{slak: '{address}'}}"),
        format!("{{slack: '{address}', when: never}}"),
        format!("{{slack: '{address}'"),
        format!("{{slack: {KEY}}}"),
        format!("{{'{address}': always}}"),
    ] {
        keeps_the_secret(suite(&hook, &notify, "[size > 0]").check(&[]).says(2, &["dq.yaml:"]));
    }
    suite(&hook, "{slack: '${env.DQ_UNSET}'}", "[size > 0]")
        .check(&[])
        .says(0, &["dq.yaml:4", "DQ_UNSET"]);
}

#[test]
fn a_change_is_of_the_whole_table_and_includes_runs_that_could_not_start() {
    let hook = Hook::answering(&["200 OK"]);
    let scratch = suite(&hook, "{webhook: '${env.HOOK}', when: change}", "[is_positive(n)]");
    scratch.check(&[]).says(1, &["new"]);
    assert!(!scratch.check(&["--where", "n > 0"]).says(0, &[]).out.contains("fixed"));
    scratch.check(&["gone.csv"]);
    scratch.check(&["gone.csv"]);
    scratch.check(&[]).says(1, &["failing since"]);
    assert_eq!(
        hook.bodies().iter().map(|body| body["status"].clone()).collect::<Json>(),
        json!(["failure", "error", "failure"])
    );
}

#[test]
fn a_run_that_is_not_recorded_is_posted_and_an_invalid_value_is_not_quoted() {
    let hook = Hook::answering(&["200 OK"]);
    let scratch = suite(&hook, WEBHOOK, "[size > 0]");
    scratch.check(&["--type", "who=integer"]).says(2, &["ann-private"]);
    scratch.write("h.db", "junk");
    scratch.check(&[]).says(2, &["PASSED"]);
    let [invalid, unrecorded] = &hook.bodies().iter().map(Json::to_string).collect::<Vec<_>>()[..]
    else {
        panic!()
    };
    assert!(
        invalid.contains("does not fit")
            && !invalid.contains("ann-private")
            && unrecorded.contains("not recorded"),
        "{invalid}"
    );
}
