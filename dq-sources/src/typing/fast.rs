//! Fast parsers for the simplest cells, which are nearly all of them. They read eight bytes at a
//! time, and return `None` for anything else, which then goes to the general parsers.
//!
//! Each takes the bytes from the start of a cell to the end of its padded block, and the cell's
//! length.

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
const POWERS: [u64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

#[inline(always)]
fn word(bytes: &[u8], at: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

/// The top bit of each byte that is not a digit, and perhaps of bytes after it.
#[inline(always)]
fn non_digits(word: u64) -> u64 {
    let values = word ^ ZEROS;
    (values.wrapping_add(0x7676_7676_7676_7676) | values) & 0x8080_8080_8080_8080
}

/// The first `count` bytes of `word`, from 1 to 8, if they are all digits.
#[inline(always)]
fn digits(word: u64, count: usize) -> Option<u64> {
    let unused = 64 - 8 * count as u32;
    if non_digits(word) << unused != 0 {
        return None;
    }
    // Neighbours are combined into pairs, then fours, then all eight.
    let ones = (word ^ ZEROS) << unused;
    let pairs = (ones.wrapping_mul(10) + (ones >> 8)) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    Some((fours.wrapping_mul(10_000) + (fours >> 32)) & 0xFFFF_FFFF)
}

#[inline(always)]
fn unsigned(bytes: &[u8], length: usize) -> (bool, &[u8], usize) {
    if length > 0 && bytes[0] == b'-' {
        (true, &bytes[1..], length - 1)
    } else {
        (false, bytes, length)
    }
}

/// Up to 16 digits with no leading zero.
#[inline(always)]
pub(super) fn integer(bytes: &[u8], length: usize) -> Option<i64> {
    let (is_negative, bytes, length) = unsigned(bytes, length);
    let first = word(bytes, 0)?;
    let magnitude = match length {
        _ if (length > 1) & (first as u8 == b'0') => return None,
        1..=8 => digits(first, length)?,
        9..=16 => digits(first, length - 8)? * POWERS[8] + digits(word(bytes, length - 8)?, 8)?,
        _ => return None,
    } as i64;
    Some(if is_negative { -magnitude } else { magnitude })
}

/// Up to 7 digits with no leading zero, then perhaps a point and up to 8 more. Gives all the digits
/// as one integer, and how many of them follow the point.
#[inline(always)]
pub(super) fn decimal(bytes: &[u8], length: usize) -> Option<(i64, usize)> {
    let (is_negative, bytes, length) = unsigned(bytes, length);
    let first = word(bytes, 0)?;
    let whole = non_digits(first).trailing_zeros() as usize / 8;
    if !(1..8).contains(&whole) || (whole > 1) & (first as u8 == b'0') {
        return None;
    }
    let (magnitude, scale) = match length.checked_sub(whole)? {
        0 => (digits(first, whole)?, 0),
        after @ 2..=9 if bytes[whole] == b'.' => {
            let scale = after - 1;
            (digits(first, whole)? * POWERS[scale] + digits(word(bytes, whole + 1)?, scale)?, scale)
        }
        _ => return None,
    };
    let magnitude = magnitude as i64;
    Some((if is_negative { -magnitude } else { magnitude }, scale))
}

/// A [`decimal`] as a float. Both its digits and the power of ten are exact as floats, so their
/// quotient is correctly rounded.
#[inline(always)]
pub(super) fn float(bytes: &[u8], length: usize) -> Option<f64> {
    let (unscaled, scale) = decimal(bytes, length)?;
    let float = unscaled as f64 / POWERS[scale] as i64 as f64;
    Some(if bytes[0] == b'-' { float.copysign(-1.0) } else { float })
}

/// Gives a [`decimal`] the scale of its column.
pub(super) struct Rescaler {
    /// The factor for each scale that a number may have, up to the column's.
    factors: Vec<i128>,
    limit: u128,
}

impl Rescaler {
    /// `None` if seven more digits than the `scale` could overflow.
    pub(super) fn new(precision: u8, scale: i8) -> Option<Self> {
        let scale = u32::try_from(scale).ok().filter(|scale| scale + 7 <= 38)?;
        let factors = (0..=scale).rev().map(|zeros| 10i128.pow(zeros)).collect();
        Some(Self { factors, limit: 10u128.pow(precision.into()) })
    }

    #[inline(always)]
    pub(super) fn parse(&self, bytes: &[u8], length: usize) -> Option<i128> {
        let (unscaled, scale) = decimal(bytes, length)?;
        let rescaled = i128::from(unscaled) * self.factors.get(scale)?;
        (rescaled.unsigned_abs() < self.limit).then_some(rescaled)
    }
}

/// `2024-01-31`, as days since 1970.
#[inline(always)]
pub(super) fn date(bytes: &[u8], length: usize) -> Option<i64> {
    let head = word(bytes, 0)?;
    let tail = word(bytes, 2)?;
    if length != 10 || head & 0xFF00_00FF_0000_0000 != 0x2D00_002D_0000_0000 {
        return None;
    }
    let number = digits(
        (head & 0xFFFF_FFFF) | (head >> 8 & 0xFFFF_0000_0000) | (tail & 0xFFFF_0000_0000_0000),
        8,
    )? as u32;
    let year = number / 10_000;
    let month = number / 100 % 100;
    let day = number % 100;
    // Counted from March, so that a leap day is the last of its year. The leap day itself is left to
    // the general parser.
    const LENGTHS: [u8; 13] = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    const DAYS_BEFORE: [u16; 13] = [0, 306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275];
    const DAYS_BEFORE_1970: i64 = 719_468;
    if day.wrapping_sub(1) >= u32::from(*LENGTHS.get(month as usize)?) {
        return None;
    }
    let years = year.checked_sub(u32::from(month < 3))?;
    let days = years * 365 + years / 4 - years / 100
        + years / 400
        + u32::from(DAYS_BEFORE[month as usize])
        + day
        - 1;
    Some(i64::from(days) - DAYS_BEFORE_1970)
}

/// `2024-01-31 23:59:59`, or with a `T`, as seconds since 1970.
#[inline(always)]
pub(super) fn date_and_time(bytes: &[u8], length: usize) -> Option<i64> {
    let clock = word(bytes, 11)?;
    if length != 19
        || !matches!(bytes[10], b' ' | b'T')
        || clock & 0x0000_FF00_00FF_0000 != 0x0000_3A00_003A_0000
    {
        return None;
    }
    let number = digits(
        (clock & 0xFFFF) | (clock >> 8 & 0xFFFF_0000) | (clock >> 16 & 0xFFFF_0000_0000),
        6,
    )? as i64;
    let hour = number / 10_000;
    let minute = number / 100 % 100;
    let second = number % 100;
    (hour < 24 && minute < 60 && second < 60)
        .then_some(date(bytes, 10)? * 86_400 + hour * 3600 + minute * 60 + second)
}

#[cfg(test)]
mod tests {
    use dq_core::text::{DAY, DecimalMark, Numeral, SECOND};
    use rand::prelude::*;

    use super::*;
    use crate::typing::cell::{Cell, CellKind};
    use crate::typing::times;

    #[test]
    fn the_fast_parsers_agree_with_the_general_ones() {
        let mut random = StdRng::seed_from_u64(1);
        let mut read = [0; 5];
        let rescaler = Rescaler::new(9, 3).unwrap();
        let options = Default::default();
        for round in 0..60_000 {
            let seeds = [
                "0",
                "-7",
                "1234567890123456",
                "1234567.12345678",
                "-0.5",
                "2024-02-28",
                "1999-12-31 23:59:59",
            ];
            let mut text = seeds[round % seeds.len()].as_bytes().to_vec();
            for _ in 0..random.random_range(0..3) {
                let at = random.random_range(0..text.len());
                match *b"00123456789.-:/e T\xC3".choose(&mut random).unwrap() {
                    byte if random.random_bool(0.7) => text[at] = byte,
                    _ => text.truncate(at + 1),
                }
            }
            let length = text.len();
            let padded = [&text[..], b",12345.67890123456789012345"].concat();
            let number = Numeral::parse(&text, DecimalMark::Point).filter(|n| !n.has_leading_zero);
            let number = number.as_ref();
            let cell = Cell::new(text.as_slice().into(), CellKind::Untyped);
            let time = times::parse(&cell, None, &options).map(|time| time.local);
            let agreements = [
                integer(&padded, length)
                    .map(|fast| Some(fast) == number.and_then(|n| n.unscaled(0))),
                rescaler.parse(&padded, length).map(|fast| {
                    fast.abs() < 1_000_000_000 && Some(fast) == number.and_then(|n| n.unscaled(3))
                }),
                float(&padded, length).map(|fast| {
                    Some(fast.to_bits()) == number.and_then(Numeral::float).map(f64::to_bits)
                }),
                date(&padded, length).map(|fast| Some(i128::from(fast) * DAY) == time),
                date_and_time(&padded, length).map(|fast| Some(i128::from(fast) * SECOND) == time),
            ];
            assert!(!agreements.contains(&Some(false)), "{}", String::from_utf8_lossy(&text));
            read.iter_mut()
                .zip(agreements)
                .for_each(|(count, agreement)| *count += u32::from(agreement.is_some()));
        }
        assert!(read.iter().all(|count| *count > 1000), "{read:?}");
    }
}
