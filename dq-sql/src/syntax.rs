//! Rewriting the syntax tree, before any type is known.

use datafusion::sql::sqlparser::ast::{
    BinaryOperator, CastKind, CeilFloorKind, DataType, ExactNumberInfo, Expr, Function,
    FunctionArg, FunctionArgExpr, FunctionArgumentList, FunctionArguments, Ident, NullTreatment,
    ObjectName, TimezoneInfo, UnaryOperator, Value, ValueWithSpan,
};
use dq_core::text::Pattern;
use dq_core::{Error, Result};

/// Spark's aggregates, each with the one of DataFusion's that it is made from.
pub(crate) const RENAMED_AGGREGATES: [(&str, &str); 9] = [
    ("first", "first_value"),
    ("last", "last_value"),
    ("any_value", "first_value"),
    ("percentile", "percentile_cont"),
    ("percentile_approx", "array_agg"),
    ("approx_percentile", "array_agg"),
    ("approx_count_distinct", "approx_distinct"),
    ("variance", "var_samp"),
    ("count_if", "count"),
];

/// The name prefixes of the aggregates that compute in doubles.
const DOUBLE_AGGREGATES: [&str; 9] = [
    "approx_median",
    "approx_percentile",
    "corr",
    "covar",
    "percentile",
    "quantile_cont",
    "regr_",
    "stddev",
    "var",
];

fn name(name: &str) -> ObjectName {
    ObjectName::from(vec![Ident::new(name)])
}

fn call(function: &str, args: Vec<Expr>) -> Expr {
    let args =
        args.into_iter().map(|arg| FunctionArg::Unnamed(FunctionArgExpr::Expr(arg))).collect();
    Expr::Function(Function {
        name: name(function),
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

fn take(expr: &mut Expr) -> Expr {
    std::mem::replace(expr, Expr::value(Value::Null))
}

fn wrap(expr: &mut Expr, function: &str) {
    *expr = call(function, vec![take(expr)]);
}

fn only_if(test: Expr, value: Expr) -> Expr {
    call("if", vec![test, value, Expr::value(Value::Null)])
}

fn cast(expr: Expr, data_type: DataType) -> Expr {
    Expr::Cast { kind: CastKind::TryCast, expr: Box::new(expr), data_type, format: None }
}

/// The text of a literal in either kind of quotes.
pub(crate) fn text_of(expr: &Expr) -> Option<String> {
    if let Expr::Value(literal) = expr { literal.value.clone().into_string() } else { None }
}

/// Other dialects read `"a"` as a column. Here it is text, so a test of it would be the same in every row.
pub(crate) fn refuse_quoted_name(expr: &Expr, is_column: impl Fn(&str) -> bool) -> Result<()> {
    match expr {
        Expr::Value(ValueWithSpan { value: Value::DoubleQuotedString(name), .. })
            if is_column(name) =>
        {
            Err(Error::Sql(format!(
                "\"{name}\" could be a column or text; write a column in backticks, as `{name}`, and text in single quotes"
            )))
        }
        _ => Ok(()),
    }
}

/// Rewrites one node, whose children are done.
pub(crate) fn rewrite(expr: &mut Expr) -> Result<()> {
    match expr {
        Expr::TypedString(literal) => {
            let written = Expr::Value(literal.value.clone());
            let value = cast(written.clone(), known_type(&literal.data_type));
            *expr = call("dq_literal", vec![value, written]);
        }
        Expr::Cast { kind, data_type, .. } => {
            *kind = CastKind::TryCast;
            *data_type = known_type(data_type);
        }
        Expr::UnaryOp { op: op @ UnaryOperator::BangNot, .. } => *op = UnaryOperator::Not,
        Expr::UnaryOp { op: UnaryOperator::Plus, expr: number } => *expr = take(number),
        Expr::UnaryOp { op: UnaryOperator::Minus, expr: number } => {
            let is_literal = matches!(**number, Expr::Interval(_))
                || matches!(&**number, Expr::Value(literal) if matches!(literal.value, Value::Number(..)));
            if !is_literal {
                *expr = call("negative", vec![take(number)]);
            }
        }
        // A literal with an exponent is a double. Other fractions are exact decimals.
        Expr::Value(literal) => {
            if let Value::Number(number, _) = &literal.value
                && number.contains(['e', 'E'])
            {
                literal.value = Value::SingleQuotedString(number.clone());
                *expr = cast(take(expr), DataType::Double(ExactNumberInfo::None));
            }
        }
        Expr::IsDistinctFrom(left, right) => {
            *expr = call("dq_distinct", vec![take(left), take(right)])
        }
        Expr::IsNotDistinctFrom(left, right) => {
            *expr = call("equal_null", vec![take(left), take(right)])
        }
        Expr::Floor { expr: number, field: CeilFloorKind::Scale(places) } => {
            *expr = call("floor", vec![take(number), Expr::Value(places.clone())]);
        }
        Expr::Ceil { expr: number, field: CeilFloorKind::Scale(places) } => {
            *expr = call("ceil", vec![take(number), Expr::Value(places.clone())]);
        }
        Expr::RLike { negated, expr: text, pattern, .. } => {
            text_of(pattern).as_deref().map(Pattern::new).transpose()?;
            let matches = call("rlike", vec![take(text), take(pattern)]);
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
            left: text,
            right: pattern,
        } => {
            **text = cast(take(text), DataType::Text);
            wrap(pattern, "dq_pattern");
        }
        Expr::Function(function) => {
            if let Some(replacement) = rewrite_call(function)? {
                *expr = replacement;
            }
        }
        _ => {}
    }
    Ok(())
}

/// The same type, under a name that DataFusion knows.
fn known_type(data_type: &DataType) -> DataType {
    match data_type.to_string().to_lowercase().split('(').next() {
        Some("long") => DataType::BigInt(None),
        Some("short") => DataType::SmallInt(None),
        Some("byte") => DataType::TinyInt(None),
        Some("binary") => DataType::Bytea,
        Some("char" | "varchar") => DataType::Text,
        Some("timestamp_ntz" | "timestamp_ltz") => DataType::Timestamp(None, TimezoneInfo::None),
        _ => data_type.clone(),
    }
}

/// Spark takes the characters first and DataFusion the text.
fn ambiguous_trim(function: &str, side: &str) -> Error {
    Error::Sql(format!(
        "dialects differ on the order of the two arguments of `{function}`; write trim({side} 'characters' from text)"
    ))
}

/// Rewrites `function` in place, or returns the expression that replaces it.
fn rewrite_call(function: &mut Function) -> Result<Option<Expr>> {
    let written = function.name.to_string().replace('`', "").to_lowercase();
    if written.starts_with("dq_") {
        return Err(Error::Sql(format!("there is no function named `{written}`")));
    }
    if let Some((_, known_as)) =
        RENAMED_AGGREGATES.iter().find(|(in_spark, _)| *in_spark == written)
    {
        function.name = name(known_as);
    }
    let FunctionArguments::List(list) = &mut function.args else { return Ok(None) };
    let args = list.args.iter_mut().map(|arg| match arg {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(arg)) => Some(arg),
        _ => None,
    });
    let Some(mut args) = args.collect::<Option<Vec<_>>>() else { return Ok(None) };
    match (written.as_str(), args.as_mut_slice()) {
        ("ltrim", [_, _]) => return Err(ambiguous_trim("ltrim", "leading")),
        ("rtrim", [_, _]) => return Err(ambiguous_trim("rtrim", "trailing")),
        ("sum", [term]) => wrap(term, "dq_summand"),
        // The sum is exact, so the mean is rounded only once.
        ("avg" | "mean", [term]) => {
            wrap(term, "dq_summand");
            let of = |aggregate| {
                Box::new(Expr::Function(Function { name: name(aggregate), ..function.clone() }))
            };
            return Ok(Some(Expr::BinaryOp {
                left: of("sum"),
                op: BinaryOperator::Divide,
                right: of("count"),
            }));
        }
        // As for the mean, the exact answer is rounded only once.
        ("median", [value]) => {
            wrap(value, "dq_halvable");
            return Ok(Some(call("dq_double", vec![Expr::Function(function.clone())])));
        }
        ("count_if", [test]) => {
            **test = only_if(take(test), Expr::value(Value::Number("1".into(), false)))
        }
        // Of several columns, the rows that have no null are counted.
        ("count", values @ [_, _, ..]) => {
            let present = values.iter().map(|value| Expr::IsNotNull(Box::new((**value).clone())));
            let present = call("least", present.collect());
            let row = call("struct", values.iter_mut().map(|value| take(value)).collect());
            list.args = vec![FunctionArg::Unnamed(FunctionArgExpr::Expr(only_if(present, row)))];
        }
        // Spark's answer is one of the values, where DataFusion's estimate lies between them.
        ("percentile_approx" | "approx_percentile", [value, share, ..]) => {
            wrap(value, "dq_double");
            let share = take(share);
            list.args.truncate(1);
            let values = Expr::Function(function.clone());
            return Ok(Some(call(
                "dq_percentile_disc",
                vec![values, call("dq_double", vec![share])],
            )));
        }
        ("bool_and" | "bool_or", [test]) => wrap(test, "dq_boolean"),
        ("bit_and" | "bit_or" | "bit_xor", [bits]) => wrap(bits, "dq_integer"),
        ("string_agg", [text, ..]) => **text = cast(take(text), DataType::Text),
        ("array_agg", _) if function.over.is_none() => {
            function.null_treatment.get_or_insert(NullTreatment::IgnoreNulls);
        }
        ("first" | "last" | "first_value" | "last_value" | "any_value", [_, Expr::Value(flag)]) => {
            if let Value::Boolean(ignores_nulls) = flag.value {
                function.null_treatment = ignores_nulls.then_some(NullTreatment::IgnoreNulls);
                list.args.pop();
            }
        }
        (_, args) if DOUBLE_AGGREGATES.iter().any(|start| written.starts_with(start)) => {
            // What follows the values of a percentile is constant.
            let is_percentile = written.contains("percentile") || written.contains("quantile");
            let values =
                if is_percentile { usize::from(function.within_group.is_empty()) } else { 2 };
            args.iter_mut().take(values).for_each(|arg| wrap(arg, "dq_double"));
            function.within_group.iter_mut().for_each(|key| wrap(&mut key.expr, "dq_double"));
        }
        _ => {}
    }
    Ok(None)
}
