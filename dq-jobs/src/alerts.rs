//! Telling those whom a suite names of a run's result.

use std::collections::BTreeMap;

use dq_checks::{Notification, Report};
use dq_core::{Error, Result};

use crate::suites;

/// Sends the alerts that are due, all at once, and gives what went wrong. An address that cannot
/// be filled in is reported even when nothing is due, so that it is mended before it is needed.
pub(crate) fn send(
    notify: &[Notification],
    vars: &BTreeMap<String, String>,
    report: &Report,
) -> Vec<Error> {
    let send_one = |notification: &Notification| -> Result<()> {
        let address = suites::filled(
            &notification.address,
            &format!("{}: the address", notification.origin),
            vars,
        )?;
        if notification.is_due(report) {
            dq_report::send_alert(report, notification, &address)
        } else {
            Ok(())
        }
    };
    std::thread::scope(|scope| {
        let senders: Vec<_> =
            notify.iter().map(|notification| scope.spawn(|| send_one(notification))).collect();
        let outcomes = senders
            .into_iter()
            .map(|sender| sender.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        outcomes.filter_map(Result::err).collect()
    })
}
