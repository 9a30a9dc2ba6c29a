//! Functions that make a time from a number, or take a part of one.

use arrow::datatypes::DataType;
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::{Expr, Operator, cast, lit};

use super::context::{TypeCoercion, plan_error};
use super::operand::{Operand, TypeFamily};
use super::signatures::Parameter;

impl TypeCoercion<'_> {
    /// The timestamp that is `count` units after 1970, where a unit is a second with `places` places.
    pub(super) fn since_1970(&self, count: &Operand, places: i8) -> Result<Expr> {
        let mut time = count.clone();
        if count.data_type.is_numeric() {
            let unit = self.operand(lit(ScalarValue::Decimal128(Some(1), 10, places)))?;
            time = self.operand(self.arithmetic(time, Operator::Multiply, unit)?)?;
        }
        self.cast(time, &self.timestamp_type())
    }

    pub(super) fn date_part(&self, part: &Operand, time: &Operand) -> Result<Expr> {
        let Some(part) = part.text_literal().map(|part| part.trim_matches('\'').to_lowercase())
        else {
            return Err(plan_error(
                "the part of a date is a word in quotes, as in date_part('year', day)",
            ));
        };
        // Spark's function takes only dates and timestamps.
        let is_instant = !matches!(time.kind(), TypeFamily::Time | TypeFamily::Interval);
        let get = |part: &str, time: Expr| match is_instant {
            true => self.library("date_part", vec![lit(part), time]),
            false => Ok(datafusion::functions::datetime::date_part().call(vec![lit(part), time])),
        };
        let part = match part.as_str() {
            "s" | "sec" | "secs" | "seconds" => "second",
            "m" | "min" | "mins" | "minutes" => "minute",
            "h" | "hr" | "hrs" | "hours" => "hour",
            "d" | "days" => "day",
            "dayofweek" => "dow",
            "yearofweek" => "isoyear",
            other => other,
        };
        if matches!(time.data_type, DataType::Duration(_)) {
            let seconds = self.cast(time.clone(), &DataType::Decimal128(28, 9))?;
            let by = |value, operator, number: i64| {
                self.arithmetic(self.operand(value)?, operator, self.operand(lit(number))?)
            };
            let whole = |unit| by(seconds.clone(), Operator::IntegerDivide, unit);
            return match part {
                "day" => whole(86_400),
                "hour" => by(whole(3600)?, Operator::Modulo, 24),
                "minute" => by(whole(60)?, Operator::Modulo, 60),
                "second" => by(seconds, Operator::Modulo, 60),
                "epoch" => Ok(seconds),
                _ => Err(plan_error(format!("a length of time has no part `{part}`"))),
            };
        }
        let parameter = if is_instant { Parameter::Timestamp } else { Parameter::Any };
        let time = self.argument("date_part", time.clone(), parameter)?;
        match part {
            "second" => Ok(cast(get("microsecond", time)?, DataType::Float64) / lit(1e6)),
            "dow_iso" | "dayofweek_iso" | "isodow" => {
                Ok((self.library("dayofweek", vec![time])? + lit(5)) % lit(7) + lit(1))
            }
            _ => get(part, time),
        }
    }
}
