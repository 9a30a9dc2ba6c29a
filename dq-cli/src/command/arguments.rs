//! The commands. Their flags are the fields of the library's jobs.

use clap::{Args, Parser, Subcommand};

use crate::{
    CheckJob, DiffJob, HistoryJob, HistoryView, PageView, ProfileJob, RulesJob, SuggestJob, View,
};
use dq_jobs::pair;

const EXAMPLES: &str = "\
Examples:
  dq profile orders.parquet
  dq suggest orders.parquet --output dq.yaml
  dq check --output report.html
  dq rules is_unique";

const RULES_EXAMPLES: &str = "\
Examples:
  dq rules
  dq rules pattern_match
  dq rules hasCompleteness
  dq rules --format json-schema > dq.schema.json";

const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  source <(dq completions bash)
  dq completions zsh > ~/.zfunc/_dq";

const CHECK_EXAMPLES: &str = "\
Examples:
  dq check orders.parquet --rule 'size > 0' --rule 'is_primary_key(id)'
  dq check --suite orders.yaml --var day=2024-03-08 --format json
  dq check 'lake/*.csv' --suite orders.yaml --failed-rows bad.csv --valid-rows good.parquet
  dq check lake --suite orders.yaml --repository .dq/history.db --cache .dq/cache
  dq check postgres://ann@db.example/shop --table orders --output report.html --output junit.xml
  dq check --only volume --dry-run

Exit codes: 0 the table is fit to use, 1 a check failed, 2 dq or a rule could not run.";

const PROFILE_EXAMPLES: &str = "\
Examples:
  dq profile orders.parquet
  dq profile lake --columns total,status --kll --format json
  dq profile orders.csv --output monday.json";

const SUGGEST_EXAMPLES: &str = "\
Examples:
  dq suggest orders.parquet --output dq.yaml
  dq suggest orders.parquet --holdout 0.2 --seed 7";

const DIFF_EXAMPLES: &str = "\
Examples:
  dq diff monday.parquet tuesday.parquet
  dq diff monday.json tuesday.parquet --format json

It exits with 0 whatever it finds. To block on drift, check a rule such as psi(total, last_week.total) < 0.2.";

const HISTORY_EXAMPLES: &str = "\
Examples:
  dq history --name orders --status failure --since 2024-03-01
  dq history --metric 'mean(total)' --format csv
  dq history --since 2024-01-01 --output history.html
  dq history forget --name orders --at 2024-03-08T09:00:00Z
  dq history prune --before 2023-01-01";

/// Tells whether a table is fit to use, with the evidence.
#[derive(Parser)]
#[command(name = "dq", version, max_term_width = 100, after_help = EXAMPLES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Check a table against a suite or a few rules
    #[command(after_help = CHECK_EXAMPLES)]
    Check(Box<Check>),
    /// Describe each column of a table
    #[command(after_help = PROFILE_EXAMPLES)]
    Profile(Box<Page<ProfileJob>>),
    /// Write a suite that a table passes, as a start for your own
    #[command(after_help = SUGGEST_EXAMPLES)]
    Suggest(Box<SuggestJob>),
    /// Show what differs between two tables or saved profiles
    #[command(after_help = DIFF_EXAMPLES)]
    Diff(Box<Page<DiffJob>>),
    /// List recorded runs, show a metric over time, or remove runs
    #[command(after_help = HISTORY_EXAMPLES)]
    History(Box<History>),
    /// List the rules, explain one, or give editors a schema of suites
    #[command(after_help = RULES_EXAMPLES)]
    Rules(RulesJob),
    /// Print a script that completes dq's commands and flags
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

impl Command {
    pub(crate) fn engine(&mut self) -> Option<&mut crate::Engine> {
        match self {
            Self::Check(check) => Some(&mut check.job.engine),
            Self::Profile(page) => Some(&mut page.job.engine),
            Self::Suggest(job) => Some(&mut job.engine),
            Self::Diff(page) => Some(&mut page.job.engine),
            Self::History(_) | Self::Rules(_) | Self::Completions { .. } => None,
        }
    }
}

#[derive(Args)]
pub(crate) struct Check {
    /// What standard output carries
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub(crate) format: View,
    /// Also print the status and the counts as DolphinScheduler's output parameters
    #[arg(long)]
    pub(crate) set_value: bool,
    #[command(flatten)]
    pub(crate) job: CheckJob,
}

#[derive(Args)]
pub(crate) struct Page<J: Args> {
    /// What standard output carries
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub(crate) format: PageView,
    #[command(flatten)]
    pub(crate) job: J,
}

#[derive(Args)]
pub(crate) struct History {
    #[command(subcommand)]
    pub(crate) removal: Option<Removal>,
    #[command(flatten)]
    pub(crate) job: HistoryJob,
    /// On a terminal, also list the verdicts that passed
    #[arg(long)]
    pub(crate) verdicts: bool,
    /// What standard output carries
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub(crate) format: HistoryView,
}

#[derive(Subcommand)]
pub(crate) enum Removal {
    /// Remove one run, which then enters no baseline
    Forget {
        /// The run's time
        #[arg(long, value_name = "TIME")]
        at: String,
        #[command(flatten)]
        tags: Tags,
    },
    /// Remove the runs from before a time
    Prune {
        /// The first time to keep
        #[arg(long, value_name = "TIME")]
        before: String,
        #[command(flatten)]
        tags: Tags,
    },
}

// As a global flag, those after `prune` would replace those before it, and more runs would go.
#[derive(Args)]
pub(crate) struct Tags {
    /// Only runs with this tag (repeatable)
    #[arg(long = "tag", value_name = "NAME=VALUE", value_parser = pair::<String>)]
    pub(crate) tags: Vec<(String, String)>,
}
