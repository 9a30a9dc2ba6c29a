//! Type coercion: comparing and combining columns whose types differ.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StructArray, make_array, new_null_array};
use arrow::compute::{CastOptions, cast, cast_with_options};
use arrow::datatypes::{DataType, Field, FieldRef, Fields, i256};

use super::ColumnRef;
use crate::array::metadata::UUID_TEXT;
use crate::array::types::{item_of, with_item, with_only_type_marks};
use crate::array::{Numbers, decimal, uuids};
use crate::error::{Error, Result};

/// The type that holds the values of both `a` and `b`.
pub fn common_type(a: &DataType, b: &DataType) -> Option<DataType> {
    use DataType::{
        Binary, Date32, Decimal128, Decimal256, Duration, FixedSizeBinary, Float64, Int64, List,
        Map, Null, Struct, Time32, Time64, Timestamp, UInt64,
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
        (Duration(a), Duration(b)) => Duration(*a.max(b)),
        (Time32(a), Time32(b)) => Time32(*a.max(b)),
        (Time32(a) | Time64(a), Time32(b) | Time64(b)) => Time64(*a.max(b)),
        (Binary | FixedSizeBinary(_), Binary | FixedSizeBinary(_)) => Binary,
        // Writers differ in what they call a list's item.
        (List(x), List(y)) if x.data_type() == y.data_type() => {
            if x.is_nullable() { a } else { b }.clone()
        }
        (Map(x, _), Map(y, _)) => Map(common_entries(x, y)?, false),
        (Struct(x), Struct(y)) => Struct(common_fields(x, y)?),
        _ if a.is_list() && b.is_list() => List(common_field(item_of(a)?, item_of(b)?)?),
        _ => return None,
    })
}

fn common_field(a: &Field, b: &Field) -> Option<FieldRef> {
    let common = common_type(a.data_type(), b.data_type())?;
    let mut field = with_only_type_marks(a.clone().with_data_type(common));
    if !uuids::is_text(b) && !b.data_type().is_null() {
        field.metadata_mut().remove(UUID_TEXT);
    }
    Some(Arc::new(field))
}

/// Those of `a`, and then those that only `b` has.
fn common_fields(a: &Fields, b: &Fields) -> Option<Fields> {
    let mut common = Vec::new();
    for field in a {
        common.push(match position_by_name(field, a, b) {
            Some(position) => common_field(field, &b[position])?,
            None => common_field(field, field)?,
        });
    }
    for field in b.iter().filter(|field| position_by_name(field, b, a).is_none()) {
        common.push(common_field(field, field)?);
    }
    Some(common.into())
}

/// A map's keys and values go by their positions, since writers differ in what they call them.
fn common_entries(a: &Field, b: &Field) -> Option<FieldRef> {
    let (DataType::Struct(x), DataType::Struct(y)) = (a.data_type(), b.data_type()) else {
        return None;
    };
    let key = Field::clone(&*common_field(x.first()?, y.first()?)?).with_nullable(false);
    let entry = DataType::Struct(vec![Arc::new(key), common_field(x.last()?, y.last()?)?].into());
    Some(Arc::new(a.clone().with_data_type(entry)))
}

/// The position among `others` of `field`, which is one of `own`. Names match exactly if they can,
/// and otherwise ignoring case.
fn position_by_name(field: &Field, own: &Fields, others: &Fields) -> Option<usize> {
    let is_alike = |other: &FieldRef| {
        other.name().eq_ignore_ascii_case(field.name()) && own.find(other.name()).is_none()
    };
    others
        .find(field.name())
        .map(|(position, _)| position)
        .or_else(|| others.iter().position(is_alike))
}

/// The [`common_type`] of two columns, or why there is none.
pub fn comparable(left: &ColumnRef, right: &ColumnRef) -> Result<DataType> {
    common_type(&left.key_type(), &right.key_type()).ok_or_else(|| {
        let (a, b) = (left.type_in_words(), right.type_in_words());
        let problem = format!("({a}) cannot be compared with `{}` ({b})", right.name());
        left.error_because(problem, left.why_text().or(right.why_text()))
    })
}

/// Which numbers may be rounded when they are cast to floats.
#[derive(Clone, Copy, PartialEq)]
enum Rounding {
    Never,
    OfFractions,
    Always,
}

/// Casts to a [`common_type`], refusing to make two different whole numbers equal. A long fraction
/// becomes the nearest float.
pub fn widen(array: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
    converted(array, to, Rounding::OfFractions)
}

/// As [`widen`] for keys, where a fraction may only become the float that it was printed from.
pub fn widen_key(array: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
    converted(array, to, Rounding::Never)
}

/// As [`widen`] for estimates, where any decimal becomes the nearest float.
pub fn widen_rounding(array: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
    converted(array, to, Rounding::Always)
}

/// As [`widen`], where `to` may be the [text of UUIDs](uuids::is_text).
pub fn widen_to_field(array: &ArrayRef, to: &Field) -> Result<ArrayRef> {
    converted_to_field(array, to, Rounding::OfFractions)
}

fn converted_to_field(array: &ArrayRef, to: &Field, rounding: Rounding) -> Result<ArrayRef> {
    if *array.data_type() == uuids::STORED && uuids::is_text(to) {
        return Ok(uuids::format(array));
    }
    converted(array, to.data_type(), rounding)
}

/// `children` has the position in `array` of each of `fields`. One that it lacks is null.
fn converted_struct(
    array: &ArrayRef,
    fields: &Fields,
    children: impl Iterator<Item = Option<usize>>,
    rounding: Rounding,
) -> Result<ArrayRef> {
    let children = fields.iter().zip(children).map(|(field, position)| match position {
        Some(position) => converted_to_field(array.as_struct().column(position), field, rounding),
        None => Ok(new_null_array(field.data_type(), array.len())),
    });
    let (children, nulls) = (children.collect::<Result<_>>()?, array.nulls().cloned());
    Ok(Arc::new(StructArray::try_new_with_length(fields.clone(), children, nulls, array.len())?))
}

/// `array` is a list or a map, and `item` is that of `to`.
fn converted_list(
    array: &ArrayRef,
    to: &DataType,
    item: &FieldRef,
    rounding: Rounding,
) -> Result<ArrayRef> {
    let data = array.to_data();
    let items = make_array(data.child_data()[0].clone());
    let items = match (to, item.data_type()) {
        (DataType::Map(..), DataType::Struct(entry)) => {
            converted_struct(&items, entry, (0..2).map(Some), rounding)?
        }
        _ => converted_to_field(&items, item, rounding)?,
    };
    let is_map = matches!(to, DataType::Map(..));
    let layout = if is_map { to.clone() } else { with_item(array.data_type(), item.clone()) };
    let lists = data.into_builder().data_type(layout).child_data(vec![items.to_data()]).build()?;
    Ok(cast(&make_array(lists), to)?)
}

fn converted(array: &ArrayRef, to: &DataType, rounding: Rounding) -> Result<ArrayRef> {
    match (array.data_type(), to) {
        (from, to) if from == to => Ok(array.clone()),
        (DataType::Struct(from), DataType::Struct(fields))
            if from.iter().all(|field| position_by_name(field, from, fields).is_some()) =>
        {
            let children = fields.iter().map(|field| position_by_name(field, fields, from));
            converted_struct(array, fields, children, rounding)
        }
        (from, to)
            if let (Some(_), Some(item)) = (item_of(from), item_of(to))
                && from.is_list() == to.is_list() =>
        {
            converted_list(array, to, item, rounding)
        }
        (DataType::Utf8, &uuids::STORED) => uuids::parse(array),
        (DataType::Decimal128(..) | DataType::Decimal256(..), DataType::Float64) => {
            check_digits(array, rounding)?;
            Ok(Arc::new(decimal::array_to_f64(array)?))
        }
        (from, _) => {
            let strict = CastOptions { safe: false, ..CastOptions::default() };
            let widened = cast_with_options(array, to, &strict)
                .map_err(|error| Error::Evaluation(error.to_string()))?;
            let is_whole = from.is_numeric() && !from.is_floating() && Numbers::scale(from) == 0;
            let comes_back =
                || cast_with_options(&widened, from, &strict).is_ok_and(|back| &back == array);
            if is_whole && to.is_floating() && !comes_back() {
                return Err(too_many_digits("an integer is too large"));
            }
            Ok(widened)
        }
    }
}

/// Fails if a float would change one of `decimals` in a way that `rounding` does not allow.
fn check_digits(decimals: &ArrayRef, rounding: Rounding) -> Result<()> {
    if rounding == Rounding::Always {
        return Ok(());
    }
    let scale = Numbers::scale(decimals.data_type());
    let check = |(row, unscaled): (usize, i256)| {
        let is_whole = || decimal::trimmed(unscaled, scale).1 <= 0;
        let matters = decimals.is_valid(row) && (rounding == Rounding::Never || is_whole());
        match matters && !decimal::is_printed_float(unscaled, scale) {
            true if is_whole() => Err(too_many_digits("an integer is too large")),
            true => Err(too_many_digits("a decimal has too many digits")),
            false => Ok(()),
        }
    };
    match Numbers::of(decimals)? {
        Numbers::Integers(integers) => {
            let long = integers.iter().enumerate();
            let long = long.filter(|(_, unscaled)| unscaled.unsigned_abs() >= decimal::FLOAT_SAFE);
            long.map(|(row, unscaled)| (row, i256::from(*unscaled))).try_for_each(check)
        }
        Numbers::Wide(wide) => wide.iter().copied().enumerate().try_for_each(check),
        Numbers::Floats(_) => Ok(()),
    }
}

fn too_many_digits(problem: &str) -> Error {
    Error::Invalid(format!(
        "{problem} to be compared with floats; give both columns one type under `types`"
    ))
}
