//! Converting values from one type to another, in a `cast` or because an operation needs it.

mod arrays;
mod conversion;
mod fallible;
mod from_text;
mod purpose;
mod text_order;
mod time;
mod to_text;

use datafusion::common::tree_node::TreeNode;
use datafusion::logical_expr::Expr;

pub(crate) use self::arrays::{canonical, convert};
pub(crate) use self::conversion::Conversion;
pub(crate) use self::fallible::Fallible;
pub(crate) use self::purpose::Purpose;
pub(crate) use self::text_order::{OrderOutput, TextOrder};
pub(crate) use self::time::timestamp;
pub(crate) use self::to_text::has_padding;

/// The function that `expr` calls, if it parses text and fails on text that it cannot parse.
pub(crate) fn text_parser(expr: &Expr) -> Option<&dyn Fallible> {
    match Conversion::of(expr) {
        Some(conversion) if conversion.parses_text => Some(conversion),
        _ => Some(TextOrder::of(expr)?),
    }
}

/// Whether any part of `expr` calls a [`text_parser`].
pub(crate) fn parses_text(expr: &Expr) -> bool {
    expr.exists(|part| Ok(text_parser(part).is_some())).unwrap_or(true)
}
