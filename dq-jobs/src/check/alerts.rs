//! Sending a suite's alerts.

use dq_checks::{Notification, Report, Suite};
use dq_core::{Error, Result};

use super::job::CheckJob;
use crate::suites;

/// Sends the alerts that are due, all at once, and gives what went wrong.
pub(super) fn send(job: &CheckJob, suite: &Suite, report: &Report) -> Vec<Error> {
    if job.no_notify || job.dry_run {
        return Vec::new();
    }
    std::thread::scope(|scope| {
        let spawn = |notification| scope.spawn(move || send_one(notification, suite, report));
        let senders: Vec<_> = suite.notify.iter().map(spawn).collect();
        let outcomes = senders
            .into_iter()
            .map(|sender| sender.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        outcomes.filter_map(Result::err).collect()
    })
}

/// An address that cannot be filled in is reported even when nothing is due, so that it is fixed
/// before it is needed.
fn send_one(notification: &Notification, suite: &Suite, report: &Report) -> Result<()> {
    let what = format!("{}: the address", notification.origin);
    let address = suites::fill_in(&notification.address, &what, &suite.vars)?;
    if notification.is_due(report) {
        dq_report::send_alert(report, notification, &address)?;
    }
    Ok(())
}
