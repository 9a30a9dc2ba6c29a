//! `dq rules`: what can be written in a suite.

use dq_checks::Registry;
use dq_core::Result;
use dq_sources::TableOptions;

use crate::Error;

/// What `dq rules` is asked to do.
#[derive(Debug, Clone, Default, clap::Args)]
#[non_exhaustive]
pub struct RulesJob {
    /// One rule, by its name here, in Deequ or in DolphinScheduler. Default: list them all
    #[arg(conflicts_with = "format")]
    pub name: Option<String>,
    /// What standard output carries
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: RulesView,
}

/// A way to show the rules.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum RulesView {
    /// Text for people
    #[default]
    #[value(alias = "text")]
    Terminal,
    /// A schema of suite files, for editors
    JsonSchema,
    /// The reference page
    Markdown,
}

impl RulesJob {
    /// The text that was asked for.
    pub fn run(&self) -> Result<String, Error> {
        let registry = dq_checks::registry(Registry::default());
        let Some(name) = &self.name else {
            return Ok(match self.format {
                RulesView::Terminal => dq_report::rules_terminal(&registry),
                RulesView::JsonSchema => {
                    dq_report::suite_schema(&registry, TableOptions::DESCRIPTIONS)
                }
                RulesView::Markdown => dq_report::rules_markdown(&registry),
            });
        };
        let is_name =
            |other: &&str| other.replace('_', "").eq_ignore_ascii_case(&name.replace('_', ""));
        let elsewhere = registry
            .nearest(name)
            .filter(|near| near.deequ.iter().chain(near.dolphinscheduler).any(is_name));
        Ok(dq_report::rule_terminal(
            registry.get(name).or_else(|unknown| elsewhere.ok_or(unknown))?,
        ))
    }
}
