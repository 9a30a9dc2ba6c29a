//! The binary format of `COPY`. A server sends each row as one message.

use arrow::datatypes::{ArrowNativeTypeOp, DataType, i256};
use dq_core::{Error, Result};

use crate::database::builder::{Builder, Builders, Values, invalid_value};
use crate::database::driver::SelectedColumn;

/// The signature, the flags and the length of an extension that no server sends.
const HEADER_BYTES: usize = 19;

/// The days from 1970 to 2000, which is PostgreSQL's epoch.
const EPOCH_DAYS: i64 = 10_957;
const DAY_MICROSECONDS: i64 = 86_400_000_000;

/// 0001-01-01 and 9999-12-31, which stand in for the infinities.
const FIRST_DAY: i64 = -719_162;
const LAST_DAY: i64 = 2_932_896;

#[derive(Default)]
pub(super) struct Copy {
    has_started: bool,
    /// Whether the server has said that there are no more rows.
    pub(super) has_ended: bool,
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

impl Copy {
    pub(super) fn decode(
        &mut self,
        mut message: &[u8],
        columns: &[SelectedColumn],
        builders: &mut Builders,
    ) -> Result<()> {
        let malformed = || {
            Error::Invalid("the server's answer is not in PostgreSQL's binary COPY format".into())
        };
        builders.bytes += message.len();
        if !std::mem::replace(&mut self.has_started, true) {
            message
                .split_off(..HEADER_BYTES)
                .filter(|header| header.starts_with(b"PGCOPY\n"))
                .ok_or_else(malformed)?;
        }
        while !message.is_empty() {
            match i16::from_be_bytes(take(&mut message).ok_or_else(malformed)?) {
                -1 => self.has_ended = true,
                width if width as usize == columns.len() => {
                    for (builder, column) in builders.columns.iter_mut().zip(columns) {
                        field(&mut message, builder).ok_or_else(|| invalid_value(column))?;
                    }
                    builders.rows += 1;
                }
                _ => return Err(malformed()),
            }
        }
        Ok(())
    }
}

/// Moves one value, with the length before it, from `rest` to `builder`.
fn field(rest: &mut &[u8], builder: &mut Builder) -> Option<()> {
    let Ok(length) = usize::try_from(i32::from_be_bytes(take(rest)?)) else {
        builder.push_null();
        return Some(());
    };
    let mut bytes = rest.split_off(..length)?;
    match (&mut builder.values, &builder.data_type) {
        (Values::Integers(values), data_type) => {
            let (value, is_infinite) = integer(bytes, data_type)?;
            builder.has_substitutes |= is_infinite;
            values.push(value);
        }
        (Values::Floats(values), DataType::Float32) => {
            values.push(f32::from_be_bytes(take(&mut bytes)?).into())
        }
        (Values::Floats(values), _) => values.push(f64::from_be_bytes(take(&mut bytes)?)),
        (Values::Decimals(values), DataType::Decimal128(_, places)) => {
            values.push(
                numeric(bytes, *places, i128::from)
                    .filter(|value| value.unsigned_abs() < 10u128.pow(38))?,
            );
        }
        (Values::WideDecimals(values), DataType::Decimal256(_, places)) => {
            let fits = |value: &i256| value.wrapping_abs() < i256::from(10).wrapping_pow(76);
            values.push(numeric(bytes, *places, i256::from).filter(fits)?);
        }
        (Values::Bytes(all, lengths), _) => {
            all.extend_from_slice(bytes);
            lengths.push(length);
        }
        // An array of several dimensions is flattened.
        (Values::Lists(items, lengths), _) => {
            let dimensions = usize::try_from(i32::from_be_bytes(take(&mut bytes)?)).ok()?;
            bytes.split_off(..8 + 8 * dimensions)?;
            let mut count = 0;
            while !bytes.is_empty() {
                field(&mut bytes, items)?;
                count += 1;
            }
            builder.has_substitutes |= items.has_substitutes;
            lengths.push(count);
        }
        (Values::Decimals(_) | Values::WideDecimals(_), _) => return None,
    }
    builder.end_value();
    Some(())
}

/// Decodes an integer, a date or a timestamp. Also returns whether it is a substitute for an
/// infinity.
fn integer(mut bytes: &[u8], data_type: &DataType) -> Option<(i64, bool)> {
    let value = match bytes.len() {
        1 => bytes[0].into(),
        2 => i16::from_be_bytes(take(&mut bytes)?).into(),
        4 => i32::from_be_bytes(take(&mut bytes)?).into(),
        _ => i64::from_be_bytes(take(&mut bytes)?),
    };
    Some(match (data_type, value) {
        (DataType::Date32, 0x7FFF_FFFF) => (LAST_DAY, true),
        (DataType::Date32, -0x8000_0000) => (FIRST_DAY, true),
        (DataType::Date32, days) => (days + EPOCH_DAYS, false),

        (DataType::Timestamp(..), i64::MIN) => (FIRST_DAY * DAY_MICROSECONDS, true),
        // The last thirty of the server's 294,276 years do not fit either.
        (DataType::Timestamp(..), microseconds) => microseconds
            .checked_add(EPOCH_DAYS * DAY_MICROSECONDS)
            .map_or((LAST_DAY * DAY_MICROSECONDS, true), |time| (time, false)),
        _ => (value, false),
    })
}

/// A `numeric` times ten to the power of `places`, if that is a whole number which `T` holds. It is
/// sent as groups of four digits, with the power of 10,000 of the first.
fn numeric<T: ArrowNativeTypeOp>(mut bytes: &[u8], places: i8, from: fn(i32) -> T) -> Option<T> {
    const NEGATIVE: i16 = 0x4000;
    let [_, weight, sign, _] = [(); 4].map(|()| take(&mut bytes).map(i16::from_be_bytes));
    let mut power = 4 * (i32::from(weight?) + 1) + i32::from(places);
    let mut value = from(0);
    while let Some(group) = take(&mut bytes).map(|group| i32::from(i16::from_be_bytes(group))) {
        let kept = power.clamp(0, 4) as u32;
        let dropped = 10i32.pow(4 - kept);
        if group % dropped != 0 {
            return None;
        }
        value = value
            .mul_checked(from(10i32.pow(kept)))
            .ok()?
            .add_checked(from(group / dropped))
            .ok()?;
        power -= 4;
    }
    if power > 0 && !value.is_zero() {
        value = value.mul_checked(from(10).pow_checked(power as u32).ok()?).ok()?;
    }
    match sign? {
        0 => Some(value),
        NEGATIVE => Some(value.neg_wrapping()),
        _ => None,
    }
}
