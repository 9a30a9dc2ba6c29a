//! Profiling a table in one pass.

mod column;
mod numbers;
mod shape;
mod text;

use std::collections::HashMap;
use std::io::Write;
use std::sync::Arc;

use arrow::datatypes::Schema;
use dq_analyzers::states::SketchQuantiles;
use dq_analyzers::{BesideFloats, Plan, Settings, States, quote_name};
use dq_core::names::{counted, grouped};
use dq_core::{ColumnRef, Error, Metric, Result, Source};
use dq_repository::{Incremental, Repository, Reuse, Run, RunKey, Scanned, Series, StoredMetric};
use rayon::prelude::*;

use self::column::Planned;
use crate::{ColumnProfile, ColumnType, Profile};

const MOST_IN_HISTOGRAM: usize = 100_000;

/// The quantile sketch, and the buckets to make of it. The defaults are Deequ's.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct KllOptions {
    /// The items on the sketch's top level, from 8 to 1,048,576. Default: 2048.
    pub sketch_size: usize,
    /// Each level's size over that of the one above, between 0 and 1. Default: 0.64.
    pub shrinking_factor: f64,
    /// From 1 to 1000. Default: 100.
    pub buckets: usize,
}

impl Default for KllOptions {
    fn default() -> Self {
        Self { sketch_size: 2048, shrinking_factor: 0.64, buckets: 100 }
    }
}

impl KllOptions {
    /// The values that `sketch_size` can have.
    pub const SKETCH_SIZES: std::ops::RangeInclusive<usize> = 8..=1 << 20;
    /// The values that `buckets` can have.
    pub const BUCKET_COUNTS: std::ops::RangeInclusive<usize> = 1..=1000;

    fn sketch(self) -> SketchQuantiles {
        SketchQuantiles::new(self.sketch_size, self.shrinking_factor)
    }
}

/// How to profile a table.
#[derive(Clone)]
pub struct Profiler {
    pub(crate) settings: Settings,
    pub(crate) filters: Vec<String>,
    columns: Vec<String>,
    histogram_threshold: usize,
    kll: Option<KllOptions>,
    predefined: Vec<(String, ColumnType)>,
    incremental: Incremental,
    repository: Option<(Arc<dyn Repository>, RunKey)>,
    reuse: Reuse,
}

/// A finished profile, which can still be stored.
pub struct Profiled {
    profile: Profile,
    profiler: Profiler,
    /// Absent if any column was reused.
    scan: Option<(Plan, States)>,
}

impl Profiler {
    /// The greatest [`histogram_threshold`](Self::histogram_threshold).
    pub const MAX_HISTOGRAM_THRESHOLD: usize = MOST_IN_HISTOGRAM;

    /// Profiles every column, with a histogram of up to 120 values.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            filters: Vec::new(),
            columns: Vec::new(),
            histogram_threshold: 120,
            kll: None,
            predefined: Vec::new(),
            incremental: Incremental::default(),
            repository: None,
            reuse: Reuse::Never,
        }
    }

    /// Profiles only these columns.
    pub fn columns(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: columns.into_iter().map(Into::into).collect(), ..self }
    }

    /// Profiles only the rows for which `sql` is true.
    pub fn filter(mut self, sql: impl Into<String>) -> Self {
        self.filters.push(sql.into());
        self
    }

    /// The most different values that a column may have and get an exact histogram.
    pub fn histogram_threshold(self, histogram_threshold: usize) -> Self {
        Self { histogram_threshold, ..self }
    }

    /// Adds buckets and percentiles to numbers.
    pub fn kll(self, options: KllOptions) -> Self {
        Self { kll: Some(options), ..self }
    }

    /// Takes a text column to hold `data_type`, with no detection. Values that do not fit are misfits.
    pub fn predefined(mut self, column: impl Into<String>, data_type: ColumnType) -> Self {
        self.predefined.push((column.into(), data_type));
        self
    }

    /// Builds on stored states or a cache.
    pub fn incremental(self, incremental: Incremental) -> Self {
        Self { incremental, ..self }
    }

    /// Where [`Profiled::record`] stores the profile, and where it is reused from.
    pub fn repository(self, repository: Arc<dyn Repository>, key: RunKey) -> Self {
        Self { repository: Some((repository, key)), ..self }
    }

    /// Whether to take columns from the profile that is stored under the key. Default: never.
    pub fn reuse(self, reuse: Reuse) -> Self {
        Self { reuse, ..self }
    }

    /// Reads `source` once.
    pub fn run(self, source: Arc<dyn Source>) -> Result<Profiled> {
        self.check_options()?;
        match self.attempt(&source) {
            // What fails on types that were guessed may work on the real ones.
            Err(Error::Provisional | Error::Sql(_) | Error::Column { .. } | Error::Data { .. })
                if source.is_provisional() =>
            {
                self.attempt(&source.settled()?.unwrap_or(source))
            }
            outcome => outcome,
        }
    }

    /// The profile of stored states alone or, without any, the one that is stored under the key.
    pub fn run_without_data(self) -> Result<Profiled> {
        if self.incremental.has_states() {
            let source = self.incremental.table()?;
            return self.run(source);
        }
        let (rows, mut stored) = self.stored()?;
        if stored.is_empty() {
            return Err(self.not_stored("profile"));
        }
        if !self.columns.is_empty() {
            let find = |name: &String| stored.iter().find(|column| column.name == *name).cloned();
            let unknown = |name: &String| {
                Error::unknown("stored column", name, stored.iter().map(|column| &column.name))
            };
            stored = self
                .columns
                .iter()
                .map(|name| find(name).ok_or_else(|| unknown(name)))
                .collect::<Result<_>>()?;
        }
        Ok(Profiled {
            profile: Profile { rows, columns: stored, notes: Vec::new() },
            profiler: self,
            scan: None,
        })
    }

    fn check_options(&self) -> Result<()> {
        let kll = self.kll.unwrap_or_default();
        Err(Error::Invalid(match () {
            _ if self.histogram_threshold > MOST_IN_HISTOGRAM => {
                format!("the histogram threshold may be at most {MOST_IN_HISTOGRAM}")
            }
            _ if !(8..=1 << 20).contains(&kll.sketch_size) => {
                "the sketch size must be from 8 to 1048576".into()
            }
            _ if !(kll.shrinking_factor > 0.0 && kll.shrinking_factor < 1.0) => {
                "the shrinking factor must be between 0 and 1".into()
            }
            _ if !(1..=1000).contains(&kll.buckets) => {
                "the number of buckets must be from 1 to 1000".into()
            }
            _ => return Ok(()),
        }))
    }

    /// The columns to profile, and the types that are predefined by name.
    fn chosen(&self, schema: &Schema) -> Result<(Vec<ColumnRef>, HashMap<String, ColumnType>)> {
        let columns = match self.columns.is_empty() {
            true => (0..schema.fields().len()).map(|index| ColumnRef::at(schema, index)).collect(),
            false => self
                .columns
                .iter()
                .map(|name| ColumnRef::find(schema, name))
                .collect::<Result<Vec<_>>>()?,
        };
        let given = self.predefined.iter().map(|(name, data_type)| {
            Ok((ColumnRef::find(schema, name)?.name().to_owned(), *data_type))
        });
        let given = given.collect::<Result<HashMap<_, _>>>()?;

        Ok((columns, given))
    }

    /// Asks `plan` for the states that a run would, so that a cluster's workers can fold them.
    pub fn add_to(&self, plan: &mut Plan) -> Result<()> {
        let (columns, given) = self.chosen(&plan.table().schema())?;
        for (column, label) in columns.iter().zip(labels(columns.iter().map(ColumnRef::name))) {
            Planned::new(plan, &column.renamed(label), self, given.get(column.name()).copied());
        }
        Ok(())
    }

    fn attempt(&self, source: &Arc<dyn Source>) -> Result<Profiled> {
        let table =
            self.incremental.joined(source.clone(), BesideFloats::Floats, &self.settings)?;
        let table = self
            .filters
            .iter()
            .try_fold(table, |table, sql| table.filtered(Some(sql), &self.settings))?;
        let (schema, mut plan) = (table.schema(), Plan::new(table, self.settings.clone()));
        let (columns, given) = self.chosen(&schema)?;
        let (mut rows, stored) = self.stored()?;
        let stored: HashMap<_, _> =
            labels(stored.iter().map(|column| column.name.as_str())).zip(&stored).collect();
        let mut plan_column = |(column, label): (&ColumnRef, String)| match stored.get(&label) {
            Some(stored) => Ok(Err(*stored)),
            None if self.reuse == Reuse::Required => {
                Err(self.not_stored(&format!("profile of `{}`", column.name())))
            }
            None => {
                let given = given.get(column.name()).copied();
                Ok(Ok(Planned::new(&mut plan, &column.renamed(label), self, given)))
            }
        };
        let labelled = columns.iter().zip(labels(columns.iter().map(ColumnRef::name)));
        let planned = labelled.map(&mut plan_column).collect::<Result<Vec<_>>>()?;
        let reused = planned.iter().filter(|column| column.is_err()).count();
        let (mut states, mut notes) = (plan.empty_states(), Vec::new());
        if reused == 0 || reused < planned.len() {
            Scanned { states, notes, .. } = self.incremental.scan(&plan)?;
            rows = plan.rows(&states)?;
        }
        notes.extend((reused > 0).then(|| {
            format!(
                "reused {} of {}",
                grouped(reused as u64),
                counted(planned.len() as u64, "column")
            )
        }));
        notes.extend((states.rejected() > 0).then(|| {
            format!("left out {} that could not be read", counted(states.rejected(), "row"))
        }));

        let profile = |column: &Result<Planned, &ColumnProfile>| {
            column.as_ref().map_or_else(
                |stored| Ok((*stored).clone()),
                |planned| planned.profile(&states, self),
            )
        };
        let mut profiles: Vec<ColumnProfile> = planned
            .par_iter()
            .map(profile)
            .collect::<Vec<_>>()
            .into_iter()
            .collect::<Result<_>>()?;
        for (profile, column) in profiles.iter_mut().zip(&columns) {
            column.name().clone_into(&mut profile.name);
        }
        let profile = Profile { rows, columns: profiles, notes: [source.notes(), notes].concat() };
        Ok(Profiled {
            profile,
            profiler: self.clone(),
            scan: (reused == 0).then_some((plan, states)),
        })
    }

    /// A column's profile as the repository has it, with all that it rests on.
    fn storable(&self, column: &ColumnProfile, label: &str, rows: u64) -> StoredMetric {
        let series =
            Series::new(format!("profile({})", quote_name(label)), self.filters.join(" and "));
        let given =
            self.predefined.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(&column.name));
        let kll = self
            .kll
            .map(|kll| format!("{} {} {}", kll.sketch_size, kll.shrinking_factor, kll.buckets));
        let mut stored = StoredMetric::new(series, rows, Metric::estimate(column.to_value()));
        let (zone, given) = (
            self.settings.environment.timezone,
            given.map(|(_, given)| *given).unwrap_or_default(),
        );
        stored.settings =
            format!("{zone} {} {given} {}", self.histogram_threshold, kll.unwrap_or_default());
        stored
    }

    /// The rows and the columns that may be reused.
    fn stored(&self) -> Result<(u64, Vec<ColumnProfile>)> {
        let run = match &self.repository {
            _ if self.reuse == Reuse::Never => None,
            Some((repository, key)) => repository.load(key)?,
            None => return Err(Error::Invalid("reuse needs a repository".into())),
        };
        let found: Vec<_> = run
            .iter()
            .flat_map(|run| &run.metrics)
            .filter_map(|stored| Some((stored, ColumnProfile::from_value(&stored.metric.value)?)))
            .collect();
        let labels = labels(found.iter().map(|(_, column)| column.name.as_str()));
        let usable = found.iter().zip(labels).filter_map(|((stored, column), label)| {
            let wanted = self.storable(column, &label, stored.rows);
            ((&wanted.series, &wanted.settings) == (&stored.series, &stored.settings))
                .then(|| (stored.rows, column.clone()))
        });
        let (rows, columns): (Vec<_>, _) = usable.unzip();
        Ok((rows.first().copied().unwrap_or(0), columns))
    }

    fn not_stored(&self, what: &str) -> Error {
        Error::Invalid(format!(
            "no {what} with these options is stored under this name, time and tags; check --name, --at and --tag"
        ))
    }
}

/// What the states and the stored profiles of columns go by: their `names`, with a number after one
/// that is repeated.
fn labels<'a>(names: impl Iterator<Item = &'a str>) -> impl Iterator<Item = String> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    names.map(move |name| match counts.entry(name).and_modify(|count| *count += 1).or_insert(1) {
        1 => name.to_owned(),
        count => format!("{name} #{count}"),
    })
}

impl Profiled {
    /// The profile.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// The profile alone.
    pub fn into_profile(self) -> Profile {
        self.profile
    }

    /// Stores the profile in the repository, if there is one, beside whatever else its key has.
    pub fn record(&self) -> Result<()> {
        let Some((repository, key)) = &self.profiler.repository else { return Ok(()) };
        let mut run = Run::new(key.clone());
        run.rows = self.profile.rows;
        let columns = &self.profile.columns;
        let labelled = columns.iter().zip(labels(columns.iter().map(|it| it.name.as_str())));
        run.metrics = labelled
            .map(|(column, label)| self.profiler.storable(column, &label, run.rows))
            .collect();
        repository.append(&run)
    }

    /// Writes the states, those that were merged included, as a [`StateFile`](dq_repository::StateFile).
    pub fn save_states(&self, to: &mut dyn Write) -> Result<()> {
        let (plan, states) = self
            .scan
            .as_ref()
            .ok_or_else(|| Error::Invalid("a profile that is reused has no states".into()))?;
        self.profiler.incremental.save(plan, states, to)
    }
}
