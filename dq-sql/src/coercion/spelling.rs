//! Passing the spelling of computed text (its decimal mark and date format) to outer queries.

use std::sync::Arc;

use arrow::datatypes::{DataType, FieldRef};
use datafusion::common::Result;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ExprSchemable, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF,
    ScalarUDFImpl, Signature, Volatility,
};
use dq_core::text::Spelling;

use super::context::TypeCoercion;

impl TypeCoercion<'_> {
    /// Makes `output` a column that has the spelling of the text that it is computed from.
    pub(super) fn keep_spelling(&self, output: Expr) -> Result<Expr> {
        if let Expr::Alias(mut alias) = output {
            *alias.expr = self.keep_spelling(*alias.expr)?;
            return Ok(Expr::Alias(alias));
        }
        let spelling = self.spelling(&output);
        if spelling == Spelling::default()
            || output.try_as_col().is_some()
            || !output.get_type(self.schema)?.is_string()
        {
            return Ok(output);
        }
        Ok(with_spelling(output, spelling))
    }
}

pub(super) fn with_spelling(text: Expr, spelling: Spelling) -> Expr {
    let signature = Signature::any(1, Volatility::Immutable);
    ScalarUDF::from(WithSpelling { spelling, signature }).call(vec![text])
}

/// Gives its argument, in a field that records a spelling. The metadata of an alias would not reach the
/// physical plan, whose schemas DataFusion checks against the logical ones.
#[derive(Debug, PartialEq, Eq, Hash)]
struct WithSpelling {
    spelling: Spelling,
    signature: Signature,
}

impl ScalarUDFImpl for WithSpelling {
    fn name(&self) -> &str {
        "spelt"
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        Ok(arguments[0].clone())
    }

    fn return_field_from_args(&self, call: ReturnFieldArgs) -> Result<FieldRef> {
        let field = call.arg_fields[0].as_ref().clone().with_name(self.name());
        Ok(Arc::new(field.with_metadata(self.spelling.metadata())))
    }

    fn invoke_with_args(&self, mut call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        Ok(call.args.remove(0))
    }
}
