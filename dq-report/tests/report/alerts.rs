//! Alerts, sent to a server on loopback. Behind a proxy, `NO_PROXY` must have 127.0.0.1.

use std::time::Duration;

use dq_checks::{Notification, Report, Service};
use dq_report::send_alert;
use dq_testing::webhook::Hook;
use dq_testing::{Case, says};
use serde_json::Value as Json;

fn report(constraints: &str) -> Report {
    Case::new("n\n-1\n2\n")
        .suite(&format!("checks: [constraints: [{constraints}]]"))
        .report()
        .clone()
}

fn send(report: &Report, service: Service, hook: &Hook) -> Result<(), String> {
    let mut notification = Notification::new(service, &hook.address);
    notification.examples = true;
    notification.timeout = Duration::from_secs(1);
    send_alert(report, &notification, &hook.address).map_err(|error| error.to_string())
}

#[test]
fn retries_are_bounded_and_no_error_shows_the_address() {
    let cases: [(&[&str], usize, Option<&str>); 6] = [
        (&["500 Oops", "200 OK"], 2, None),
        (&["500 Oops"], 3, Some("answered 500")),
        (&["404 Gone"], 1, Some("answered 404")),
        (&["307 Moved\r\nlocation: /elsewhere"], 1, Some("answered 307")),
        (&["429 Slow\r\nretry-after: 3600"], 1, Some("wait of 3600 s")),
        (&[""], 3, Some("did not answer within 1 s")),
    ];
    for (answers, attempts, problem) in cases {
        let hook = Hook::answering(answers);
        let sent = send(&report("is_positive(n)"), Service::Webhook, &hook);
        assert_eq!(hook.bodies().len(), attempts, "{answers:?}");
        match problem {
            None => sent.unwrap(),
            Some(problem) => {
                let error = sent.unwrap_err();
                says(&error, &[problem]);
                assert!(!error.contains("secret-key"), "{error}");
            }
        }
    }
}

#[test]
fn retry_after_is_honoured() {
    let hook = Hook::answering(&["429 Slow\r\nretry-after: 2", "200 OK"]);
    send(&report("is_positive(n)"), Service::Webhook, &hook).unwrap();
    let [(first, _), (second, _)] = hook.posts.try_iter().collect::<Vec<_>>()[..] else { panic!() };
    assert!(second - first >= Duration::from_secs(2));
}

#[test]
fn slack_gets_plain_text_within_its_limits() {
    let hint = format!("<!channel> @here <https://x|y> {}", "&".repeat(5000));
    let rule = format!("{{rule: is_positive(n), hint: '{hint}'}}");
    let mut report = report(&vec![rule; 80].join(", "));
    report.name = "<@U1>".repeat(100);
    let hook = Hook::answering(&["200 OK"]);
    send(&report, Service::Slack, &hook).unwrap();

    let [body] = &hook.bodies()[..] else { panic!() };
    let blocks = body["blocks"].as_array().unwrap();
    let length =
        |block: &Json| block["text"]["text"].as_str().map_or(0, |text| text.chars().count());
    assert!(blocks.len() <= 50 && length(&blocks[0]) <= 150);
    assert!(blocks.iter().all(|block| length(block) <= 3000));
    let text = body.to_string();
    for markup in ["<", "@here", "\"mrkdwn\":true", "\"type\":\"mrkdwn\""] {
        assert!(!text.contains(markup), "{markup}");
    }
    says(&text, &["70 more"]);
}
