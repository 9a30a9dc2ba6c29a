//! Coercing a query plan, from its tables upwards.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DFSchema, ExprSchema, JoinConstraint, Result};
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::utils::merge_schema;
use datafusion::logical_expr::{
    Expr, Join, LogicalPlan, LogicalPlanBuilder, Operator, Projection, Subquery, Union,
};
use dq_core::text::Spelling;

use super::context::TypeCoercion;
use super::operand::Operand;
use super::set_operations::{is_set_operation_with_all, pair_copies};
use super::spelling::with_spelling;
use super::unify::Usage;

impl TypeCoercion<'_> {
    /// Coerces a query that is nested in this pass's schema.
    pub(crate) fn plan(&self, plan: LogicalPlan) -> Result<LogicalPlan> {
        let outer = [self.outer, &[self.schema]].concat();
        let plan = match plan {
            LogicalPlan::Join(mut join) => {
                join.left = self.shared_plan(join.left)?;
                // A lateral subquery sees the left side.
                let beside = TypeCoercion { schema: join.left.schema(), outer: &outer, ..*self };
                join.right = beside.shared_plan(join.right)?;
                LogicalPlan::Join(join)
            }
            LogicalPlan::Subquery(mut subquery) => {
                self.subquery(&mut subquery)?;
                return Ok(LogicalPlan::Subquery(subquery));
            }
            other => other.map_children(|child| self.plan(child).map(Transformed::yes))?.data,
        };
        let schema = merge_schema(&plan.inputs());
        TypeCoercion { schema: &schema, outer: &outer, ..*self }.plan_node(plan)
    }

    fn shared_plan(&self, plan: Arc<LogicalPlan>) -> Result<Arc<LogicalPlan>> {
        self.plan(Arc::unwrap_or_clone(plan)).map(Arc::new)
    }

    /// Coerces one node, whose inputs have been coerced and make up this pass's schema.
    fn plan_node(&self, plan: LogicalPlan) -> Result<LogicalPlan> {
        if let LogicalPlan::Values(values) = plan {
            return self.values(values.values);
        }
        let names = NamePreserver::new(&plan);
        let makes_columns = matches!(plan, LogicalPlan::Projection(_) | LogicalPlan::Aggregate(_));
        let named = |expr: Expr| {
            let name = names.save(&expr);
            let typed = self.expression(expr)?;
            let typed = if makes_columns { self.keep_spelling(typed)? } else { typed };
            Ok(Transformed::yes(name.restore(typed)))
        };
        let plan = plan.map_expressions(|expr| match expr {
            Expr::GroupingSet(_) => expr.map_children(named),
            _ => named(expr),
        })?;
        match plan.data {
            LogicalPlan::Union(union) => self.union(union),
            LogicalPlan::Join(join) if is_set_operation_with_all(&join) => {
                pair_copies(self.join(join)?)
            }
            LogicalPlan::Join(join) => LogicalPlan::Join(self.join(join)?).recompute_schema(),
            LogicalPlan::Filter(mut filter) => {
                self.read_as_condition(&mut filter.predicate)?;
                LogicalPlan::Filter(filter).recompute_schema()
            }
            LogicalPlan::Sort(sort) => {
                sort.expr.iter().try_for_each(|key| self.refuse_mostly_typed_text(&key.expr))?;
                Ok(LogicalPlan::Sort(sort))
            }
            other => other.recompute_schema(),
        }
    }

    /// The keys of `USING`, `INTERSECT` and `EXCEPT` are pairs, and not yet comparisons.
    fn join(&self, mut join: Join) -> Result<Join> {
        for (left, right) in &mut join.on {
            let key = |expr: &mut Expr, schema| TypeCoercion { schema, ..*self }.take_operand(expr);
            let keys = (key(left, join.left.schema())?, key(right, join.right.schema())?);
            [*left, *right] = self.unify_pair(keys.0, keys.1, Usage::Equality)?;
            if left.try_as_col().is_none() || right.try_as_col().is_none() {
                join.join_constraint = JoinConstraint::On;
            }
        }
        Ok(join)
    }

    fn union(&self, union: Union) -> Result<LogicalPlan> {
        let mut projections = vec![Vec::new(); union.inputs.len()];
        for (position, field) in union.schema.fields().iter().enumerate() {
            let columns = union.inputs.iter().map(|input| column(input.schema(), position));
            let columns = self.unify(columns.collect(), Usage::Choice)?;
            let spelling = spelling_of_union(&union, position);
            for (projection, mut expr) in projections.iter_mut().zip(columns) {
                if let Some(spelling) = &spelling {
                    expr = with_spelling(expr, spelling.clone());
                }
                projection.push(expr.alias(field.name()));
            }
        }
        let inputs = projections.into_iter().zip(union.inputs).map(|(exprs, input)| {
            Ok(Arc::new(LogicalPlan::Projection(Projection::try_new(exprs, input)?)))
        });
        Ok(LogicalPlan::Union(Union::try_new_with_loose_types(inputs.collect::<Result<_>>()?)?))
    }

    fn values(&self, mut rows: Vec<Vec<Expr>>) -> Result<LogicalPlan> {
        for cell in rows.iter_mut().flatten() {
            // DataFusion has cast each cell to a type that it chose too early.
            *cell = self.expression(match std::mem::take(cell) {
                Expr::Cast(cast) => *cast.expr,
                other => other,
            })?;
        }
        for position in 0..rows.first().map_or(0, Vec::len) {
            self.unify_in_place(
                rows.iter_mut().map(|row| &mut row[position]).collect(),
                Usage::Choice,
            )?;
        }
        LogicalPlanBuilder::values(rows)?.build()
    }

    /// Coerces an expression that holds a query, or that refers to an enclosing one.
    pub(super) fn subquery_expression(&self, expr: &mut Expr) -> Result<()> {
        match expr {
            Expr::OuterReferenceColumn(field, column) => {
                let mut scopes = self.outer.iter().rev();
                if let Some(typed) = scopes.find_map(|schema| schema.field_from_column(column).ok())
                {
                    *field = typed.clone();
                }
                Ok(())
            }
            Expr::ScalarSubquery(subquery) => self.subquery(subquery),
            Expr::Exists(exists) => self.subquery(&mut exists.subquery),
            Expr::InSubquery(test) => {
                self.against(&mut test.expr, &mut test.subquery, Usage::Equality)
            }
            Expr::SetComparison(test) => {
                let is_equality = matches!(test.op, Operator::Eq | Operator::NotEq);
                let usage = if is_equality { Usage::Equality } else { Usage::Order };
                self.against(&mut test.expr, &mut test.subquery, usage)
            }
            _ => Ok(()),
        }
    }

    fn subquery(&self, subquery: &mut Subquery) -> Result<()> {
        subquery.subquery = self.shared_plan(subquery.subquery.clone())?;
        subquery.outer_ref_columns = subquery.subquery.all_out_ref_exprs();
        Ok(())
    }

    /// Brings `value` and the one column of `subquery` to one type.
    fn against(&self, value: &mut Expr, subquery: &mut Subquery, usage: Usage) -> Result<()> {
        self.subquery(subquery)?;
        let schema = subquery.subquery.schema();
        if schema.fields().len() != 1 {
            return Ok(());
        }
        let [converted, member] =
            self.unify_pair(self.take_operand(value)?, column(schema, 0), usage)?;
        *value = converted;
        if member.try_as_col().is_none() {
            let projection =
                Projection::try_new(vec![member.alias("member")], subquery.subquery.clone())?;
            subquery.subquery = Arc::new(LogicalPlan::Projection(projection));
        }
        Ok(())
    }
}

/// `None` unless the column is text in all inputs, and has a spelling of its own in some.
fn spelling_of_union(union: &Union, position: usize) -> Option<Spelling> {
    let fields = union.inputs.iter().map(|input| input.schema().field(position));
    let fields = fields.filter(|field| !field.data_type().is_null());
    let spellings = fields.map(|field| field.data_type().is_string().then(|| Spelling::of(field)));
    let mixed = spellings.collect::<Option<Vec<_>>>()?.into_iter().reduce(Spelling::mixed_with);
    mixed.filter(|spelling| *spelling != Spelling::default())
}

fn column(schema: &DFSchema, position: usize) -> Operand {
    let (table, field) = schema.qualified_field(position);
    Operand { expr: Expr::from((table, field)), data_type: field.data_type().clone() }
}
