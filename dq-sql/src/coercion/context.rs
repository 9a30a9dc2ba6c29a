//! What coercion knows, and the conversions that all its rules use.

use arrow::datatypes::{DataType, TimeUnit};
use datafusion::common::tree_node::TreeNode;
use datafusion::common::{DFSchema, DataFusionError, ExprSchema, Result};
use datafusion::logical_expr::{Expr, ExprSchemable};
use dq_core::schema::{MOSTLY_TYPED, WHY_TEXT, holds_inferred_scale};
use dq_core::text::Spelling;
use dq_core::{Error, Message, Tz};

use super::operand::{Operand, TypeFamily};
use crate::catalog::Catalog;
use crate::convert::{Conversion, Purpose, timestamp};
use crate::errors::external;
use crate::functions::numbers;
use crate::functions::texts::unpadded;

pub(super) fn plan_error(message: impl Into<String>) -> DataFusionError {
    external(Error::Sql(message.into()))
}

/// The coercion pass, for expressions over one schema.
#[derive(Clone, Copy)]
pub(crate) struct TypeCoercion<'a> {
    pub(super) catalog: &'a Catalog<'a>,
    pub(super) schema: &'a DFSchema,
    /// The schemas of the enclosing queries, innermost last.
    pub(super) outer: &'a [&'a DFSchema],
}

impl<'a> TypeCoercion<'a> {
    pub(crate) fn new(catalog: &'a Catalog<'a>, schema: &'a DFSchema) -> Self {
        Self { catalog, schema, outer: &[] }
    }

    pub(super) fn zone(&self) -> Tz {
        self.catalog.environment.timezone
    }

    pub(super) fn timestamp_type(&self) -> DataType {
        timestamp(TimeUnit::Microsecond, self.zone())
    }

    pub(super) fn operand(&self, expr: Expr) -> Result<Operand> {
        Ok(Operand { data_type: expr.get_type(self.schema)?, expr })
    }

    pub(super) fn operands(&self, exprs: Vec<Expr>) -> Result<Vec<Operand>> {
        exprs.into_iter().map(|expr| self.operand(expr)).collect()
    }

    pub(super) fn take_operand(&self, expr: &mut Expr) -> Result<Operand> {
        self.operand(std::mem::take(expr))
    }

    pub(super) fn convert(
        &self,
        operand: Operand,
        to: &DataType,
        purpose: Purpose,
    ) -> Result<Expr> {
        // Converting floats also makes −0.0 and NaN canonical, which a comparison needs.
        if operand.data_type == *to && !(to.is_floating() && purpose == Purpose::Comparison) {
            return Ok(operand.expr);
        }
        let is_padded =
            to.is_string() && operand.data_type.is_decimal() && self.is_padded(&operand.expr);
        let is_text = operand.kind() == TypeFamily::Text;
        let spelling = if is_text { self.spelling(&operand.expr) } else { Spelling::default() };
        let Operand { expr, data_type } = operand;
        let converted =
            Conversion::apply_with_spelling(expr, &data_type, to, purpose, self.zone(), spelling)?;
        Ok(if is_padded { unpadded().call(vec![converted]) } else { converted })
    }

    /// Whether a decimal's scale comes from inference or a division, and not from a declared type.
    fn is_padded(&self, expr: &Expr) -> bool {
        let mut fields =
            expr.column_refs().into_iter().flat_map(|column| self.schema.field_from_column(column));
        let is_quotient = |part: &Expr| {
            Ok(matches!(part, Expr::ScalarFunction(call) if call.name() == numbers::QUOTIENT))
        };
        !Conversion::is_cast(expr)
            && (fields.any(|field| holds_inferred_scale(field))
                || expr.exists(is_quotient).unwrap_or(false))
    }

    pub(super) fn text(&self, operand: Operand) -> Result<Expr> {
        self.convert(operand, &DataType::Utf8, Purpose::Operand)
    }

    pub(super) fn read_as_condition(&self, expr: &mut Expr) -> Result<()> {
        // Binary expressions are skipped, since asking for each type in a long chain is slow.
        if !matches!(expr, Expr::BinaryExpr(_)) && expr.get_type(self.schema)?.is_string() {
            *expr = self.convert(self.take_operand(expr)?, &DataType::Boolean, Purpose::Operand)?;
        }
        Ok(())
    }

    /// Refuses to order a column by its characters if it is only text because of invalid values.
    pub(super) fn refuse_mostly_typed_text(&self, expr: &Expr) -> Result<()> {
        let field = expr.try_as_col().and_then(|column| self.schema.field_from_column(column).ok());
        let Some(field) = field.filter(|field| field.metadata().contains_key(MOSTLY_TYPED)) else {
            return Ok(());
        };
        match Message::from_metadata(field, WHY_TEXT) {
            Some(why) => {
                let problem = Message::from("would be ordered as text: ") + why;
                Err(external(Error::in_column(field.name(), problem)))
            }
            None => Ok(()),
        }
    }
}
