//! Text that holds numbers, dates or durations: how it is spelt, and ordering it by value.

use datafusion::common::{ExprSchema, Result};
use datafusion::logical_expr::{Between, Expr, Operator, binary_expr, lit};
use dq_core::text::Spelling;

use super::context::{TypeCoercion, plan_error};
use super::operand::{Operand, TypeFamily};
use super::unify::{Usage, is_typed_bound};
use crate::convert::{OrderOutput, TextOrder, text_parser};
use crate::written;

/// The functions whose result has the spelling of their arguments.
const KEEP_SPELLING: [&str; 10] =
    ["btrim", "coalesce", "greatest", "least", "lower", "ltrim", "rtrim", "texts", "trim", "upper"];

impl TypeCoercion<'_> {
    /// The spelling of the column that `expr` takes its text from. A substring has the default
    /// spelling.
    pub(super) fn spelling(&self, expr: &Expr) -> Spelling {
        let sources: Vec<&Expr> = match expr {
            Expr::Column(column) => {
                let field = self.schema.field_from_column(column);
                return field.map(|field| Spelling::of(field)).unwrap_or_default();
            }
            Expr::OuterReferenceColumn(field, _) => return Spelling::of(field),
            Expr::Cast(cast) => vec![cast.expr.as_ref()],
            Expr::Case(case) => {
                let results = case.when_then_expr.iter().map(|(_, then)| then.as_ref());
                results.chain(case.else_expr.as_deref()).collect()
            }
            Expr::ScalarFunction(call)
                if KEEP_SPELLING.contains(&call.name()) || text_parser(expr).is_some() =>
            {
                call.args.iter().collect()
            }
            _ => Vec::new(),
        };
        let mut spellings = sources.into_iter().map(|source| self.spelling(source));
        spellings.find(|spelling| *spelling != Spelling::default()).unwrap_or_default()
    }

    /// Whether `operands` are texts that must be ordered by the values in each row. They need not
    /// be if a literal bound gives them a type, or if one is cast to text.
    pub(super) fn need_order_by_value(&self, operands: &[Operand]) -> bool {
        let is_text = |one: &Operand| {
            matches!(one.kind(), TypeFamily::Text | TypeFamily::Null)
                && !matches!(one.expr, Expr::Cast(_))
        };
        if !operands.iter().all(is_text) {
            return false;
        }
        let folded: Vec<_> = operands.iter().map(|one| self.constant_folded(one.clone())).collect();
        let varying =
            folded.iter().filter(|one| one.kind() == TypeFamily::Text && one.literal().is_none());
        varying.count() > 1 && !folded.iter().filter_map(Operand::text_literal).any(is_typed_bound)
    }

    pub(super) fn order_by_value(
        &self,
        operands: Vec<Operand>,
        output: OrderOutput,
    ) -> Result<Expr> {
        operands.iter().try_for_each(|operand| self.refuse_mostly_typed_text(&operand.expr))?;
        let spellings = operands.iter().map(|operand| self.spelling(&operand.expr)).collect();
        let texts = operands.into_iter().map(|operand| operand.expr).collect();
        Ok(TextOrder::apply(texts, spellings, output, self.zone()))
    }

    pub(super) fn compare(
        &self,
        left: Operand,
        operator: Operator,
        right: Operand,
        usage: Usage,
    ) -> Result<Expr> {
        let operands = [left, right];
        if usage == Usage::Order && self.need_order_by_value(&operands) {
            let sign = self.order_by_value(operands.into(), OrderOutput::Sign)?;
            return Ok(binary_expr(sign, operator, lit(0_i64)));
        }
        let [left, right] = operands;
        let [left, right] = self.unify_pair(left, right, usage)?;
        Ok(binary_expr(left, operator, right))
    }

    pub(super) fn between(&self, between: &mut Between) -> Result<Expr> {
        let mut operands = [&mut between.expr, &mut between.low, &mut between.high]
            .into_iter()
            .map(|expr| self.take_operand(expr))
            .collect::<Result<Vec<_>>>()?;
        if self.need_order_by_value(&operands) {
            let high = operands.remove(2);
            let low = operands.remove(1);
            let value = operands.remove(0);
            let above = self.compare(value.clone(), Operator::GtEq, low, Usage::Order)?;
            let within = above.and(self.compare(value, Operator::LtEq, high, Usage::Order)?);
            return Ok(if between.negated { Expr::Not(within.into()) } else { within });
        }
        let mut unified = self.unify(operands, Usage::Order)?.into_iter();
        let [value, low, high] = [(); 3].map(|()| Box::new(unified.next().unwrap_or_default()));
        Ok(Expr::Between(Between::new(value, between.negated, low, high)))
    }

    /// Refuses a text function on a number column whose original text is not available, since it
    /// would see different characters.
    pub(super) fn refuse_reformatted_number(&self, expr: &Expr) -> Result<()> {
        let field = expr.try_as_col().and_then(|column| self.schema.field_from_column(column).ok());
        match field.filter(|field| written::is_known_to_differ(field)) {
            Some(field) => Err(plan_error(format!(
                "column `{}` is read as numbers, and here its text would not be what the file has; use `pattern_match`, declare it a string under `types`, or cast it to string",
                field.name()
            ))),
            None => Ok(()),
        }
    }
}
