//! Letting patterns and lengths see a text file's numbers as they were written: `$5.00`, not `5.0`.

use arrow::datatypes::Field;
use datafusion::sql::sqlparser::ast::{Expr, FunctionArg, FunctionArgExpr, FunctionArguments};
use dq_core::schema::{FORMATTED_NUMBERS, has_inferred_scale};

/// The functions that look at the characters of their first argument.
#[rustfmt::skip]
pub(crate) const FUNCTIONS: [&str; 25] = [
    "char_length", "character_length", "contains", "ends_with", "endswith", "ilike", "instr", "left", "len",
    "length", "like", "regexp", "regexp_count", "regexp_extract", "regexp_instr", "regexp_like", "regexp_match",
    "regexp_replace", "right", "rlike", "split_part", "starts_with", "startswith", "substr", "substring",
];

/// Whether the field's metadata shows that its numbers print differently from their text in the
/// file.
pub(crate) fn is_known_to_differ(field: &Field) -> bool {
    has_inferred_scale(field)
        || (field.data_type().is_numeric() && field.metadata().contains_key(FORMATTED_NUMBERS))
}

/// Whether a text file's column holds numbers that may print differently from their text in the
/// file.
pub(crate) fn may_differ(field: &Field) -> bool {
    is_known_to_differ(field) || (field.data_type().is_numeric() && !field.data_type().is_integer())
}

/// The operand whose characters `expr` looks at.
pub(crate) fn subject(expr: &mut Expr) -> Option<&mut Expr> {
    let subject: &mut Expr = match expr {
        Expr::Like { expr, .. }
        | Expr::ILike { expr, .. }
        | Expr::RLike { expr, .. }
        | Expr::SimilarTo { expr, .. }
        | Expr::Substring { expr, .. }
        | Expr::Trim { expr, .. } => expr,
        Expr::Function(function) => {
            let name = function.name.to_string().to_lowercase();
            let FunctionArguments::List(list) = &mut function.args else { return None };
            match list.args.first_mut().filter(|_| FUNCTIONS.contains(&name.as_str()))? {
                FunctionArg::Unnamed(FunctionArgExpr::Expr(first)) => first,
                _ => return None,
            }
        }
        _ => return None,
    };
    Some(without_brackets(subject))
}

fn without_brackets(expr: &mut Expr) -> &mut Expr {
    match expr {
        Expr::Nested(inner) => without_brackets(inner),
        other => other,
    }
}
