//! `dq profile`, `dq suggest` and `dq diff`.

use std::sync::Arc;

use dq_core::names::counted;
use dq_jobs::{DiffJob, Error, Host, PageView, ProfileJob, SuggestJob};

use super::console::{exit_code, note, notes, print, wants_colour};
use super::watch::watch;

pub(crate) fn profile(
    mut job: ProfileJob,
    format: PageView,
    host: Option<Arc<dyn Host>>,
) -> Result<u8, Error> {
    job.engine.host = host;
    let described = watch(&job.engine.progress, || job.run())?;
    notes(&described.profile.notes);
    print(&format.profile(&described.profile, wants_colour())?)?;
    Ok(exit_code(0, &described.unwritten))
}

pub(crate) fn suggest(mut job: SuggestJob, host: Option<Arc<dyn Host>>) -> Result<u8, Error> {
    job.engine.host = host;
    let suggested = watch(&job.engine.progress, || job.run())?;
    let rules = &suggested.suggestions.rules;
    let failed = rules.iter().filter(|rule| rule.holdout_failure.is_some()).count();
    notes(&suggested.suggestions.notes);
    if failed > 0 {
        let failed = counted(failed as u64, "rule");
        note(&format!("commented out {failed} that failed on the rows held out"));
    }
    match &job.output {
        Some(path) => {
            let written = counted((rules.len() - failed) as u64, "rule");
            note(&format!("wrote {written} to {}", path.display()));
        }
        None => print(&suggested.yaml)?,
    }
    Ok(0)
}

pub(crate) fn diff(
    mut job: DiffJob,
    format: PageView,
    host: Option<Arc<dyn Host>>,
) -> Result<u8, Error> {
    job.engine.host = host;
    let diff = watch(&job.engine.progress, || job.run())?;
    notes(&diff.old.notes);
    notes(&diff.new.notes);
    print(&format.diff(&diff, wants_colour())?)?;
    Ok(0)
}
