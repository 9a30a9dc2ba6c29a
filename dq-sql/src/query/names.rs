//! Matching the names in a query to columns, whatever their case.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use datafusion::logical_expr::TableSource;
use datafusion::sql::sqlparser::ast::{self, Expr, Ident, Statement, VisitMut, VisitorMut};
use dq_core::{Error, Result};

use super::table::names_with_capitals;
use crate::syntax;

/// Rewrites `query` for the planner: its names as the `tables` spell them, and each expression as
/// [`syntax::rewrite`] does.
pub(super) fn rewrite(
    query: &mut Statement,
    tables: &[(String, Arc<dyn TableSource>)],
) -> Result<()> {
    let mut names = Names::default();
    _ = query.visit(&mut names);
    let mut rewriter = Rewriter { capitalised: Vec::new(), columns: names.aliases };
    for (name, table) in tables {
        let schema = table.schema();
        names_with_capitals(schema.fields(), &mut rewriter.capitalised, false);
        if names.tables.contains(&name.to_lowercase()) {
            rewriter
                .columns
                .extend(schema.fields().iter().map(|field| field.name().to_lowercase()));
        }
    }
    query.visit(&mut rewriter).break_value().map_or(Ok(()), Err)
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
    /// Each name with capitals, and whether it is a struct's field.
    capitalised: Vec<(String, bool)>,
    /// Every name that could be a column, in lower case.
    columns: HashSet<String>,
}

impl Rewriter {
    fn normalise(&self, name: &mut Ident, may_be_field: bool) {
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
            Expr::Identifier(name) => self.normalise(name, false),
            Expr::CompoundIdentifier(names) => names
                .iter_mut()
                .enumerate()
                .for_each(|(position, name)| self.normalise(name, position > 0)),
            _ => {}
        }
        syntax::refuse_quoted_name(expr, |name| self.columns.contains(&name.to_lowercase()))
            .and_then(|()| syntax::rewrite(expr))
            .map_or_else(ControlFlow::Break, ControlFlow::Continue)
    }
}
