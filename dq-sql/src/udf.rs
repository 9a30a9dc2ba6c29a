//! A scalar function made from two closures: one for its type, and one for its values.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;
use datafusion::common::{Result, ScalarValue, plan_err};
use datafusion::logical_expr::{
    ColumnarValue, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, TypeSignature,
    Volatility,
};

use crate::errors::external;

type Returns = dyn Fn(&[DataType]) -> DataType + Send + Sync;
type Invoke = dyn Fn(&[ArrayRef], &DataType) -> dq_core::Result<ArrayRef> + Send + Sync;

struct Function {
    name: String,
    signature: Signature,
    arguments: std::ops::RangeInclusive<usize>,
    returns: Box<Returns>,
    invoke: Box<Invoke>,
}

/// Any number of arguments, or none, which DataFusion leaves unconverted.
pub(crate) fn any_arguments() -> Signature {
    let any = vec![TypeSignature::Nullary, TypeSignature::VariadicAny];
    Signature::one_of(any, Volatility::Immutable)
}

/// A function of any types, which casts its own arguments. `invoke` also gets the type to return.
pub(crate) fn function(
    name: &str,
    arguments: std::ops::RangeInclusive<usize>,
    returns: impl Fn(&[DataType]) -> DataType + Send + Sync + 'static,
    invoke: impl Fn(&[ArrayRef], &DataType) -> dq_core::Result<ArrayRef> + Send + Sync + 'static,
) -> Arc<ScalarUDF> {
    Arc::new(
        Function {
            name: name.to_owned(),
            signature: any_arguments(),
            arguments,
            returns: Box::new(returns),
            invoke: Box::new(invoke),
        }
        .into(),
    )
}

impl ScalarUDFImpl for Function {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        if !self.arguments.contains(&arguments.len()) {
            return plan_err!(
                "`{}` takes {} to {} arguments",
                self.name,
                self.arguments.start(),
                self.arguments.end()
            );
        }
        Ok((self.returns)(arguments))
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let result = (self.invoke)(
            &ColumnarValue::values_to_arrays(&call.args)?,
            call.return_field.data_type(),
        )
        .map_err(external)?;
        Ok(match call.args.iter().all(|arg| matches!(arg, ColumnarValue::Scalar(_))) {
            true => ColumnarValue::Scalar(ScalarValue::try_from_array(&result, 0)?),
            false => ColumnarValue::Array(result),
        })
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}
