//! The flags of `dq rules`.

use clap::Args;
use dq_jobs::{RulesJob, RulesView};

use super::values::choice;

#[derive(Args)]
pub(crate) struct RulesFlags {
    /// One rule, by its name here, in Deequ or in DolphinScheduler. Default: list them all
    // The job cannot tell `--format terminal` from the default.
    #[arg(conflicts_with = "format")]
    name: Option<String>,
    /// What standard output carries
    #[arg(long, value_parser = choice::<RulesView>(), default_value = "terminal", ignore_case = true)]
    format: RulesView,
}

impl From<RulesFlags> for RulesJob {
    fn from(flags: RulesFlags) -> Self {
        let mut job = Self::default();
        job.name = flags.name;
        job.format = flags.format;
        job
    }
}
