//! A read-only query that gives one value.

mod names;
mod table;

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::{DataType, Int64Type};
use datafusion::common::DFSchema;
use datafusion::common::config::ConfigOptions;
use datafusion::datasource::provider_as_source;
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::context::{SQLOptions, SessionConfig};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::logical_expr::{LogicalPlan, LogicalPlanBuilder};
use datafusion::sql::sqlparser::ast::Statement;
use dq_core::{Error, Query, Result, Source, Tz, Value};

use self::table::SourceTable;
use crate::catalog::Catalog;
use crate::coercion::TypeCoercion;
use crate::convert::has_padding;
use crate::errors::{not_read_only, planning, running};
use crate::guards::{Guards, restrict_optimizer};

struct PlannedQuery {
    plan: LogicalPlan,
    config: Arc<ConfigOptions>,
    zone: Tz,
    memory_limit: Option<usize>,
}

pub(crate) fn plan(
    mut query: Statement,
    tables: &[(String, Arc<dyn Source>)],
    mut catalog: Catalog,
    memory_limit: Option<usize>,
) -> Result<Box<dyn Query>> {
    for (name, source) in tables {
        let table = provider_as_source(Arc::new(SourceTable::new(source.clone())));
        catalog.tables.push((name.clone(), table));
    }
    names::rewrite(&mut query, &catalog.tables)?;
    let plan = catalog.planner().sql_statement_to_plan(query).map_err(planning)?;
    let read_only =
        SQLOptions::new().with_allow_ddl(false).with_allow_dml(false).with_allow_statements(false);
    read_only.verify_plan(&plan).map_err(|_| not_read_only())?;
    if let columns @ (0 | 2..) = plan.schema().fields().len() {
        return Err(Error::Sql(format!(
            "the query returns {columns} columns, but must return one"
        )));
    }
    let plan = TypeCoercion::new(&catalog, &DFSchema::empty()).plan(plan);
    // A second row is enough to show that there are too many.
    let plan = plan
        .and_then(|plan| LogicalPlanBuilder::from(plan).limit(0, Some(2))?.build())
        .map_err(planning)?;
    Ok(Box::new(PlannedQuery {
        plan,
        config: catalog.config,
        zone: catalog.environment.timezone,
        memory_limit,
    }))
}

/// Runs `work` on a new thread, since the caller's may be inside an async runtime or have too
/// little stack for a long expression.
pub(crate) fn on_own_thread<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(64 << 20)
            .spawn_scoped(scope, work)
            .map_err(|error| Error::io("start the query", error))?;
        thread
            .join()
            .unwrap_or_else(|_| Err(Error::Sql("the SQL engine failed on this query".into())))
    })
}

impl PlannedQuery {
    async fn rows(&self) -> datafusion::common::Result<Vec<arrow::array::RecordBatch>> {
        let mut runtime = RuntimeEnvBuilder::new();
        if let Some(limit) = self.memory_limit {
            runtime = runtime.with_memory_limit(limit, 1.0);
        }
        let state = SessionStateBuilder::new()
            .with_config(SessionConfig::from(ConfigOptions::clone(&self.config)))
            .with_runtime_env(runtime.build_arc()?)
            .with_default_features();
        let state = restrict_optimizer(state, &self.plan)?.build();
        let guards = Guards { properties: state.execution_props(), zone: self.zone };
        let plan = guards.apply_to_plan(state.optimize(&self.plan)?)?;
        let plan = state.query_planner().create_physical_plan(&plan, &state).await?;
        datafusion::physical_plan::collect(plan, state.task_ctx()).await
    }
}

fn value_at(array: &ArrayRef, row: usize) -> Result<Value> {
    Ok(match (array.data_type(), Value::from_array(array, row)?) {
        (_, Value::Null) => Value::Null,
        (DataType::Duration(unit), _) => {
            let ticks = arrow::compute::cast(array, &DataType::Int64)?;
            let ticks = ticks.as_primitive::<Int64Type>().value(row);
            Value::Duration(i128::from(ticks) * Value::nanoseconds_in(*unit))
        }
        (data_type, Value::Decimal(number)) if has_padding(data_type) => {
            Value::exact(number.normalized())
        }
        (_, value) => value,
    })
}

impl Query for PlannedQuery {
    fn run(&self) -> Result<Value> {
        let run = || {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .build()
                .map_err(|error| Error::io("start the query", error))?;
            runtime.block_on(self.rows()).map_err(running)
        };
        let batches = on_own_thread(run)?;
        let mut rows = batches
            .iter()
            .flat_map(|batch| (0..batch.num_rows()).map(|row| value_at(batch.column(0), row)));
        match (rows.next(), rows.next()) {
            (Some(_), Some(_)) => Err(Error::Sql(
                "the query returns more than one row, but must return one; aggregate them".into(),
            )),
            (Some(value), None) => value,
            (None, _) => Ok(Value::Null),
        }
    }
}
