//! Text that stands for a date among the arguments of a function, as in `coalesce(ended, '9999-12-31')`.

use arrow::datatypes::DataType;
use datafusion::common::{DFSchema, Result};
use datafusion::logical_expr::ExprSchemable;
use datafusion::logical_expr::planner::{ExprPlanner, PlannerResult, RawScalarExpr};
use dq_core::Tz;

use crate::comparisons::{harmonise, text_literal};

/// Functions that give one of their arguments.
const CHOOSERS: [&str; 5] = ["coalesce", "nvl", "nullif", "greatest", "least"];

#[derive(Debug)]
pub(crate) struct Choosers(pub(crate) Tz);

impl ExprPlanner for Choosers {
    fn plan_scalar(
        &self,
        mut call: RawScalarExpr,
        schema: &DFSchema,
    ) -> Result<PlannerResult<RawScalarExpr>> {
        let mut types = call.args.iter().filter_map(|arg| arg.get_type(schema).ok());
        if CHOOSERS.contains(&call.func.name())
            && call.args.iter().any(|arg| text_literal(arg).is_some())
            && types
                .any(|data_type| matches!(data_type, DataType::Date32 | DataType::Timestamp(..)))
        {
            harmonise(call.args.iter_mut().collect(), false, schema, self.0)?;
        }
        Ok(PlannerResult::Original(call))
    }
}
