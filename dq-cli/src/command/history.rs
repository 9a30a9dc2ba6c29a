//! `dq history`.

use dq_core::names::counted;
use dq_jobs::{Error, HistoryJob, HistoryView};

use super::console::{print, wants_colour};
use crate::flags::{HistoryCommand, Removal};

/// The runs that fit a screen.
const SHOWN_RUNS: usize = 30;

pub(crate) fn run(command: HistoryCommand) -> Result<u8, Error> {
    let HistoryCommand { removal, job, verdicts, format } = command;
    let mut job = HistoryJob::from(job);
    let text = match removal {
        Some(Removal::Forget { at, tags }) => {
            job.tags.extend(tags.tags);
            job.forget(&at)?;
            "forgot 1 run\n".to_owned()
        }
        Some(Removal::Prune { before, tags }) => {
            job.tags.extend(tags.tags);
            format!("removed {}\n", counted(job.prune(&before)?, "run"))
        }
        None => {
            if format == HistoryView::Terminal && job.outputs.is_empty() {
                job.limit.get_or_insert(SHOWN_RUNS);
            }
            let history = job.list()?.with_every_verdict(verdicts);
            match format {
                HistoryView::Terminal if !job.outputs.is_empty() => {
                    format!("wrote {}\n", counted(history.runs().len() as u64, "run"))
                }
                _ => format.render(&history, wants_colour())?,
            }
        }
    };
    print(&text)?;
    Ok(0)
}
