//! One column's part of a key: its cells as integers or bytes, and their short and long forms.

use std::borrow::Cow;

use arrow::array::{Array, ArrayRef, AsArray, BinaryArray};
use arrow::buffer::{NullBuffer, ScalarBuffer};
use arrow::compute::cast;
use arrow::datatypes::{DataType, i256};
use dq_core::{Numbers, Result, Value, Values};

use super::nested;

/// Set in a short record, where its weight will go, if the row needs the long form.
pub(super) const TOO_LONG: u128 = 1;

/// One field of a key. Fields of one column sort as their values do, with null first.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub(crate) enum Field<'a> {
    Null,
    /// An integer, an unscaled decimal, a date, a time, a boolean, or a float's sort key.
    Integer(#[serde(with = "wide")] i256),
    Bytes(Cow<'a, [u8]>),
}

impl<'a> Field<'a> {
    /// Takes the first field off a long key.
    #[inline]
    pub(super) fn read(key: &mut &'a [u8], data_type: &DataType) -> Self {
        match read_field(key).flatten() {
            None => Self::Null,
            Some(bytes) if is_integer_like(data_type) => {
                let mut wide = [bytes.last().map_or(0, |last| ((*last as i8) >> 7) as u8); 32];
                wide.iter_mut().zip(bytes).for_each(|(to, byte)| *to = *byte);
                Self::Integer(i256::from_le_bytes(wide))
            }
            Some(bytes) => Self::Bytes(bytes.into()),
        }
    }

    pub(super) fn value(&self, data_type: &DataType) -> Value {
        match (self, data_type) {
            (Self::Null, _) => Value::Null,
            (Self::Integer(integer), DataType::Boolean) => Value::Boolean(*integer != i256::ZERO),
            (Self::Integer(key), _) if data_type.is_floating() => {
                Value::from_float(Numbers::from_sort_key(key.as_i128() as i64), data_type)
            }
            (Self::Integer(integer), _) => Value::from_integer(*integer, data_type),
            (Self::Bytes(bytes), _) if data_type.is_nested() => {
                Value::Text(nested::text(bytes, data_type))
            }
            (Self::Bytes(bytes), DataType::Binary | DataType::FixedSizeBinary(_)) => {
                Value::Text(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
            }
            (Self::Bytes(text), _) => Value::Text(String::from_utf8_lossy(text).into_owned()),
        }
    }

    /// Appends this field to a long key.
    pub(super) fn write(&self, to: &mut Vec<u8>) {
        match self {
            Self::Null => to.push(0),
            Self::Integer(integer) => write_wide(integer, to),
            Self::Bytes(bytes) => write_bytes(bytes, to),
        }
    }

    /// What stands for this field in a short key, if there is room for it.
    pub(super) fn code(&self) -> u128 {
        match self {
            Self::Null => 0,
            Self::Integer(integer) => wide_code(integer),
            Self::Bytes(bytes) => bytes_code(bytes),
        }
    }

    pub(crate) fn into_owned(self) -> Field<'static> {
        match self {
            Self::Null => Field::Null,
            Self::Integer(integer) => Field::Integer(integer),
            Self::Bytes(bytes) => Field::Bytes(bytes.into_owned().into()),
        }
    }
}

/// An array of any type as integers or as bytes, such that equal values are equal and no others.
pub(crate) enum Cells {
    Integers(ScalarBuffer<i64>),
    Wide(ScalarBuffer<i256>),
    Bytes(BinaryArray),
}

pub(super) fn is_integer_like(data_type: &DataType) -> bool {
    Value::is_stored_as_number(data_type) || matches!(data_type, DataType::Boolean | DataType::Null)
}

impl Cells {
    pub(crate) fn of(array: &ArrayRef) -> Result<Self> {
        let bytes =
            |array: &ArrayRef| Ok(Self::Bytes(cast(array, &DataType::Binary)?.as_binary().clone()));
        match array.data_type() {
            DataType::Boolean => Self::of(&cast(array, &DataType::Int64)?),
            number if is_integer_like(number) => Ok(Self::of_numbers(Numbers::of(array)?)),
            DataType::Utf8 | DataType::Binary | DataType::FixedSizeBinary(_) => bytes(array),
            other if other.is_nested() => Ok(Self::Bytes(nested::encoded(array)?)),
            _ => bytes(&cast(array, &DataType::Utf8)?),
        }
    }

    /// As [`of`](Self::of), for comparing and not for keys: durations and times of day are integers.
    pub(crate) fn in_order(array: &ArrayRef) -> Result<Self> {
        if Value::is_elapsed_time(array.data_type()) {
            return Ok(Self::of_numbers(Numbers::of(array)?));
        }
        Self::of(array)
    }

    /// The cells of `array` in the [common type](dq_core::unify::common_type) `to`, which `widen` casts
    /// to. Integers and decimals need no cast, whose 256 bits would be slow.
    pub(crate) fn in_type(
        array: &ArrayRef,
        to: &DataType,
        widen: fn(&ArrayRef, &DataType) -> Result<ArrayRef>,
    ) -> Result<Self> {
        let from = array.data_type();
        if (from.is_integer() || from.is_decimal())
            && to.is_decimal()
            && let Ok(places) =
                u32::try_from(i32::from(Numbers::scale(to)) - i32::from(Numbers::scale(from)))
            && let Some(numbers) = Numbers::of(array)?.shifted(places)
        {
            return Ok(Self::of_numbers(numbers));
        }
        Self::of(&widen(array, to)?)
    }

    /// As [`of`](Self::of), sharing the conversion of numbers with other analyzers.
    pub(crate) fn of_values(values: &Values) -> Result<Self> {
        match values.array().data_type() {
            number if number.is_numeric() => Ok(Self::of_numbers(values.numbers()?.clone())),
            _ => Self::of(values.array()),
        }
    }

    fn of_numbers(numbers: Numbers) -> Self {
        match numbers {
            Numbers::Integers(integers) => Self::Integers(integers),
            Numbers::Wide(wide) => Self::Wide(wide),
            Numbers::Floats(floats) => {
                Self::Integers(floats.iter().map(|float| Numbers::sort_key(*float)).collect())
            }
        }
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Integers(integers) => integers.len(),
            Self::Wide(wide) => wide.len(),
            Self::Bytes(bytes) => bytes.len(),
        }
    }

    #[inline]
    pub(crate) fn are_equal(&self, a: usize, b: usize) -> bool {
        match self {
            Self::Integers(integers) => integers[a] == integers[b],
            Self::Wide(wide) => wide[a] == wide[b],
            Self::Bytes(bytes) => bytes.value(a) == bytes.value(b),
        }
    }

    /// Sets each cell into its row of `records`, as `width` bits from bit `shift`. Null is 0.
    pub(super) fn pack(
        &self,
        nulls: Option<&NullBuffer>,
        width: u32,
        shift: u32,
        records: &mut [u128],
    ) {
        fn each(
            codes: impl Iterator<Item = u128>,
            nulls: Option<&NullBuffer>,
            width: u32,
            shift: u32,
            records: &mut [u128],
        ) {
            let limit = 1u128 << width;
            let place = |code: u128| if code < limit { code << shift } else { TOO_LONG };
            match nulls {
                None => records.iter_mut().zip(codes).for_each(|(row, code)| *row |= place(code)),
                Some(nulls) => {
                    let rows = records.iter_mut().zip(codes).zip(nulls.iter());
                    rows.for_each(|((row, code), valid)| {
                        *row |= if valid { place(code) } else { 0 }
                    });
                }
            }
        }
        let small = |integer: &i64| u128::from(((integer << 1) ^ (integer >> 63)) as u64) + 1;
        match self {
            Self::Integers(integers) => {
                each(integers.iter().map(small), nulls, width, shift, records)
            }
            Self::Wide(wide) => each(wide.iter().map(wide_code), nulls, width, shift, records),
            Self::Bytes(bytes) => each(
                (0..bytes.len()).map(|row| bytes_code(bytes.value(row))),
                nulls,
                width,
                shift,
                records,
            ),
        }
    }

    /// Appends a cell as its length plus one, then its bytes. Null is a length of 0.
    #[inline]
    pub(crate) fn write(&self, index: usize, to: &mut Vec<u8>) {
        match self {
            Self::Integers(integers) => {
                let integer = integers[index];
                let length = 9 - ((integer ^ (integer >> 63)).leading_zeros() as usize).div_ceil(8);
                let end = to.len() + 1 + length;
                to.push(length as u8 + 1);
                to.extend_from_slice(&integer.to_le_bytes());
                to.truncate(end);
            }
            Self::Wide(wide) => write_wide(&wide[index], to),
            Self::Bytes(bytes) => write_bytes(bytes.value(index), to),
        }
    }
}

#[inline]
fn wide_code(wide: &i256) -> u128 {
    wide.to_i128().map_or(u128::MAX, |x| (((x << 1) ^ (x >> 127)) as u128).saturating_add(1))
}

/// A 1 above the last byte gives the length.
#[inline]
fn bytes_code(bytes: &[u8]) -> u128 {
    match bytes.len() {
        ..12 => bytes.iter().rev().fold(1, |code: u128, byte| code << 8 | u128::from(*byte)),
        _ => u128::MAX,
    }
}

#[inline]
fn write_wide(wide: &i256, to: &mut Vec<u8>) {
    let bytes = wide.to_le_bytes();
    let is_needed = |length: &usize| bytes[length - 1] != ((bytes[length - 2] as i8) >> 7) as u8;
    let length = (2..=32).rev().find(is_needed).unwrap_or(1);
    to.push(length as u8 + 1);
    to.extend_from_slice(&bytes[..length]);
}

#[inline]
fn write_bytes(bytes: &[u8], to: &mut Vec<u8>) {
    let mut length = bytes.len() + 1;
    while length >= 0x80 {
        to.push(length as u8 | 0x80);
        length >>= 7;
    }
    to.push(length as u8);
    to.extend_from_slice(bytes);
}

/// Takes the first field off a long key: `None` inside for a null.
pub(super) fn read_field<'a>(key: &mut &'a [u8]) -> Option<Option<&'a [u8]>> {
    let mut length = 0;
    for shift in (0..35).step_by(7) {
        let byte = *key.split_off_first()?;
        length |= usize::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            break;
        }
    }
    if length == 0 { Some(None) } else { key.split_off(..length - 1).map(Some) }
}

/// Serde for `i256`.
pub(super) mod wide {
    use arrow::datatypes::i256;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub(crate) fn serialize<S: Serializer>(number: &i256, to: S) -> Result<S::Ok, S::Error> {
        number.to_parts().serialize(to)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<i256, D::Error> {
        Deserialize::deserialize(from).map(|(low, high)| i256::from_parts(low, high))
    }
}
