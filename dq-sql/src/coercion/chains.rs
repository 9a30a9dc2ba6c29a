//! A [flattened](super::flatten) run of operators as one function, which applies them from left to right.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema, Result, ScalarValue};
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ExprSchemable, Operator, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl,
    Signature, Volatility,
};
use datafusion::physical_expr::{PhysicalExpr, create_physical_expr};

use super::context::TypeCoercion;
use super::operand::{Operand, TypeFamily};

impl TypeCoercion<'_> {
    /// `operands` with `operators` between them, applied from left to right. Each operator is typed
    /// just as it is when it stands alone.
    pub(super) fn chain(&self, operators: &[Operator], operands: Vec<Operand>) -> Result<Expr> {
        let mut operands = operands.into_iter();
        let Some(first) = operands.next() else { return Ok(Expr::default()) };
        let mut chain = Builder::starting_with(first);
        for (position, (operator, right)) in operators.iter().zip(operands).enumerate() {
            // An operand's coercion can depend on its expression: whether it is a literal or a
            // column, and where its text comes from. Such an operator is given the real expression,
            // not a placeholder.
            let is_text = TypeFamily::of(&chain.data_type) == TypeFamily::Text;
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
                let accumulated =
                    ScalarUDF::from(Accumulated::of(chain.data_type.clone())).call(Vec::new());
                let accumulated = Operand { expr: accumulated, data_type: chain.data_type.clone() };
                self.add_step(&mut chain, self.binary(accumulated, *operator, right)?)?;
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
            let name = if Accumulated::is(&part) {
                "0".to_owned()
            } else if part.as_literal().is_some()
                || part.exists(|inner| Ok(Accumulated::is(inner)))?
            {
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
    /// The type of the accumulated value.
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

/// A placeholder for the accumulated value while a step is coerced.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Accumulated {
    data_type: DataType,
    signature: Signature,
}

impl Accumulated {
    fn of(data_type: DataType) -> Self {
        Self { data_type, signature: Signature::nullary(Volatility::Immutable) }
    }

    fn is(expr: &Expr) -> bool {
        matches!(expr, Expr::ScalarFunction(call) if call.func.inner().downcast_ref::<Self>().is_some())
    }
}

impl ScalarUDFImpl for Accumulated {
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
    /// A description of the steps, which also tells one chain from another.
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
        let mut accumulated = call.args[0].to_array(rows)?;
        let mut args = call.args.into_iter().skip(1).map(|arg| arg.into_array(rows));
        for Step { inputs, operation } in &self.steps {
            let values =
                [Ok(accumulated)].into_iter().chain(args.by_ref().take(inputs.fields().len() - 1));
            // DataFusion may have given an argument another layout, such as views for text.
            let columns = values
                .zip(inputs.fields())
                .map(|(value, field)| Ok(arrow::compute::cast(&value?, field.data_type())?));
            let columns = columns.collect::<Result<Vec<ArrayRef>>>()?;
            let batch = RecordBatch::try_new_with_options(inputs.clone(), columns, &options)?;
            accumulated = operation.evaluate(&batch)?.into_array(rows)?;
        }
        Ok(match is_constant {
            true => ColumnarValue::Scalar(ScalarValue::try_from_array(&accumulated, 0)?),
            false => ColumnarValue::Array(accumulated),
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
