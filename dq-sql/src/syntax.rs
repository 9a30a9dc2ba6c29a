//! The Spark habits that can be had by rewriting the syntax tree, before any type is known.

use datafusion::sql::sqlparser::ast::{
    CastKind, DataType, ExactNumberInfo, Expr, Function, FunctionArg, FunctionArgExpr,
    FunctionArgumentList, FunctionArguments, Ident, ObjectName, UnaryOperator, Value,
};
use dq_core::Result;
use dq_core::text::Pattern;

/// Functions whose first argument is read as text, whatever it is.
const OF_TEXT: [&str; 14] = [
    "length",
    "char_length",
    "character_length",
    "len",
    "lower",
    "upper",
    "ltrim",
    "rtrim",
    "left",
    "right",
    "lpad",
    "rpad",
    "starts_with",
    "ends_with",
];

fn call(name: &str, args: Vec<Expr>) -> Expr {
    let args =
        args.into_iter().map(|arg| FunctionArg::Unnamed(FunctionArgExpr::Expr(arg))).collect();
    Expr::Function(Function {
        name: ObjectName::from(vec![Ident::new(name)]),
        uses_odbc_syntax: false,
        parameters: FunctionArguments::None,
        args: FunctionArguments::List(FunctionArgumentList {
            duplicate_treatment: None,
            args,
            clauses: Vec::new(),
        }),
        filter: None,
        null_treatment: None,
        over: None,
        within_group: Vec::new(),
    })
}

fn taken(expr: &mut Expr) -> Expr {
    std::mem::replace(expr, Expr::value(Value::Null))
}

fn cast(expr: &mut Expr, data_type: DataType) {
    *expr = Expr::Cast {
        kind: CastKind::TryCast,
        expr: Box::new(taken(expr)),
        data_type,
        format: None,
    };
}

/// Rewrites one node, whose children are done.
pub(crate) fn rewrite(expr: &mut Expr) -> Result<()> {
    match expr {
        Expr::Cast { kind, .. } => *kind = CastKind::TryCast,
        Expr::UnaryOp { op: op @ UnaryOperator::BangNot, .. } => *op = UnaryOperator::Not,
        // Other fractions are exact decimals.
        Expr::Value(literal) => {
            if let Value::Number(number, _) = &literal.value
                && number.contains(['e', 'E'])
            {
                literal.value = Value::SingleQuotedString(number.clone());
                cast(expr, DataType::Double(ExactNumberInfo::None));
            }
        }
        Expr::RLike { negated, expr: text, pattern, .. } => {
            if let Expr::Value(literal) = pattern.as_ref()
                && let Value::SingleQuotedString(pattern) = &literal.value
            {
                Pattern::new(pattern)?;
            }
            let matches = call("rlike", vec![taken(text), taken(pattern)]);
            *expr = if *negated {
                Expr::UnaryOp { op: UnaryOperator::Not, expr: Box::new(matches) }
            } else {
                matches
            };
        }
        Expr::Like { expr: text, .. }
        | Expr::ILike { expr: text, .. }
        | Expr::Substring { expr: text, .. }
        | Expr::Trim { expr: text, .. } => {
            cast(text, DataType::Text);
        }
        Expr::Function(Function { name, args, .. }) => {
            let lower_case = name.to_string().to_lowercase();
            // Spark's functions take 32-bit integers here, which is what its literals are.
            if let FunctionArguments::List(list) = args
                && let [_, FunctionArg::Unnamed(FunctionArgExpr::Expr(count))] = &mut list.args[..]
                && ["date_add", "dateadd", "date_sub", "add_months"].contains(&lower_case.as_str())
            {
                cast(count, DataType::Int(None));
            }
            if let FunctionArguments::List(list) = args
                && let [FunctionArg::Unnamed(FunctionArgExpr::Expr(first)), ..] = &mut list.args[..]
            {
                match lower_case.as_str() {
                    "sum" => *first = call("dq_summand", vec![taken(first)]),
                    "avg" | "mean" | "median" => *first = call("dq_float", vec![taken(first)]),
                    other if OF_TEXT.contains(&other) => cast(first, DataType::Text),
                    _ => {}
                }
            }
        }
        _ => {}
    }
    Ok(())
}
