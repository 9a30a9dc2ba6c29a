use dq_cli::{Error, View};

use super::arguments::Check;
use super::console::{exit_code, note, print, printable_lines, say, wants_colour};
use super::watch::watched;

pub(crate) fn run(Check { format, job }: Check) -> Result<u8, Error> {
    let checked = watched(&job.engine.progress, || job.run())?;
    note(&checked.report.notes);
    match &checked.plan {
        Some(plan) if format == View::Terminal => print(&(printable_lines(plan) + "\n"))?,
        Some(plan) => say("", plan),
        None => {}
    }
    print(&format.render(&checked.report, wants_colour()))?;
    Ok(exit_code(job.fail_on.exit_code(&checked.report), &checked.unwritten))
}
