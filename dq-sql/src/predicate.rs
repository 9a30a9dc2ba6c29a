//! A SQL expression as a [`Predicate`].

use std::ops::ControlFlow;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, RecordBatch, RecordBatchOptions};
use arrow::datatypes::{DataType, Schema, SchemaRef};
use datafusion::common::DFSchema;
use datafusion::common::tree_node::TreeNode;
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::utils::find_aggregate_exprs;
use datafusion::logical_expr::{Expr as Logical, ExprSchemable, cast};
use datafusion::physical_expr::{PhysicalExpr, create_physical_expr};
use datafusion::sql::planner::PlannerContext;
use datafusion::sql::sqlparser::ast::{Expr, FunctionArguments, Ident, visit_expressions_mut};
use dq_core::schema::{HAS_WRITTEN_FORM, describe};
use dq_core::{ColumnFinder, ColumnRef, Error, Form, Predicate, Result};

use crate::catalog::Catalog;
use crate::coercion::TypeCoercion;
use crate::errors::{planning, running};
use crate::guards::Guards;
use crate::{syntax, written};

/// The suffix for a column's original text, since a predicate may read both that and its values.
const AS_WRITTEN: &str = " (as written)";

struct CompiledPredicate {
    columns: Vec<ColumnRef>,
    /// The schema of just those columns.
    schema: SchemaRef,
    expr: Arc<dyn PhysicalExpr>,
    reads_clock: bool,
}

pub(crate) fn compile(
    mut expr: Expr,
    finder: &ColumnFinder,
    catalog: &Catalog,
) -> Result<Arc<dyn Predicate>> {
    let mut columns = Vec::new();
    if finder.schema().metadata().contains_key(HAS_WRITTEN_FORM) {
        _ = visit_expressions_mut(&mut expr, |expr| {
            if let Some(Expr::Identifier(name)) = written::subject(expr)
                && let Ok(Some(column)) = finder.lookup(&name.value)
                && column.top_level_name().is_some()
                && written::may_differ(&column.to_field())
            {
                *name = add_column(column.written(), &mut columns);
            }
            ControlFlow::<()>::Continue(())
        });
    }
    let visited = visit_expressions_mut(&mut expr, |expr| {
        resolve(expr, finder, &mut columns)
            .and_then(|()| syntax::rewrite(expr))
            .map_or_else(ControlFlow::Break, ControlFlow::Continue)
    });
    visited.break_value().map_or(Ok(()), Err)?;
    let schema = Arc::new(Schema::new(
        columns
            .iter()
            .map(|column| column.to_field().with_name(name_of(column)))
            .collect::<Vec<_>>(),
    ));
    let logical = Arc::new(DFSchema::try_from(schema.clone()).map_err(planning)?);

    let expr = catalog
        .planner()
        .sql_to_expr(expr, &logical, &mut PlannerContext::new())
        .map_err(planning)?;
    if !find_aggregate_exprs([&expr]).is_empty() {
        return Err(Error::Sql("a predicate is about one row and cannot aggregate; use a metric such as `sum`, or `custom_sql`".into()));
    }
    // Random values are refused below, so only the clock can vary without an argument.
    let is_clock = |expr: &Logical| {
        Ok(
            matches!(expr, Logical::ScalarFunction(call) if call.args.is_empty() && call.name() != "pi"),
        )
    };
    let reads_clock = expr.exists(is_clock).map_err(planning)?;
    let expr = TypeCoercion::new(catalog, &logical).expression(expr).map_err(planning)?;
    if expr.is_volatile() {
        return Err(Error::Sql(
            "a predicate must give the same answer each time, so it cannot use random values"
                .into(),
        ));
    }
    let simplifier = catalog.simplifier(logical.clone());
    let expr = simplifier.coerce(expr, &logical).map_err(planning)?;
    let expr = match expr.get_type(&logical).map_err(planning)? {
        DataType::Boolean => expr,
        DataType::Null => cast(expr, DataType::Boolean),
        other => {
            return Err(Error::Sql(format!(
                "a predicate must be true or false, but this one is of type {}",
                describe(&other)
            )));
        }
    };
    let expr = simplifier.simplify(expr).map_err(planning)?;
    let mut properties = ExecutionProps::new();
    properties.mark_start_execution(catalog.config.clone());
    let guards = Guards { properties: &properties, zone: catalog.environment.timezone };
    let expr = guards.apply(expr, &logical, true).map_err(planning)?;
    let expr = create_physical_expr(&expr, &logical, &properties, &Default::default())
        .map_err(planning)?;
    Ok(Arc::new(CompiledPredicate { columns, schema, expr, reads_clock }))
}

/// Resolves a column name in the same way as rules do.
fn resolve(expr: &mut Expr, finder: &ColumnFinder, columns: &mut Vec<ColumnRef>) -> Result<()> {
    let name = match expr {
        Expr::Identifier(name)
            if name.value.ends_with(AS_WRITTEN)
                && columns.iter().any(|column| name_of(column) == name.value) =>
        {
            return Ok(());
        }
        Expr::Identifier(name) => name.value.clone(),
        Expr::CompoundIdentifier(parts) => {
            parts.iter().map(|part| part.value.as_str()).collect::<Vec<_>>().join(".")
        }
        // Such words as `user` are parsed as functions, but here they are more likely columns.
        Expr::Function(function)
            if matches!(function.args, FunctionArguments::None)
                && is_column(finder, &function.to_string()) =>
        {
            function.to_string()
        }
        Expr::Subquery(_) | Expr::InSubquery { .. } | Expr::Exists { .. } => {
            return Err(Error::Sql("a predicate is about one row and cannot hold a query; use `custom_sql` or `referential_integrity`".into()));
        }
        _ => return syntax::refuse_quoted_name(expr, |name| is_column(finder, name)),
    };
    let column = finder.find(&name)?.readable()?;
    *expr = Expr::Identifier(add_column(column, columns));
    Ok(())
}

/// Adds `column` to `columns`, and returns the name that the expression must use for it.
fn add_column(column: ColumnRef, columns: &mut Vec<ColumnRef>) -> Ident {
    let name = Ident::with_quote('`', name_of(&column));
    if !columns.contains(&column) {
        columns.push(column);
    }
    name
}

fn name_of(column: &ColumnRef) -> String {
    let is_written = column.stored_in().1 == Form::Written;
    format!("{}{}", column.name(), if is_written { AS_WRITTEN } else { "" })
}

fn is_column(finder: &ColumnFinder, name: &str) -> bool {
    !matches!(finder.lookup(name), Ok(None))
}

impl Predicate for CompiledPredicate {
    fn columns(&self) -> &[ColumnRef] {
        &self.columns
    }

    fn reads_clock(&self) -> bool {
        self.reads_clock
    }

    fn evaluate(&self, columns: &[ArrayRef], rows: usize) -> Result<BooleanArray> {
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        let batch =
            RecordBatch::try_new_with_options(self.schema.clone(), columns.to_vec(), &options)?;
        let outcomes = self
            .expr
            .evaluate(&batch)
            .and_then(|outcomes| outcomes.into_array(rows))
            .map_err(running)?;
        outcomes
            .as_boolean_opt()
            .cloned()
            .ok_or_else(|| Error::Sql("the predicate did not give true or false".into()))
    }
}
