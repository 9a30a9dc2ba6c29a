//! `dq history`: looking at stored runs, and removing them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};
use dq_checks::{Constraint, Registry, Settings, Suite};
use dq_core::text::DAY;
use dq_core::{Error as RunError, Result, Tz, names};
use dq_report::History;
use dq_repository::{Query, Repository, RunKey};
use dq_sources::StagedFile;

use crate::flags::{instant, open_repository, pair, tag_map, written_time};
use crate::outputs::{check_apart, staged};
use crate::suites::{self, DEFAULT_SUITE};
use crate::{Error, HistoryView};

/// Which stored runs a job is about.
#[derive(Debug, Clone, Default, clap::Args)]
#[non_exhaustive]
pub struct HistoryJob {
    /// Where runs are kept. Default: the suite's `repository`
    #[arg(long, value_name = "LOCATION", global = true)]
    pub repository: Option<PathBuf>,
    /// The suite that names the repository. Default: dq.yaml
    #[arg(long, short, value_name = "FILE", global = true)]
    pub suite: Option<PathBuf>,
    /// Only runs of this name
    #[arg(long, global = true)]
    pub name: Option<String>,
    /// Only runs with this tag (repeatable)
    #[arg(long = "tag", value_name = "NAME=VALUE", value_parser = pair::<String>)]
    pub tags: Vec<(String, String)>,
    /// Only runs that ended so; one with nothing but a profile is `measured`
    #[arg(long, value_parser = ["success", "warning", "failure", "error", "measured"], ignore_case = true, global = true)]
    pub status: Option<String>,
    /// Only runs at or after this time
    #[arg(long, value_name = "TIME")]
    pub since: Option<String>,
    /// Only runs up to this time, or to the end of this day
    #[arg(long, value_name = "TIME")]
    pub until: Option<String>,
    /// Show this metric over time, as in 'mean(total)'
    #[arg(long, value_name = "LINE")]
    pub metric: Option<String>,
    /// Only the newest runs. Default: 30 on a terminal, and in a file or any other format all
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// Also write the runs to a .csv, .html, .json or .txt file (repeatable)
    #[arg(long = "output", short, value_name = "FILE")]
    pub outputs: Vec<PathBuf>,
    /// The zone of times that name none. Default: the suite's, or UTC
    #[arg(long, value_name = "ZONE", global = true)]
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
    /// The runs, with their verdicts. They are also written to the outputs.
    pub fn list(&self) -> Result<History, Error> {
        let Opened { repository, mut query, inputs, .. } = self.open()?;
        self.outputs.iter().try_for_each(|path| HistoryView::of_file(path).map(drop))?;
        check_apart(
            self.outputs.iter(),
            self.suite.as_deref().into_iter().chain(inputs.iter().map(PathBuf::as_path)),
        )?;
        // One more than is shown tells whether there are more.
        (query.limit, query.verdicts) = (self.limit.map(|limit| limit.saturating_add(1)), true);
        if let Some(line) = &self.metric {
            let registry = dq_checks::registry(Registry::default());
            let normal = Constraint::parse(line, &registry)
                .map(|rule| Constraint::new(rule.metric().clone()).rule_line(&registry));
            (query.metric, query.metrics) =
                (Some(normal.unwrap_or_else(|_| line.trim().to_owned())), true);
        }
        let mut runs = repository.runs(&query)?;
        if let (Some(metric), true) = (query.metric.take(), runs.is_empty()) {
            let newest =
                repository.runs(&query.newest(10))?.into_iter().flat_map(|run| run.metrics);
            let known: std::collections::BTreeSet<_> =
                newest.map(|stored| stored.series.metric).collect();
            if !known.is_empty() {
                return Err(RunError::unknown("recorded metric", &metric, known).into());
            }
        }
        let has_more = self.limit.is_some_and(|limit| runs.len() > limit);
        runs.truncate(self.limit.unwrap_or(usize::MAX));
        let history = History::new(runs).with_values(self.metric.is_some()).with_more(has_more);
        let files = self
            .outputs
            .iter()
            .map(|path| staged(path, &HistoryView::of_file(path)?.render(&history, false)?));
        files.collect::<Result<Vec<_>>>()?.into_iter().try_for_each(StagedFile::commit)?;
        Ok(history)
    }

    /// Removes the run with this name, these very tags and the time `at`.
    pub fn forget(&self, at: &str) -> Result<(), Error> {
        let Opened { repository, zone, query, .. } = self.open_to_remove()?;
        let name = query
            .name
            .ok_or_else(|| RunError::Invalid("say whose run to forget with --name".into()))?;
        let key =
            RunKey::new(&name, instant(written_time("--at", at)?, zone)).with_tags(query.tags);
        let (status, mut query) = (query.status, Query::of(&key));
        // The terminal shows times to the second, so that is enough if it names one run.
        if repository.runs(&query)?.is_empty() && key.at.timestamp_subsec_nanos() == 0 {
            query.until = Some(key.at + TimeDelta::microseconds(999_999));
        }
        let ended = status.as_ref().map(|status| format!(" and the status {status}"));
        query.status = status;
        match repository.runs(&query)?.len() {
            1 => Ok(repository.forget(&query).map(drop)?),
            0 => Err(RunError::Invalid(format!("there is no run of `{name}` at {at} with just these tags{}; `dq history` lists the runs", ended.unwrap_or_default())).into()),
            runs => {
                let runs = names::counted(runs as u64, "run");
                Err(RunError::Invalid(format!("there are {runs} in that second; take the whole time from --format json")).into())
            }
        }
    }

    /// Removes the runs from before a time, and gives their number.
    pub fn prune(&self, before: &str) -> Result<u64, Error> {
        let Opened { repository, zone, mut query, .. } = self.open_to_remove()?;
        query.until =
            Some(instant(written_time("--before", before)?, zone) - TimeDelta::microseconds(1));
        Ok(repository.forget(&query)?)
    }

    /// A filter that removing would pass over is refused, lest more go than was meant.
    fn open_to_remove(&self) -> Result<Opened, Error> {
        let filters = [&self.since, &self.until, &self.metric];
        if filters.into_iter().any(Option::is_some)
            || self.limit.is_some()
            || !self.outputs.is_empty()
        {
            let problem = "--since, --until, --metric, --limit and --output are for listing; runs are removed by --name, --tag and --status";
            return Err(RunError::Invalid(problem.into()).into());
        }
        self.open()
    }

    fn open(&self) -> Result<Opened, Error> {
        let default = Some(Path::new(DEFAULT_SUITE))
            .filter(|path| self.repository.is_none() && path.exists());
        let file = self.suite.as_deref().or(default);
        let suite = file
            .map(|file| suites::loader(&Settings::default()).with_repository(true).load(file))
            .transpose()?;
        let location =
            match (&self.repository, &suite) {
                (Some(location), _) => location.clone(),
                (None, Some(suite @ Suite { repository: Some(location), .. })) => {
                    suites::resolve(location, suite, file)?
                }
                _ => return Err(RunError::Invalid(
                    "name the repository with --repository, or a suite that has one with --suite"
                        .into(),
                )
                .into()),
            };
        if !location.to_string_lossy().contains("://") && !location.exists() {
            dq_core::text::refuse_garbled_address(&location.to_string_lossy())?;
            return Err(RunError::input(
                location.display(),
                "there is no repository here; `dq check` makes it when it records a run",
            )
            .into());
        }
        let tables = suite.iter().flat_map(|suite| {
            suite
                .datasets
                .values()
                .chain([&suite.data])
                .flat_map(|table| &table.locations)
                .filter_map(move |location| suites::resolve(location, suite, file).ok())
        });
        let inputs = tables.chain([location.clone()]).collect();
        let zone = self
            .timezone
            .as_deref()
            .map_or(Ok(suite.map_or(Tz::UTC, |suite| suite.timezone)), dq_core::timezone)?;
        let mut query = Query::default();
        (query.name, query.tags) = (self.name.clone(), tag_map(&self.tags)?);
        query.status = self.status.as_deref().map(str::to_lowercase);
        query.since = self
            .since
            .as_deref()
            .map(|text| written_time("--since", text))
            .transpose()?
            .map(|time| instant(time, zone));
        query.until = self.until.as_deref().map(|text| end_of(text, zone)).transpose()?;
        Ok(Opened { repository: open_repository(&location)?, inputs, zone, query })
    }
}

fn end_of(text: &str, zone: Tz) -> Result<DateTime<Utc>> {
    let mut time = written_time("--until", text)?;
    time.local += if time.has_clock { 0 } else { DAY - 1000 };
    Ok(instant(time, zone))
}
