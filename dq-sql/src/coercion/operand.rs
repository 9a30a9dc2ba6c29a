//! An expression with its type, and the families of types that coercion tells apart.

use arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::Expr;
use dq_core::schema::describe;

use crate::decimal::Digits;

/// Families of types. Members of one family convert to each other without parsing text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum TypeFamily {
    Null,
    Text,
    Boolean,
    Exact,
    Float,
    Date,
    Timestamp,
    Time,
    Interval,
    Other,
}

impl TypeFamily {
    pub(super) fn of(data_type: &DataType) -> Self {
        match data_type {
            DataType::Null => Self::Null,
            DataType::Boolean => Self::Boolean,
            DataType::Date32 => Self::Date,
            DataType::Timestamp(..) => Self::Timestamp,
            DataType::Time32(_) | DataType::Time64(_) => Self::Time,
            DataType::Duration(_) | DataType::Interval(_) => Self::Interval,
            _ if data_type.is_string() => Self::Text,
            _ if data_type.is_floating() => Self::Float,
            _ if data_type.is_numeric() => Self::Exact,
            _ => Self::Other,
        }
    }
}

/// An expression that has been through this pass, and its type.
#[derive(Debug, Clone)]
pub(super) struct Operand {
    pub(super) expr: Expr,
    pub(super) data_type: DataType,
}

impl Operand {
    pub(super) fn kind(&self) -> TypeFamily {
        TypeFamily::of(&self.data_type)
    }

    pub(super) fn literal(&self) -> Option<&ScalarValue> {
        self.expr.as_literal()
    }

    pub(super) fn text_literal(&self) -> Option<&str> {
        self.literal()?.try_as_str()?
    }

    pub(super) fn digits(&self) -> Digits {
        match self.literal() {
            _ if self.kind() == TypeFamily::Text => Digits::OF_TEXT,
            Some(ScalarValue::Int64(Some(integer))) => {
                Digits { whole: integer.unsigned_abs().max(1).ilog10() as i32 + 1, scale: 0 }
            }
            _ => Digits::of(&self.data_type),
        }
    }

    /// Its type, for messages.
    pub(super) fn described(&self) -> String {
        match self.kind() {
            TypeFamily::Exact | TypeFamily::Float => "a number".into(),
            TypeFamily::Interval => "an interval".into(),
            TypeFamily::Text => "text".into(),
            _ => format!("a {}", describe(&self.data_type)),
        }
    }
}
