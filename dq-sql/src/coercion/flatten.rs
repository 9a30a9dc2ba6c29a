//! Making long runs of operators shallow, such as a sum of hundreds of columns.
//!
//! Such a run is parsed as a tree that is as deep as it is long. DataFusion formats the name of every
//! subtree whenever it asks for a type, and asks at every node, which takes cubic time. So arithmetic
//! and `||` become one call, and the terms of `AND` and `OR` become a balanced tree.

use datafusion::logical_expr::utils::split_binary_owned;
use datafusion::logical_expr::{Expr, Operator, binary_expr};

use crate::functions::deferred::Deferred;

/// A run of fewer operators is left as it is, for DataFusion to optimize.
const MIN_RUN: usize = 8;
/// A balanced tree of `AND` or `OR` is always less deep than this.
const MAX_BALANCED_DEPTH: usize = 12;

/// Makes `expr` shallow if it is the end of a long run. Its operands have not been typed yet.
pub(super) fn flatten(mut expr: Expr) -> Expr {
    if let Some(operator) = logic_operator(&expr)
        && left_depth(&expr, operator) > MAX_BALANCED_DEPTH
    {
        return balanced(split_binary_owned(expr, operator), operator);
    }
    let run = std::iter::successors(computation(&expr), |(_, left)| computation(left));
    // The last operator is left out of the call, since the enclosing expression may inspect it.
    if run.take(MIN_RUN).count() == MIN_RUN
        && let Expr::ScalarFunction(last) = &mut expr
    {
        last.args[0] = as_one_call(std::mem::take(&mut last.args[0]));
    }
    expr
}

/// The operator and the left side of arithmetic or `||`.
fn computation(expr: &Expr) -> Option<(Operator, &Expr)> {
    let Expr::ScalarFunction(call) = expr else { return None };
    let [operator] = call.func.inner().downcast_ref::<Deferred>()?.operators[..] else {
        return None;
    };
    let computes = operator.is_numerical_operators()
        || matches!(operator, Operator::IntegerDivide | Operator::StringConcat);
    computes.then(|| (operator, &call.args[0]))
}

fn as_one_call(mut expr: Expr) -> Expr {
    let mut operators = Vec::new();
    let mut operands = Vec::new();
    while let Some((operator, _)) = computation(&expr)
        && let Expr::ScalarFunction(call) = &mut expr
    {
        operators.push(operator);
        operands.push(std::mem::take(&mut call.args[1]));
        expr = std::mem::take(&mut call.args[0]);
    }
    operands.push(expr);
    operators.reverse();
    operands.reverse();
    Deferred::operators(operators).call(operands)
}

fn logic_operator(expr: &Expr) -> Option<Operator> {
    match expr {
        Expr::BinaryExpr(binary) if binary.op.is_logic_operator() => Some(binary.op),
        _ => None,
    }
}

/// The length of the run of `operator` down the left side of `expr`.
fn left_depth(mut expr: &Expr, operator: Operator) -> usize {
    let mut depth = 0;
    while let Expr::BinaryExpr(binary) = expr
        && binary.op == operator
    {
        expr = &binary.left;
        depth += 1;
    }
    depth
}

/// Terms that `operator` joins, in the same order, as a tree of the least depth.
fn balanced(mut terms: Vec<Expr>, operator: Operator) -> Expr {
    if terms.len() <= 1 {
        return terms.pop().unwrap_or_default();
    }
    let later = terms.split_off(terms.len() / 2);
    binary_expr(balanced(terms, operator), operator, balanced(later, operator))
}
