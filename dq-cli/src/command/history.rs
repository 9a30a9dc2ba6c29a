use dq_core::names::counted;

use super::arguments::{History, Removal};
use super::console::{print, wants_colour};
use crate::{Error, HistoryView};

/// The runs that fit a screen.
const SHOWN_RUNS: usize = 30;

pub(crate) fn run(History { removal, mut job, verdicts, format }: History) -> Result<u8, Error> {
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
            job.limit =
                job.limit.or((format == HistoryView::Terminal && job.outputs.is_empty())
                    .then_some(SHOWN_RUNS));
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
