//! The keys of `notify`.

use std::time::Duration;

use dq_core::{Error, Value};

use super::reader::Reader;
use super::yaml::Node;
use crate::notification::{Notification, Service, When};

const MAX_TIMEOUT: Duration = Duration::from_secs(60);

impl Reader<'_> {
    pub(super) fn notifications(&mut self, node: &Node) -> Vec<Notification> {
        let before = self.mistakes.len();
        let notifications =
            node.items().iter().filter_map(|entry| self.notification(entry)).collect();
        // Any of these lines may hold an address.
        self.mistakes[before..].iter_mut().for_each(|mistake| mistake.is_secret = true);
        notifications
    }

    fn notification(&mut self, node: &Node) -> Option<Notification> {
        let mut keys = self.keys(node, "`slack: ADDRESS` or `webhook: ADDRESS`")?;
        let target = match (self.text(&mut keys, "slack"), self.text(&mut keys, "webhook")) {
            (Some(address), None) => Some((Service::Slack, address)),
            (None, Some(address)) => Some((Service::Webhook, address)),
            _ => None,
        };
        let moments =
            [("failure", When::Failure), ("change", When::Change), ("always", When::Always)];
        let when =
            self.choice(&mut keys, "when", &moments).or(self.choice(&mut keys, "on", &moments));
        let examples = self.choice(
            &mut keys,
            "examples",
            &[("true", true), ("false", false), ("yes", true), ("no", false)],
        );
        let timeout = self
            .text(&mut keys, "timeout")
            .and_then(|(line, text)| self.attempt(line, timeout(text)));
        self.finish(keys, "an entry of `notify`");

        let Some((service, (line, address))) = target else {
            self.report(node.line, "an entry of `notify` needs either `slack` or `webhook`");
            return None;
        };
        let address = address.trim();
        if !["http://", "https://", "${"]
            .iter()
            .any(|start| address.to_lowercase().starts_with(start))
        {
            self.report(line, "the address must start with https:// or http://, or be ${env.NAME}");
            return None;
        }
        self.check_placeholders(line, address, &["env."]);
        self.needing_history.extend((when == Some(When::Change)).then_some(node.line));
        let plain = Notification::new(service, address);
        Some(Notification {
            when: when.unwrap_or_default(),
            examples: examples == Some(true),
            timeout: timeout.unwrap_or(plain.timeout),
            origin: self.place(line),
            ..plain
        })
    }
}

fn timeout(text: &str) -> dq_core::Result<Duration> {
    let seconds = crate::assertion::literal(text.trim()).as_ref().and_then(Value::to_float);
    let timeout = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    timeout.filter(|timeout| !timeout.is_zero() && *timeout <= MAX_TIMEOUT).ok_or_else(|| {
        Error::Invalid("`timeout` needs a time of up to a minute, such as 10s".into())
    })
}
