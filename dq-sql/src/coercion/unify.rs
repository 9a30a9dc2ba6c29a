//! Bringing several operands to one type: the sides of a comparison, or the values to choose among.

use std::sync::Arc;

use arrow::datatypes::{DataType, TimeUnit};
use datafusion::common::{DFSchema, Result, ScalarValue};
use datafusion::logical_expr::{Expr, lit};
use dq_core::Value;
use dq_core::text::{DAY, Spelling, TextKind, unambiguous_time};

use super::context::{TypeCoercion, plan_error};
use super::operand::{Operand, TypeFamily};
use crate::convert::{Purpose, timestamp};
use crate::decimal::{Digits, MAX_DIGITS_128, MAX_DIGITS_256};

/// The scale at which text is parsed for a comparison. Texts compare exactly up to this many
/// places.
const COMPARED_PLACES: i32 = 30;

/// What is done with the operands.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Usage {
    Equality,
    Order,
    /// One of them is the result, as in `coalesce`.
    Choice,
    /// They are ordered, and one of them is the result, as in `greatest`.
    Extreme,
}

impl Usage {
    fn compares_only(self) -> bool {
        matches!(self, Self::Equality | Self::Order)
    }
}

/// The kind of value in a quoted bound. Text that is compared with it is parsed as that kind.
fn bound_kind(text: &str) -> Option<TextKind> {
    // A month such as `2024-01` already sorts correctly as text, among both months and dates.
    TextKind::of(text).filter(|kind| *kind != TextKind::Month)
}

impl TypeCoercion<'_> {
    pub(super) fn unify_in_place(&self, mut exprs: Vec<&mut Expr>, usage: Usage) -> Result<()> {
        let operands =
            exprs.iter_mut().map(|expr| self.take_operand(expr)).collect::<Result<_>>()?;
        for (place, expr) in exprs.into_iter().zip(self.unify(operands, usage)?) {
            *place = expr;
        }
        Ok(())
    }

    pub(super) fn unify_pair(
        &self,
        left: Operand,
        right: Operand,
        usage: Usage,
    ) -> Result<[Expr; 2]> {
        let mut both = self.unify(vec![left, right], usage)?.into_iter();
        Ok([(); 2].map(|()| both.next().unwrap_or_default()))
    }

    pub(super) fn unify(&self, mut operands: Vec<Operand>, usage: Usage) -> Result<Vec<Expr>> {
        if let Some(tuples) = self.unify_tuples(&operands, usage)? {
            return Ok(tuples);
        }
        let is_all_text =
            operands.iter().all(|one| matches!(one.kind(), TypeFamily::Text | TypeFamily::Null));
        let orders_text = is_all_text && matches!(usage, Usage::Order | Usage::Extreme);
        if orders_text {
            operands = operands.into_iter().map(|one| self.constant_folded(one)).collect();
        }
        let has = |kind| operands.iter().any(|operand| operand.kind() == kind);
        let has_number_bound = || {
            let mut kinds = operands.iter().filter_map(|one| bound_kind(one.text_literal()?));
            kinds.any(|kind| kind == TextKind::Number)
        };
        if has(TypeFamily::Interval) {
            operands = operands
                .into_iter()
                .map(|one| self.days_as_interval(one))
                .collect::<Result<_>>()?;
        } else if has(TypeFamily::Exact)
            || has(TypeFamily::Float)
            || (orders_text && has_number_bound())
        {
            operands = operands.into_iter().map(with_number_read).collect();
        }
        let Some(common) = self.common_type(&operands, usage)? else {
            return Ok(operands.into_iter().map(|operand| operand.expr).collect());
        };
        let purpose = if usage.compares_only() { Purpose::Comparison } else { Purpose::Operand };
        operands.into_iter().map(|operand| self.convert(operand, &common, purpose)).collect()
    }

    /// Tuples such as `(a, b)` are unified field by field. None if the operands are not tuples of one length.
    fn unify_tuples(&self, operands: &[Operand], usage: Usage) -> Result<Option<Vec<Expr>>> {
        let tuples = operands.iter().map(|operand| match &operand.expr {
            Expr::ScalarFunction(call) if call.name() == "struct" => Some(call.clone()),
            _ => None,
        });
        let mut tuples = tuples.collect::<Option<Vec<_>>>().unwrap_or_default();
        let Some(length) = tuples.first().map(|tuple| tuple.args.len()) else { return Ok(None) };
        if tuples.iter().any(|tuple| tuple.args.len() != length) {
            return Ok(None);
        }
        for field in 0..length {
            self.unify_in_place(
                tuples.iter_mut().map(|tuple| &mut tuple.args[field]).collect(),
                usage,
            )?;
        }
        Ok(Some(tuples.into_iter().map(Expr::ScalarFunction).collect()))
    }

    /// Evaluates a constant such as `date_format(now(), 'yyyy-MM-dd')`, so that it counts as a
    /// literal.
    pub(super) fn constant_folded(&self, operand: Operand) -> Operand {
        if operand.literal().is_some() || operand.expr.any_column_refs() {
            return operand;
        }
        let simplifier = self.catalog.simplifier(Arc::new(DFSchema::empty()));
        let coerced = simplifier.coerce(operand.expr.clone(), self.schema);
        match coerced.and_then(|expr| simplifier.simplify(expr)) {
            Ok(Expr::Literal(value, _)) => {
                Operand { data_type: value.data_type(), expr: lit(value) }
            }
            _ => operand,
        }
    }

    /// The type to convert all the operands to, or `None` to leave them as they are.
    fn common_type(&self, operands: &[Operand], usage: Usage) -> Result<Option<DataType>> {
        let typed: Vec<_> = operands
            .iter()
            .filter(|one| !matches!(one.kind(), TypeFamily::Text | TypeFamily::Null))
            .collect();
        let Some(first) = typed.first() else { return self.common_to_text(operands, usage) };
        let all = |kinds: &[TypeFamily]| typed.iter().all(|one| kinds.contains(&one.kind()));
        let is_one_type =
            operands.iter().all(|one| one.data_type == first.data_type || one.data_type.is_null());
        Ok(match first.kind() {
            TypeFamily::Other => None,
            _ if is_one_type && !usage.compares_only() && first.kind() != TypeFamily::Interval => {
                Some(first.data_type.clone())
            }
            _ if all(&[TypeFamily::Exact, TypeFamily::Float]) => common_to_numbers(operands, usage),
            _ if all(&[TypeFamily::Date, TypeFamily::Timestamp]) => {
                Some(self.common_to_times(operands, usage))
            }
            _ if all(&[TypeFamily::Boolean]) => Some(DataType::Boolean),
            _ if all(&[TypeFamily::Boolean, TypeFamily::Exact, TypeFamily::Float])
                && usage == Usage::Equality =>
            {
                Some(DataType::Float64)
            }
            _ if all(&[TypeFamily::Time]) && !usage.compares_only() => {
                Some(DataType::Time64(TimeUnit::Nanosecond))
            }
            _ if operands.iter().all(is_months) || (is_one_type && usage == Usage::Choice) => None,
            _ if all(&[TypeFamily::Time, TypeFamily::Interval]) => {
                Some(DataType::Duration(finest_unit(operands)))
            }
            _ => {
                let other = typed.iter().find(|one| one.described() != first.described());
                let has = |kind| typed.iter().any(|one| one.kind() == kind);
                let advice = if has(TypeFamily::Interval) {
                    "write a length of time as in `interval 5 days`"
                } else if has(TypeFamily::Date) || has(TypeFamily::Timestamp) {
                    "write a date in quotes, as in '2024-01-31'"
                } else {
                    "cast one of them"
                };
                return Err(plan_error(format!(
                    "{} cannot be {} with {}; {advice}",
                    first.described(),
                    if usage == Usage::Choice { "mixed" } else { "compared" },
                    other.unwrap_or(first).described(),
                )));
            }
        })
    }

    fn common_to_text(&self, operands: &[Operand], usage: Usage) -> Result<Option<DataType>> {
        if matches!(usage, Usage::Order | Usage::Extreme) {
            match operands.iter().find_map(|operand| bound_kind(operand.text_literal()?)) {
                // Any valid bound is already a number, so this conversion only serves to report the
                // error.
                Some(TextKind::Number) => return Ok(Some(DataType::Float64)),
                Some(TextKind::Duration) => {
                    return Ok(Some(DataType::Duration(TimeUnit::Microsecond)));
                }
                Some(_) => return Ok(Some(self.timestamp_type())),
                None => {}
            }
            if self.need_order_by_value(operands) {
                return Err(plan_error(
                    "text cannot be ordered by value in a tuple, or with `any` or `all`; cast it to the type that it holds, or to string to order it by its characters",
                ));
            }
            operands.iter().try_for_each(|operand| self.refuse_mostly_typed_text(&operand.expr))?;
        }
        let has_text = operands.iter().any(|operand| operand.kind() == TypeFamily::Text);
        Ok((has_text && !usage.compares_only()).then_some(DataType::Utf8))
    }

    fn common_to_times(&self, operands: &[Operand], usage: Usage) -> DataType {
        let has_clock = operands.iter().any(|operand| match operand.text_literal() {
            Some(text) => unambiguous_time(text)
                .is_some_and(|time| time.local % DAY != 0 || time.offset.is_some()),
            None => matches!(operand.kind(), TypeFamily::Text | TypeFamily::Timestamp),
        });
        if !has_clock {
            return DataType::Date32;
        }
        // A time that is too late for the finest unit can still be compared, but cannot be a result.
        let finest = timestamp(finest_unit(operands), self.zone());
        let fits = |one: &Operand| match one.literal() {
            Some(_) => self.convert(one.clone(), &finest, Purpose::Operand).is_ok(),
            None => one.data_type == finest,
        };
        if usage.compares_only() || operands.iter().all(fits) {
            finest
        } else {
            self.timestamp_type()
        }
    }
}

/// Nanoseconds cannot hold the year 9999, so they are used only where a column has them.
fn finest_unit(operands: &[Operand]) -> TimeUnit {
    let has_nanoseconds = operands.iter().any(|operand| match &operand.data_type {
        DataType::Timestamp(unit, _) | DataType::Duration(unit) | DataType::Time64(unit) => {
            *unit == TimeUnit::Nanosecond && operand.literal().is_none()
        }
        _ => false,
    });
    if has_nanoseconds { TimeUnit::Nanosecond } else { TimeUnit::Microsecond }
}

fn is_months(operand: &Operand) -> bool {
    matches!(operand.literal(), Some(ScalarValue::IntervalMonthDayNano(Some(length)))
        if length.days == 0 && length.nanoseconds == 0)
}

fn common_to_numbers(operands: &[Operand], usage: Usage) -> Option<DataType> {
    let any = |test: &dyn Fn(&Operand) -> bool| operands.iter().any(test);
    if any(&|one| one.kind() == TypeFamily::Float) {
        // A 32-bit 0.1 is above the double 0.1, so what was written is read at the float's precision.
        let is_single = any(&|one| one.data_type == DataType::Float32)
            && operands.iter().all(|one| match one.kind() {
                _ if one.literal().is_some() => true,
                TypeFamily::Float => one.data_type == DataType::Float32,
                _ => usage.compares_only() && one.digits().scale > 0,
            });
        return Some(if is_single { DataType::Float32 } else { DataType::Float64 });
    }
    if !any(&|one| one.kind() == TypeFamily::Text || one.data_type.is_decimal()) {
        if usage.compares_only() {
            return None;
        }
        if !any(&|one| one.data_type == DataType::UInt64) {
            return Some(DataType::Int64);
        }
    }
    let digits = operands.iter().map(Operand::digits).fold(Digits::default(), Digits::union);
    if !usage.compares_only() {
        return Some(digits.data_type());
    }
    if any(&|one| one.kind() == TypeFamily::Text) {
        let scale = COMPARED_PLACES.max(digits.scale + 1).min(MAX_DIGITS_256);
        return Some(DataType::Decimal256(MAX_DIGITS_256 as u8, scale as i8));
    }
    // One side may overflow, since an overflowed value still sorts correctly against one that fits.
    let too_long = operands.iter().filter(|one| one.digits().whole + digits.scale > MAX_DIGITS_128);
    Some(match digits.precision() {
        ..=MAX_DIGITS_128 => digits.data_type(),
        _ if too_long.count() == 1 && digits.scale <= MAX_DIGITS_128 => {
            DataType::Decimal128(MAX_DIGITS_128 as u8, digits.scale as i8)
        }
        precision => DataType::Decimal256(precision.min(MAX_DIGITS_256) as u8, digits.scale as i8),
    })
}

/// Parses a quoted number into a literal, with no more digits than were written.
pub(super) fn with_number_read(operand: Operand) -> Operand {
    let exact = |value: &Value| {
        let decimal = value.to_decimal().filter(|_| !matches!(value, Value::Float(_)))?;
        let scale = decimal.fractional_digit_count().max(0);
        let unscaled: i128 = decimal.with_scale(scale).into_bigint_and_scale().0.try_into().ok()?;
        let digits = (unscaled.unsigned_abs().checked_ilog10().unwrap_or(0) as i64 + 1).max(scale);
        (digits <= MAX_DIGITS_128.into()).then_some(ScalarValue::Decimal128(
            Some(unscaled),
            digits as u8,
            scale as i8,
        ))
    };
    let number = match operand.text_literal().and_then(|text| Spelling::default().number(text)) {
        Some(Value::Integer(integer)) if i64::try_from(integer).is_ok() => (integer as i64).into(),
        Some(value) => exact(&value).unwrap_or_else(|| ScalarValue::Float64(value.to_float())),
        None => return operand,
    };
    Operand { data_type: number.data_type(), expr: lit(number) }
}

/// Whether text that is ordered against the literal `bound` is converted first.
pub(crate) fn is_typed_bound(bound: &str) -> bool {
    bound_kind(bound).is_some()
}
