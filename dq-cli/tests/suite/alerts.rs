//! Alerts, sent to a server on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};

use crate::support::{Run, Scratch};

const KEY: &str = "T0/B0/secret-key";

struct Hook {
    address: String,
    posts: Receiver<(Instant, Json)>,
}

impl Hook {
    /// Gives `answers` in turn, and the last from then on. An empty one is silence.
    fn answering(answers: &'static [&'static str]) -> Self {
        let (listener, (sender, posts)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
        let address = format!("http://{}/{KEY}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            let mut ignored = Vec::new();
            for (index, stream) in listener.incoming().enumerate() {
                let mut stream = BufReader::new(stream.unwrap());
                let head: Vec<_> = (&mut stream)
                    .lines()
                    .map(Result::unwrap)
                    .take_while(|line| !line.is_empty())
                    .collect();
                let mut body = vec![
                    0;
                    head.iter()
                        .find_map(|line| line.strip_prefix("content-length: "))
                        .unwrap()
                        .parse()
                        .unwrap()
                ];
                stream.read_exact(&mut body).unwrap();
                _ = sender.send((Instant::now(), serde_json::from_slice(&body).unwrap()));
                match answers[index.min(answers.len() - 1)] {
                    "" => ignored.push(stream),
                    status => write!(
                        stream.get_mut(),
                        "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{KEY}",
                        KEY.len()
                    )
                    .unwrap(),
                }
            }
        });
        Self { address, posts }
    }

    fn bodies(&self) -> Vec<Json> {
        self.posts.try_iter().map(|(_, body)| body).collect()
    }

    fn suite(&self, notify: &str, constraints: &str) -> Scratch {
        let suite = format!(
            "name: orders\ndata: t.csv\nrepository: h.db\nnotify: {notify}\nchecks:\n  - constraints: {constraints}\n"
        );
        Scratch::with(&[("dq.yaml", &suite), ("t.csv", "n,who\n-1,ann-private\n2,ann-private\n")])
            .env("HOOK", &self.address)
            .env("NO_PROXY", "127.0.0.1")
    }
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
    hook.suite(WEBHOOK, rules).check(&[]).says(2, &["ann-private"]);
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
    hook.suite(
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
        let scratch =
            hook.suite(&format!("{{webhook: '${{env.HOOK}}', when: {when}}}"), "[is_positive(n)]");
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
    hook.suite(WEBHOOK, "[size > 0]").check(&["absent.csv"]).says(2, &[]);
    hook.suite(WEBHOOK, "[sise > 0]").check(&[]).says(2, &[]);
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
fn retries_are_bounded_and_a_failed_delivery_leaves_the_verdict() {
    let cases: [(&[&str], usize, &str); 6] = [
        (&["500 Oops", "200 OK"], 2, ""),
        (&["500 Oops"], 3, "answered 500"),
        (&["404 Gone"], 1, "answered 404"),
        (&["307 Moved\r\nlocation: /elsewhere"], 1, "answered 307"),
        (&["429 Slow\r\nretry-after: 3600"], 1, "wait of 3600 s"),
        (&[""], 3, "did not answer within 1 s"),
    ];
    for (answers, attempts, said) in cases {
        let hook = Hook::answering(answers);
        let run = hook.suite(WEBHOOK, "[is_positive(n)]").check(&["--fail-on", "never"]);
        keeps_the_secret(run.says(0, &[said]));
        assert_eq!(
            (hook.bodies().len(), run.err.contains("not sent")),
            (attempts, !said.is_empty()),
            "{answers:?}"
        );
    }
}

#[test]
fn retry_after_is_honoured() {
    let hook = Hook::answering(&["429 Slow\r\nretry-after: 2", "200 OK"]);
    hook.suite(WEBHOOK, "[is_positive(n)]").check(&[]).says(1, &[]);
    let [(first, _), (second, _)] = hook.posts.try_iter().collect::<Vec<_>>()[..] else { panic!() };
    assert!(second - first >= Duration::from_secs(2));
}

#[test]
fn slack_gets_plain_text_within_its_limits() {
    let hook = Hook::answering(&["200 OK"]);
    let rule = format!(
        "{{rule: is_positive(n), hint: '<!channel> @here <https://x|y> {}'}}",
        "&".repeat(5000)
    );
    hook.suite(
        "{slack: '${env.HOOK}', examples: true}",
        &format!("[{}]", vec![rule; 80].join(", ")),
    )
    .check(&["--name", &"<@U1>".repeat(100)]);
    let [body] = &hook.bodies()[..] else { panic!() };
    let blocks = body["blocks"].as_array().unwrap();
    let length =
        |block: &Json| block["text"]["text"].as_str().map_or(0, |text| text.chars().count());
    assert!(
        blocks.len() <= 50
            && length(&blocks[0]) <= 150
            && blocks.iter().all(|block| length(block) <= 3000)
    );
    assert!(
        ["<", "@here", "\"mrkdwn\":true", "\"type\":\"mrkdwn\""]
            .iter()
            .all(|mark| !body.to_string().contains(mark))
            && body.to_string().contains("70 more")
    );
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
        keeps_the_secret(hook.suite(&notify, "[size > 0]").check(&[]).says(2, &["dq.yaml:"]));
    }
    hook.suite("{slack: '${env.DQ_UNSET}'}", "[size > 0]")
        .check(&[])
        .says(0, &["dq.yaml:4", "DQ_UNSET"]);
}

#[test]
fn a_change_is_of_the_whole_table_and_includes_runs_that_could_not_start() {
    let hook = Hook::answering(&["200 OK"]);
    let scratch = hook.suite("{webhook: '${env.HOOK}', when: change}", "[is_positive(n)]");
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
fn a_run_that_is_not_recorded_is_posted_and_a_misfit_is_not_quoted() {
    let hook = Hook::answering(&["200 OK"]);
    let scratch = hook.suite(WEBHOOK, "[size > 0]");
    scratch.check(&["--type", "who=integer"]).says(2, &["ann-private"]);
    scratch.write("h.db", "junk");
    scratch.check(&[]).says(2, &["PASSED"]);
    let [misfit, unrecorded] = &hook.bodies().iter().map(Json::to_string).collect::<Vec<_>>()[..]
    else {
        panic!()
    };
    assert!(
        misfit.contains("does not fit")
            && !misfit.contains("ann-private")
            && unrecorded.contains("not recorded"),
        "{misfit}"
    );
}
