use std::io::Write;

use super::arguments::Check;
use super::console::{exit_code, note, print, printable_lines, say, wants_colour};
use super::watch::watched;
use crate::{Error, View};

pub(crate) fn run(Check { format, set_value, mut job }: Check) -> Result<u8, Error> {
    job.trends = format == View::Html;
    let checked = watched(&job.engine.progress, || job.run())?;
    note(&checked.report.notes);
    match &checked.plan {
        Some(plan) if format == View::Terminal => print(&(printable_lines(plan) + "\n"))?,
        Some(plan) => say("", plan),
        None => {}
    }
    print(&format.render(&checked.report, wants_colour())?)?;
    match set_value.then(|| dq_report::set_values(&checked.report)) {
        Some(lines) if format == View::Terminal => print(&lines)?,
        // DolphinScheduler reads both streams, and this one is not another program's input.
        Some(lines) => _ = std::io::stderr().write_all(lines.as_bytes()),
        None => {}
    }
    checked
        .undelivered
        .iter()
        .for_each(|error| say("warning: an alert was not sent: ", &error.to_string()));
    Ok(exit_code(job.fail_on.exit_code(&checked.report), &checked.unwritten))
}
