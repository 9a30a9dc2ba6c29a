//! Evaluating an expression while recording, row by row, which conversions failed.
//!
//! A failure propagates like a null. It is dropped where the rest of the row decides the result:
//! `false and x` is false, and `true or x` is true, in either order.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, RecordBatch, RecordBatchOptions, new_null_array,
};
use arrow::buffer::BooleanBuffer;
use arrow::compute::kernels::zip::zip;
use arrow::compute::{and_kleene, cast, not, nullif, or_kleene};
use arrow::datatypes::{DataType, SchemaRef};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DFSchema, Result, ScalarValue};
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::{Expr, ExprSchemable, Operator};
use datafusion::physical_expr::{PhysicalExpr, create_physical_expr};

use super::exprs::{has_deep_cases, numbered_column, numbered_schema};
use crate::convert::{Fallible, parses_text, text_parser};
use crate::errors::external;

#[derive(Debug)]
pub(super) enum Node {
    /// An expression that converts no text.
    Plain(Arc<dyn PhysicalExpr>),
    Convert(Box<Node>, Box<dyn Fallible>),
    /// `OR` if `short_circuit` is true, and `AND` if it is false.
    Logic {
        sides: Box<[Node; 2]>,
        short_circuit: bool,
    },
    Not(Box<Node>),
    Case {
        branches: Vec<(Node, Node)>,
        otherwise: Option<Box<Node>>,
        data_type: DataType,
    },
    /// Any other operation, on the values of its operands.
    Apply {
        operands: Vec<Node>,
        schema: SchemaRef,
        operation: Arc<dyn PhysicalExpr>,
        asks_for: Option<bool>,
    },
}

/// The rows in which one conversion failed.
struct Failure<'a> {
    rows: BooleanBuffer,
    texts: ArrayRef,
    conversion: &'a dyn Fallible,
}

struct Evaluated<'a> {
    /// Null in each row that has a failure.
    values: ArrayRef,
    failures: Vec<Failure<'a>>,
}

impl Evaluated<'_> {
    fn failed_rows(&self) -> BooleanBuffer {
        let none = BooleanBuffer::new_unset(self.values.len());
        self.failures.iter().fold(none, |rows, failure| &rows | &failure.rows)
    }

    fn booleans(&self) -> Result<BooleanArray> {
        Ok(cast(&self.values, &DataType::Boolean)?.as_boolean().clone())
    }
}

fn valid_rows(array: &dyn Array) -> BooleanBuffer {
    array
        .logical_nulls()
        .map_or_else(|| BooleanBuffer::new_set(array.len()), |nulls| nulls.into_inner())
}

impl Node {
    pub(super) fn new(expr: &Expr, schema: &DFSchema, properties: &ExecutionProps) -> Result<Self> {
        let node = |expr: &Expr| Self::new(expr, schema, properties);
        let compile = |expr: &Expr, schema: &DFSchema| {
            create_physical_expr(expr, schema, properties, &Default::default())
        };
        if !parses_text(expr) && !has_deep_cases(expr) {
            return compile(expr, schema).map(Self::Plain);
        }
        if let (Expr::ScalarFunction(call), Some(conversion)) = (expr, text_parser(expr)) {
            return Ok(Self::Convert(node(&call.args[0])?.into(), conversion.boxed()));
        }
        Ok(match expr {
            Expr::BinaryExpr(binary) if binary.op.is_logic_operator() => Self::Logic {
                sides: Box::new([node(&binary.left)?, node(&binary.right)?]),
                short_circuit: binary.op == Operator::Or,
            },
            Expr::Not(inner) => Self::Not(node(inner)?.into()),
            Expr::Case(case) => {
                let branches = case.when_then_expr.iter().map(|(when, then)| {
                    let test = match &case.expr {
                        Some(subject) => node(&Expr::eq(*subject.clone(), *when.clone()))?,
                        None => node(when)?,
                    };
                    Ok((test, node(then)?))
                });
                Self::Case {
                    branches: branches.collect::<Result<_>>()?,
                    otherwise: case.else_expr.as_deref().map(node).transpose()?.map(Box::new),
                    data_type: expr.get_type(schema)?,
                }
            }
            _ => {
                let mut operands = Vec::new();
                // Literals stay in place, since some functions require them and `IN` turns them
                // into a set.
                let operation = expr.clone().map_children(|operand| {
                    if operand.as_literal().is_some() {
                        return Ok(Transformed::no(operand));
                    }
                    operands.push(operand);
                    Ok(Transformed::yes(numbered_column(operands.len() - 1)))
                })?;
                let schema = numbered_schema(&operands, schema)?;
                Self::Apply {
                    operands: operands.iter().map(node).collect::<Result<_>>()?,
                    operation: compile(&operation.data, &DFSchema::try_from(schema.clone())?)?,
                    schema,
                    asks_for: truth_value_asked_for(expr),
                }
            }
        })
    }

    /// The values, or the error of the first row whose outcome depends on a failure.
    pub(super) fn run(&self, batch: &RecordBatch, wanted: Option<bool>) -> Result<ArrayRef> {
        let outcome = self.evaluate(batch, &BooleanBuffer::new_set(batch.num_rows()), wanted)?;
        let firsts = outcome
            .failures
            .iter()
            .filter_map(|failure| Some((failure.rows.set_indices().next()?, failure)));
        match firsts.min_by_key(|(row, _)| *row) {
            Some((row, failure)) => Err(external(failure.conversion.error(&failure.texts, row))),
            None => Ok(outcome.values),
        }
    }

    /// Evaluates the selected `rows`; the values of other rows are undefined. If `wanted` is set,
    /// the caller only tests for that truth value, and treats null like its opposite.
    fn evaluate(
        &self,
        batch: &RecordBatch,
        rows: &BooleanBuffer,
        wanted: Option<bool>,
    ) -> Result<Evaluated<'_>> {
        let selected = |expr: &Arc<dyn PhysicalExpr>, batch: &RecordBatch, rows: &BooleanBuffer| {
            expr.evaluate_selection(batch, &rows.clone().into())?.into_array(rows.len())
        };
        match self {
            Self::Plain(expr) => {
                Ok(Evaluated { values: selected(expr, batch, rows)?, failures: Vec::new() })
            }
            Self::Convert(operand, conversion) => {
                let Evaluated { values: texts, mut failures } =
                    operand.evaluate(batch, rows, None)?;
                let (values, failed) = conversion.try_evaluate(&texts).map_err(external)?;
                failures.push(Failure {
                    rows: &failed & rows,
                    texts,
                    conversion: conversion.as_ref(),
                });
                Ok(Evaluated { values, failures })
            }
            Self::Not(operand) => {
                let outcome = operand.evaluate(batch, rows, wanted.map(|wanted| !wanted))?;
                Ok(Evaluated { values: Arc::new(not(&outcome.booleans()?)?), ..outcome })
            }
            Self::Logic { sides, short_circuit } => {
                let left = sides[0].evaluate(batch, rows, wanted)?;
                logic(left, sides[1].evaluate(batch, rows, wanted)?, *short_circuit, wanted)
            }
            Self::Case { branches, otherwise, data_type } => {
                let mut result = Evaluated {
                    values: new_null_array(data_type, rows.len()),
                    failures: Vec::new(),
                };
                let mut remaining = rows.clone();
                let results = branches.iter().map(|(test, then)| (Some(test), then));
                for (test, then) in results.chain(otherwise.as_deref().map(|then| (None, then))) {
                    let mut chosen = remaining.clone();
                    if let Some(test) = test {
                        let test = test.evaluate(batch, &remaining, Some(true))?;
                        let passed = test.booleans()?;
                        chosen = &(passed.values() & &valid_rows(&passed)) & &remaining;
                        remaining = &remaining & &!&(&chosen | &test.failed_rows());
                        result.failures.extend(test.failures);
                    }
                    let then = then.evaluate(batch, &chosen, wanted)?;
                    result.values =
                        zip(&chosen.into(), &cast(&then.values, data_type)?, &result.values)?;
                    result.failures.extend(then.failures);
                }
                Ok(result)
            }
            Self::Apply { operands, schema, operation, asks_for } => {
                let mut columns = Vec::new();
                let mut failures = Vec::new();
                let mut failed = BooleanBuffer::new_unset(rows.len());
                for operand in operands {
                    let outcome = operand.evaluate(batch, rows, *asks_for)?;
                    failed = &failed | &outcome.failed_rows();
                    columns.push(outcome.values);
                    failures.extend(outcome.failures);
                }
                let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
                let operands =
                    RecordBatch::try_new_with_options(schema.clone(), columns, &options)?;
                let values = nullif(&selected(operation, &operands, rows)?, &failed.into())?;
                Ok(Evaluated { values, failures })
            }
        }
    }
}

/// The truth value that a test such as `x is true` looks for.
fn truth_value_asked_for(expr: &Expr) -> Option<bool> {
    match expr {
        Expr::IsTrue(_) | Expr::IsNotTrue(_) => Some(true),
        Expr::IsFalse(_) | Expr::IsNotFalse(_) => Some(false),
        Expr::BinaryExpr(test)
            if matches!(test.op, Operator::IsDistinctFrom | Operator::IsNotDistinctFrom) =>
        {
            match test.right.as_literal()? {
                ScalarValue::Boolean(value) => *value,
                _ => None,
            }
        }
        _ => None,
    }
}

fn logic<'a>(
    left: Evaluated<'a>,
    right: Evaluated<'a>,
    short_circuit: bool,
    wanted: Option<bool>,
) -> Result<Evaluated<'a>> {
    let combine = if short_circuit { or_kleene } else { and_kleene };
    let mut values = combine(&left.booleans()?, &right.booleans()?)?;
    // `null and x` cannot be true whatever x is, so the row is simply not kept.
    if wanted == Some(!short_circuit) {
        let null_rows = |side: &Evaluated| !&(&valid_rows(&side.values) | &side.failed_rows());
        let has_null = &null_rows(&left) | &null_rows(&right);
        let irrelevant = &has_null & &(&left.failed_rows() | &right.failed_rows());
        let deciding = if short_circuit { irrelevant } else { !&irrelevant };
        values = combine(&values, &deciding.into())?;
    }
    let undecided = !&valid_rows(&values);
    let mut failures = left.failures;
    failures.extend(right.failures);
    failures.iter_mut().for_each(|failure| failure.rows = &failure.rows & &undecided);
    failures.retain(|failure| failure.rows.count_set_bits() > 0);
    Ok(Evaluated { values: Arc::new(values), failures })
}
