//! Parquet's RLE and bit-packing hybrid encoding, which holds levels and dictionary codes.

use arrow::buffer::BooleanBuffer;
use bytes::Bytes;
use parquet::errors::{ParquetError, Result};

use super::bit_packing::{bits_at, max_of, unpack};

pub(super) struct RleDecoder {
    bytes: Bytes,
    width: usize,
    /// Where the next run's header is.
    position: usize,
    run: Run,
    /// The values of the current run that are still to be read.
    left: usize,
}

#[derive(Clone, Copy)]
enum Run {
    Repeated(u32),
    /// The position of the next value, in bits.
    BitPacked(usize),
}

fn truncated() -> ParquetError {
    ParquetError::EOF("a page ends before its last row".into())
}

fn bad_level() -> ParquetError {
    ParquetError::General("a definition level is out of range".into())
}

/// Splits `bits` bits into pieces that fit a word at any alignment. Yields each offset and mask.
fn pieces(bits: usize) -> impl Iterator<Item = (usize, u64)> {
    (0..bits).step_by(56).map(move |at| (at, (1 << (bits - at).min(56)) - 1))
}

impl RleDecoder {
    pub(super) fn new(bytes: Bytes, width: u8) -> Result<Self> {
        if width > 32 {
            return Err(ParquetError::General(format!("codes cannot be {width} bits wide")));
        }
        Ok(Self { bytes, width: width.into(), position: 0, run: Run::Repeated(0), left: 0 })
    }

    /// Takes up to `max_values` values of one run.
    #[inline(always)]
    fn next(&mut self, max_values: usize) -> Result<(Run, usize)> {
        while self.left == 0 {
            let bytes: &[u8] = &self.bytes;
            let mut header = 0;
            let mut shift = 0;
            loop {
                let byte =
                    *bytes.get(self.position).filter(|_| shift < 35).ok_or_else(truncated)?;
                header |= usize::from(byte & 0x7F) << shift;
                self.position += 1;
                shift += 7;
                if byte < 0x80 {
                    break;
                }
            }
            let rest = &bytes[self.position..];
            if header & 1 == 1 {
                // Some writers cut the last run short rather than pad it.
                let groups = header >> 1;
                let length = (header >> 1) * self.width;
                self.left =
                    if length <= rest.len() { groups * 8 } else { rest.len() * 8 / self.width };
                self.run = Run::BitPacked(self.position * 8);
                self.position += length.min(rest.len());
            } else {
                let value = rest.get(..self.width.div_ceil(8)).ok_or_else(truncated)?;
                self.left = header >> 1;
                self.run = Run::Repeated(match value {
                    [byte] => u32::from(*byte),
                    _ => value.iter().rev().fold(0, |value, byte| value << 8 | u32::from(*byte)),
                });
                self.position += value.len();
            }
        }
        let run = self.run;
        let count = self.left.min(max_values);
        self.left -= count;
        if let Run::BitPacked(bit) = &mut self.run {
            *bit += count * self.width;
        }
        Ok((run, count))
    }

    /// Fills `into`, and gives the greatest of its values.
    pub(super) fn read(&mut self, into: &mut [u32]) -> Result<Option<u32>> {
        let mut done = 0;
        while done < into.len() {
            let (run, count) = self.next(into.len() - done)?;
            match run {
                Run::Repeated(value) => into[done..done + count].fill(value),
                Run::BitPacked(bit) => {
                    unpack(&self.bytes, bit, self.width, &mut into[done..done + count])
                }
            }
            done += count;
        }
        Ok((!into.is_empty()).then(|| max_of(into)))
    }

    /// Reads `count` values of one bit.
    pub(super) fn read_bits(&mut self, count: usize) -> Result<BooleanBuffer> {
        // Most levels are 1, so those cost nothing here.
        let mut words = vec![u64::MAX; count / 64 + 2];
        let mut done = 0;
        let mut clear = |at: usize, bits: u64| {
            words[at / 64] &= !(bits << (at % 64));
            words[at / 64 + 1] &= !(bits >> 1 >> (63 - at % 64));
        };
        while done < count {
            let (run, length) = self.next(count - done)?;
            match run {
                Run::Repeated(1) => {}
                Run::Repeated(0) => pieces(length).for_each(|(at, ones)| clear(done + at, ones)),
                Run::Repeated(_) => return Err(bad_level()),
                Run::BitPacked(bit) => pieces(length).for_each(|(at, ones)| {
                    clear(done + at, !bits_at(&self.bytes, bit + at) & ones)
                }),
            }
            done += length;
        }
        words.iter_mut().for_each(|word| *word = word.to_le());
        Ok(BooleanBuffer::new(words.into(), 0, count))
    }

    /// Reads `count` values of one bit, and gives the number that are 1.
    pub(super) fn count_ones(&mut self, count: usize) -> Result<usize> {
        let mut ones = 0;
        let mut done = 0;
        while done < count {
            let (run, length) = self.next(count - done)?;
            ones += match run {
                Run::Repeated(level @ ..=1) => level as usize * length,
                Run::Repeated(_) => return Err(bad_level()),
                Run::BitPacked(bit) => pieces(length)
                    .map(|(at, mask)| (bits_at(&self.bytes, bit + at) & mask).count_ones() as usize)
                    .sum(),
            };
            done += length;
        }
        Ok(ones)
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    /// Random runs of `width` bits, encoded a bit at a time, and their values.
    fn encoded(random: &mut StdRng, width: usize) -> (Bytes, Vec<u32>) {
        let mut bytes = Vec::new();
        let mut values = Vec::new();
        for _ in 0..12 {
            let count = random.random_range(1..60);
            let is_bit_packed = random.random_bool(0.6);
            let mut value = || (random.random::<u64>() & ((1 << width) - 1)) as u32;
            bytes.push((count << 1) as u8 | u8::from(is_bit_packed));
            if is_bit_packed {
                let run: Vec<_> = (0..count * 8).map(|_| value()).collect();
                let bits: Vec<_> = run
                    .iter()
                    .flat_map(|value| (0..width).map(move |bit| (value >> bit & 1) as u8))
                    .collect();
                bytes.extend(
                    bits.chunks(8)
                        .map(|bits| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit)),
                );
                values.extend(run);
            } else {
                let value = value();
                bytes.extend(&value.to_le_bytes()[..width.div_ceil(8)]);
                values.extend(vec![value; count]);
            }
        }
        (bytes.into(), values)
    }

    #[test]
    fn reads_every_width_in_pieces_of_any_size() {
        let mut random = StdRng::seed_from_u64(1);
        for width in (0..=32).cycle().take(200) {
            let (bytes, expected) = encoded(&mut random, width);
            let mut decoder = RleDecoder::new(bytes, width as u8).unwrap();
            for expected in expected.chunks(random.random_range(1..700)) {
                let mut got = vec![u32::MAX; expected.len()];
                assert_eq!(decoder.read(&mut got).unwrap(), expected.iter().copied().max());
                assert_eq!(got, expected, "width {width}");
            }
            assert!(decoder.read(&mut [0]).is_err());
        }
    }

    #[test]
    fn reads_levels_as_bits_and_counts_them() {
        let mut random = StdRng::seed_from_u64(2);
        for _ in 0..100 {
            let (bytes, expected) = encoded(&mut random, 1);
            let [mut decoder, mut counter] =
                [0; 2].map(|_| RleDecoder::new(bytes.clone(), 1).unwrap());
            for expected in expected.chunks(random.random_range(1..700)) {
                let bits = decoder.read_bits(expected.len()).unwrap();
                assert_eq!(bits.iter().map(u32::from).collect::<Vec<_>>(), expected);
                assert_eq!(counter.count_ones(expected.len()).unwrap(), bits.count_set_bits());
            }
        }
    }

    #[test]
    fn noise_is_an_error_or_some_values_but_never_a_panic() {
        let mut random = StdRng::seed_from_u64(3);
        let mut errors = 0;
        for _ in 0..3000 {
            let bytes: Bytes =
                (0..random.random_range(0..40)).map(|_| random.random::<u8>()).collect();
            errors += RleDecoder::new(bytes.clone(), random.random_range(0..=32))
                .unwrap()
                .read(&mut [0; 300])
                .is_err() as u32;
            errors += RleDecoder::new(bytes, 1).unwrap().read_bits(300).is_err() as u32;
        }
        assert!(errors > 0);
    }
}
