//! Long runs of operators, such as a sum of hundreds of columns.
//!
//! Such a run is parsed as a tree that is as deep as it is long. DataFusion spells out the name of
//! every subtree whenever it asks for a type, and asks at every node, which takes cubic time. So it is
//! given shallow trees: arithmetic and `||` become one call that applies the operators from left to
//! right, and the terms of `AND` and `OR` are paired up.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema, Result, ScalarValue};
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::utils::split_binary_owned;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ExprSchemable, Operator, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl,
    Signature, Volatility, binary_expr,
};
use datafusion::physical_expr::{PhysicalExpr, create_physical_expr};

use super::{Deferred, Kind, Operand, Typing};

/// A run of fewer operators is left as it is, for DataFusion to optimize.
const LONG: usize = 8;
/// The terms of `AND` or `OR` are less deep than this once they are paired up.
const MOST_PAIRED_DEPTH: usize = 12;

/// Makes `expr` shallow if it is the end of a long run. Its operands have not been typed yet.
pub(super) fn shallow(mut expr: Expr) -> Expr {
    if let Some(operator) = logic_operator(&expr)
        && left_depth(&expr, operator) > MOST_PAIRED_DEPTH
    {
        return paired_up(split_binary_owned(expr, operator), operator);
    }
    let run = std::iter::successors(computation(&expr), |(_, left)| computation(left));
    // The last operator stays apart, since what surrounds it may look at it.
    if run.take(LONG).count() == LONG
        && let Expr::ScalarFunction(last) = &mut expr
    {
        last.args[0] = as_one_call(std::mem::take(&mut last.args[0]));
    }
    expr
}

/// The operator and the left side of arithmetic or `||`.
fn computation(expr: &Expr) -> Option<(Operator, &Expr)> {
    let Expr::ScalarFunction(call) = expr else { return None };
    let [operator] = call.func.inner().downcast_ref::<Deferred>()?.operators[..] else {
        return None;
    };
    let computes = operator.is_numerical_operators()
        || matches!(operator, Operator::IntegerDivide | Operator::StringConcat);
    computes.then(|| (operator, &call.args[0]))
}

fn as_one_call(mut expr: Expr) -> Expr {
    let (mut operators, mut operands) = (Vec::new(), Vec::new());
    while let Some((operator, _)) = computation(&expr)
        && let Expr::ScalarFunction(call) = &mut expr
    {
        operators.push(operator);
        operands.push(std::mem::take(&mut call.args[1]));
        expr = std::mem::take(&mut call.args[0]);
    }
    operands.push(expr);
    operators.reverse();
    operands.reverse();
    Deferred::operators(operators).call(operands)
}

fn logic_operator(expr: &Expr) -> Option<Operator> {
    match expr {
        Expr::BinaryExpr(binary) if binary.op.is_logic_operator() => Some(binary.op),
        _ => None,
    }
}

/// How often `operator` is on the left of itself.
fn left_depth(mut expr: &Expr, operator: Operator) -> usize {
    let mut depth = 0;
    while let Expr::BinaryExpr(binary) = expr
        && binary.op == operator
    {
        (expr, depth) = (&binary.left, depth + 1);
    }
    depth
}

/// Terms that `operator` joins, in the same order, as a tree of the least depth.
fn paired_up(mut terms: Vec<Expr>, operator: Operator) -> Expr {
    if terms.len() <= 1 {
        return terms.pop().unwrap_or_default();
    }
    let later = terms.split_off(terms.len() / 2);
    binary_expr(paired_up(terms, operator), operator, paired_up(later, operator))
}

impl Typing<'_> {
    /// `operands` with `operators` between them, applied from left to right. Each operator is typed
    /// just as it is when it stands alone.
    pub(super) fn chain(&self, operators: &[Operator], operands: Vec<Operand>) -> Result<Expr> {
        let mut operands = operands.into_iter();
        let Some(first) = operands.next() else { return Ok(Expr::default()) };
        let mut chain = Builder::starting_with(first);
        for (position, (operator, right)) in operators.iter().zip(operands).enumerate() {
            // How a value is read can depend on its expression: on whether it is a literal or a
            // column, and on where text comes from. Such an operator gets the expression itself.
            let is_text = Kind::of(&chain.data_type) == Kind::Text;
            let needs_expression = position == 0
                || chain.data_type.is_null()
                || is_text != (*operator == Operator::StringConcat);
            if needs_expression {
                let applied = self.binary(chain.finish(), *operator, right)?;
                if position + 1 == operators.len() {
                    return Ok(applied);
                }
                chain = Builder::starting_with(self.operand(applied)?);
            } else {
                let so_far = ScalarUDF::from(SoFar::of(chain.data_type.clone())).call(Vec::new());
                let so_far = Operand { expr: so_far, data_type: chain.data_type.clone() };
                self.add_step(&mut chain, self.binary(so_far, *operator, right)?)?;
            }
        }
        Ok(chain.finish().expr)
    }

    /// Compiles the part of `step` that depends on the value so far. The rest becomes arguments of the
    /// chain, where DataFusion and the guards see it.
    fn add_step(&self, chain: &mut Builder, step: Expr) -> Result<()> {
        let data_type = step.get_type(self.schema)?;
        let mut fields = vec![Field::new("0", chain.data_type.clone(), true)];
        let step = step.transform_down(|part| {
            let name = if SoFar::is(&part) {
                "0".to_owned()
            } else if part.as_literal().is_some() || part.exists(|inner| Ok(SoFar::is(inner)))? {
                return Ok(Transformed::no(part));
            } else {
                let name = fields.len().to_string();
                fields.push(Field::new(&name, part.get_type(self.schema)?, true));
                chain.args.push(part);
                name
            };
            let column = Expr::Column(Column::new_unqualified(name));
            Ok(Transformed::new(column, true, TreeNodeRecursion::Jump))
        })?;
        let inputs = Arc::new(Schema::new(fields));
        let schema = Arc::new(DFSchema::try_from(inputs.clone())?);
        let step = self.catalog.simplifier(schema.clone()).coerce(step.data, &schema)?;
        let mut properties = ExecutionProps::new();
        properties.mark_start_execution(self.catalog.config.clone());
        let operation = create_physical_expr(&step, &schema, &properties, &Default::default())?;
        chain.spelling += &format!("[{step}]");
        chain.steps.push(Step { inputs, operation });
        chain.data_type = data_type;
        Ok(())
    }
}

struct Builder {
    /// The first value, and then what each step takes beside the value so far.
    args: Vec<Expr>,
    steps: Vec<Step>,
    spelling: String,
    /// Of the value so far.
    data_type: DataType,
}

impl Builder {
    fn starting_with(Operand { expr, data_type }: Operand) -> Self {
        Self { args: vec![expr], steps: Vec::new(), spelling: String::new(), data_type }
    }

    fn finish(mut self) -> Operand {
        if self.steps.is_empty() {
            return Operand { expr: self.args.swap_remove(0), data_type: self.data_type };
        }
        let chain = Chain {
            name: self.spelling,
            signature: Signature::any(self.args.len(), Volatility::Immutable),
            returns: self.data_type.clone(),
            steps: self.steps,
        };
        Operand { expr: ScalarUDF::from(chain).call(self.args), data_type: self.data_type }
    }
}

/// Stands for the value so far while a step is typed.
#[derive(Debug, PartialEq, Eq, Hash)]
struct SoFar {
    data_type: DataType,
    signature: Signature,
}

impl SoFar {
    fn of(data_type: DataType) -> Self {
        Self { data_type, signature: Signature::nullary(Volatility::Immutable) }
    }

    fn is(expr: &Expr) -> bool {
        matches!(expr, Expr::ScalarFunction(call) if call.func.inner().downcast_ref::<Self>().is_some())
    }
}

impl ScalarUDFImpl for SoFar {
    fn name(&self) -> &str {
        "so_far"
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.data_type.clone())
    }

    fn invoke_with_args(&self, _: ScalarFunctionArgs) -> Result<ColumnarValue> {
        datafusion::common::internal_err!("the value so far is not a function")
    }
}

#[derive(Debug)]
struct Step {
    /// The value so far, and then the step's own arguments.
    inputs: SchemaRef,
    operation: Arc<dyn PhysicalExpr>,
}

/// A run of operators as a function of their operands.
#[derive(Debug)]
struct Chain {
    /// Spells out the steps, and so tells one chain from another.
    name: String,
    signature: Signature,
    returns: DataType,
    steps: Vec<Step>,
}

impl ScalarUDFImpl for Chain {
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
        let is_constant = call.args.iter().all(|arg| matches!(arg, ColumnarValue::Scalar(_)));
        let rows = if is_constant { 1 } else { call.number_rows };
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        let mut so_far = call.args[0].to_array(rows)?;
        let mut args = call.args.into_iter().skip(1).map(|arg| arg.into_array(rows));
        for Step { inputs, operation } in &self.steps {
            let values =
                [Ok(so_far)].into_iter().chain(args.by_ref().take(inputs.fields().len() - 1));
            // DataFusion may have given an argument another layout, such as views for text.
            let columns = values
                .zip(inputs.fields())
                .map(|(value, field)| Ok(arrow::compute::cast(&value?, field.data_type())?));
            let columns = columns.collect::<Result<Vec<ArrayRef>>>()?;
            let batch = RecordBatch::try_new_with_options(inputs.clone(), columns, &options)?;
            so_far = operation.evaluate(&batch)?.into_array(rows)?;
        }
        Ok(match is_constant {
            true => ColumnarValue::Scalar(ScalarValue::try_from_array(&so_far, 0)?),
            false => ColumnarValue::Array(so_far),
        })
    }
}

impl PartialEq for Chain {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.returns) == (&other.name, &other.returns)
    }
}

impl Eq for Chain {}

impl Hash for Chain {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}
