//! Calls of scalar functions.

use arrow::datatypes::DataType;
use bigdecimal::RoundingMode;
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::{Case, Expr, Operator, cast, lit};

use super::arithmetic::DURATION;
use super::signatures::Parameter;
use super::unify::{Use, with_number_read};
use super::{Kind, Operand, Typing, refusal};
use crate::convert::{Answer, Purpose};
use crate::decimal::{Digits, MIN_WHOLE_DIGITS, WIDE};
use crate::functions::{numbers, rounding};

/// Spark's names for functions that the library has under others.
const RENAMED: [(&str, &str); 8] = [
    ("ucase", "upper"),
    ("lcase", "lower"),
    ("startswith", "starts_with"),
    ("endswith", "ends_with"),
    ("sign", "signum"),
    ("chr", "char"),
    ("to_char", "date_format"),
    ("character_length", "length"),
];

/// Functions that exist only in this module.
pub(crate) const OWN_FUNCTIONS: [&str; 17] = [
    "ucase",
    "lcase",
    "startswith",
    "endswith",
    "sign",
    "isnull",
    "isnotnull",
    "locate",
    "mod",
    "len",
    "dq_boolean",
    "dq_distinct",
    "dq_double",
    "dq_integer",
    "dq_literal",
    "dq_halvable",
    "dq_summand",
];

impl Typing<'_> {
    pub(super) fn call(&self, name: &str, args: Vec<Operand>) -> Result<Expr> {
        if let Some(text) = args.first().filter(|_| crate::written::FUNCTIONS.contains(&name)) {
            self.refuse_respelt_number(&text.expr)?;
        }
        match self.call_of_any_types(name, &args)? {
            Some(expr) => Ok(expr),
            None => self.call_with_signature(name, self.arguments(name, args)?),
        }
    }

    fn library(&self, name: &str, args: Vec<Expr>) -> Result<Expr> {
        let renamed = RENAMED.iter().find(|(in_spark, _)| *in_spark == name);
        let Some(function) = self.catalog.function(renamed.map_or(name, |(_, known_as)| known_as))
        else {
            return Err(refusal(format!("`{name}` does not take {} arguments", args.len())));
        };
        Ok(function.call(args))
    }

    /// The functions whose meaning depends on the types of their arguments.
    fn call_of_any_types(&self, name: &str, args: &[Operand]) -> Result<Option<Expr>> {
        let unified = |operands: &[Operand], used| self.unify(operands.to_vec(), used);
        let choice = |test: Expr, yes: &Operand, no: &Operand| -> Result<Expr> {
            let [yes, no] = self.unify_pair(yes.clone(), no.clone(), Use::Choice)?;
            Ok(Expr::Case(Case::new(None, vec![(test.into(), yes.into())], Some(no.into()))))
        };
        Ok(Some(match (name, args) {
            ("coalesce", [_, ..]) | ("nvl" | "ifnull", [_, _]) => {
                self.library("coalesce", unified(args, Use::Choice)?)?
            }
            ("greatest" | "least", _) if self.need_order_by_value(args) => {
                let answer = if name == "least" { Answer::Least } else { Answer::Greatest };
                self.order_by_value(args.to_vec(), answer)?
            }
            ("greatest" | "least", [_, ..]) => {
                let mut values = unified(args, Use::Extreme)?;
                // Floats need one NaN to be ordered.
                for value in &mut values {
                    let operand = self.taken(value)?;
                    let own_type = operand.data_type.clone();
                    *value = self.convert(operand, &own_type, Purpose::Comparison)?;
                }
                self.library(name, values)?
            }
            ("if", [test, yes, no]) => {
                choice(self.argument(name, test.clone(), Parameter::Boolean)?, yes, no)?
            }
            ("nvl2", [test, yes, no]) => choice(test.expr.clone().is_not_null(), yes, no)?,
            ("nullif", [value, other]) => {
                let equal = self.binary(value.clone(), Operator::Eq, other.clone())?;
                choice(equal, &self.operand(lit(ScalarValue::Null))?, value)?
            }
            ("equal_null", [left, right]) => {
                self.binary(left.clone(), Operator::IsNotDistinctFrom, right.clone())?
            }
            ("dq_distinct", [left, right]) => {
                self.binary(left.clone(), Operator::IsDistinctFrom, right.clone())?
            }
            ("isnull", [value]) => value.expr.clone().is_null(),
            ("isnotnull", [value]) => value.expr.clone().is_not_null(),
            ("mod", [left, right]) => {
                self.arithmetic(left.clone(), Operator::Modulo, right.clone())?
            }
            ("pmod", [left, right]) => {
                let (left, right) = (self.number(name, left)?, self.number(name, right)?);
                self.library(name, unified(&[left, right], Use::Choice)?)?
            }
            ("abs" | "negative", [value]) => self.signed(name, value)?,
            ("trunc", [day, unit]) if unit.kind() == Kind::Text && !day.data_type.is_numeric() => {
                let day = self.argument(name, day.clone(), Parameter::Date)?;
                self.library(name, vec![day, unit.expr.clone()])?
            }
            ("round" | "floor" | "ceil" | "ceiling" | "trunc", [value, places @ ..])
                if places.len() <= 1 =>
            {
                self.rounded(name, value, places.first())?
            }
            ("date_part" | "datepart", [part, time]) => self.date_part(part, time)?,
            ("to_date" | "date", [day]) => self.cast(day.clone(), &DataType::Date32)?,
            ("to_timestamp", [time]) => self.cast(time.clone(), &self.timestamp_type())?,
            // DataFusion's own give the clock of UTC, which would then be taken for that of the run's zone.
            ("to_timestamp_seconds", [count]) => self.since_1970(count, 0)?,
            ("to_timestamp_millis", [count]) => self.since_1970(count, 3)?,
            ("to_timestamp_micros", [count]) => self.since_1970(count, 6)?,
            ("to_timestamp_nanos", [count]) => self.since_1970(count, 9)?,
            (
                "to_timestamp_seconds"
                | "to_timestamp_millis"
                | "to_timestamp_micros"
                | "to_timestamp_nanos",
                _,
            ) => self.call("to_timestamp", args.to_vec())?,
            ("unix_timestamp", [time]) if time.data_type.is_numeric() => {
                return Err(refusal(
                    "`unix_timestamp` needs a time; for a number of seconds, use to_timestamp",
                ));
            }
            ("hex", [value]) if value.data_type.is_numeric() => {
                self.library(name, vec![self.argument(name, value.clone(), Parameter::Int64)?])?
            }
            ("regexp_replace", [.., position])
                if args.len() == 4 && position.data_type.is_numeric() =>
            {
                return Err(refusal(
                    "`regexp_replace` takes no position; apply it to substr(text, position)",
                ));
            }
            ("dq_summand", [term]) => self.summand(term)?,
            ("dq_halvable", [value]) => self.halvable(value)?,
            ("dq_literal", [value, written]) => match value.literal() {
                Some(literal) if !literal.is_null() => value.expr.clone(),
                _ => self.convert(written.clone(), &value.data_type, Purpose::Operand)?,
            },
            _ => return Ok(None),
        }))
    }

    /// The functions whose arguments have been converted by their signature.
    fn call_with_signature(&self, name: &str, mut args: Vec<Expr>) -> Result<Expr> {
        let at_least_zero = |count: &Expr| {
            let is_negative = count.clone().lt(lit(0_i64));
            let cases = vec![(is_negative.into(), lit(0_i64).into())];
            Expr::Case(Case::new(None, cases, Some(count.clone().into())))
        };
        let name = match (name, args.as_mut_slice()) {
            ("dq_double" | "dq_integer" | "dq_boolean", [value]) => {
                return Ok(std::mem::take(value));
            }
            ("isnan", [_]) => return Ok(self.library(name, args)?.is_true()),
            ("log", [_]) => "ln",
            ("log", [base, number]) => {
                let ln = |value: &Expr| self.operand(self.library("ln", vec![value.clone()])?);
                return self.arithmetic(ln(number)?, Operator::Divide, ln(base)?);
            }
            ("len", _) => "length",
            ("left" | "right" | "lpad" | "rpad", [_, count, ..]) => {
                *count = at_least_zero(count);
                name
            }
            ("locate" | "position", [needle, text]) => {
                std::mem::swap(needle, text);
                "strpos"
            }
            ("locate" | "position", [_, _, _]) => {
                return Err(refusal(format!(
                    "`{name}` takes no start; apply it to substr(text, start)"
                )));
            }
            ("replace", [_, _]) => {
                args.push(lit(""));
                name
            }
            ("regexp_replace", [_, _, _]) => "dq_replace_all",
            ("regexp_instr", [_, _, _, ..]) => {
                return Err(refusal(
                    "`regexp_instr` takes only text and a pattern, since dialects differ on what follows; use substr to start later",
                ));
            }
            (
                "regexp_replace" | "regexp_count" | "regexp_instr" | "regexp_match",
                [_, pattern, ..],
            ) => {
                *pattern = self.library("dq_pattern", vec![std::mem::take(pattern)])?;
                name
            }
            ("from_unixtime", [seconds, rest @ ..]) if rest.len() <= 1 => {
                *seconds = self.cast(self.taken(seconds)?, &self.timestamp_type())?;
                args.resize(2, lit("yyyy-MM-dd HH:mm:ss"));
                "date_format"
            }
            _ => name,
        };
        self.library(name, args)
    }

    /// `value` as a number. Text is read exactly.
    fn number(&self, name: &str, value: &Operand) -> Result<Operand> {
        let value = with_number_read(value.clone());
        match value.kind() {
            Kind::Exact | Kind::Float => Ok(value),
            Kind::Text => {
                self.operand(self.convert(value, &Digits::OF_TEXT.data_type(), Purpose::Operand)?)
            }
            _ => self.operand(self.argument(name, value, Parameter::Double)?),
        }
    }

    /// `abs` or `negative`. The least integer of a type is a common stand-in for a missing value. If it
    /// wrapped, `abs(x) < 100` would be true of it.
    fn signed(&self, name: &str, value: &Operand) -> Result<Expr> {
        let value = match value.kind() {
            Kind::Interval => value.clone(),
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

    fn rounded(&self, name: &str, value: &Operand, places: Option<&Operand>) -> Result<Expr> {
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
            _ => Digits { whole: (whole + 1).min(WIDE - scale), scale }.data_type(),
        };
        let rounded = rounding::function(name, mode, to.clone()).call(vec![value.expr, places]);
        if gives_integer && to.is_floating() {
            return self.convert(self.operand(rounded)?, &DataType::Int64, Purpose::Operand);
        }
        Ok(rounded)
    }

    /// What `sum` adds up: a type with ten digits to spare, so that the sum cannot wrap.
    fn summand(&self, term: &Operand) -> Result<Expr> {
        if term.kind() == Kind::Interval {
            return self.convert(term.clone(), &DURATION, Purpose::Operand);
        }
        let term = self.number("dq_summand", term)?;
        let (digits, room) = (term.digits(), WIDE - 10);
        let to = match digits.precision() {
            _ if term.kind() == Kind::Float => DataType::Float64,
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

    /// What `median` takes: a type that holds the point halfway between any two values.
    fn halvable(&self, value: &Operand) -> Result<Expr> {
        let value = self.number("dq_halvable", value)?;
        let Digits { whole, scale } = value.digits();
        let digits = Digits { whole: whole + 1, scale: scale + 1 };
        let is_exact = value.data_type.is_decimal() && digits.precision() <= WIDE;
        let to = if is_exact { digits.data_type() } else { DataType::Float64 };
        self.convert(value, &to, Purpose::Operand)
    }

    /// The timestamp that is `count` units after 1970, where a unit is a second with `places` places.
    fn since_1970(&self, count: &Operand, places: i8) -> Result<Expr> {
        let mut time = count.clone();
        if count.data_type.is_numeric() {
            let unit = self.operand(lit(ScalarValue::Decimal128(Some(1), 10, places)))?;
            time = self.operand(self.arithmetic(time, Operator::Multiply, unit)?)?;
        }
        self.cast(time, &self.timestamp_type())
    }

    fn date_part(&self, part: &Operand, time: &Operand) -> Result<Expr> {
        let Some(part) = part.text_literal().map(|part| part.trim_matches('\'').to_lowercase())
        else {
            return Err(refusal(
                "the part of a date is a word in quotes, as in date_part('year', day)",
            ));
        };
        // Spark's function takes only dates and timestamps.
        let is_instant = !matches!(time.kind(), Kind::Time | Kind::Interval);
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
                _ => Err(refusal(format!("a length of time has no part `{part}`"))),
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
