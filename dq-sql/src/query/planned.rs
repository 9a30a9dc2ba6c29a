//! Planning a read-only query, and running it.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch};
use arrow::datatypes::{DataType, Int64Type};
use datafusion::common::DFSchema;
use datafusion::common::config::ConfigOptions;
use datafusion::datasource::provider_as_source;
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::context::{SQLOptions, SessionConfig};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::logical_expr::LogicalPlan;
use datafusion::sql::sqlparser::ast::Statement;
use dq_core::{Error, Result, Source, Tz, Value};
use futures::TryStreamExt;

use super::table::SourceTable;
use super::{names, on_own_thread};
use crate::catalog::Catalog;
use crate::coercion::TypeCoercion;
use crate::convert::has_padding;
use crate::errors::{not_read_only, planning, running};
use crate::guards::{Guards, restrict_optimizer};

pub(crate) struct PlannedQuery {
    pub(super) plan: LogicalPlan,
    config: Arc<ConfigOptions>,
    zone: Tz,
    memory_limit: Option<usize>,
}

pub(crate) fn plan(
    mut query: Statement,
    tables: &[(String, Arc<dyn Source>)],
    mut catalog: Catalog,
    memory_limit: Option<usize>,
) -> Result<PlannedQuery> {
    for (name, source) in tables {
        let table = provider_as_source(Arc::new(SourceTable::new(source.clone())));
        catalog.tables.push((name.clone(), table));
    }
    names::rewrite(&mut query, &catalog.tables)?;
    let plan = catalog.planner().sql_statement_to_plan(query).map_err(planning)?;
    let read_only =
        SQLOptions::new().with_allow_ddl(false).with_allow_dml(false).with_allow_statements(false);
    read_only.verify_plan(&plan).map_err(|_| not_read_only())?;
    let plan = TypeCoercion::new(&catalog, &DFSchema::empty()).plan(plan).map_err(planning)?;
    Ok(PlannedQuery {
        plan,
        config: catalog.config,
        zone: catalog.environment.timezone,
        memory_limit,
    })
}

impl PlannedQuery {
    /// Runs `plan`, which is its own or built on that.
    pub(super) fn each_batch(
        &self,
        plan: &LogicalPlan,
        visit: impl FnMut(RecordBatch) + Send,
    ) -> Result<()> {
        on_own_thread(|| {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .build()
                .map_err(|error| Error::io("start the query", error))?;
            runtime.block_on(self.execute(plan, visit)).map_err(running)
        })
    }

    async fn execute(
        &self,
        plan: &LogicalPlan,
        mut visit: impl FnMut(RecordBatch),
    ) -> datafusion::common::Result<()> {
        let mut runtime = RuntimeEnvBuilder::new();
        if let Some(limit) = self.memory_limit {
            runtime = runtime.with_memory_limit(limit, 1.0);
        }
        let state = SessionStateBuilder::new()
            .with_config(SessionConfig::from(ConfigOptions::clone(&self.config)))
            .with_runtime_env(runtime.build_arc()?)
            .with_default_features();
        let state = restrict_optimizer(state, plan)?.build();
        let guards = Guards { properties: state.execution_props(), zone: self.zone };
        let plan = guards.apply_to_plan(state.optimize(plan)?)?;
        let plan = state.query_planner().create_physical_plan(&plan, &state).await?;
        let mut batches = datafusion::physical_plan::execute_stream(plan, state.task_ctx())?;
        while let Some(batch) = batches.try_next().await? {
            visit(batch);
        }
        Ok(())
    }
}

pub(super) fn value_at(array: &ArrayRef, row: usize) -> Result<Value> {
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
