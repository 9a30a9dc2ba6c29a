//! Replacing an expression that needs a guard by one function that evaluates it.

use std::hash::{Hash, Hasher};

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::{DataType, SchemaRef};
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{DFSchema, Result};
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ExprSchemable, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature,
};
use dq_core::Tz;

use super::evaluate::Node;
use super::exprs::{has_deep_cases, numbered_column, numbered_schema};
use crate::convert::{Conversion, Purpose, parses_text};
use crate::udf::any_arguments;

/// What DataFusion needs to compile an expression, and the run's zone.
pub(crate) struct Guards<'a> {
    pub(crate) properties: &'a ExecutionProps,
    pub(crate) zone: Tz,
}

impl Guards<'_> {
    /// Adds guards to an optimized expression. For a filter, only whether it is true matters.
    pub(crate) fn apply(&self, expr: Expr, schema: &DFSchema, is_filter: bool) -> Result<Expr> {
        let mut is_filter = is_filter;
        let guarded = self.with_own_conversions(expr, schema)?.transform_down(|expr| {
            let wanted = std::mem::take(&mut is_filter).then_some(true);
            let is_scalar = !expr.exists(|part| {
                Ok(matches!(
                    part,
                    Expr::AggregateFunction(_) | Expr::WindowFunction(_) | Expr::GroupingSet(_)
                ))
            })?;
            if !is_scalar || matches!(expr, Expr::Alias(_)) {
                return Ok(Transformed::no(expr));
            }
            let expr = if needs_guard(&expr)? { self.guard(expr, schema, wanted)? } else { expr };
            Ok(Transformed::new(expr, true, TreeNodeRecursion::Jump))
        })?;
        Ok(guarded.data)
    }

    /// Replaces the casts that DataFusion added, for functions with no signature of ours, by
    /// conversions.
    fn with_own_conversions(&self, expr: Expr, schema: &DFSchema) -> Result<Expr> {
        let replaced = expr.transform_up(|expr| {
            let Expr::Cast(cast) = &expr else { return Ok(Transformed::no(expr)) };
            let from = cast.expr.get_type(schema)?;
            let to = cast.field.data_type();
            let needs_conversion = (from.is_string() && (to.is_numeric() || to.is_temporal()))
                || (to.is_string()
                    && (from.is_floating() || matches!(from, DataType::Timestamp(..))))
                || (from.is_decimal() && to.is_floating());
            if !needs_conversion {
                return Ok(Transformed::no(expr));
            }
            Conversion::apply(*cast.expr.clone(), &from, to, Purpose::Operand, self.zone)
                .map(Transformed::yes)
        })?;
        Ok(replaced.data)
    }

    fn guard(&self, expr: Expr, schema: &DFSchema, wanted: Option<bool>) -> Result<Expr> {
        let name = format!("guarded({expr})");
        let returns = expr.get_type(schema)?;
        let mut inputs: Vec<Expr> = Vec::new();
        let body = expr.transform_down(|part| {
            if !matches!(part, Expr::Column(_) | Expr::ScalarSubquery(_)) {
                return Ok(Transformed::no(part));
            }
            let position = inputs.iter().position(|input| *input == part).unwrap_or_else(|| {
                inputs.push(part);
                inputs.len() - 1
            });
            Ok(Transformed::yes(numbered_column(position)))
        })?;
        let input_schema = numbered_schema(&inputs, schema)?;
        let root =
            Node::new(&body.data, &DFSchema::try_from(input_schema.clone())?, self.properties)?;
        let signature = any_arguments();
        Ok(ScalarUDF::from(Guarded { name, signature, returns, input_schema, root, wanted })
            .call(inputs))
    }
}

fn needs_guard(expr: &Expr) -> Result<bool> {
    let has_logic = |part: &Expr| {
        Ok(matches!(part, Expr::BinaryExpr(binary) if binary.op.is_logic_operator())
            || matches!(part, Expr::Case(_)))
    };
    Ok((parses_text(expr) && expr.exists(has_logic)?) || has_deep_cases(expr))
}

/// An expression as a function of its columns.
#[derive(Debug)]
struct Guarded {
    name: String,
    signature: Signature,
    returns: DataType,
    input_schema: SchemaRef,
    root: Node,
    wanted: Option<bool>,
}

impl ScalarUDFImpl for Guarded {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.returns.clone())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let rows = call.number_rows;
        let columns =
            call.args.into_iter().map(|arg| arg.into_array(rows)).collect::<Result<_>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        let batch =
            RecordBatch::try_new_with_options(self.input_schema.clone(), columns, &options)?;
        self.root.run(&batch, self.wanted).map(ColumnarValue::Array)
    }
}

impl PartialEq for Guarded {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, self.wanted) == (&other.name, other.wanted)
    }
}

impl Eq for Guarded {}

impl Hash for Guarded {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}
