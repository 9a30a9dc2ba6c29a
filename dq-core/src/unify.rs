//! Comparing and combining columns whose types differ.

use arrow::array::{Array, ArrayRef};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::DataType;

use crate::schema::describe;
use crate::{ColumnRef, Error, Numbers, Result};

/// The type that holds the values of both `a` and `b`.
pub fn common_type(a: &DataType, b: &DataType) -> Option<DataType> {
    use DataType::{
        Binary, Date32, Decimal128, Decimal256, FixedSizeBinary, Float64, Int64, List, Null,
        Timestamp, UInt64,
    };
    let whole_digits = |data_type: &DataType| match data_type {
        Decimal128(precision, scale) | Decimal256(precision, scale) => {
            i16::from(*precision) - i16::from(*scale)
        }
        _ => 20,
    };
    Some(match (a, b) {
        _ if a == b => a.clone(),
        (Null, other) | (other, Null) => other.clone(),
        _ if a.is_numeric() && b.is_numeric() => match Numbers::scale(a).max(Numbers::scale(b)) {
            _ if a.is_floating() || b.is_floating() => Float64,
            _ if a.is_integer() && b.is_integer() && *a != UInt64 && *b != UInt64 => Int64,
            scale if whole_digits(a).max(whole_digits(b)) + i16::from(scale) <= 38 => {
                Decimal128(38, scale)
            }
            scale => Decimal256(76, scale),
        },
        (Timestamp(a, zone), Timestamp(b, other)) if zone.is_some() == other.is_some() => {
            Timestamp(*a.max(b), zone.clone())
        }
        (Date32, time @ Timestamp(..)) | (time @ Timestamp(..), Date32) => time.clone(),
        (Binary | FixedSizeBinary(_), Binary | FixedSizeBinary(_)) => Binary,
        // Writers differ in what they call a list's item.
        (List(x), List(y)) if x.data_type() == y.data_type() => {
            if x.is_nullable() { a } else { b }.clone()
        }
        _ => return None,
    })
}

/// The [`common_type`] of two columns, or why there is none.
pub fn comparable(left: &ColumnRef, right: &ColumnRef) -> Result<DataType> {
    common_type(left.data_type(), right.data_type()).ok_or_else(|| {
        let cause =
            left.why_text().or(right.why_text()).map(|why| format!(": {why}")).unwrap_or_default();
        let (a, b) = (describe(left.data_type()), describe(right.data_type()));
        left.error(format!("({a}) cannot be compared with `{}` ({b}){cause}", right.name()))
    })
}

/// Casts to a [`common_type`], refusing to make two different values equal.
pub fn widen(array: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
    let strict = CastOptions { safe: false, ..CastOptions::default() };
    let widened = cast_with_options(array, to, &strict)
        .map_err(|error| Error::Evaluation(error.to_string()))?;
    let whole = array.data_type().is_numeric()
        && !array.data_type().is_floating()
        && Numbers::scale(array.data_type()) == 0;
    if whole
        && to.is_floating()
        && !cast_with_options(&widened, array.data_type(), &strict).is_ok_and(|back| &back == array)
    {
        return Err(Error::Invalid(
            "an integer is too large to be compared with floats; give both columns one type".into(),
        ));
    }
    Ok(widened)
}
