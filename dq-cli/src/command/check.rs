use dq_cli::{Error, View};

use super::COULD_NOT_RUN;
use super::arguments::Check;
use super::console::{print, printable_lines, say, wants_colour};
use super::watch::watched;

pub(crate) fn run(Check { format, job }: Check) -> Result<u8, Error> {
    let checked = watched(&job.engine.progress, || job.run())?;
    checked.report.notes.iter().for_each(|note| say("note: ", note));
    match &checked.plan {
        Some(plan) if format == View::Terminal => print(&(printable_lines(plan) + "\n"))?,
        Some(plan) => say("", plan),
        None => {}
    }
    print(&format.render(&checked.report, wants_colour()))?;
    checked.unwritten.iter().for_each(|error| say("error: ", &error.to_string()));
    Ok(if checked.unwritten.is_empty() {
        job.fail_on.exit_code(&checked.report)
    } else {
        COULD_NOT_RUN
    })
}
