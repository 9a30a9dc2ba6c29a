//! `dq rules`: what can be written in a suite.

use dq_checks::Registry;
use dq_sources::TableOptions;

use crate::error::{Error, OptionError};
use crate::options::validate;
use crate::views::RulesView;

/// What `dq rules` is asked to do.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct RulesJob {
    /// One rule, by its name here, in Deequ or in DolphinScheduler. Default: list them all
    pub name: Option<String>,
    /// How to show the list of all rules
    pub format: RulesView,
}

impl RulesJob {
    /// Refuses options that make no sense, without looking at any file. Running the job does this first.
    pub fn validate(&self) -> Result<(), OptionError> {
        let format = ("format", self.format != RulesView::Terminal);
        validate::exclusive(format, ("name", self.name.is_some()))
    }

    /// The text that was asked for. This reads no data, so it needs no runtime.
    pub fn run(&self) -> Result<String, Error> {
        self.validate()?;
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
        let by_other_name = registry
            .nearest(name)
            .filter(|near| near.deequ.iter().chain(near.dolphinscheduler).any(is_name));
        let rule = registry.get(name).or_else(|unknown| by_other_name.ok_or(unknown))?;
        Ok(dq_report::rule_terminal(rule))
    }
}
