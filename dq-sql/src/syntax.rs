//! The Spark habits that can be had by rewriting the syntax tree, before any type is known.

use datafusion::sql::sqlparser::ast::{
    BinaryOperator, CastKind, DataType, ExactNumberInfo, Expr, Function, FunctionArg,
    FunctionArgExpr, FunctionArgumentList, FunctionArguments, Ident, ObjectName, UnaryOperator,
    Value,
};
use dq_core::Result;
use dq_core::text::Pattern;

use crate::comparisons::time_literal;

/// Spark's names for functions that DataFusion has under others.
const RENAMED: [(&str, &str); 9] = [
    ("ucase", "upper"),
    ("lcase", "lower"),
    ("startswith", "starts_with"),
    ("endswith", "ends_with"),
    ("first", "first_value"),
    ("last", "last_value"),
    ("percentile", "percentile_cont"),
    ("percentile_approx", "approx_percentile_cont"),
    ("approx_count_distinct", "approx_distinct"),
];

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

/// The text of a literal in either kind of quotes.
fn text_of(expr: &Expr) -> Option<String> {
    if let Expr::Value(literal) = expr { literal.value.clone().into_string() } else { None }
}

/// Rewrites one node, whose children are done.
pub(crate) fn rewrite(expr: &mut Expr) -> Result<()> {
    match expr {
        // DataFusion's timestamps are in nanoseconds, which end in the year 2262.
        Expr::Cast { expr: time, data_type: DataType::Timestamp(..), .. } => {
            *expr = call("to_timestamp", vec![taken(time)])
        }
        Expr::TypedString(literal) if matches!(literal.data_type, DataType::Timestamp(..)) => {
            let text = literal.value.value.clone().into_string().unwrap_or_default();
            time_literal(&text)?;
            *expr = call("to_timestamp", vec![Expr::value(Value::SingleQuotedString(text))]);
        }
        Expr::Cast { expr: day, data_type: DataType::Date, .. } => {
            *expr = call("to_date", vec![taken(day)])
        }
        Expr::Cast { kind, .. } => *kind = CastKind::TryCast,
        Expr::UnaryOp { op: op @ UnaryOperator::BangNot, .. } => *op = UnaryOperator::Not,
        Expr::UnaryOp { op: UnaryOperator::Minus, expr: number }
            if !matches!(**number, Expr::Value(_) | Expr::Interval(_)) =>
        {
            **number = call("dq_negatable", vec![taken(number)])
        }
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
            text_of(pattern).as_deref().map(Pattern::new).transpose()?;
            let matches = call("rlike", vec![taken(text), taken(pattern)]);
            *expr = if *negated {
                Expr::UnaryOp { op: UnaryOperator::Not, expr: Box::new(matches) }
            } else {
                matches
            };
        }
        Expr::BinaryOp {
            op:
                BinaryOperator::PGRegexMatch
                | BinaryOperator::PGRegexIMatch
                | BinaryOperator::PGRegexNotMatch
                | BinaryOperator::PGRegexNotIMatch,
            right: pattern,
            ..
        } => **pattern = call("dq_pattern", vec![taken(pattern)]),
        Expr::Like { expr: text, .. }
        | Expr::ILike { expr: text, .. }
        | Expr::Substring { expr: text, .. }
        | Expr::Trim { expr: text, .. } => {
            cast(text, DataType::Text);
        }
        Expr::Function(function) => {
            if let Some(replacement) = rewrite_call(function) {
                *expr = replacement;
            }
        }
        _ => {}
    }
    Ok(())
}

/// Changes `function` in place, or gives what is to stand instead of it.
fn rewrite_call(function: &mut Function) -> Option<Expr> {
    let mut name = function.name.to_string().to_lowercase();
    if let Some((_, known_as)) = RENAMED.iter().find(|(in_spark, _)| *in_spark == name) {
        name = (*known_as).to_owned();
        function.name = ObjectName::from(vec![Ident::new(&name)]);
    }
    let FunctionArguments::List(list) = &mut function.args else { return None };
    let args = list.args.iter_mut().map(|arg| match arg {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(arg)) => Some(arg),
        _ => None,
    });
    match (name.as_str(), args.collect::<Option<Vec<_>>>()?.as_mut_slice()) {
        ("sum", [term]) => **term = call("dq_summand", vec![taken(term)]),
        ("abs" | "negative", [number]) => **number = call("dq_negatable", vec![taken(number)]),
        ("avg" | "mean" | "median" | "percentile_cont", [term, ..]) => {
            **term = call("dq_float", vec![taken(term)])
        }
        ("count_if", [test]) => {
            **test = call("nullif", vec![taken(test), Expr::value(Value::Boolean(false))]);
            function.name = ObjectName::from(vec![Ident::new("count")]);
        }
        // Spark's functions take 32-bit integers here, which is what its literals are.
        ("date_add" | "dateadd" | "date_sub" | "add_months", [day, count]) => {
            **day = call("to_date", vec![taken(day)]);
            cast(count, DataType::Int(None));
        }
        ("datediff" | "date_diff", days @ [_, _]) => {
            days.iter_mut().for_each(|day| **day = call("to_date", vec![taken(day)]))
        }
        ("date_trunc", [_, time]) => **time = call("to_timestamp", vec![taken(time)]),
        ("isnull", [value]) => return Some(Expr::IsNull(Box::new(taken(value)))),
        ("isnotnull", [value]) => return Some(Expr::IsNotNull(Box::new(taken(value)))),
        ("log", [number]) => return Some(call("ln", vec![taken(number)])),
        ("locate", [needle, text]) => {
            return Some(call("strpos", vec![taken(text), taken(needle)]));
        }
        ("regexp_replace", args @ [_, _, _]) => {
            return Some(call("dq_replace_all", args.iter_mut().map(|arg| taken(arg)).collect()));
        }
        ("regexp_replace" | "regexp_count" | "regexp_instr" | "regexp_match", [_, pattern, ..]) => {
            **pattern = call("dq_pattern", vec![taken(pattern)])
        }
        (_, [text, ..]) if OF_TEXT.contains(&name.as_str()) => cast(text, DataType::Text),
        _ => {}
    }
    None
}
