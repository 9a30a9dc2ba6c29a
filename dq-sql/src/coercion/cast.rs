//! The casts that a user writes.

use arrow::datatypes::DataType;
use datafusion::common::Result;
use datafusion::logical_expr::{Expr, cast};
use dq_core::schema::describe;

use super::context::{TypeCoercion, plan_error};
use super::operand::{Operand, TypeFamily};
use crate::convert::Purpose;

impl TypeCoercion<'_> {
    /// A `cast` that the user wrote.
    pub(super) fn cast(&self, operand: Operand, to: &DataType) -> Result<Expr> {
        let to = match to {
            // DataFusion's timestamps are in nanoseconds, which end in the year 2262.
            DataType::Timestamp(..) => self.timestamp_type(),
            other => other.clone(),
        };
        let advice = match (operand.kind(), TypeFamily::of(&to)) {
            (TypeFamily::Date, TypeFamily::Exact | TypeFamily::Float | TypeFamily::Boolean) => {
                "use unix_date, or date_format with 'yyyyMMdd'"
            }
            (TypeFamily::Exact | TypeFamily::Float | TypeFamily::Boolean, TypeFamily::Date) => {
                "give to_date a pattern, as in to_date(day, 'yyyyMMdd')"
            }
            (TypeFamily::Interval, TypeFamily::Text) => "compare it with an interval",
            (TypeFamily::Interval, TypeFamily::Exact | TypeFamily::Float)
                if matches!(operand.data_type, DataType::Interval(_)) =>
            {
                "divide it by an interval, such as `interval 1 day`"
            }
            (TypeFamily::Exact | TypeFamily::Float, TypeFamily::Interval | TypeFamily::Time) => {
                "multiply an interval by it, such as `interval 1 second`"
            }
            (TypeFamily::Text | TypeFamily::Null, _) | (_, TypeFamily::Text) => "",
            (TypeFamily::Boolean, TypeFamily::Timestamp) => "cast it to an integer first",
            (TypeFamily::Other, TypeFamily::Other) => "",
            (TypeFamily::Other, _) | (_, TypeFamily::Other) => "cast it to a string first",
            _ => "",
        };
        if !advice.is_empty() {
            let from = operand.described();
            let to = describe(&to);
            return Err(plan_error(format!("{from} cannot be cast to {to}; {advice}")));
        }
        let converted = self.convert(operand, &to, Purpose::Cast)?;
        // A no-op cast to text is kept, since it tells later rules to order the text by its
        // characters.
        let is_text = to.is_string() && converted.as_literal().is_none();
        Ok(if is_text { cast(converted, to) } else { converted })
    }
}
