//! A conversion as a function in a plan.

use arrow::array::{Array, ArrayRef};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::DataType;
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::{
    ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility, lit,
};
use dq_core::names::excerpt;
use dq_core::schema::describe;
use dq_core::text::{Spelling, TextKind};
use dq_core::{Error, Message, Tz, Value};

use super::arrays::convert;
use super::fallible::Fallible;
use super::purpose::Purpose;
use super::{from_text, to_text};
use crate::errors::external;

/// The function that converts its one argument.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Conversion {
    to: DataType,
    purpose: Purpose,
    zone: Tz,
    /// The column that is converted, for messages.
    column: Option<String>,
    /// Whether it parses text, and fails where a cast would give null.
    pub(super) parses_text: bool,
    /// How the numbers and dates in that text are written.
    spelling: Spelling,
    name: String,
    signature: Signature,
}

impl Conversion {
    /// `expr`, which is of type `from`, as `to`. A literal is converted at once.
    pub(crate) fn apply(
        expr: Expr,
        from: &DataType,
        to: &DataType,
        purpose: Purpose,
        zone: Tz,
    ) -> Result<Expr> {
        Self::apply_with_spelling(expr, from, to, purpose, zone, Spelling::default())
    }

    /// As [`apply`](Self::apply), for text that has this `spelling`.
    pub(crate) fn apply_with_spelling(
        expr: Expr,
        from: &DataType,
        to: &DataType,
        purpose: Purpose,
        zone: Tz,
        spelling: Spelling,
    ) -> Result<Expr> {
        let conversion = Self {
            spelling,
            to: to.clone(),
            purpose,
            zone,
            column: expr.try_as_col().map(|column| column.name.clone()),
            parses_text: purpose != Purpose::Cast && from.is_string() && !to.is_string(),
            name: format!("{purpose:?} as {to}"),
            signature: Signature::any(1, Volatility::Immutable),
        };
        let Some(literal) = expr.as_literal() else {
            return Ok(ScalarUDF::from(conversion).call(vec![expr]));
        };
        // A literal is not a cell, so its error need not be redacted.
        let converted = conversion
            .evaluate(&literal.to_array()?)
            .map_err(|error| external(Error::Sql(error.to_string())))?;
        Ok(lit(ScalarValue::try_from_array(&converted, 0)?))
    }

    pub(super) fn of(expr: &Expr) -> Option<&Self> {
        let Expr::ScalarFunction(call) = expr else { return None };
        call.func.inner().downcast_ref()
    }

    /// Whether `expr` is a cast that the user wrote.
    pub(crate) fn is_cast(expr: &Expr) -> bool {
        Self::of(expr).is_some_and(|conversion| conversion.purpose == Purpose::Cast)
    }

    fn convert(&self, array: &ArrayRef) -> dq_core::Result<ArrayRef> {
        let directly = |array: &ArrayRef| convert(array, &self.to, self.purpose, self.zone);
        let texts = || to_text::convert(array, self.zone);
        if !array.data_type().is_string() {
            return directly(array);
        }
        if self.to.is_numeric() {
            if self.spelling.rule_for_numbers().is_none() {
                // The plain parser is tried first, since few columns hold amounts such as $5. As in
                // Spark, a cast never accepts those.
                let converted = directly(array)?;
                if self.purpose == Purpose::Cast || converted.null_count() == array.null_count() {
                    return Ok(converted);
                }
            }
            return directly(&from_text::plain_numbers(&texts()?, &self.spelling));
        }
        if self.reads_declared_dates() {
            return directly(&from_text::iso_times(&texts()?, &self.spelling, self.zone));
        }
        directly(array)
    }

    fn reads_declared_dates(&self) -> bool {
        matches!(self.to, DataType::Date32 | DataType::Timestamp(..))
            && self.spelling.date_format().is_some()
    }

    /// What is wrong with a `value` of type `from` that could not be converted.
    fn problem(&self, value: &str, from: &DataType) -> String {
        let is_text = from.is_string();
        let number_rule = self.spelling.rule_for_numbers();
        match &self.to {
            DataType::Duration(_) if matches!(from, DataType::Interval(_)) => {
                "has no fixed length, since months differ; write it in days, or add it to a date"
                    .to_owned()
            }
            to if !is_text => format!("is out of the range of {}", describe(to)),
            to if to.is_numeric()
                && self.spelling.number(value).is_none()
                && number_rule.is_some() =>
            {
                format!("is not {}", number_rule.unwrap_or_default())
            }
            _ if self.reads_declared_dates() => "is not a date in the table's `date_format`".into(),
            to if to.is_integer() => "is not a whole number".into(),
            to if to.is_numeric() && Value::number(value).is_some() => {
                "is out of the range of exact arithmetic; cast it to double".into()
            }
            to if to.is_numeric() && TextKind::of(value) == Some(TextKind::Number) => {
                "is not a number in an unambiguous format, such as 1000 or 1.5".into()
            }
            to if to.is_numeric() => "is not a number".into(),
            DataType::Boolean => "is not true or false".into(),
            DataType::Date32 | DataType::Timestamp(..) => {
                "is not a date or time in an unambiguous format, such as '2024-01-31 14:30:00'"
                    .into()
            }
            DataType::Time32(_) | DataType::Time64(_) | DataType::Duration(_) => {
                "is not a time such as '14:30:00'".into()
            }
            to => format!("is not of type {}", describe(to)),
        }
    }
}

impl Fallible for Conversion {
    fn try_evaluate(&self, array: &ArrayRef) -> dq_core::Result<(ArrayRef, BooleanBuffer)> {
        let converted = self.convert(array)?;
        let failed = match (array.logical_nulls(), converted.logical_nulls()) {
            (_, None) => BooleanBuffer::new_unset(array.len()),
            (None, Some(after)) => !after.inner(),
            (Some(before), Some(after)) => before.inner() & &!after.inner(),
        };
        Ok((converted, failed))
    }

    fn error(&self, array: &ArrayRef, row: usize) -> Error {
        let value = Value::from_array(array, row).unwrap_or_default().to_string();
        let problem = self.problem(&value, array.data_type());
        let rest = match &self.column {
            Some(column) if array.data_type().is_string() => format!(
                " in column `{column}` {problem}; fix the value, or cast the column to make such values null"
            ),
            Some(column) => format!(" in column `{column}` {problem}"),
            None => format!(" {problem}"),
        };
        Error::data(Message::data(format!("'{}'", excerpt(&value)), "a value") + rest)
    }

    fn allows_failures(&self) -> bool {
        self.purpose == Purpose::Cast
    }

    fn boxed(&self) -> Box<dyn Fallible> {
        Box::new(self.clone())
    }
}

impl ScalarUDFImpl for Conversion {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.to.clone())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        self.invoke(&call.args[0])
    }
}
