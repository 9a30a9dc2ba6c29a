//! A report as a message to Slack or to any webhook.

mod delivery;
mod slack;
mod webhook;

use dq_checks::{ConstraintResult, Notification, Report, Service};
use dq_core::{Error, Result};

use crate::summary;
use crate::text::{printable, truncate, without_mentions};

/// Sends `report` to `address`, which is that of `notification` with its variables filled in. No
/// error shows it.
pub fn send_alert(report: &Report, notification: &Notification, address: &str) -> Result<()> {
    let body = match notification.service {
        Service::Slack => slack::body(report, notification.examples),
        _ => webhook::body(report, notification.examples),
    };
    delivery::post(address, body.to_string(), notification.timeout)
        .map_err(|problem| Error::server(&notification.origin, problem))
}

/// Users' text for a chat, in at most `max_chars` characters. There `<` starts a link or a mention.
fn chat_text(text: &str, max_chars: usize) -> String {
    let escaped = without_mentions(&printable(text))
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    if escaped.chars().count() <= max_chars {
        escaped
    } else {
        escaped.chars().take(max_chars - 1).chain(['…']).collect()
    }
}

fn headline(report: &Report) -> String {
    let (word, kind) = summary::verdict(report);
    let trial = if report.is_trial { " (a trial of a part)" } else { "" };
    format!(
        "{} {word} {}{trial}: {}",
        kind.emoji(),
        truncate(&report.name, 80),
        summary::counts(report)
    )
}

fn message(result: &ConstraintResult, with_cells: bool) -> &str {
    if with_cells { &result.message } else { &result.discreet_message }
}
