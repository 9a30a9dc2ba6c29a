//! Questions about expressions, and placeholders for their operands.

use std::sync::Arc;

use arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema, Result};
use datafusion::logical_expr::{Expr, ExprSchemable};

/// DataFusion compiles a `CASE` again for each one that it is inside, which doubles the time at each level.
pub(super) fn has_deep_cases(expr: &Expr) -> bool {
    const MAX_CASE_DEPTH: usize = 4;
    case_depth(expr) > MAX_CASE_DEPTH && !expr.is_volatile()
}

fn case_depth(expr: &Expr) -> usize {
    let mut max_depth = 0;
    _ = expr.apply_children(|child| {
        max_depth = max_depth.max(case_depth(child));
        Ok(TreeNodeRecursion::Continue)
    });
    max_depth + usize::from(matches!(expr, Expr::Case(_)))
}

pub(super) fn numbered_column(position: usize) -> Expr {
    Expr::Column(Column::new_unqualified(position.to_string()))
}

/// The schema whose [numbered columns](numbered_column) hold the values of `exprs`.
pub(super) fn numbered_schema(exprs: &[Expr], schema: &DFSchema) -> Result<SchemaRef> {
    let fields = exprs
        .iter()
        .enumerate()
        .map(|(position, expr)| Ok(Field::new(position.to_string(), expr.get_type(schema)?, true)));
    Ok(Arc::new(Schema::new(fields.collect::<Result<Vec<_>>>()?)))
}
