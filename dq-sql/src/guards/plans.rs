//! Keeping a query's conversions after the filters and joins that guard them.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{DFSchema, Result};
use datafusion::execution::SessionStateBuilder;
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::utils::{conjunction, merge_schema, split_conjunction};
use datafusion::logical_expr::{Case, Expr, Filter, LogicalPlan};
use datafusion::optimizer::push_down_filter::PushDownFilter;
use datafusion::optimizer::{ApplyOrder, Optimizer, OptimizerConfig, OptimizerRule};
use datafusion::physical_optimizer::optimizer::PhysicalOptimizer;

use super::rewrite::Guards;
use crate::convert::parses_text;

/// If the query parses text, removes the optimizer rules that could move a conversion onto rows
/// that the query's own conditions exclude.
pub(crate) fn restrict_optimizer(
    state: SessionStateBuilder,
    plan: &LogicalPlan,
) -> Result<SessionStateBuilder> {
    let mut converts = false;
    plan.apply_with_subqueries(|node| {
        converts |= node.expressions().iter().any(parses_text);
        Ok(TreeNodeRecursion::Continue)
    })?;
    if !converts {
        return Ok(state);
    }
    let logical = Optimizer::new().rules.into_iter().filter_map(|rule| match rule.name() {
        "common_sub_expression_eliminate" => None,
        "push_down_filter" => Some(Arc::new(PushDownGuards) as _),
        _ => Some(rule),
    });
    let mut physical = PhysicalOptimizer::new().rules;
    physical.retain(|rule| {
        !["FilterPushdown", "ProjectionPushdown"].iter().any(|name| rule.name().starts_with(name))
    });
    Ok(state.with_optimizer_rules(logical.collect()).with_physical_optimizer_rules(physical))
}

/// Pushes down the terms of a filter that convert no text, and leaves the others where they are.
#[derive(Debug)]
struct PushDownGuards;

impl OptimizerRule for PushDownGuards {
    fn name(&self) -> &str {
        "push_down_guards"
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        Some(ApplyOrder::TopDown)
    }

    fn rewrite(
        &self,
        plan: LogicalPlan,
        config: &dyn OptimizerConfig,
    ) -> Result<Transformed<LogicalPlan>> {
        let mut terms = Vec::new();
        let mut input = &plan;
        while let LogicalPlan::Filter(filter) = input {
            terms.extend(split_conjunction(&filter.predicate).into_iter().cloned());
            input = &filter.input;
        }
        let (converting, others): (Vec<_>, Vec<_>) = terms.into_iter().partition(parses_text);
        if let Some(converting) = conjunction(converting) {
            let mut guarded = input.clone();
            if let Some(others) = conjunction(others) {
                guarded = LogicalPlan::Filter(Filter::try_new(others, Arc::new(guarded))?);
            }
            let split = LogicalPlan::Filter(Filter::try_new(converting, Arc::new(guarded))?);
            let is_changed = split != plan;
            return Ok(Transformed::new_transformed(split, is_changed));
        }
        match input {
            LogicalPlan::Join(join) if join.filter.as_ref().is_some_and(parses_text) => {
                Ok(Transformed::no(plan))
            }
            _ => PushDownFilter::new().rewrite(plan, config),
        }
    }
}

impl Guards<'_> {
    /// Applies the guards to each expression of an optimized plan.
    pub(crate) fn apply_to_plan(&self, plan: LogicalPlan) -> Result<LogicalPlan> {
        let guarded = plan.transform_up_with_subqueries(|mut node| {
            if let LogicalPlan::Join(join) = &mut node
                && let Some(filter) = &join.filter
            {
                for (left, right) in &mut join.on {
                    guard_key(left, filter, join.left.schema());
                    guard_key(right, filter, join.right.schema());
                }
            }
            let schema = merge_schema(&node.inputs());
            let names = NamePreserver::new(&node);
            let filter = match &node {
                LogicalPlan::Filter(filter) => Some(filter.predicate.clone()),
                LogicalPlan::Join(join) => join.filter.clone(),
                _ => None,
            };
            let named = |expr: Expr| {
                let name = names.save(&expr);
                let is_filter = filter.as_ref() == Some(&expr);
                Ok(Transformed::yes(name.restore(self.apply(expr, &schema, is_filter)?)))
            };
            node.map_expressions(|expr| match expr {
                Expr::GroupingSet(_) => expr.map_children(named),
                _ => named(expr),
            })
        })?;
        Ok(guarded.data)
    }
}

/// A row that fails the terms of a join's `filter` about its own `side` matches nothing, so its key
/// need not be converted.
fn guard_key(key: &mut Expr, filter: &Expr, side: &DFSchema) {
    let is_own = |term: &&Expr| term.column_refs().iter().all(|column| side.has_column(column));
    if parses_text(key)
        && let Some(guard) =
            conjunction(split_conjunction(filter).into_iter().filter(is_own).cloned())
    {
        *key = Expr::Case(Case::new(None, vec![(guard.into(), std::mem::take(key).into())], None));
    }
}
