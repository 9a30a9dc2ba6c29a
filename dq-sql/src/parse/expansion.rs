//! Limits on what SQL grows to when it is planned. DataFusion copies the subject of `BETWEEN`, the
//! arguments of `coalesce` and the queries of `WITH`, so nesting them doubles the plan at each level.

use std::collections::HashMap;
use std::ops::ControlFlow;

use datafusion::sql::sqlparser::ast::{
    Expr, Function, FunctionArg, FunctionArgExpr, FunctionArguments, ObjectName, Query, Visit,
    Visitor,
};
use dq_core::names::grouped;
use dq_core::{Error, Result};

/// Any SQL may expand to this many terms.
const MAX_TERMS: u64 = 20_000;
/// Longer SQL may expand to this many times its written size.
const MAX_GROWTH: u64 = 10;
/// Tables and subqueries, with those of a `WITH` counted at each use.
const MAX_TABLES: u64 = 1000;

pub(super) fn check(sql: &impl Visit) -> Result<()> {
    let mut terms = Terms::default();
    let mut tables = Tables::default();
    _ = sql.visit(&mut terms);
    if terms.expanded > MAX_TERMS.max(MAX_GROWTH * terms.written) {
        return Err(Error::Limit(format!(
            "the SQL expands to more than the limit of {} terms, since BETWEEN, coalesce, nvl and nullif repeat what is inside them; nest fewer of them",
            grouped(MAX_TERMS)
        )));
    }
    if sql.visit(&mut tables).is_break() {
        return Err(Error::Limit(format!(
            "a query may read at most {} tables and subqueries, with those of a WITH counted at each use",
            grouped(MAX_TABLES)
        )));
    }
    Ok(())
}

#[derive(Default)]
struct Terms {
    written: u64,
    expanded: u64,
    /// For each open expression, how often it occurs in the plan.
    copies: Vec<u64>,
    /// Expressions that their parent repeats, last to be visited first.
    repeated: Vec<*const Expr>,
}

/// The parts of `expr` that are planned twice.
fn repeated_in(expr: &Expr) -> Vec<&Expr> {
    let is_coalesce = |name: &ObjectName| {
        matches!(plain(name).as_str(), "coalesce" | "nvl" | "ifnull" | "nullif")
    };
    match expr {
        Expr::Between { expr, .. } => vec![expr],
        // `avg` is a sum over a count, and the others test a value before they use it.
        Expr::Function(function)
            if matches!(plain(&function.name).as_str(), "avg" | "mean" | "count") =>
        {
            arguments(function).collect()
        }
        Expr::Function(function)
            if matches!(plain(&function.name).as_str(), "left" | "right" | "lpad" | "rpad") =>
        {
            arguments(function).skip(1).take(1).collect()
        }
        Expr::Function(function) if is_coalesce(&function.name) => {
            let mut tested: Vec<_> = arguments(function).collect();
            tested.pop();
            tested
        }
        _ => Vec::new(),
    }
}

fn arguments(function: &Function) -> impl Iterator<Item = &Expr> {
    let list = match &function.args {
        FunctionArguments::List(list) => list.args.as_slice(),
        _ => &[],
    };
    list.iter().filter_map(|arg| match arg {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(expr),
        _ => None,
    })
}

fn plain(name: &ObjectName) -> String {
    let last = name.0.last().and_then(|part| part.as_ident());
    last.map(|name| name.value.to_lowercase()).unwrap_or_default()
}

impl Visitor for Terms {
    type Break = ();

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
        let is_repeated = self.repeated.pop_if(|next| std::ptr::eq(*next, expr)).is_some();
        let copies = self.copies.last().unwrap_or(&1).saturating_mul(1 + u64::from(is_repeated));
        self.copies.push(copies);
        self.written += 1;
        self.expanded = self.expanded.saturating_add(copies);
        self.repeated.extend(repeated_in(expr).into_iter().rev().map(std::ptr::from_ref));
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, _: &Expr) -> ControlFlow<()> {
        self.copies.pop();
        ControlFlow::Continue(())
    }
}

#[derive(Default)]
struct Tables {
    /// For each open query, the number of tables that it has read so far, plus one for itself.
    open: Vec<u64>,
    /// The name that a `WITH` gives each of its queries.
    names: HashMap<*const Query, String>,
    by_name: HashMap<String, u64>,
}

impl Tables {
    fn add(&mut self, tables: u64) -> ControlFlow<()> {
        let Some(total) = self.open.last_mut() else { return ControlFlow::Continue(()) };
        *total += tables;
        if *total > MAX_TABLES { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl Visitor for Tables {
    type Break = ();

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        for named in query.with.iter().flat_map(|with| &with.cte_tables) {
            self.names
                .insert(std::ptr::from_ref(&*named.query), named.alias.name.value.to_lowercase());
        }
        self.open.push(1);
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        let tables = self.open.pop().unwrap_or(0);
        let Some(name) = self.names.remove(&std::ptr::from_ref(query)) else {
            return self.add(tables);
        };
        // An inner `WITH` may use a name again.
        let max = self.by_name.entry(name).or_default();
        *max = tables.max(*max);
        self.add(1)
    }

    fn pre_visit_relation(&mut self, name: &ObjectName) -> ControlFlow<()> {
        self.add(self.by_name.get(&plain(name)).copied().unwrap_or(1))
    }
}
