//! Selecting and scattering dictionary codes by a bit mask.

use arrow::buffer::BooleanBuffer;

/// The codes whose bit is set.
pub(crate) fn select(codes: &[u32], keep: &BooleanBuffer) -> Vec<u32> {
    #[cfg(target_arch = "x86_64")]
    if avx2::is_available() {
        #[allow(unsafe_code)]
        // SAFETY: the function only requires CPU features that were just detected.
        return unsafe { avx2::select(codes, keep) };
    }
    plain_select(codes, keep)
}

fn plain_select(codes: &[u32], keep: &BooleanBuffer) -> Vec<u32> {
    let mut kept = Vec::with_capacity(keep.count_set_bits());
    kept.extend(keep.set_indices().map(|row| codes[row]));
    kept
}

/// `codes` at the rows whose bit is set, and `gap` at the others.
pub(crate) fn scatter(codes: &[u32], rows: &BooleanBuffer, gap: u32) -> Vec<u32> {
    #[cfg(target_arch = "x86_64")]
    if avx2::is_available() {
        #[allow(unsafe_code)]
        // SAFETY: the function only requires CPU features that were just detected.
        return unsafe { avx2::scatter(codes, rows, gap) };
    }
    plain_scatter(codes, rows, gap)
}

fn plain_scatter(codes: &[u32], rows: &BooleanBuffer, gap: u32) -> Vec<u32> {
    let mut all = vec![gap; rows.len()];
    rows.set_indices().zip(codes).for_each(|(row, code)| all[row] = *code);
    all
}

/// Eight rows at a time, each byte of the mask choosing a permutation. The compiler does not find
/// this by itself, and it has no branch that depends on the data.
#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use arrow::buffer::BooleanBuffer;
    use bytemuck::cast;

    /// For each mask, the place of each set bit, and the rank among them of each place or else -1.
    static MOVES: [[[i8; 8]; 2]; 256] = {
        let mut moves = [[[-1; 8]; 2]; 256];
        let mut index = 0;
        while index < 256 * 8 {
            let (mask, place) = (index / 8, index % 8);
            if mask >> place & 1 == 1 {
                let rank = (mask & ((1usize << place) - 1)).count_ones();
                moves[mask][0][rank as usize] = place as i8;
                moves[mask][1][place] = rank as i8;
            }
            index += 1;
        }
        moves
    };

    pub(super) fn is_available() -> bool {
        is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt")
    }

    #[target_feature(enable = "avx2")]
    fn widened(moves: [i8; 8]) -> __m256i {
        _mm256_cvtepi8_epi32(_mm_cvtsi64_si128(cast(moves)))
    }

    /// The first eight codes, with zeros if there are fewer.
    #[inline(always)]
    fn eight(codes: &[u32]) -> __m256i {
        #[cold]
        fn padded(codes: &[u32]) -> [u32; 8] {
            std::array::from_fn(|index| codes.get(index).copied().unwrap_or(0))
        }
        match codes.first_chunk::<8>() {
            Some(eight) => cast(*eight),
            None => cast(padded(codes)),
        }
    }

    #[target_feature(enable = "avx2,popcnt")]
    pub(super) fn select(codes: &[u32], keep: &BooleanBuffer) -> Vec<u32> {
        let (count, masks) = (keep.count_set_bits(), keep.sliced());
        // The last mask may have stray bits past the end, and every store writes eight codes.
        let (mut kept, mut done) = (vec![0; count + 16], 0);
        for (codes, mask) in codes[..keep.len()].chunks(8).zip(masks.iter()) {
            let moved =
                _mm256_permutevar8x32_epi32(eight(codes), widened(MOVES[usize::from(*mask)][0]));
            kept[done..done + 8].copy_from_slice(&cast::<_, [u32; 8]>(moved));
            done += mask.count_ones() as usize;
        }
        kept.truncate(count);
        kept
    }

    #[target_feature(enable = "avx2,popcnt")]
    pub(super) fn scatter(codes: &[u32], rows: &BooleanBuffer, gap: u32) -> Vec<u32> {
        let (masks, gaps, mut done) = (rows.sliced(), _mm256_set1_epi32(gap as i32), 0);
        let mut all = vec![[0; 8]; rows.len().div_ceil(8)];
        for (into, mask) in all.iter_mut().zip(masks.iter()) {
            let moves = widened(MOVES[usize::from(*mask)][1]);
            let moved = _mm256_permutevar8x32_epi32(eight(&codes[done..]), moves);
            *into = cast(_mm256_blendv_epi8(moved, gaps, moves));
            done += mask.count_ones() as usize;
        }
        let mut all = all.into_flattened();
        all.truncate(rows.len());
        all
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn every_path_agrees_with_a_walk_over_the_rows() {
        let mut random = StdRng::seed_from_u64(1);
        for _ in 0..500 {
            let (rows, offset) = (random.random_range(0..200), random.random_range(0..17));
            let share = *[0.0, 0.05, 0.5, 0.95, 1.0].choose(&mut random).unwrap();
            let bits: BooleanBuffer = (0..rows + 30).map(|_| random.random_bool(share)).collect();
            let mask = bits.slice(offset, rows);
            let codes: Vec<u32> = (0..rows).map(|_| random.random()).collect();

            let pairs = || codes.iter().copied().zip(mask.iter());
            let kept: Vec<_> = pairs().filter_map(|(code, keep)| keep.then_some(code)).collect();
            assert_eq!((&select(&codes, &mask), &plain_select(&codes, &mask)), (&kept, &kept));
            let all: Vec<_> = pairs().map(|(code, keep)| if keep { code } else { 7 }).collect();
            assert_eq!((&scatter(&kept, &mask, 7), &plain_scatter(&kept, &mask, 7)), (&all, &all));
        }
    }
}
