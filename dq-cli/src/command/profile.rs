//! The three commands that rest on a profile.

use dq_core::names::counted;

use super::arguments::Page;
use super::console::{exit_code, note, print, wants_colour};
use super::watch::watched;
use crate::{DiffJob, Error, ProfileJob, SuggestJob};

pub(crate) fn profile(Page { format, job }: Page<ProfileJob>) -> Result<u8, Error> {
    let described = watched(&job.engine.progress, || job.run())?;
    note(&described.profile.notes);
    print(&format.profile(&described.profile, wants_colour())?)?;
    Ok(exit_code(0, &described.unwritten))
}

pub(crate) fn suggest(job: SuggestJob) -> Result<u8, Error> {
    let suggested = watched(&job.engine.progress, || job.run())?;
    let rules = &suggested.suggestions.rules;
    let failed = rules.iter().filter(|rule| rule.holdout_failure.is_some()).count();
    note(&suggested.suggestions.notes);
    note(&(failed > 0).then(|| {
        format!("commented out {} that failed on the rows held out", counted(failed as u64, "rule"))
    }));
    match &job.output {
        Some(path) => note(&[format!(
            "wrote {} to {}",
            counted((rules.len() - failed) as u64, "rule"),
            path.display()
        )]),
        None => print(&suggested.yaml)?,
    }
    Ok(0)
}

pub(crate) fn diff(Page { format, job }: Page<DiffJob>) -> Result<u8, Error> {
    let diff = watched(&job.engine.progress, || job.run())?;
    note(diff.old.notes.iter().chain(&diff.new.notes));
    print(&format.diff(&diff, wants_colour())?)?;
    Ok(0)
}
