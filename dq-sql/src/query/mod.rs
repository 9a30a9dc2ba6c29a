//! A read-only query that gives one value.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::{DataType, Fields, Int64Type};
use datafusion::common::DFSchema;
use datafusion::common::config::ConfigOptions;
use datafusion::datasource::provider_as_source;
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::context::{SQLOptions, SessionConfig};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::logical_expr::{LogicalPlan, LogicalPlanBuilder};
use datafusion::sql::sqlparser::ast::{self, Expr, Ident, Statement, VisitMut, VisitorMut};
use dq_core::{Error, Query, Result, Source, Tz, Value};

use crate::catalog::Catalog;
use crate::convert::to_text::has_padding;
use crate::errors::{planning, running};
use crate::guards::{self, Guards};
use crate::syntax;
use crate::table::{SourceTable, names_with_capitals};
use crate::typing::Typing;

struct Planned {
    plan: LogicalPlan,
    config: Arc<ConfigOptions>,
    zone: Tz,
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
    let mut rewriter = Rewriter { capitalised: Vec::new(), columns: HashSet::new() };
    let mut names = Names::default();
    _ = query.visit(&mut names);
    for (name, source) in tables {
        let table = provider_as_source(Arc::new(SourceTable::new(source.clone())));
        names_with_capitals(table.schema().fields(), &mut rewriter.capitalised, false);
        if names.tables.contains(&name.to_lowercase()) {
            add_columns(table.schema().fields(), &mut rewriter.columns);
        }
        catalog.tables.push((name.clone(), table));
    }
    rewriter.columns.extend(names.aliases);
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
    let plan = Typing::new(&catalog, &DFSchema::empty()).plan(plan);
    // A second row is enough to show that there are too many.
    let plan = plan
        .and_then(|plan| LogicalPlanBuilder::from(plan).limit(0, Some(2))?.build())
        .map_err(planning)?;
    Ok(Box::new(Planned {
        plan,
        config: catalog.config,
        zone: catalog.environment.timezone,
        memory_limit,
    }))
}

/// The caller's thread may be inside an async runtime, or have too little stack for a long expression.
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

fn add_columns(fields: &Fields, columns: &mut HashSet<String>) {
    columns.extend(fields.iter().map(|field| field.name().to_lowercase()));
}

/// The tables that a query reads and the columns that it names itself, in lower case.
#[derive(Default)]
struct Names {
    tables: HashSet<String>,
    aliases: HashSet<String>,
}

impl Names {
    fn add_aliases(&mut self, table: &ast::TableAlias) {
        self.aliases.extend(table.columns.iter().map(|column| column.name.value.to_lowercase()));
    }
}

impl VisitorMut for Names {
    type Break = ();

    fn pre_visit_relation(&mut self, name: &mut ast::ObjectName) -> ControlFlow<()> {
        let parts = name.0.iter().filter_map(|part| part.as_ident());
        self.tables.extend(parts.map(|part| part.value.to_lowercase()));
        ControlFlow::Continue(())
    }

    fn pre_visit_select(&mut self, select: &mut ast::Select) -> ControlFlow<()> {
        for item in &select.projection {
            if let ast::SelectItem::ExprWithAlias { alias, .. } = item {
                self.aliases.insert(alias.value.to_lowercase());
            }
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_query(&mut self, query: &mut ast::Query) -> ControlFlow<()> {
        query
            .with
            .iter()
            .flat_map(|with| &with.cte_tables)
            .for_each(|named| self.add_aliases(&named.alias));
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, table: &mut ast::TableFactor) -> ControlFlow<()> {
        if let ast::TableFactor::Table { alias: Some(alias), .. }
        | ast::TableFactor::Derived { alias: Some(alias), .. } = table
        {
            self.add_aliases(alias);
        }
        ControlFlow::Continue(())
    }
}

struct Rewriter {
    /// Each with whether it is a struct's field.
    capitalised: Vec<(String, bool)>,
    /// Every name that could be a column, in lower case.
    columns: HashSet<String>,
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
        syntax::refuse_quoted_name(expr, |name| self.columns.contains(&name.to_lowercase()))
            .and_then(|()| syntax::rewrite(expr))
            .map_or_else(ControlFlow::Break, ControlFlow::Continue)
    }
}

impl Planned {
    async fn rows(&self) -> datafusion::common::Result<Vec<arrow::array::RecordBatch>> {
        let runtime = self
            .memory_limit
            .into_iter()
            .fold(RuntimeEnvBuilder::new(), |runtime, limit| runtime.with_memory_limit(limit, 1.0));
        let state = SessionStateBuilder::new()
            .with_config(SessionConfig::from(ConfigOptions::clone(&self.config)))
            .with_runtime_env(runtime.build_arc()?)
            .with_default_features();
        let state = guards::plans::restrain(state, &self.plan)?.build();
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

impl Query for Planned {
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
