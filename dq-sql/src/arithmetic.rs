//! Arithmetic as it is planned: true division, null for a zero divisor, and integers that never wrap.

use arrow::datatypes::DataType;
use datafusion::common::{DFSchema, Result};
use datafusion::functions::core::expr_fn::nullif;
use datafusion::logical_expr::planner::{ExprPlanner, PlannerResult, RawBinaryExpr};
use datafusion::logical_expr::{Expr, ExprSchemable, Operator, binary_expr, cast, lit, try_cast};
use datafusion::sql::sqlparser::ast::BinaryOperator;

use crate::comparisons::as_float;
use crate::functions::numbers::checked;

#[derive(Debug)]
pub(crate) struct Arithmetic;

pub(crate) fn is_text(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View)
}

impl ExprPlanner for Arithmetic {
    fn plan_binary_op(
        &self,
        raw: RawBinaryExpr,
        schema: &DFSchema,
    ) -> Result<PlannerResult<RawBinaryExpr>> {
        let operator = match raw.op {
            BinaryOperator::Plus => Operator::Plus,
            BinaryOperator::Minus => Operator::Minus,
            BinaryOperator::Multiply => Operator::Multiply,
            BinaryOperator::Divide => Operator::Divide,
            BinaryOperator::Modulo => Operator::Modulo,
            BinaryOperator::MyIntegerDivide => Operator::IntegerDivide,
            _ => return Ok(PlannerResult::Original(raw)),
        };
        // An alias in HAVING or ORDER BY has no type yet. Dividing does not need one.
        let types = match [&raw.left, &raw.right].map(|side| side.get_type(schema)) {
            [Ok(left), Ok(right)] => [left, right],
            _ if operator == Operator::Divide => [DataType::Float64, DataType::Float64],
            _ => return Ok(PlannerResult::Original(raw)),
        };
        if !types.iter().all(|side| side.is_numeric() || side.is_null() || is_text(side)) {
            return Ok(PlannerResult::Original(raw));
        }
        let are_integers = types.iter().all(|side| side.is_integer() && *side != DataType::UInt64);
        let are_exact = types.iter().all(|side| side.is_integer() || side.is_decimal());
        let widened = |side: Expr, data_type: &DataType| match data_type {
            _ if operator == Operator::Divide || !are_exact => as_float(side),
            _ if are_integers => cast(side, DataType::Int64),
            integer if integer.is_integer() => cast(side, DataType::Decimal128(20, 0)),
            _ => side,
        };
        let (left, right) = (widened(raw.left, &types[0]), widened(raw.right, &types[1]));
        let divisor = |right: Expr| nullif(right, lit(0));
        Ok(PlannerResult::Planned(match operator {
            Operator::Divide | Operator::Modulo => binary_expr(left, operator, divisor(right)),
            Operator::IntegerDivide => try_cast(left / divisor(right), DataType::Int64),
            _ if are_integers => checked(operator).call(vec![left, right]),
            _ => binary_expr(left, operator, right),
        }))
    }
}
