//! Walking an expression from its columns upwards.

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::{Case, Expr, Operator, binary_expr};

use super::context::TypeCoercion;
use super::flatten::flatten;
use super::operand::Operand;
use super::unify::Usage;
use crate::functions::deferred::Deferred;

impl TypeCoercion<'_> {
    pub(crate) fn expression(&self, expr: Expr) -> Result<Expr> {
        let typed = expr.transform_down_up(
            |expr| Ok(Transformed::yes(flatten(expr))),
            |expr| self.node(expr).map(Transformed::yes),
        )?;
        Ok(typed.data)
    }

    /// Coerces one node, whose children have been coerced.
    fn node(&self, mut expr: Expr) -> Result<Expr> {
        match &mut expr {
            Expr::ScalarFunction(call) => {
                let Some(deferred) = call.func.inner().downcast_ref::<Deferred>() else {
                    return Ok(expr);
                };
                let args = self.operands(std::mem::take(&mut call.args))?;
                return match deferred.operators.as_slice() {
                    [] => self.call(call.func.name(), args),
                    operators => self.chain(operators, args),
                };
            }
            Expr::TryCast(cast) => {
                return self.cast(self.take_operand(&mut cast.expr)?, cast.field.data_type());
            }
            Expr::BinaryExpr(binary) if binary.op.is_logic_operator() => {
                self.read_as_condition(&mut binary.left)?;
                self.read_as_condition(&mut binary.right)?;
            }
            Expr::Not(condition)
            | Expr::IsTrue(condition)
            | Expr::IsFalse(condition)
            | Expr::IsNotTrue(condition)
            | Expr::IsNotFalse(condition) => self.read_as_condition(condition)?,
            Expr::Between(between) => return self.between(between),
            Expr::InList(list) => self.unify_in_place(
                [list.expr.as_mut()].into_iter().chain(&mut list.list).collect(),
                Usage::Equality,
            )?,
            Expr::Like(like) | Expr::SimilarTo(like) => {
                self.refuse_reformatted_number(&like.expr)?;
                *like.expr = self.text(self.take_operand(&mut like.expr)?)?;
                *like.pattern = self.text(self.take_operand(&mut like.pattern)?)?;
            }
            Expr::Case(case) => self.case(case)?,
            Expr::AggregateFunction(aggregate) => self.aggregate(aggregate)?,
            Expr::WindowFunction(window) => self.window(window)?,
            Expr::OuterReferenceColumn(..)
            | Expr::ScalarSubquery(_)
            | Expr::Exists(_)
            | Expr::InSubquery(_)
            | Expr::SetComparison(_) => self.subquery_expression(&mut expr)?,
            _ => {}
        }
        Ok(expr)
    }

    pub(super) fn binary(&self, left: Operand, operator: Operator, right: Operand) -> Result<Expr> {
        let usage = match operator {
            Operator::Lt | Operator::LtEq | Operator::Gt | Operator::GtEq => Usage::Order,
            Operator::Eq
            | Operator::NotEq
            | Operator::IsDistinctFrom
            | Operator::IsNotDistinctFrom => Usage::Equality,
            Operator::StringConcat => {
                return Ok(binary_expr(self.text(left)?, operator, self.text(right)?));
            }
            _ => return self.arithmetic(left, operator, right),
        };
        self.compare(left, operator, right, usage)
    }

    fn case(&self, case: &mut Case) -> Result<()> {
        let (mut tests, mut results): (Vec<_>, Vec<_>) = case
            .when_then_expr
            .iter_mut()
            .map(|(when, then)| (when.as_mut(), then.as_mut()))
            .unzip();
        results.extend(case.else_expr.as_deref_mut());
        self.unify_in_place(results, Usage::Choice)?;
        match case.expr.as_deref_mut() {
            Some(subject) => {
                tests.insert(0, subject);
                self.unify_in_place(tests, Usage::Equality)
            }
            None => tests.into_iter().try_for_each(|test| self.read_as_condition(test)),
        }
    }
}
