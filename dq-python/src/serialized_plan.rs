//! All that an executor needs to make the driver's plan again.

use std::collections::BTreeMap;

use arrow::datatypes::SchemaRef;
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use chrono::{DateTime, Utc};
use dq_analyzers::{MetricSpec, Plan, Table};
use dq_core::{Error, Result};
use dq_jobs::{Engine, ProfileJob, Runtime};
use dq_sources::{TableOptions, from_projected_batches};
use serde::{Deserialize, Serialize};

use crate::arguments::Call;

/// What an executor's key tables may hold before they spill. Each core has a process of its own.
const MEMORY_LIMIT: usize = 1 << 30;

#[derive(Serialize, Deserialize)]
pub(crate) struct SerializedPlan {
    /// Each table's name, schema and filters.
    tables: Vec<(String, Vec<u8>, Vec<String>)>,
    specs: Vec<MetricSpec>,
    /// The arguments of `profile`, if that is the job.
    profiled: Option<Call>,
    now: DateTime<Utc>,
    timezone: String,
    vars: BTreeMap<String, String>,
    quote_cells: bool,
    fingerprint: u64,
}

fn other_version() -> Error {
    Error::Invalid(format!(
        "the executors have dq {}, and the driver another version; install one on both",
        env!("CARGO_PKG_VERSION")
    ))
}

impl SerializedPlan {
    pub(crate) fn of(plan: &Plan, profiled: Option<Call>) -> Result<Vec<u8>> {
        let table = |(name, table): &(String, Table)| {
            let schema =
                StreamWriter::try_new(Vec::new(), &table.source().schema())?.into_inner()?;
            Ok((name.clone(), schema, table.filters().map(str::to_owned).collect()))
        };
        let (settings, environment) = (plan.settings(), &plan.settings().environment);
        let serialized = Self {
            tables: plan.tables().iter().map(table).collect::<Result<_>>()?,
            specs: plan.specs().cloned().collect(),
            profiled,
            now: environment.now,
            timezone: environment.timezone.name().to_owned(),
            vars: environment.vars.clone(),
            quote_cells: settings.quote_cells,
            fingerprint: plan.fingerprint(),
        };
        postcard::to_stdvec(&(env!("CARGO_PKG_VERSION"), serialized))
            .map_err(|error| Error::State(error.to_string()))
    }

    pub(crate) fn plan(bytes: &[u8]) -> Result<Plan> {
        let (_, serialized): (&str, Self) = postcard::from_bytes(bytes)
            .ok()
            .filter(|(version, _)| *version == env!("CARGO_PKG_VERSION"))
            .ok_or_else(other_version)?;
        let mut engine = Engine::default();
        engine.memory_limit = Some(MEMORY_LIMIT);
        let mut settings = Runtime::for_job(&engine).settings(&engine);
        (settings.registry, settings.quote_cells) =
            (dq_checks::registry(settings.registry), serialized.quote_cells);
        let environment = &mut settings.environment;
        (environment.now, environment.timezone, environment.vars) =
            (serialized.now, dq_core::timezone(&serialized.timezone)?, serialized.vars);

        let mut tables = serialized.tables.into_iter().map(|(name, schema, filters)| {
            let schema: SchemaRef = StreamReader::try_new(schema.as_slice(), None)?.schema();
            let table = Table::new(
                from_projected_batches(schema, &[], Vec::new(), &TableOptions::default())?,
                None,
                &settings,
            )?;
            Ok::<_, Error>((
                name,
                filters
                    .iter()
                    .try_fold(table, |table, sql| table.filtered(Some(sql), &settings))?,
            ))
        });
        let mut plan = Plan::new(tables.next().ok_or_else(other_version)??.1, settings.clone());
        tables.try_for_each(|table| table.map(|(name, table)| plan.add_dataset(name, table)))?;
        serialized.specs.iter().try_for_each(|spec| plan.add(spec).map(drop))?;
        if let Some(call) = serialized.profiled {
            call.job::<ProfileJob>()
                .map_err(|_| other_version())?
                .profiler(settings.clone())?
                .add_to(&mut plan)?;
        }
        if plan.fingerprint() == serialized.fingerprint { Ok(plan) } else { Err(other_version()) }
    }
}
