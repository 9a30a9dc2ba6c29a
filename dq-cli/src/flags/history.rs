//! The flags of `dq history` and its subcommands.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use dq_jobs::HistoryJob;

use super::values::pair;

#[derive(Args)]
pub(crate) struct HistoryFlags {
    /// Where runs are kept. Default: the suite's `repository`
    #[arg(long, value_name = "LOCATION", global = true)]
    repository: Option<PathBuf>,
    /// The suite that names the repository. Default: dq.yaml
    #[arg(long, short, value_name = "FILE", global = true)]
    suite: Option<PathBuf>,
    /// Only runs of this name
    #[arg(long, global = true)]
    name: Option<String>,
    /// Only runs with this tag (repeatable)
    #[arg(long = "tag", value_name = "NAME=VALUE", value_parser = pair::<String>)]
    tags: Vec<(String, String)>,
    /// Only runs that ended so; one with nothing but a profile is `measured`
    #[arg(long, value_parser = HistoryJob::STATUSES, ignore_case = true, global = true)]
    status: Option<String>,
    /// Only runs at or after this time
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Only runs up to this time, or to the end of this day
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// Show this metric over time, as in 'mean(total)'
    #[arg(long, value_name = "LINE")]
    metric: Option<String>,
    /// Only the newest runs. Default: 30 on a terminal, and in a file or any other format all
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Also write the runs to a .csv, .html, .json or .txt file (repeatable)
    #[arg(long = "output", short, value_name = "FILE")]
    outputs: Vec<PathBuf>,
    /// The zone of times that name none. Default: the suite's, or UTC
    #[arg(long, value_name = "ZONE", global = true)]
    timezone: Option<String>,
}

impl From<HistoryFlags> for HistoryJob {
    fn from(flags: HistoryFlags) -> Self {
        let mut job = Self::default();
        job.repository = flags.repository;
        job.suite = flags.suite;
        job.name = flags.name;
        job.tags = flags.tags;
        job.status = flags.status;
        job.since = flags.since;
        job.until = flags.until;
        job.metric = flags.metric;
        job.limit = flags.limit;
        job.outputs = flags.outputs;
        job.timezone = flags.timezone;
        job
    }
}

#[derive(Subcommand)]
pub(crate) enum Removal {
    /// Remove one run, which then enters no baseline
    Forget {
        /// The run's time
        #[arg(long, value_name = "TIME")]
        at: String,
        #[command(flatten)]
        tags: TagFlags,
    },
    /// Remove the runs from before a time
    Prune {
        /// The first time to keep
        #[arg(long, value_name = "TIME")]
        before: String,
        #[command(flatten)]
        tags: TagFlags,
    },
}

// If `--tag` were global, tags after `prune` would replace those before it, and remove more runs.
#[derive(Args)]
pub(crate) struct TagFlags {
    /// Only runs with this tag (repeatable)
    #[arg(long = "tag", value_name = "NAME=VALUE", value_parser = pair::<String>)]
    pub(crate) tags: Vec<(String, String)>,
}
