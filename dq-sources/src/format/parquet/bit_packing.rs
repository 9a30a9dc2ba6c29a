//! Decoding bit-packed values.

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
    #[cfg(target_arch = "x86_64")]
    if (1..=avx2::MAX_WIDTH).contains(&width) && is_x86_feature_detected!("avx2") {
        #[allow(unsafe_code)]
        // SAFETY: the function is safe but for its instructions, which this processor has.
        return unsafe { avx2::unpack_groups(bytes, width, groups) };
    }
    portable_groups(bytes, width, groups)
}

fn portable_groups(bytes: &[u8], width: usize, groups: &mut [[u32; 8]]) -> usize {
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

/// A group at a time: a shuffle brings each value's four bytes to its lane, and a shift aligns it.
#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    /// With up to 7 bits before it, a value must fit a lane.
    pub(super) const MAX_WIDTH: usize = 25;

    #[target_feature(enable = "avx2")]
    pub(super) fn unpack_groups(bytes: &[u8], width: usize, groups: &mut [[u32; 8]]) -> usize {
        // A shuffle stays within its half of the register, so the last four values are loaded apart.
        let half = width / 2;
        let skipped = (width / 2 * 8) as i32;
        let starts = _mm256_sub_epi32(
            _mm256_mullo_epi32(cast([0, 1, 2, 3, 4, 5, 6, 7]), _mm256_set1_epi32(width as i32)),
            cast([0, 0, 0, 0, skipped, skipped, skipped, skipped]),
        );
        let shuffle = _mm256_add_epi32(
            _mm256_mullo_epi32(_mm256_srli_epi32::<3>(starts), _mm256_set1_epi32(0x0101_0101)),
            _mm256_set1_epi32(0x0302_0100),
        );
        let shifts = _mm256_and_si256(starts, _mm256_set1_epi32(7));
        let mask = _mm256_set1_epi32((1 << width) - 1);

        let mut rest = bytes;
        for (done, group) in groups.iter_mut().enumerate() {
            let Some((window, low)) = rest.get(..half + 16).zip(rest.first_chunk::<16>()) else {
                return done;
            };
            let (Some(high), Some(next)) = (window.last_chunk::<16>(), rest.get(width..)) else {
                return done;
            };
            let lanes = _mm256_shuffle_epi8(_mm256_set_m128i(cast(*high), cast(*low)), shuffle);
            *group = cast(_mm256_and_si256(_mm256_srlv_epi32(lanes, shifts), mask));
            rest = next;
        }
        groups.len()
    }
}

#[multiversion(targets("x86_64+avx2"))]
pub(super) fn max_of(values: &[u32]) -> u32 {
    values.iter().fold(0, |max, value| max.max(*value))
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn groups_agree_with_single_values_on_every_path() {
        let mut random = StdRng::seed_from_u64(1);
        for width in 1..=24 {
            let bytes: Vec<u8> = (0..width * 40).map(|_| random.random()).collect();
            let mut expected = [[0; 8]; 40];
            one_by_one(&bytes, 0, width, expected.as_flattened_mut());
            for path in [unpack_groups, portable_groups] {
                let mut groups = [[0; 8]; 40];
                let done = path(&bytes, width, &mut groups);
                assert!(done >= 24, "width {width}");
                assert_eq!(groups[..done], expected[..done], "width {width}");
            }
        }
    }
}
