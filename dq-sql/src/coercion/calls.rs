//! Calls of scalar functions.

use arrow::datatypes::DataType;
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::{Case, Expr, Operator, lit};

use super::context::{TypeCoercion, plan_error};
use super::operand::{Operand, TypeFamily};
use super::signatures::Parameter;
use super::unify::Usage;
use crate::convert::{OrderOutput, Purpose};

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

impl TypeCoercion<'_> {
    pub(super) fn call(&self, name: &str, args: Vec<Operand>) -> Result<Expr> {
        if let Some(text) = args.first().filter(|_| crate::written::FUNCTIONS.contains(&name)) {
            self.refuse_reformatted_number(&text.expr)?;
        }
        match self.call_of_any_types(name, &args)? {
            Some(expr) => Ok(expr),
            None => self.call_with_signature(name, self.arguments(name, args)?),
        }
    }

    pub(super) fn library(&self, name: &str, args: Vec<Expr>) -> Result<Expr> {
        let renamed = RENAMED.iter().find(|(in_spark, _)| *in_spark == name);
        let Some(function) = self.catalog.function(renamed.map_or(name, |(_, known_as)| known_as))
        else {
            return Err(plan_error(format!("`{name}` does not take {} arguments", args.len())));
        };
        Ok(function.call(args))
    }

    /// The functions whose meaning depends on the types of their arguments.
    fn call_of_any_types(&self, name: &str, args: &[Operand]) -> Result<Option<Expr>> {
        let unified = |operands: &[Operand], usage| self.unify(operands.to_vec(), usage);
        let choice = |test: Expr, yes: &Operand, no: &Operand| -> Result<Expr> {
            let [yes, no] = self.unify_pair(yes.clone(), no.clone(), Usage::Choice)?;
            Ok(Expr::Case(Case::new(None, vec![(test.into(), yes.into())], Some(no.into()))))
        };
        Ok(Some(match (name, args) {
            ("coalesce", [_, ..]) | ("nvl" | "ifnull", [_, _]) => {
                self.library("coalesce", unified(args, Usage::Choice)?)?
            }
            ("greatest" | "least", _) if self.need_order_by_value(args) => {
                let output =
                    if name == "least" { OrderOutput::Least } else { OrderOutput::Greatest };
                self.order_by_value(args.to_vec(), output)?
            }
            ("greatest" | "least", [_, ..]) => {
                let mut values = unified(args, Usage::Extreme)?;
                // NaNs are made canonical, so that they are ordered consistently.
                for value in &mut values {
                    let operand = self.take_operand(value)?;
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
                let left = self.number(name, left)?;
                let right = self.number(name, right)?;
                self.library(name, unified(&[left, right], Usage::Choice)?)?
            }
            ("abs" | "negative", [value]) => self.signed(name, value)?,
            ("trunc", [day, unit])
                if unit.kind() == TypeFamily::Text && !day.data_type.is_numeric() =>
            {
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
            // DataFusion's versions return UTC with no zone, which would be mistaken for local
            // time.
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
                return Err(plan_error(
                    "`unix_timestamp` needs a time; for a number of seconds, use to_timestamp",
                ));
            }
            ("hex", [value]) if value.data_type.is_numeric() => {
                self.library(name, vec![self.argument(name, value.clone(), Parameter::Int64)?])?
            }
            ("regexp_replace", [.., position])
                if args.len() == 4 && position.data_type.is_numeric() =>
            {
                return Err(plan_error(
                    "`regexp_replace` takes no position; apply it to substr(text, position)",
                ));
            }
            ("dq_summand", [term]) => self.summand(term)?,
            ("dq_halvable", [value]) => self.median_operand(value)?,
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
                return Err(plan_error(format!(
                    "`{name}` takes no start; apply it to substr(text, start)"
                )));
            }
            ("replace", [_, _]) => {
                args.push(lit(""));
                name
            }
            ("regexp_replace", [_, _, _]) => "dq_replace_all",
            ("regexp_instr", [_, _, _, ..]) => {
                return Err(plan_error(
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
                *seconds = self.cast(self.take_operand(seconds)?, &self.timestamp_type())?;
                args.resize(2, lit("yyyy-MM-dd HH:mm:ss"));
                "date_format"
            }
            _ => name,
        };
        self.library(name, args)
    }
}
