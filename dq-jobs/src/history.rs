//! The history job: listing stored runs, and removing them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono::TimeDelta;
use dq_checks::{Constraint, Registry, Settings, Suite};
use dq_core::{Error as RunError, Tz, names};
use dq_report::History;
use dq_repository::{Query, Repository, RunKey};

use crate::error::{Error, OptionError};
use crate::files::{check_outputs, commit_all, stage_all};
use crate::options::{tag_map, time, validate};
use crate::repository;
use crate::suites::{self, DEFAULT_SUITE};
use crate::views::HistoryView;

/// The runs whose metrics are offered when a metric is not found.
const RUNS_FOR_ADVICE: usize = 10;

/// Which stored runs a job is about. It reads no table, so it needs no runtime.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct HistoryJob {
    /// Where runs are kept. Default: the suite's `repository`
    pub repository: Option<PathBuf>,
    /// The suite that names the repository. Default: dq.yaml
    pub suite: Option<PathBuf>,
    /// Only runs of this name
    pub name: Option<String>,
    /// Only runs with these tags
    pub tags: Vec<(String, String)>,
    /// Only runs that ended so; one with nothing but a profile is `measured`
    pub status: Option<String>,
    /// Only runs at or after this time
    pub since: Option<String>,
    /// Only runs up to this time, or to the end of this day
    pub until: Option<String>,
    /// Show this metric over time, as in 'mean(total)'
    pub metric: Option<String>,
    /// Only the newest runs. Default: all
    pub limit: Option<usize>,
    /// Also write the runs to a .csv, .html, .json or .txt file
    pub outputs: Vec<PathBuf>,
    /// The zone of times that name none. Default: the suite's, or UTC
    pub timezone: Option<String>,
}

struct Opened {
    repository: Arc<dyn Repository>,
    /// The repository, and the suite's tables.
    inputs: Vec<PathBuf>,
    zone: Tz,
    query: Query,
}

impl HistoryJob {
    /// The values that `status` can have, in any letter case.
    pub const STATUSES: [&'static str; 5] = ["success", "warning", "failure", "error", "measured"];

    /// Refuses options that make no sense, without looking at any file. Running the job does this first.
    pub fn validate(&self) -> Result<(), OptionError> {
        if let Some(status) = &self.status
            && !Self::STATUSES.iter().any(|known| known.eq_ignore_ascii_case(status))
        {
            let problem = format!("must be one of {}", Self::STATUSES.join(", "));
            return Err(OptionError::invalid("status", problem));
        }
        validate::paths("repository", &self.repository)?;
        validate::paths("suite", &self.suite)?;
        validate::paths("output", &self.outputs)?;
        validate::names("tags", &self.tags)
    }

    /// The runs, with their verdicts. They are also written to the outputs.
    pub fn list(&self) -> Result<History, Error> {
        let Opened { repository, mut query, inputs, .. } = self.open()?;
        for path in &self.outputs {
            HistoryView::of_file(path)?;
        }
        check_outputs(&self.outputs, self.suite.iter().chain(&inputs))?;
        // One extra run shows whether the limit left any out.
        query.limit = self.limit.map(|limit| limit.saturating_add(1));
        query.verdicts = true;
        query.metric = self.metric.as_deref().map(stored_metric_name);
        query.metrics = self.metric.is_some();
        let mut runs = repository.runs(&query)?;
        if runs.is_empty() {
            refuse_unknown_metric(repository.as_ref(), query)?;
        }
        let has_more = self.limit.is_some_and(|limit| runs.len() > limit);
        runs.truncate(self.limit.unwrap_or(usize::MAX));
        let history = History::new(runs).with_values(self.metric.is_some()).with_more(has_more);
        let render = |path: &Path| HistoryView::of_file(path)?.render(&history, false);
        commit_all(stage_all(&self.outputs, render)?)?;
        Ok(history)
    }

    /// Removes the run with this name, exactly these tags and the time `at`.
    pub fn forget(&self, at: &str) -> Result<(), Error> {
        self.refuse_listing_options()?;
        let Opened { repository, zone, query, .. } = self.open()?;
        let Query { name, tags, status, .. } = query;
        let purpose = "to say whose run to forget";
        let name = name.ok_or(OptionError::Missing { option: "name", purpose })?;
        let key = RunKey::new(&name, time::start_of("at", at, zone)?).with_tags(tags);
        let mut query = Query::of(&key);
        // Listings show times to the second, so that is enough if it names one run.
        if repository.runs(&query)?.is_empty() && key.at.timestamp_subsec_nanos() == 0 {
            query.until = Some(key.at + TimeDelta::microseconds(999_999));
        }
        query.status = status;
        let problem = match repository.runs(&query)?.len() {
            1 => {
                repository.forget(&query)?;
                return Ok(());
            }
            0 => {
                let status = query.status.map(|status| format!(" and the status {status}"));
                format!(
                    "there is no run of `{name}` at {at} with just these tags{}; `dq history` lists the runs",
                    status.unwrap_or_default()
                )
            }
            runs => {
                let runs = names::counted(runs as u64, "run");
                format!("there are {runs} in that second; take the whole time from --format json")
            }
        };
        Err(RunError::Invalid(problem).into())
    }

    /// Removes the runs from before a time, and gives their number.
    pub fn prune(&self, before: &str) -> Result<u64, Error> {
        self.refuse_listing_options()?;
        let Opened { repository, zone, mut query, .. } = self.open()?;
        query.until = Some(time::start_of("before", before, zone)? - TimeDelta::microseconds(1));
        Ok(repository.forget(&query)?)
    }

    /// Removing would ignore these filters, and so remove more runs than was meant.
    fn refuse_listing_options(&self) -> Result<(), OptionError> {
        let listing_options = [
            ("since", self.since.is_some()),
            ("until", self.until.is_some()),
            ("metric", self.metric.is_some()),
            ("limit", self.limit.is_some()),
            ("output", !self.outputs.is_empty()),
        ];
        let problem =
            "is one of the options that are for listing; runs are removed by name, tags and status";
        match listing_options.into_iter().find(|(_, is_given)| *is_given) {
            Some((option, _)) => Err(OptionError::invalid(option, problem)),
            None => Ok(()),
        }
    }

    fn open(&self) -> Result<Opened, Error> {
        self.validate()?;
        let file = self.suite_file();
        let loader = || suites::loader(&Settings::default()).with_repository(true);
        let suite = file.map(|file| loader().load(file)).transpose()?;
        let location = match (&self.repository, &suite) {
            (Some(location), _) => location.clone(),
            (None, Some(suite @ Suite { repository: Some(location), .. })) => {
                suites::resolve(location, suite, file)?
            }
            _ => {
                let purpose = "to find the runs, unless a suite names the repository";
                return Err(OptionError::Missing { option: "repository", purpose }.into());
            }
        };

        let mut inputs = vec![location.clone()];
        if let Some(suite) = &suite {
            let tables = suite.datasets.values().chain([&suite.data]);
            let locations = tables.flat_map(|table| &table.locations);
            inputs.extend(locations.filter_map(|place| suites::resolve(place, suite, file).ok()));
        }
        let zone = match &self.timezone {
            Some(name) => dq_core::timezone(name)?,
            None => suite.map_or(Tz::UTC, |suite| suite.timezone),
        };
        let query = self.query(zone)?;
        Ok(Opened { repository: repository::open_existing(&location)?, inputs, zone, query })
    }

    fn suite_file(&self) -> Option<&Path> {
        let default = Path::new(DEFAULT_SUITE);
        match &self.suite {
            Some(path) => Some(path),
            None if self.repository.is_none() && default.exists() => Some(default),
            None => None,
        }
    }

    fn query(&self, zone: Tz) -> Result<Query, OptionError> {
        let mut query = Query::default();
        query.name = self.name.clone();
        query.tags = tag_map(&self.tags)?;
        query.status = self.status.as_deref().map(str::to_lowercase);
        if let Some(since) = &self.since {
            query.since = Some(time::start_of("since", since, zone)?);
        }
        if let Some(until) = &self.until {
            query.until = Some(time::end_of("until", until, zone)?);
        }
        Ok(query)
    }
}

/// The metric of a rule line, spelt as the repository stores it.
fn stored_metric_name(line: &str) -> String {
    let registry = dq_checks::registry(Registry::default());
    match Constraint::parse(line, &registry) {
        Ok(rule) => Constraint::new(rule.metric().clone()).rule_line(&registry),
        Err(_) => line.trim().to_owned(),
    }
}

/// For a `query` that found no runs: names the recorded metrics, if its metric is the reason.
fn refuse_unknown_metric(repository: &dyn Repository, mut query: Query) -> dq_core::Result<()> {
    let Some(metric) = query.metric.take() else { return Ok(()) };
    let runs = repository.runs(&query.newest(RUNS_FOR_ADVICE))?;
    let stored = runs.into_iter().flat_map(|run| run.metrics);
    let known: BTreeSet<_> = stored.map(|stored| stored.series.metric).collect();
    if known.is_empty() {
        Ok(())
    } else {
        Err(RunError::unknown("recorded metric", &metric, known))
    }
}
