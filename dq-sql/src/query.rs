//! A read-only query that gives one value.

use std::ops::ControlFlow;
use std::sync::Arc;

use datafusion::common::DFSchema;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::Transformed;
use datafusion::datasource::provider_as_source;
use datafusion::execution::context::{SQLOptions, SessionConfig, SessionContext};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::utils::merge_schema;
use datafusion::logical_expr::{LogicalPlan, LogicalPlanBuilder};
use datafusion::sql::sqlparser::ast::{Expr, Ident, Statement, VisitMut, VisitorMut};
use dq_core::{Error, Query, Result, Source, Tz, Value};

use crate::catalog::Catalog;
use crate::errors::{planning, running};
use crate::table::{SourceTable, names_with_capitals};
use crate::{comparisons, syntax};

struct Planned {
    plan: LogicalPlan,
    config: Arc<ConfigOptions>,
    memory_limit: Option<usize>,
}

pub(crate) fn not_read_only() -> Error {
    Error::Sql(
        "only a SELECT is allowed: a query can read the suite's tables and do nothing else".into(),
    )
}

pub(crate) fn plan(
    mut query: Statement,
    tables: &[(String, Arc<dyn Source>)],
    mut catalog: Catalog,
    memory_limit: Option<usize>,
) -> Result<Box<dyn Query>> {
    let mut rewriter = Rewriter { capitalised: Vec::new() };
    for (name, source) in tables {
        let table = provider_as_source(Arc::new(SourceTable::new(source.clone())));
        names_with_capitals(table.schema().fields(), &mut rewriter.capitalised, false);
        catalog.tables.push((name.clone(), table));
    }
    query.visit(&mut rewriter).break_value().map_or(Ok(()), Err)?;
    let plan = catalog.planner().sql_statement_to_plan(query).map_err(planning)?;
    let read_only =
        SQLOptions::new().with_allow_ddl(false).with_allow_dml(false).with_allow_statements(false);
    read_only.verify_plan(&plan).map_err(|_| not_read_only())?;
    if let columns @ (0 | 2..) = plan.schema().fields().len() {
        return Err(Error::Sql(format!(
            "the query returns {columns} columns, but must return one"
        )));
    }
    let plan = plan.transform_up_with_subqueries(|node| {
        with_comparisons_by_value(node, catalog.environment.timezone)
    });
    // A second row is enough to show that there are too many.
    let plan = plan
        .and_then(|plan| LogicalPlanBuilder::from(plan.data).limit(0, Some(2))?.build())
        .map_err(planning)?;
    Ok(Box::new(Planned { plan, config: catalog.config, memory_limit }))
}

fn with_comparisons_by_value(
    node: LogicalPlan,
    zone: Tz,
) -> datafusion::common::Result<Transformed<LogicalPlan>> {
    let (schema, names): (DFSchema, _) = (merge_schema(&node.inputs()), NamePreserver::new(&node));
    node.map_expressions(|expr| {
        let name = names.save(&expr);
        Ok(comparisons::rewrite(expr, &schema, zone)?.update_data(|expr| name.restore(expr)))
    })
}

struct Rewriter {
    /// Each with whether it is a struct's field.
    capitalised: Vec<(String, bool)>,
}

impl Rewriter {
    fn respell(&self, name: &mut Ident, may_be_field: bool) {
        let lower_case = name.value.to_lowercase();
        let kept = self.capitalised.iter().find(|(known, is_field)| {
            if *is_field {
                may_be_field && known.to_lowercase() == lower_case
            } else {
                *known == name.value
            }
        });
        *name = Ident::with_quote('`', kept.map_or(lower_case, |(known, _)| known.clone()));
    }
}

impl VisitorMut for Rewriter {
    type Break = Error;

    fn pre_visit_ident(&mut self, name: &mut Ident) -> ControlFlow<Error> {
        if !self.capitalised.iter().any(|(known, _)| *known == name.value) {
            name.value = name.value.to_lowercase();
        }
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<Error> {
        match expr {
            Expr::Identifier(name) => self.respell(name, false),
            Expr::CompoundIdentifier(names) => names
                .iter_mut()
                .enumerate()
                .for_each(|(position, name)| self.respell(name, position > 0)),
            _ => {}
        }
        syntax::rewrite(expr).map_or_else(ControlFlow::Break, ControlFlow::Continue)
    }
}

impl Planned {
    async fn rows(&self) -> datafusion::common::Result<Vec<arrow::array::RecordBatch>> {
        let runtime = self
            .memory_limit
            .into_iter()
            .fold(RuntimeEnvBuilder::new(), |runtime, limit| runtime.with_memory_limit(limit, 1.0));
        let context = SessionContext::new_with_config_rt(
            SessionConfig::from(ConfigOptions::clone(&self.config)),
            runtime.build_arc()?,
        );
        context.execute_logical_plan(self.plan.clone()).await?.collect().await
    }
}

impl Query for Planned {
    fn run(&self) -> Result<Value> {
        // On a thread of its own, since the caller's may already be inside an async runtime.
        let run = || {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .build()
                .map_err(|error| Error::io("start the query", error))?;
            runtime.block_on(self.rows()).map_err(running)
        };
        let batches = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new()
                .stack_size(64 << 20)
                .spawn_scoped(scope, run)
                .map_err(|error| Error::io("start the query", error))?;
            thread
                .join()
                .unwrap_or_else(|_| Err(Error::Sql("the SQL engine failed on this query".into())))
        })?;
        let mut rows = batches.iter().flat_map(|batch| {
            (0..batch.num_rows()).map(|row| Value::from_array(batch.column(0), row))
        });
        match (rows.next(), rows.next()) {
            (Some(_), Some(_)) => Err(Error::Sql(
                "the query returns more than one row, but must return one; aggregate them".into(),
            )),
            (Some(value), None) => value,
            (None, _) => Ok(Value::Null),
        }
    }
}
