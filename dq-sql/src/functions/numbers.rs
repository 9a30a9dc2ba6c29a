//! Arithmetic that neither wraps nor rounds, and Spark's functions of doubles.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Float64Array};
use arrow::compute::kernels::{cmp, numeric, zip};
use arrow::compute::{binary, nullif};
use arrow::datatypes::{DataType, Float64Type, i256};
use bigdecimal::RoundingMode;
use datafusion::logical_expr::{Operator, ScalarUDF};
use dq_core::schema::describe;
use dq_core::{Error, Numbers, Result};

use crate::decimal;
use crate::udf::function;

/// `+`, `-` or `*` of 64-bit integers. An overflow is an error, since a wrapped value could pass.
pub(crate) fn checked(operator: Operator) -> Arc<ScalarUDF> {
    let kernel = match operator {
        Operator::Plus => numeric::add,
        Operator::Minus => numeric::sub,
        _ => numeric::mul,
    };
    function(
        &format!("integer{operator}"),
        2..=2,
        |_| DataType::Int64,
        move |args, to| {
            kernel(&args[0], &args[1]).map_err(|_| overflow(&format!("`{operator}`"), to))
        },
    )
}

/// An operator on integers and decimals of any scales. `exact` is the type that holds the result, or
/// for a division both of the operands.
pub(crate) fn exact(operator: Operator, exact: DataType) -> Arc<ScalarUDF> {
    named_exact(&format!("decimal{operator}"), operator, exact)
}

/// The name of [`quotient`].
pub(crate) const QUOTIENT: &str = "exact_quotient";

/// An exact division, whose arguments are the dividend and the reciprocal of the divisor.
pub(crate) fn quotient(exact: DataType) -> Arc<ScalarUDF> {
    named_exact(QUOTIENT, Operator::Multiply, exact)
}

fn named_exact(name: &str, operator: Operator, exact: DataType) -> Arc<ScalarUDF> {
    let returns = match operator {
        Operator::Divide => DataType::Float64,
        Operator::IntegerDivide => DataType::Int64,
        _ => exact.clone(),
    };
    let invoke = move |args: &[ArrayRef], to: &DataType| {
        let overflowed = || overflow(&format!("`{operator}`"), to);
        let scale = |side: usize| i32::from(Numbers::scale(args[side].data_type()));
        let scales = [scale(0), scale(1)];
        let common = i32::from(Numbers::scale(&exact));
        let aligned =
            |side: usize, value| decimal::rescale(value, common - scales[side], RoundingMode::Down);
        let with_divisor = || -> Result<[ArrayRef; 2]> {
            let divisors = decimal::unscaled(&args[1])?;
            let is_zero = arrow::array::BooleanArray::from_unary(&divisors, |x| x == i256::ZERO);
            Ok([args[0].clone(), nullif(&args[1], &is_zero)?])
        };
        let result = match operator {
            Operator::Plus => {
                decimal::combine(args, |a, b| aligned(0, a)?.checked_add(aligned(1, b)?), to)
            }
            Operator::Minus => {
                decimal::combine(args, |a, b| aligned(0, a)?.checked_sub(aligned(1, b)?), to)
            }
            Operator::Multiply => {
                let places = common - scales[0] - scales[1];
                let product =
                    |a, b| decimal::rescale(decimal::multiply(a, b)?, places, RoundingMode::Down);
                decimal::combine(args, product, to)
            }
            Operator::Modulo => decimal::combine(
                &with_divisor()?,
                |a, b| aligned(0, a)?.checked_rem(aligned(1, b)?),
                to,
            ),
            Operator::IntegerDivide => decimal::combine(
                &with_divisor()?,
                |a, b| aligned(0, a)?.checked_div(aligned(1, b)?),
                to,
            ),
            _ => {
                let [dividends, divisors] = with_divisor()?.map(|side| decimal::unscaled(&side));
                let quotients = arrow::compute::try_binary::<_, _, _, Float64Type>(
                    &dividends?,
                    &divisors?,
                    |a, b| {
                        Ok(match (aligned(0, a), aligned(1, b)) {
                            (Some(a), Some(b)) => decimal::divide(a, b),
                            _ => decimal::divide(a, b) * 10f64.powi(scales[1] - scales[0]),
                        })
                    },
                )?;
                Ok(Some(Arc::new(quotients) as ArrayRef))
            }
        };
        result?.ok_or_else(overflowed)
    };
    function(name, 2..=2, move |_| returns.clone(), invoke)
}

/// `abs` or `negative`, of a signed type.
pub(crate) fn signed(name: &str) -> Arc<ScalarUDF> {
    let negates_all = name == "negative";
    let invoke = move |args: &[ArrayRef], to: &DataType| {
        let negated = numeric::neg(&args[0]).map_err(|_| overflow("a change of sign", to))?;
        if negates_all {
            return Ok(negated);
        }
        Ok(zip::zip(&cmp::gt(&negated, &args[0])?, &negated, &args[0])?)
    };
    function(name, 1..=1, |types| types[0].clone(), invoke)
}

pub(super) fn overflow(operation: &str, data_type: &DataType) -> Error {
    Error::Sql(match data_type {
        DataType::Int64 => {
            format!("{operation} overflows a 64-bit integer; cast to decimal(38, 0) or double")
        }
        other => format!("{operation} overflows {}; cast to double", describe(other)),
    })
}

/// For each list of doubles, the least that a given share of them does not exceed.
fn discrete_percentiles(args: &[ArrayRef]) -> Result<ArrayRef> {
    let shares = args[1].as_primitive::<Float64Type>();
    let percentiles = args[0].as_list::<i32>().iter().zip(shares).map(|(values, share)| {
        let Some(share) = share.filter(|share| (0.0..=1.0).contains(share)) else {
            return Err(Error::Sql("a percentile must be between 0 and 1".into()));
        };
        let Some(values) = values else { return Ok(None) };
        let mut values: Vec<f64> = values.as_primitive::<Float64Type>().iter().flatten().collect();
        let rank = ((share * values.len() as f64).ceil() as usize).max(1);
        let found = (rank <= values.len()).then(|| {
            *values.select_nth_unstable_by_key(rank - 1, |value| Numbers::sort_key(*value)).1
        });
        Ok(found)
    });
    Ok(Arc::new(percentiles.collect::<Result<Float64Array>>()?))
}

/// In Spark the logarithm of 0 or less is null, and that of NaN is NaN.
fn has_logarithm(number: f64) -> bool {
    number > 0.0 || number.is_nan()
}

/// Functions whose signature has made their arguments doubles.
pub(crate) fn all() -> Vec<Arc<ScalarUDF>> {
    let of_one = |name, apply: fn(f64) -> Option<f64>| {
        let invoke = move |args: &[ArrayRef], _: &DataType| {
            let results: Float64Array = args[0].as_primitive::<Float64Type>().unary_opt(apply);
            Ok(Arc::new(results) as ArrayRef)
        };
        function(name, 1..=1, |_| DataType::Float64, invoke)
    };
    let power = |name| {
        let invoke = |args: &[ArrayRef], _: &DataType| {
            let [bases, exponents] = [0, 1].map(|side| args[side].as_primitive::<Float64Type>());
            let results: Float64Array = binary(bases, exponents, f64::powf)?;
            Ok(Arc::new(results) as ArrayRef)
        };
        function(name, 2..=2, |_| DataType::Float64, invoke)
    };
    vec![
        of_one("sqrt", |x| Some(x.sqrt())),
        of_one("ln", |x| has_logarithm(x).then(|| x.ln())),
        of_one("log2", |x| has_logarithm(x).then(|| x.log2())),
        of_one("log10", |x| has_logarithm(x).then(|| x.log10())),
        power("pow"),
        power("power"),
        function(
            "dq_percentile_disc",
            2..=2,
            |_| DataType::Float64,
            |args, _| discrete_percentiles(args),
        ),
    ]
}
