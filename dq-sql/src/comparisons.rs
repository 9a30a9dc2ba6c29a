//! Bringing the sides of a comparison to one type, by value.
//!
//! DataFusion would compare a number with text as text, and tell −0.0 from 0.0.

use arrow::datatypes::{DataType, TimeUnit};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DFSchema, ExprSchema, Result, ScalarValue};
use datafusion::logical_expr::{Expr, ExprSchemable, Operator, cast, lit, try_cast};
use dq_core::schema::{MOSTLY_TYPED, WHY_TEXT};
use dq_core::text::{DAY, Time, unambiguous_time};
use dq_core::{Error, Tz, Value};

use crate::arithmetic::is_text;
use crate::errors::external;
use crate::functions::numbers::FLOAT;
use crate::functions::times::to_timestamp;

/// `expr` as a 64-bit float with one zero and one NaN, or null where it is no number.
pub(crate) fn as_float(expr: Expr) -> Expr {
    // A decimal's digits give the nearest float, which a cast does not always do.
    if let Expr::Literal(literal, _) = &expr
        && literal.data_type().is_numeric()
        && let Some(float) =
            literal.to_array().ok().and_then(|array| Value::from_array(&array, 0).ok()?.to_float())
    {
        return lit(float);
    }
    FLOAT.call(vec![expr])
}

pub(crate) fn rewrite(expr: Expr, schema: &DFSchema, zone: Tz) -> Result<Transformed<Expr>> {
    expr.transform_up(|mut expr| {
        let (sides, is_ordering): (Vec<&mut Expr>, bool) = match &mut expr {
            Expr::BinaryExpr(binary) => match binary.op {
                Operator::Eq
                | Operator::NotEq
                | Operator::IsDistinctFrom
                | Operator::IsNotDistinctFrom => (vec![&mut binary.left, &mut binary.right], false),
                Operator::Lt | Operator::LtEq | Operator::Gt | Operator::GtEq => {
                    (vec![&mut binary.left, &mut binary.right], true)
                }
                _ => return Ok(Transformed::no(expr)),
            },
            Expr::Between(between) => {
                (vec![&mut between.expr, &mut between.low, &mut between.high], true)
            }
            Expr::InList(list) => {
                ([list.expr.as_mut()].into_iter().chain(&mut list.list).collect(), false)
            }
            Expr::Case(case) if case.expr.is_some() => (
                case.expr
                    .iter_mut()
                    .chain(case.when_then_expr.iter_mut().map(|(when, _)| when))
                    .map(Box::as_mut)
                    .collect(),
                false,
            ),
            _ => return Ok(Transformed::no(expr)),
        };
        harmonise(sides, is_ordering, schema, zone)?;
        Ok(Transformed::yes(expr))
    })
}

pub(crate) fn text_literal(expr: &Expr) -> Option<&str> {
    expr.as_literal()?.try_as_str()?
}

/// Of one side, given its type.
type Conversion = dyn Fn(Expr, &DataType) -> Result<Expr>;

pub(crate) fn harmonise(
    sides: Vec<&mut Expr>,
    is_ordering: bool,
    schema: &DFSchema,
    zone: Tz,
) -> Result<()> {
    let Ok(types) = sides.iter().map(|side| side.get_type(schema)).collect::<Result<Vec<_>>>()
    else {
        return Ok(());
    };
    let any = |test: fn(&DataType) -> bool| types.iter().any(test);
    let all = |test: fn(&DataType) -> bool| {
        types.iter().all(|side| test(side) || side.is_null() || is_text(side))
    };
    let has_text_values = sides
        .iter()
        .zip(&types)
        .any(|(side, data_type)| is_text(data_type) && text_literal(side).is_none());

    let convert: Box<Conversion> = if any(DataType::is_numeric) && all(DataType::is_numeric) {
        let as_floats = has_text_values || any(DataType::is_floating);
        Box::new(move |side, _| {
            let side = text_literal(&side).map(number).unwrap_or(side);
            Ok(if as_floats { as_float(side) } else { side })
        })
    } else if any(is_time) && all(is_time) {
        let literals = sides.iter().filter_map(|side| unambiguous_time(text_literal(side)?));
        let has_clock = has_text_values
            || any(|side| matches!(side, DataType::Timestamp(..)))
            || literals.into_iter().any(|time| time.local % DAY != 0);
        // Nanoseconds cannot hold the year 9999, so they are used only where a column has them.
        let is_fine = |(side, data_type): (&&mut Expr, &DataType)| {
            matches!(data_type, DataType::Timestamp(TimeUnit::Nanosecond, _))
                && side.any_column_refs()
        };
        let unit = if sides.iter().zip(&types).any(is_fine) {
            TimeUnit::Nanosecond
        } else {
            TimeUnit::Microsecond
        };
        Box::new(move |side, data_type| time(side, data_type, has_clock.then_some(unit), zone))
    } else if any(|side| *side == DataType::Boolean) {
        Box::new(|side, data_type| {
            Ok(if is_text(data_type) { try_cast(side, DataType::Boolean) } else { side })
        })
    } else {
        return if is_ordering {
            sides.iter().try_for_each(|side| refuse_stray_text(side, schema))
        } else {
            Ok(())
        };
    };
    for (side, data_type) in sides.into_iter().zip(&types) {
        *side = convert(std::mem::take(side), data_type)?;
    }
    Ok(())
}

fn is_time(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Date32 | DataType::Timestamp(..))
}

/// Text as an exact number, or null.
fn number(text: &str) -> Expr {
    let exact = |value: &Value| {
        let decimal = value.to_decimal().filter(|_| !matches!(value, Value::Float(_)))?;
        let scale = decimal.fractional_digit_count().max(0);
        let unscaled: i128 = decimal.with_scale(scale).into_bigint_and_scale().0.try_into().ok()?;
        let digits = (unscaled.unsigned_abs().checked_ilog10().unwrap_or(0) as i64 + 1).max(scale);
        (digits <= 38)
            .then(|| lit(ScalarValue::Decimal128(Some(unscaled), digits as u8, scale as i8)))
    };
    match Value::number(text) {
        Some(Value::Integer(integer)) if i64::try_from(integer).is_ok() => lit(integer as i64),
        Some(value) => exact(&value).unwrap_or_else(|| lit(ScalarValue::Float64(value.to_float()))),
        None => lit(ScalarValue::Null),
    }
}

/// As null, a mistyped date in a filter would quietly leave no rows to find fault with.
pub(crate) fn time_literal(text: &str) -> dq_core::Result<Time> {
    unambiguous_time(text).ok_or_else(|| {
        Error::Sql(format!("'{text}' is not a date or time such as '2024-01-31 14:30:00'"))
    })
}

/// `side` as a timestamp in `unit`, or else as a date.
fn time(side: Expr, data_type: &DataType, unit: Option<TimeUnit>, zone: Tz) -> Result<Expr> {
    let wanted =
        unit.map_or(DataType::Date32, |unit| DataType::Timestamp(unit, Some(zone.name().into())));
    let Some(text) = text_literal(&side) else {
        let is_local = is_text(data_type)
            || (unit.is_some()
                && matches!(data_type, DataType::Date32 | DataType::Timestamp(_, None)));
        return Ok(cast(if is_local { to_timestamp(zone).call(vec![side]) } else { side }, wanted));
    };
    let time = time_literal(text).map_err(external)?;
    Ok(match unit {
        Some(unit) => {
            let ticks = (time.instant(zone) / Value::nanoseconds_in(unit))
                .clamp(i64::MIN.into(), i64::MAX.into());
            cast(lit(ticks as i64), wanted)
        }
        None => lit(ScalarValue::Date32(Some((time.local / DAY) as i32))),
    })
}

/// Numbers or dates that are text because of a stray value must not be put in the order of their characters.
fn refuse_stray_text(side: &Expr, schema: &DFSchema) -> Result<()> {
    let Some(field) = side.try_as_col().and_then(|column| schema.field_from_column(column).ok())
    else {
        return Ok(());
    };
    match field.metadata().get(WHY_TEXT).filter(|_| field.metadata().contains_key(MOSTLY_TYPED)) {
        Some(why) => Err(external(Error::Column {
            column: field.name().clone(),
            problem: format!("would be ordered as text: {why}"),
        })),
        None => Ok(()),
    }
}
