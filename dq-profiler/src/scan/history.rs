//! Recording a profile in the repository, and reusing it. Each column is one stored metric.

use std::collections::HashMap;

use dq_analyzers::internal::quote_name;
use dq_core::{Error, Metric, Result};
use dq_repository::{Reuse, Run, Series, StoredMetric};

use super::profiler::Profiler;
use crate::profile::{ColumnProfile, Profile};

impl Profiler {
    pub(super) fn record(&self, profile: &Profile) -> Result<()> {
        let Some((repository, key)) = &self.repository else { return Ok(()) };
        let mut run = Run::new(key.clone());
        run.rows = profile.rows;
        let labels = labels(profile.columns.iter().map(|column| column.name.as_str()));
        for (column, label) in profile.columns.iter().zip(labels) {
            let metric = Metric::estimate(column.to_value());
            let mut stored = StoredMetric::new(self.series(&label), profile.rows, metric);
            stored.settings = self.stored_settings(&column.name);
            run.metrics.push(stored);
        }
        repository.append(&run)
    }

    /// The stored columns that were profiled with the same options, if reuse is wanted.
    pub(super) fn reusable(&self) -> Result<Profile> {
        let run = match &self.repository {
            _ if self.reuse == Reuse::Never => None,
            Some((repository, key)) => repository.load(key)?,
            None => return Err(Error::Invalid("reuse needs a repository".into())),
        };
        let (metrics, columns): (Vec<_>, Vec<_>) = run
            .iter()
            .flat_map(|run| &run.metrics)
            .filter_map(|stored| Some((stored, ColumnProfile::from_value(&stored.metric.value)?)))
            .unzip();
        let labels: Vec<_> = labels(columns.iter().map(|column| column.name.as_str())).collect();
        let mut profile = Profile::default();
        for ((stored, column), label) in metrics.into_iter().zip(columns).zip(labels) {
            if stored.series == self.series(&label)
                && stored.settings == self.stored_settings(&column.name)
            {
                if profile.columns.is_empty() {
                    profile.rows = stored.rows;
                }
                profile.columns.push(column);
            }
        }
        Ok(profile)
    }

    fn series(&self, label: &str) -> Series {
        Series::new(format!("profile({})", quote_name(label)), self.filters.join(" and "))
    }

    /// The options that a column's profile depends on. This text is stored, so it must not change.
    fn stored_settings(&self, column: &str) -> String {
        let zone = self.settings.environment.timezone;
        let predefined =
            self.predefined.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(column));
        let data_type = predefined.map(|(_, data_type)| *data_type).unwrap_or_default();
        let kll = match self.kll {
            Some(kll) => format!("{} {} {}", kll.sketch_size, kll.shrinking_factor, kll.buckets),
            None => String::new(),
        };
        format!("{zone} {} {data_type} {kll}", self.histogram_threshold)
    }
}

pub(super) fn not_stored(what: &str) -> Error {
    Error::Invalid(format!(
        "no {what} with these options is stored under this name, time and tags; check --name, --at and --tag"
    ))
}

/// The keys of columns' states and stored profiles: their `names`, with a number after one
/// that is repeated.
pub(super) fn labels<'a>(names: impl Iterator<Item = &'a str>) -> impl Iterator<Item = String> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    names.map(move |name| match counts.entry(name).and_modify(|count| *count += 1).or_insert(1) {
        1 => name.to_owned(),
        count => format!("{name} #{count}"),
    })
}
