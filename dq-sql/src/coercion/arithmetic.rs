//! Arithmetic: true division, null for a zero divisor, exact decimals, and integers that never wrap.

use arrow::datatypes::{DataType, TimeUnit};
use datafusion::common::{Result, ScalarValue};
use datafusion::functions::core::expr_fn::nullif;
use datafusion::logical_expr::{Expr, Operator, binary_expr, cast, lit};

use super::context::{TypeCoercion, plan_error};
use super::operand::{Operand, TypeFamily};
use super::unify::with_number_read;
use crate::convert::Purpose;
use crate::decimal::{Digits, MAX_DIGITS_128};
use crate::functions::{numbers, times};

/// The type in which durations are computed.
pub(super) const DURATION: DataType = DataType::Duration(TimeUnit::Microsecond);
const MICROSECONDS_IN_DAY: i64 = 86_400_000_000;

impl TypeCoercion<'_> {
    pub(super) fn arithmetic(
        &self,
        left: Operand,
        operator: Operator,
        right: Operand,
    ) -> Result<Expr> {
        use Operator::{Divide, Minus, Multiply, Plus};
        use TypeFamily::{Date, Exact, Float, Interval, Null, Text, Time, Timestamp};
        let to = |operand, data_type: &DataType| self.convert(operand, data_type, Purpose::Operand);
        // A quoted number counts as a number here too, as in `day + '1'`.
        let left = with_number_read(left);
        let right = with_number_read(right);
        let microseconds = |length| {
            to(self.operand(cast(to(length, &DURATION)?, DataType::Int64))?, &DataType::Float64)
        };
        match (left.kind(), operator, right.kind()) {
            (Exact | Float | Text | Null, _, Exact | Float | Text | Null) => {
                self.of_numbers(left, operator, right)
            }
            (Null, ..) | (.., Null) => Ok(lit(ScalarValue::Null)),
            (Exact | Time, Plus, Date)
            | (Interval, Plus, Date | Timestamp | Text | Time)
            | (Exact | Float | Text, Multiply, Interval) => self.arithmetic(right, operator, left),
            (Date, Plus | Minus, Exact) if right.digits().scale == 0 => {
                let day = self.operand(cast(left.expr, DataType::Int64))?;
                let count = self.operand(to(right, &DataType::Int64)?)?;
                let sum = self.operand(self.of_numbers(day, operator, count)?)?;
                Ok(cast(to(sum, &DataType::Int32)?, DataType::Date32))
            }
            (Date | Text, Minus, Date) | (Date, Minus, Text) => {
                let days = vec![to(left, &DataType::Date32)?, to(right, &DataType::Date32)?];
                Ok(times::days_between().call(days))
            }
            (Date, Plus, Time) => {
                let midnight = cast(left.expr, DataType::Timestamp(TimeUnit::Microsecond, None));
                to(self.operand(midnight + to(right, &DURATION)?)?, &self.timestamp_type())
            }
            (Timestamp, Minus, Timestamp) if left.data_type == right.data_type => {
                Ok(left.expr - right.expr)
            }
            (Date | Timestamp | Text, Minus, Date | Timestamp | Text) => {
                Ok(to(left, &self.timestamp_type())? - to(right, &self.timestamp_type())?)
            }
            (Date, Plus | Minus, Interval) if is_whole_days(&right) => {
                Ok(binary_expr(left.expr, operator, right.expr))
            }
            (Date | Timestamp | Text, Plus | Minus, Interval) => {
                let length = match right.data_type {
                    DataType::Duration(_) => to(right, &DURATION)?,
                    _ => right.expr,
                };
                Ok(binary_expr(to(left, &self.timestamp_type())?, operator, length))
            }
            (Interval, Plus | Minus, Interval) if left.data_type == right.data_type => {
                Ok(binary_expr(left.expr, operator, right.expr))
            }
            (Time, Plus | Minus, Interval) if matches!(right.data_type, DataType::Interval(_)) => {
                Ok(binary_expr(left.expr, operator, right.expr))
            }
            (Interval | Time, Plus | Minus, Interval | Time | Text) | (Text, Minus, Time) => {
                Ok(binary_expr(to(left, &DURATION)?, operator, to(right, &DURATION)?))
            }
            (Interval, Multiply | Divide, Exact | Float | Text) => {
                let scaled =
                    self.of_numbers(self.operand(microseconds(left)?)?, operator, right)?;
                let rounded = self.call("round", vec![self.operand(scaled)?])?;
                Ok(cast(to(self.operand(rounded)?, &DataType::Int64)?, DURATION))
            }
            (Interval, Divide, Interval) => {
                Ok(microseconds(left)? / nullif(microseconds(right)?, lit(0.0)))
            }
            _ => {
                let has_time = [&left, &right].iter().any(|side| side.data_type.is_temporal());
                Err(plan_error(format!(
                    "`{operator}` does not work on {} and {}; {}",
                    left.described(),
                    right.described(),
                    if has_time {
                        "write a length of time as in `interval 5 days`"
                    } else {
                        "cast them to numbers"
                    },
                )))
            }
        }
    }

    fn of_numbers(&self, left: Operand, operator: Operator, right: Operand) -> Result<Expr> {
        if operator == Operator::Divide
            && let Some(quotient) = self.exact_quotient(&left, &right)?
        {
            return Ok(quotient);
        }
        let both = |test: fn(&Operand) -> bool| test(&left) && test(&right);
        let are_integers = both(|side| {
            side.data_type.is_null()
                || (side.data_type.is_integer() && side.data_type != DataType::UInt64)
        });
        let of_left = left.digits();
        let of_right = right.digits();
        let aligned = of_left.union(of_right);
        let exact = match operator {
            Operator::Multiply => Digits {
                whole: of_left.whole + of_right.whole,
                scale: of_left.scale + of_right.scale,
            },
            Operator::Plus | Operator::Minus => Digits { whole: aligned.whole + 1, ..aligned },
            _ => aligned,
        }
        .data_type();
        let is_float = !both(|side| side.kind() != TypeFamily::Float)
            || exact.is_floating()
            || (are_integers && operator == Operator::Divide);

        if !is_float && !are_integers {
            let exactly = |side: Operand| match side.kind() {
                TypeFamily::Exact => Ok(side.expr),
                _ => self.convert(side.clone(), &side.digits().data_type(), Purpose::Operand),
            };
            return Ok(numbers::exact(operator, exact).call(vec![exactly(left)?, exactly(right)?]));
        }
        let (common, zero) =
            if is_float { (DataType::Float64, lit(0.0)) } else { (DataType::Int64, lit(0_i64)) };
        let left = self.convert(left, &common, Purpose::Operand)?;
        // A divisor is converted as for a comparison, so that −0.0 counts as zero.
        let divides = !matches!(operator, Operator::Plus | Operator::Minus | Operator::Multiply);
        let purpose = if divides { Purpose::Comparison } else { Purpose::Operand };
        let right = self.convert(right, &common, purpose)?;
        Ok(match operator {
            Operator::IntegerDivide => {
                let quotient = self.operand(left / nullif(right, zero))?;
                self.convert(quotient, &DataType::Int64, Purpose::Operand)?
            }
            _ if divides => binary_expr(left, operator, nullif(right, zero)),
            _ if is_float => binary_expr(left, operator, right),
            _ => numbers::checked(operator).call(vec![left, right]),
        })
    }

    /// Rewrites a division as a multiplication, if the divisor is a literal with an exact
    /// reciprocal.
    fn exact_quotient(&self, dividend: &Operand, divisor: &Operand) -> Result<Option<Expr>> {
        let is_exact = matches!(dividend.kind(), TypeFamily::Exact | TypeFamily::Text);
        let Some(reciprocal) = divisor.literal().and_then(reciprocal).filter(|_| is_exact) else {
            return Ok(None);
        };
        let of_dividend = dividend.digits();
        let of_reciprocal = Digits::of(&reciprocal.data_type());
        let exact = Digits {
            whole: of_dividend.whole + of_reciprocal.whole,
            scale: of_dividend.scale + of_reciprocal.scale,
        };
        if exact.data_type().is_floating() {
            return Ok(None);
        }
        let dividend = match dividend.kind() {
            TypeFamily::Exact => dividend.expr.clone(),
            _ => self.convert(dividend.clone(), &of_dividend.data_type(), Purpose::Operand)?,
        };
        Ok(Some(numbers::quotient(exact.data_type()).call(vec![dividend, lit(reciprocal)])))
    }

    /// Converts a difference of dates, which is a number of days, for use with an interval.
    pub(super) fn days_as_interval(&self, operand: Operand) -> Result<Operand> {
        match &operand.expr {
            Expr::ScalarFunction(call) if call.func == times::days_between() => {
                self.operand(cast(operand.expr * lit(MICROSECONDS_IN_DAY), DURATION))
            }
            _ => Ok(operand),
        }
    }
}

/// One over an exact number, if that is a short decimal, as for 4 and 100 but not for 3.
fn reciprocal(divisor: &ScalarValue) -> Option<ScalarValue> {
    const MAX_PLACES: u32 = 12;
    let (unscaled, scale) = match divisor {
        ScalarValue::Int64(Some(integer)) => (i128::from(*integer), 0),
        ScalarValue::Decimal128(Some(unscaled), _, scale) => {
            (*unscaled, u32::try_from(*scale).ok()?)
        }
        _ => return None,
    };
    (0..=MAX_PLACES).find_map(|places| {
        let one = 10_i128.checked_pow(scale + places)?;
        let reciprocal = (one.checked_rem(unscaled)? == 0).then(|| one / unscaled)?;
        let digits = (reciprocal.unsigned_abs().ilog10() + 1).max(places);
        (digits <= MAX_DIGITS_128 as u32).then_some(ScalarValue::Decimal128(
            Some(reciprocal),
            digits as u8,
            places as i8,
        ))
    })
}

/// Whether a date with this interval added is surely a date again.
fn is_whole_days(interval: &Operand) -> bool {
    matches!(interval.literal(), Some(ScalarValue::IntervalMonthDayNano(Some(length))) if length.nanoseconds == 0)
}
