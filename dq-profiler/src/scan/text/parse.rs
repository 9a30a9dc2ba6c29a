//! Reading text as numbers and times.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, PrimitiveArray};
use arrow::datatypes::{ArrowPrimitiveType, DataType};
use dq_core::{Result, Values};

/// The precision of a 128-bit decimal.
pub(super) const MAX_DIGITS: u8 = 38;

/// The values that `read` can parse, as `data_type` and with their weights.
pub(super) fn read_as<T: ArrowPrimitiveType>(
    data_type: DataType,
    values: &Values,
    read: impl Fn(usize, &str) -> Option<T::Native>,
) -> Result<Values> {
    let texts = values.text()?;
    let read = (0..texts.len()).map(|index| read(index, texts.value(index).trim_ascii()));
    let array: ArrayRef = Arc::new(read.collect::<PrimitiveArray<T>>().with_data_type(data_type));
    let weights = (0..texts.len())
        .map(|index| if array.is_valid(index) { values.weight(index) as u32 } else { 0 });
    Values::weighted(&array, weights.collect(), 0)
}

/// The digits before and after the point.
pub(super) fn split_numeral(text: &str) -> (&str, &str) {
    text.split_once('.').unwrap_or((text, ""))
}

/// A number with no exponent as the digits of a decimal of `scale`, if it fits one.
pub(super) fn unscaled(text: &str, scale: usize) -> Option<i128> {
    let (whole, fraction) = split_numeral(text.trim_start_matches(['-', '+']));
    let shifted = |digits: &str, places: usize| {
        let number = if digits.is_empty() { 0 } else { digits.parse::<i128>().ok()? };
        number.checked_mul(10i128.checked_pow(places as u32)?)
    };
    let size = shifted(whole, scale)?
        .checked_add(shifted(fraction, scale.checked_sub(fraction.len())?)?)?;
    (size < 10i128.pow(MAX_DIGITS.into())).then(|| if text.starts_with('-') { -size } else { size })
}
