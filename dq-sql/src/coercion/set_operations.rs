//! `EXCEPT ALL` and `INTERSECT ALL`. DataFusion plans them as joins in which one row on the right
//! matches every copy on the left, so a duplicated row would go unnoticed.

use std::sync::Arc;

use datafusion::common::{Column, JoinType, NullEquality, Result};
use datafusion::functions_window::expr_fn::row_number;
use datafusion::logical_expr::{
    Expr, ExprFunctionExt, Join, LogicalPlan, LogicalPlanBuilder, Projection,
};

/// Before optimization, only set operations have joins in which null keys are equal.
pub(super) fn is_set_operation_with_all(join: &Join) -> bool {
    matches!(join.join_type, JoinType::LeftSemi | JoinType::LeftAnti)
        && join.null_equality == NullEquality::NullEqualsNull
        && !matches!(*join.left, LogicalPlan::Distinct(_))
}

/// Numbers the copies of each row on both sides, and joins on that number too.
pub(super) fn pair_copies(mut join: Join) -> Result<LogicalPlan> {
    let columns = join.left.schema().columns().into_iter().map(Expr::Column).collect();
    let (left_keys, right_keys) = join.on.iter().cloned().unzip();
    let numbered = |side: &mut Arc<LogicalPlan>, keys: Vec<Expr>, name: &str| -> Result<Expr> {
        let number = row_number().partition_by(keys).build()?.alias(name);
        *side = LogicalPlanBuilder::from(side.clone()).window([number])?.build()?.into();
        Ok(Column::new_unqualified(name).into())
    };
    let left = numbered(&mut join.left, left_keys, "Left copy")?;
    let right = numbered(&mut join.right, right_keys, "Right copy")?;
    join.on.push((left, right));
    let joined = LogicalPlan::Join(join).recompute_schema()?;
    Ok(LogicalPlan::Projection(Projection::try_new(columns, Arc::new(joined))?))
}
