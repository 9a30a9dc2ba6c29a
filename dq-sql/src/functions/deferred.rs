//! Placeholders for operators and functions, until the types of its operands are known.

use arrow::datatypes::DataType;
use datafusion::common::{DFSchema, Result, internal_err};
use datafusion::logical_expr::planner::{ExprPlanner, PlannerResult, RawBinaryExpr};
use datafusion::logical_expr::{
    ColumnarValue, Expr, Operator, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature,
};
use datafusion::sql::sqlparser::ast::BinaryOperator;

use crate::udf::any_arguments;

/// Functions with no implementation of their own, which coercion replaces by other expressions.
pub(crate) const REWRITTEN_FUNCTIONS: [&str; 17] = [
    "ucase",
    "lcase",
    "startswith",
    "endswith",
    "sign",
    "isnull",
    "isnotnull",
    "locate",
    "mod",
    "len",
    "dq_boolean",
    "dq_distinct",
    "dq_double",
    "dq_integer",
    "dq_literal",
    "dq_halvable",
    "dq_summand",
];

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Deferred {
    name: String,
    /// The operators between its arguments. A function has none.
    pub(crate) operators: Vec<Operator>,
    signature: Signature,
}

impl Deferred {
    pub(crate) fn function(name: &str) -> ScalarUDF {
        Self::of(name, Vec::new())
    }

    pub(crate) fn operators(operators: Vec<Operator>) -> ScalarUDF {
        let name: String = operators.iter().map(Operator::to_string).collect();
        Self::of(&name, operators)
    }

    fn of(name: &str, operators: Vec<Operator>) -> ScalarUDF {
        Self { name: name.to_owned(), operators, signature: any_arguments() }.into()
    }
}

impl ScalarUDFImpl for Deferred {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    /// A type that DataFusion's planner accepts wherever the call may stand.
    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(match self.name.as_str() {
            "dq_double" | "dq_halvable" | "dq_summand" => DataType::Float64,
            "dq_integer" => DataType::Int64,
            "dq_boolean" => DataType::Boolean,
            _ => DataType::Null,
        })
    }

    fn invoke_with_args(&self, _: ScalarFunctionArgs) -> Result<ColumnarValue> {
        internal_err!("`{}` cannot be used in this position", self.name)
    }
}

/// Defers the operators that convert their operands.
#[derive(Debug)]
pub(crate) struct DeferOperators;

impl ExprPlanner for DeferOperators {
    fn plan_binary_op(
        &self,
        raw: RawBinaryExpr,
        _: &DFSchema,
    ) -> Result<PlannerResult<RawBinaryExpr>> {
        let operator = match raw.op {
            BinaryOperator::Plus => Operator::Plus,
            BinaryOperator::Minus => Operator::Minus,
            BinaryOperator::Multiply => Operator::Multiply,
            BinaryOperator::Divide => Operator::Divide,
            BinaryOperator::Modulo => Operator::Modulo,
            BinaryOperator::MyIntegerDivide => Operator::IntegerDivide,
            BinaryOperator::Eq => Operator::Eq,
            BinaryOperator::NotEq => Operator::NotEq,
            BinaryOperator::Lt => Operator::Lt,
            BinaryOperator::LtEq => Operator::LtEq,
            BinaryOperator::Gt => Operator::Gt,
            BinaryOperator::GtEq => Operator::GtEq,
            BinaryOperator::Spaceship => Operator::IsNotDistinctFrom,
            BinaryOperator::StringConcat => Operator::StringConcat,
            _ => return Ok(PlannerResult::Original(raw)),
        };
        let deferred = Deferred::operators(vec![operator]);
        Ok(PlannerResult::Planned(deferred.call(vec![raw.left, raw.right])))
    }

    fn plan_extract(&self, args: Vec<Expr>) -> Result<PlannerResult<Vec<Expr>>> {
        Ok(PlannerResult::Planned(Deferred::function("date_part").call(args)))
    }

    fn plan_substring(&self, args: Vec<Expr>) -> Result<PlannerResult<Vec<Expr>>> {
        Ok(PlannerResult::Planned(Deferred::function("substring").call(args)))
    }

    fn plan_position(&self, args: Vec<Expr>) -> Result<PlannerResult<Vec<Expr>>> {
        Ok(PlannerResult::Planned(Deferred::function("strpos").call(args)))
    }

    fn plan_overlay(&self, args: Vec<Expr>) -> Result<PlannerResult<Vec<Expr>>> {
        Ok(PlannerResult::Planned(Deferred::function("overlay").call(args)))
    }
}
