//! Views of stored runs.

mod json;
mod table;
mod terminal;

use std::collections::BTreeMap;

use dq_core::{Result, Value};
use dq_repository::{Run, RunKey, StoredMetric, Verdict};

/// Stored runs, to be shown as a list or as the time series of one metric.
#[derive(Debug, Clone)]
pub struct History {
    /// Newest first.
    runs: Vec<Run>,
    is_of_metric: bool,
    has_more: bool,
    every_verdict: bool,
}

/// One value of a series, with the worst verdict on it.
struct Observation<'a> {
    run: &'a Run,
    stored: &'a StoredMetric,
    verdict: Option<&'a Verdict>,
}

impl History {
    /// `runs` are newest first.
    pub fn new(runs: Vec<Run>) -> Self {
        Self { runs, is_of_metric: false, has_more: false, every_verdict: false }
    }

    /// Whether the values that the runs hold are shown, series by series, in place of the runs.
    pub fn with_values(self, is_of_metric: bool) -> Self {
        Self { is_of_metric, ..self }
    }

    /// Whether to say that older runs were left out.
    pub fn with_more(self, has_more: bool) -> Self {
        Self { has_more, ..self }
    }

    /// Whether the terminal also lists verdicts that passed. The other views always do.
    pub fn with_every_verdict(self, every_verdict: bool) -> Self {
        Self { every_verdict, ..self }
    }

    /// The runs, newest first.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// As one page that needs nothing else.
    pub fn html(&self) -> Result<String> {
        crate::html::history_html(&self.runs, self.has_more)
    }

    /// Each series, oldest value first.
    fn series(&self) -> Vec<Vec<Observation<'_>>> {
        let mut series: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for run in self.runs.iter().rev() {
            for stored in &run.metrics {
                // A verdict on groups is on all of them together.
                let verdicts = if stored.group.is_empty() { &run.verdicts[..] } else { &[] };
                let verdicts = verdicts
                    .iter()
                    .filter(|verdict| verdict.judged && verdict.metric == stored.series.metric);
                let verdict = verdicts.max_by_key(|verdict| {
                    ["success", "failure", "error"]
                        .iter()
                        .position(|status| *status == verdict.status)
                });
                let key = (&run.key.name, &run.key.tags, &stored.series, pairs(&stored.group));
                series.entry(key).or_default().push(Observation { run, stored, verdict });
            }
        }
        series.into_values().collect()
    }
}

fn tags(key: &RunKey) -> String {
    crate::summary::tags(&key.tags)
}

fn pairs(group: &[(String, Value)]) -> String {
    group.iter().map(|(column, value)| format!("{column}={value}")).collect::<Vec<_>>().join(" ")
}
