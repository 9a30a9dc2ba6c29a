//! Unpacking values of a few bits each.

use multiversion::multiversion;

/// At least 57 bits from bit `bit` on. Those past the end are 0.
#[inline]
pub(super) fn bits_at(bytes: &[u8], bit: usize) -> u64 {
    let rest = bytes.get(bit / 8..).unwrap_or_default();
    let word = match rest.first_chunk() {
        Some(word) => u64::from_le_bytes(*word),
        None => rest.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte)),
    };
    word >> (bit % 8)
}

fn one_by_one(bytes: &[u8], bit: usize, width: usize, into: &mut [u32]) {
    for (index, value) in into.iter_mut().enumerate() {
        *value = (bits_at(bytes, bit + index * width) & ((1 << width) - 1)) as u32;
    }
}

/// Fills `into` with values of `width` bits, the first of which starts at bit `bit`.
pub(super) fn unpack(bytes: &[u8], bit: usize, width: usize, into: &mut [u32]) {
    // Eight values fill `width` whole bytes, so groups start at the first value that starts a byte.
    let lead = (0..8)
        .find(|values| (bit + values * width).is_multiple_of(8))
        .unwrap_or(into.len())
        .min(into.len());
    let (head, rest) = into.split_at_mut(lead);
    one_by_one(bytes, bit, width, head);
    let bit = bit + lead * width;
    let done =
        8 * unpack_groups(bytes.get(bit / 8..).unwrap_or_default(), width, rest.as_chunks_mut().0);
    one_by_one(bytes, bit + done * width, width, &mut rest[done..]);
}

/// Unpacks as many groups as can be read with whole words, and gives their number.
fn unpack_groups(bytes: &[u8], width: usize, groups: &mut [[u32; 8]]) -> usize {
    macro_rules! by_width {
        ($($width:literal)*) => {
            match width {
                $($width => portable::<$width>(bytes, groups),)*
                _ => 0,
            }
        };
    }
    by_width!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24)
}

fn portable<const WIDTH: usize>(bytes: &[u8], groups: &mut [[u32; 8]]) -> usize {
    let windows = bytes.windows(WIDTH + 8).step_by(WIDTH).zip(groups);
    let count = windows.len();
    for (window, group) in windows {
        *group = std::array::from_fn(|index| {
            (bits_at(window, index * WIDTH) & ((1 << WIDTH) - 1)) as u32
        });
    }
    count
}

#[multiversion(targets("x86_64+avx2"))]
pub(super) fn greatest(values: &[u32]) -> u32 {
    values.iter().fold(0, |greatest, value| greatest.max(*value))
}
