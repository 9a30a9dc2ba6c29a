//! Aggregate and window functions. Those of numbers have had their arguments wrapped by `syntax`.

use datafusion::common::Result;
use datafusion::logical_expr::expr::{AggregateFunction, WindowFunction};
use datafusion::logical_expr::{AggregateUDF, Case, Expr, WindowFunctionDefinition};

use super::context::TypeCoercion;
use super::operand::TypeFamily;
use super::unify::Usage;
use crate::convert::parses_text;
use crate::functions::text_extremes;

impl TypeCoercion<'_> {
    pub(super) fn aggregate(&self, call: &mut AggregateFunction) -> Result<()> {
        let params = &mut call.params;
        if let Some(by_value) = self.extreme_of_text(call.func.name(), &mut params.args)? {
            call.func = by_value.into();
        }
        if let ("approx_distinct", [value]) = (call.func.name(), params.args.as_mut_slice()) {
            let operand = self.take_operand(value)?;
            let is_supported =
                operand.data_type.is_integer() || operand.kind() == TypeFamily::Other;
            *value = if is_supported { operand.expr } else { self.text(operand)? };
        }
        only_where(params.filter.as_deref(), &mut params.args);
        self.keep_spellings(&mut params.args)
    }

    pub(super) fn window(&self, call: &mut WindowFunction) -> Result<()> {
        let params = &mut call.params;
        if params.window_frame.start_bound.is_unbounded()
            && let Some(by_value) = self.extreme_of_text(call.fun.name(), &mut params.args)?
        {
            call.fun = WindowFunctionDefinition::AggregateUDF(by_value.into());
        }
        if let ("lag" | "lead", [value, _, default]) = (call.fun.name(), params.args.as_mut_slice())
        {
            self.unify_in_place(vec![value, default], Usage::Choice)?;
        }
        only_where(params.filter.as_deref(), &mut params.args);
        self.keep_spellings(&mut params.args)?;
        params.order_by.iter().try_for_each(|key| self.refuse_mostly_typed_text(&key.expr))
    }

    /// Keeps the spelling of text arguments, which functions such as `first` and `lag` pass on.
    fn keep_spellings(&self, args: &mut [Expr]) -> Result<()> {
        for arg in args {
            *arg = self.keep_spelling(std::mem::take(arg))?;
        }
        Ok(())
    }

    /// The aggregate that replaces `min` or `max` of text, unless the user cast it to text.
    fn extreme_of_text(&self, name: &str, args: &mut [Expr]) -> Result<Option<AggregateUDF>> {
        let ("min" | "max", [value]) = (name, args) else { return Ok(None) };
        let operand = self.operand(value.clone())?;
        if operand.kind() != TypeFamily::Text || matches!(value, Expr::Cast(_)) {
            return Ok(None);
        }
        let spelling = self.spelling(value);
        *value = self.text(operand)?;
        Ok(Some(text_extremes::function(name == "max", self.zone(), spelling)))
    }
}

/// DataFusion may compute arguments before it applies `FILTER`, which would convert rows that it leaves out.
fn only_where(filter: Option<&Expr>, args: &mut [Expr]) {
    let Some(filter) = filter else { return };
    for arg in args.iter_mut().filter(|arg| parses_text(arg)) {
        let cases = vec![(filter.clone().into(), std::mem::take(arg).into())];
        *arg = Expr::Case(Case::new(None, cases, None));
    }
}
