use std::sync::{Arc, LazyLock};

use arrow::array::{ArrayRef, AsArray};
use arrow::compute::cast;
use arrow::compute::kernels::numeric;
use arrow::datatypes::{DataType, Float64Type, Int64Type};
use datafusion::logical_expr::{Operator, ScalarUDF};
use dq_core::{Error, Numbers};

use super::function;

pub(crate) static FLOAT: LazyLock<Arc<ScalarUDF>> = LazyLock::new(|| {
    function("dq_float", 1..=1, |_| DataType::Float64, |args, _| floats(&args[0]))
});

/// Any numbers, or text that spells them, as floats with one zero and one NaN.
pub(crate) fn floats(array: &ArrayRef) -> dq_core::Result<ArrayRef> {
    Ok(Arc::new(
        cast(array, &DataType::Float64)?
            .as_primitive::<Float64Type>()
            .unary::<_, Float64Type>(Numbers::canonical),
    ))
}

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
        move |args, _| kernel(&args[0], &args[1]).map_err(|_| overflow(&format!("`{operator}`"))),
    )
}

/// What `-` and `abs` are given. They wrap on the least integer of a type, which is a common stand-in
/// for a missing value, and `abs(x) < 100` would then be true of it.
fn negatable() -> Arc<ScalarUDF> {
    let widened = |types: &[DataType]| match &types[0] {
        DataType::UInt64 => DataType::Decimal128(20, 0),
        integer if integer.is_integer() => DataType::Int64,
        other => other.clone(),
    };
    function("dq_negatable", 1..=1, widened, |args, wanted| {
        let wide = cast(&args[0], wanted)?;
        match wide.as_primitive_opt::<Int64Type>().and_then(arrow::compute::min) {
            Some(i64::MIN) => Err(overflow("a change of sign")),
            _ => Ok(wide),
        }
    })
}

fn overflow(operation: &str) -> Error {
    Error::Sql(format!("{operation} overflows a 64-bit integer; cast to decimal(38, 0) or double"))
}

/// In Spark the logarithm of 0 or less is null, and that of NaN is NaN.
fn has_logarithm(number: f64) -> bool {
    number > 0.0 || number.is_nan()
}

pub(crate) fn all() -> Vec<Arc<ScalarUDF>> {
    // What `sum` adds up: wide enough that it cannot wrap.
    let summand = |types: &[DataType]| match &types[0] {
        integer if integer.is_integer() => DataType::Decimal128(28, 0),
        DataType::Decimal128(29.., scale) => DataType::Decimal256(66, *scale),
        text if crate::arithmetic::is_text(text) || text.is_null() => DataType::Float64,
        other => other.clone(),
    };
    let of_float = |name, apply: fn(f64) -> Option<f64>| {
        function(
            name,
            1..=1,
            |_| DataType::Float64,
            move |args, _| {
                Ok(Arc::new(
                    floats(&args[0])?
                        .as_primitive::<Float64Type>()
                        .unary_opt::<_, Float64Type>(apply),
                ))
            },
        )
    };
    vec![
        FLOAT.clone(),
        negatable(),
        function("dq_summand", 1..=1, summand, |args, wanted| Ok(cast(&args[0], wanted)?)),
        of_float("sqrt", |x| Some(x.sqrt())),
        of_float("ln", |x| has_logarithm(x).then(|| x.ln())),
        of_float("log2", |x| has_logarithm(x).then(|| x.log2())),
        of_float("log10", |x| has_logarithm(x).then(|| x.log10())),
    ]
}
