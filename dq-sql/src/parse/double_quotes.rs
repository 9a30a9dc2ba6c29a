//! Refusing ambiguous double quotes. They mean text here and a column in other dialects, so a
//! misspelt column name must not be taken for text.

use std::collections::HashSet;
use std::ops::ControlFlow;

use datafusion::sql::sqlparser::ast::{
    Expr, FunctionArg, FunctionArgExpr, FunctionArguments, Value, ValueWithSpan, Visit,
    visit_expressions,
};
use dq_core::names::excerpt;
use dq_core::{Error, Result};

/// Refuses double-quoted text unless another operand of its expression reads a column.
pub(super) fn check(sql: &impl Visit) -> Result<()> {
    let mut allowed: HashSet<*const Expr> = HashSet::new();
    // An expression is visited before its operands.
    let visited = visit_expressions(sql, |expr| {
        if let Some(text) = double_quoted(expr)
            && !allowed.contains(&std::ptr::from_ref(expr))
        {
            let text = excerpt(text);
            return ControlFlow::Break(Error::Sql(format!(
                "\"{text}\" could be a column or text; write a column in backticks, as `{text}`, and text in single quotes"
            )));
        }
        let operands: Vec<_> = operands(expr).into_iter().map(without_brackets).collect();
        if operands.iter().any(|operand| double_quoted(operand).is_some())
            && (matches!(expr, Expr::Interval(_)) || operands.iter().copied().any(reads_column))
        {
            allowed.extend(operands.into_iter().map(std::ptr::from_ref));
        }
        ControlFlow::Continue(())
    });
    visited.break_value().map_or(Ok(()), Err)
}

fn double_quoted(expr: &Expr) -> Option<&str> {
    match expr {
        Expr::Value(ValueWithSpan { value: Value::DoubleQuotedString(text), .. }) => Some(text),
        _ => None,
    }
}

fn without_brackets(expr: &Expr) -> &Expr {
    if let Expr::Nested(inner) = expr { without_brackets(inner) } else { expr }
}

fn reads_column(expr: &Expr) -> bool {
    let visited = visit_expressions(expr, |part| match part {
        Expr::Identifier(_) | Expr::CompoundIdentifier(_) => ControlFlow::Break(()),
        // Such words as `user` are parsed as functions.
        Expr::Function(function) if matches!(function.args, FunctionArguments::None) => {
            ControlFlow::Break(())
        }
        _ => ControlFlow::Continue(()),
    });
    visited.is_break()
}

/// The operands that `expr` compares or combines.
fn operands(expr: &Expr) -> Vec<&Expr> {
    match expr {
        Expr::BinaryOp { left, right, .. }
        | Expr::IsDistinctFrom(left, right)
        | Expr::IsNotDistinctFrom(left, right)
        | Expr::Like { expr: left, pattern: right, .. }
        | Expr::ILike { expr: left, pattern: right, .. }
        | Expr::RLike { expr: left, pattern: right, .. }
        | Expr::SimilarTo { expr: left, pattern: right, .. }
        | Expr::Position { expr: left, r#in: right }
        | Expr::Trim { expr: left, trim_what: Some(right), .. } => vec![left, right],
        Expr::Between { expr, low, high, .. } => vec![expr, low, high],
        Expr::InList { expr, list, .. } => list.iter().chain([expr.as_ref()]).collect(),
        Expr::Interval(interval) => vec![&interval.value],
        Expr::Case { operand, conditions, else_result, .. } => {
            let branches = conditions.iter().flat_map(|when| [&when.condition, &when.result]);
            branches.chain(operand.as_deref()).chain(else_result.as_deref()).collect()
        }
        Expr::Function(function) => {
            let FunctionArguments::List(list) = &function.args else { return Vec::new() };
            let args = list.args.iter().filter_map(|arg| match arg {
                FunctionArg::Unnamed(FunctionArgExpr::Expr(arg)) => Some(arg),
                _ => None,
            });
            args.collect()
        }
        _ => Vec::new(),
    }
}
