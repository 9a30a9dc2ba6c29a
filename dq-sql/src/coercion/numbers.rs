//! Functions of numbers whose type depends on that of their argument.

use arrow::datatypes::DataType;
use bigdecimal::RoundingMode;
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::{Expr, cast, lit};

use super::arithmetic::DURATION;
use super::context::TypeCoercion;
use super::operand::{Operand, TypeFamily};
use super::signatures::Parameter;
use super::unify::with_number_read;
use crate::convert::Purpose;
use crate::decimal::{Digits, MAX_DIGITS_256, MIN_WHOLE_DIGITS};
use crate::functions::{numbers, rounding};

impl TypeCoercion<'_> {
    /// `value` as a number. Text is read exactly.
    pub(super) fn number(&self, name: &str, value: &Operand) -> Result<Operand> {
        let value = with_number_read(value.clone());
        match value.kind() {
            TypeFamily::Exact | TypeFamily::Float => Ok(value),
            TypeFamily::Text => {
                self.operand(self.convert(value, &Digits::OF_TEXT.data_type(), Purpose::Operand)?)
            }
            _ => self.operand(self.argument(name, value, Parameter::Double)?),
        }
    }

    /// `abs` or `negative`. A type's minimum is a common marker for a missing value. If it wrapped,
    /// `abs(x) < 100` would be true of it.
    pub(super) fn signed(&self, name: &str, value: &Operand) -> Result<Expr> {
        let value = match value.kind() {
            TypeFamily::Interval => value.clone(),
            _ => self.number(name, value)?,
        };
        let wide = match &value.data_type {
            DataType::UInt64 => Digits::of(&value.data_type).data_type(),
            DataType::Interval(_) if name == "abs" => DURATION,
            integer if integer.is_integer() => DataType::Int64,
            other => other.clone(),
        };
        let value = self.convert(value, &wide, Purpose::Operand)?;
        match value.as_literal().map(ScalarValue::arithmetic_negate) {
            Some(Ok(negated)) if name == "negative" => Ok(lit(negated)),
            _ => Ok(numbers::signed(name).call(vec![value])),
        }
    }

    pub(super) fn rounded(
        &self,
        name: &str,
        value: &Operand,
        places: Option<&Operand>,
    ) -> Result<Expr> {
        let mode = match name {
            "round" => RoundingMode::HalfUp,
            "floor" => RoundingMode::Floor,
            "trunc" => RoundingMode::Down,
            _ => RoundingMode::Ceiling,
        };
        let value = self.number(name, value)?;
        let gives_integer = places.is_none() && !matches!(name, "round" | "trunc");
        let places = match places {
            Some(places) => self.argument(name, places.clone(), Parameter::Int64)?,
            None => lit(0_i64),
        };
        let Digits { whole, mut scale } = value.digits();
        if let Some(ScalarValue::Int64(Some(places))) = places.as_literal() {
            scale = (*places).clamp(0, scale.into()) as i32;
        }
        let to = match &value.data_type {
            float if float.is_floating() => float.clone(),
            integer if integer.is_signed_integer() => DataType::Int64,
            _ => Digits { whole: (whole + 1).min(MAX_DIGITS_256 - scale), scale }.data_type(),
        };
        let rounded = rounding::function(name, mode, to.clone()).call(vec![value.expr, places]);
        if gives_integer && to.is_floating() {
            return self.convert(self.operand(rounded)?, &DataType::Int64, Purpose::Operand);
        }
        Ok(rounded)
    }

    /// Converts an argument of `sum` to a type with ten spare digits, so that the sum cannot
    /// overflow.
    pub(super) fn summand(&self, term: &Operand) -> Result<Expr> {
        if term.kind() == TypeFamily::Interval {
            return self.convert(term.clone(), &DURATION, Purpose::Operand);
        }
        let term = self.number("dq_summand", term)?;
        let digits = term.digits();
        let room = MAX_DIGITS_256 - 10;
        let to = match digits.precision() {
            _ if term.kind() == TypeFamily::Float => DataType::Float64,
            _ if term.data_type.is_integer() => {
                return Ok(cast(term.expr, DataType::Decimal128(28, 0)));
            }
            ..=28 => return Ok(term.expr),
            precision if precision <= room || room - digits.scale >= MIN_WHOLE_DIGITS => {
                DataType::Decimal256(room as u8, digits.scale as i8)
            }
            _ => DataType::Float64,
        };
        self.convert(term, &to, Purpose::Operand)
    }

    /// Converts an argument of `median` to a type that holds the midpoint of any two values.
    pub(super) fn median_operand(&self, value: &Operand) -> Result<Expr> {
        let value = self.number("dq_halvable", value)?;
        let Digits { whole, scale } = value.digits();
        let digits = Digits { whole: whole + 1, scale: scale + 1 };
        let is_exact = value.data_type.is_decimal() && digits.precision() <= MAX_DIGITS_256;
        let to = if is_exact { digits.data_type() } else { DataType::Float64 };
        self.convert(value, &to, Purpose::Operand)
    }
}
