//! The commands and their flags, which convert into jobs. The jobs decide which flags go together.

mod check;
mod history;
mod profile;
mod reading;
mod rules;
mod shared;
mod values;

use clap::{Args, Parser, Subcommand};
use dq_jobs::{HistoryView, PageView, View};

use self::check::CheckFlags;
use self::history::HistoryFlags;
pub(crate) use self::history::Removal;
use self::profile::{DiffFlags, ProfileFlags, SuggestFlags};
use self::rules::RulesFlags;
use self::values::choice;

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
    Check(Box<CheckCommand>),
    /// Describe each column of a table
    #[command(after_help = PROFILE_EXAMPLES)]
    Profile(Box<PageCommand<ProfileFlags>>),
    /// Write a suite that a table passes, as a start for your own
    #[command(after_help = SUGGEST_EXAMPLES)]
    Suggest(Box<SuggestFlags>),
    /// Show what differs between two tables or saved profiles
    #[command(after_help = DIFF_EXAMPLES)]
    Diff(Box<PageCommand<DiffFlags>>),
    /// List recorded runs, show a metric over time, or remove runs
    #[command(after_help = HISTORY_EXAMPLES)]
    History(Box<HistoryCommand>),
    /// List the rules, explain one, or give editors a schema of suites
    #[command(after_help = RULES_EXAMPLES)]
    Rules(RulesFlags),
    /// Print a script that completes dq's commands and flags
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub(crate) struct CheckCommand {
    /// What standard output carries
    #[arg(long, value_parser = choice::<View>(), default_value = "terminal", ignore_case = true)]
    pub(crate) format: View,
    /// Also print the status and the counts as DolphinScheduler's output parameters
    #[arg(long)]
    pub(crate) set_value: bool,
    #[command(flatten)]
    pub(crate) job: CheckFlags,
}

#[derive(Args)]
pub(crate) struct PageCommand<J: Args> {
    /// What standard output carries
    #[arg(long, value_parser = choice::<PageView>(), default_value = "terminal", ignore_case = true)]
    pub(crate) format: PageView,
    #[command(flatten)]
    pub(crate) job: J,
}

#[derive(Args)]
pub(crate) struct HistoryCommand {
    #[command(subcommand)]
    pub(crate) removal: Option<Removal>,
    #[command(flatten)]
    pub(crate) job: HistoryFlags,
    /// On a terminal, also list the verdicts that passed
    #[arg(long)]
    pub(crate) verdicts: bool,
    /// What standard output carries
    #[arg(long, value_parser = choice::<HistoryView>(), default_value = "terminal", ignore_case = true)]
    pub(crate) format: HistoryView,
}

/// How the command line writes one of a job's options.
pub(crate) fn flag_of(option: &str) -> String {
    match option {
        "data" | "old" | "new" => format!("<{}>", option.to_uppercase()),
        "datasets" | "rules" | "tags" | "types" | "vars" => {
            format!("--{}", option.trim_end_matches('s'))
        }
        _ => format!("--{}", option.replace('_', "-")),
    }
}
