//! `dq check`.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use dq_core::Error as RunError;
use dq_jobs::{CheckJob, Checked, Error, Host, View};

use super::console::{eprint_line, eprint_lines, exit_code, notes, print, wants_colour};
use super::panics;
use super::watch::watch_or_give_up;
use crate::flags::CheckCommand;

pub(crate) fn run(command: CheckCommand, host: Option<Arc<dyn Host>>) -> Result<u8, Error> {
    let CheckCommand { format, set_value, job } = command;
    let mut job = CheckJob::from(job);
    job.trends = format == View::Html;
    job.omit_groups = !format.shows_groups();
    job.engine.host = host;

    let stuck = job.clone();
    let give_up = move || stuck.abandon(&RunError::Cancelled);
    let run = || watch_or_give_up(&job.engine.progress, give_up, || job.run());
    // The job puts its own errors in its reports, but sees neither a panic nor a failure to print.
    let abandon = |cause: RunError| {
        job.abandon(&cause);
        cause
    };
    let checked = match catch_unwind(AssertUnwindSafe(run)) {
        Ok(outcome) => outcome?,
        Err(_) => return Err(abandon(panics::last(job.quotes_cells())).into()),
    };
    show(&checked, format, set_value).map_err(abandon)?;
    Ok(exit_code(job.fail_on.exit_code(&checked.report), &checked.unwritten))
}

fn show(checked: &Checked, format: View, set_value: bool) -> Result<(), RunError> {
    notes(&checked.report.notes);
    match &checked.plan {
        Some(plan) if format == View::Terminal => print(&format!("{plan}\n"))?,
        Some(plan) => eprint_lines("", plan),
        None => {}
    }
    print(&format.render(&checked.report, wants_colour())?)?;
    match set_value.then(|| dq_report::set_values(&checked.report)) {
        Some(lines) if format == View::Terminal => print(&lines)?,
        // DolphinScheduler reads both streams, and this one is not another program's input.
        Some(lines) => _ = std::io::stderr().write_all(lines.as_bytes()),
        None => {}
    }
    for error in &checked.undelivered {
        eprint_line("warning: an alert was not sent: ", &error.to_string());
    }
    Ok(())
}
