//! Snappy decompression, the largest cost of a typical Parquet scan.
//!
//! A stream is a series of elements, each a literal or a copy of earlier output. Which comes next
//! cannot be predicted, and where it starts depends on the one before. So every byte of a window is
//! first decoded as if it started an element, which vectorises, and the real elements are then
//! followed without a branch.

use std::hint::select_unpredictable;

use multiversion::multiversion;

/// The low bits of an element's first byte. The others are copies, with offsets of 11, 16 or 32 bits.
const LITERAL: u8 = 0;
const NEAR_COPY: u8 = 1;
const COPY: u8 = 2;
const FAR_COPY: u8 = 3;

/// The bytes that are read ahead at a time.
const WINDOW: usize = 256;
/// An element up to this long is written as exactly this many bytes, which is faster than a copy of
/// variable length. The next element overwrites the excess.
const SHORT: usize = 32;
/// The longest copy. As with [`SHORT`], this many bytes are moved whatever the real length.
const MAX_COPY: usize = 64;
/// The highest compression ratio: three bytes encode the longest copy.
const MAX_RATIO: usize = MAX_COPY.div_ceil(3);

/// `prefix` followed by the decompressed `stream`, or `None` if the stream is invalid.
pub(super) fn decompress(prefix: &[u8], stream: &[u8]) -> Option<Vec<u8>> {
    let (length, elements) = split_length(stream)?;
    let mut all = vec![0; prefix.len() + length];
    let (start, output) = all.split_at_mut(prefix.len());
    start.copy_from_slice(prefix);
    fill(elements, output)?;
    Some(all)
}

/// The content of a `stream` that is a single literal, as a small incompressible page is.
pub(super) fn only_literal(stream: &[u8]) -> Option<&[u8]> {
    let (length, mut elements) = split_length(stream)?;
    match Element::take(&mut elements)? {
        Element::Literal(bytes) if bytes.len() == length && elements.is_empty() => Some(bytes),
        _ => None,
    }
}

fn split_length(stream: &[u8]) -> Option<(usize, &[u8])> {
    let last = stream.iter().take(5).position(|byte| *byte < 0x80)?;
    let (digits, elements) = stream.split_at(last + 1);
    let length = digits.iter().rev().fold(0, |length, byte| length << 7 | u64::from(byte & 0x7F));
    let length = u32::try_from(length).ok()? as usize;
    (length / MAX_RATIO <= elements.len()).then_some((length, elements))
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
fn fill(mut elements: &[u8], output: &mut [u8]) -> Option<()> {
    let mut lookahead = Lookahead::NONE;
    let mut written = 0;
    while let Some(window) = elements.first_chunk() {
        lookahead.read(window);
        let mut at = 0;
        while at < WINDOW {
            let length = lookahead.lengths[at];
            let offset = usize::from(lookahead.offsets[at]);
            if length > 0 && offset <= written && output.len().saturating_sub(written) >= SHORT {
                let literal = &window[at + 1..];
                let copy = &output[written - offset..];
                let bytes: [u8; SHORT] =
                    *select_unpredictable(offset == 0, literal.first_chunk()?, copy.first_chunk()?);
                *output[written..].first_chunk_mut()? = bytes;
                written += usize::from(length);
                at += usize::from(lookahead.sizes[at]);
            } else {
                let mut rest = &elements[at..];
                written = Element::take(&mut rest)?.write(output, written)?;
                at = elements.len() - rest.len();
            }
        }
        elements = &elements[at..];
    }
    while !elements.is_empty() {
        written = Element::take(&mut elements)?.write(output, written)?;
    }
    (written == output.len()).then_some(())
}

/// For each byte of a window, the element that would start there.
struct Lookahead {
    /// The element's size in the stream.
    sizes: [u8; WINDOW],
    /// Its length in the output, or 0 if it needs the slow path: it is long, far, or overlaps
    /// itself.
    lengths: [u8; WINDOW],
    /// 0 for a literal.
    offsets: [u16; WINDOW],
}

impl Lookahead {
    const NONE: Self = Self { sizes: [0; WINDOW], lengths: [0; WINDOW], offsets: [0; WINDOW] };

    /// With `if` in place of the selects, the loop is vectorised only for AVX-512.
    #[inline(always)]
    fn read(&mut self, window: &[u8; WINDOW + SHORT]) {
        for at in 0..WINDOW {
            let tag = window[at];
            let low = window[at + 1];
            let high = window[at + 2];
            let kind = tag & 3;
            let rest = tag >> 2;
            let is_literal = kind == LITERAL;
            let is_near = kind == NEAR_COPY;
            let length = select_unpredictable(is_near, 4 + (rest & 7), rest + 1);
            let high = select_unpredictable(is_near, rest >> 3, high);
            let overlaps = !is_literal & (high == 0) & (low < length);
            let is_unusual = (length > SHORT as u8) | (kind == FAR_COPY) | overlaps;
            let offset = u16::from(high) << 8 | u16::from(low);
            self.sizes[at] = 1 + select_unpredictable(is_literal, length, kind);
            self.lengths[at] = select_unpredictable(is_unusual, 0, length);
            self.offsets[at] = select_unpredictable(is_literal, 0, offset);
        }
    }
}

enum Element<'a> {
    Literal(&'a [u8]),
    Copy { length: usize, offset: usize },
}

impl<'a> Element<'a> {
    #[inline(always)]
    fn take(stream: &mut &'a [u8]) -> Option<Self> {
        let tag = *stream.split_off_first()?;
        let rest = usize::from(tag >> 2);
        let mut number = |bytes: usize| {
            let bytes = stream.split_off(..bytes)?.iter();
            Some(bytes.rev().fold(0, |number, byte| number << 8 | usize::from(*byte)))
        };
        Some(match tag & 3 {
            LITERAL => {
                let last = if rest < 60 { rest } else { number(rest - 59)? };
                Self::Literal(stream.split_off(..last.checked_add(1)?)?)
            }
            NEAR_COPY => Self::Copy { length: 4 + (rest & 7), offset: rest >> 3 << 8 | number(1)? },
            COPY => Self::Copy { length: rest + 1, offset: number(2)? },
            _ => Self::Copy { length: rest + 1, offset: number(4)? },
        })
    }

    /// Writes it at `start`, and gives its end.
    #[inline(always)]
    fn write(self, output: &mut [u8], start: usize) -> Option<usize> {
        match self {
            Self::Literal(bytes) => {
                output.get_mut(start..start + bytes.len())?.copy_from_slice(bytes);
                Some(start + bytes.len())
            }
            Self::Copy { length, offset } => {
                let from = start.checked_sub(offset).filter(|_| offset > 0)?;
                let end = Some(start + length).filter(|end| *end <= output.len())?;
                if offset >= length && output.len() - start >= MAX_COPY {
                    output.copy_within(from..from + MAX_COPY, start);
                    return Some(end);
                }
                // A copy that overlaps itself repeats, so each round can take twice as much.
                let mut done = start;
                while done < end {
                    let piece = (done - from).min(end - done);
                    output.copy_within(from..from + piece, done);
                    done += piece;
                }
                Some(end)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    /// Noise, runs and repeats of earlier bytes, each up to `longest` long.
    fn content(random: &mut StdRng, length: usize, longest: usize) -> Vec<u8> {
        let mut bytes = vec![random.random()];
        while bytes.len() < length {
            let count = random.random_range(1..=longest);
            let reach = 1 << random.random_range(0..17);
            let offset = random.random_range(1..=bytes.len().min(reach));
            let is_noise = random.random_bool(0.3);
            for _ in 0..count {
                bytes.push(if is_noise { random.random() } else { bytes[bytes.len() - offset] });
            }
        }
        bytes.truncate(length);
        bytes
    }

    fn compressed(bytes: &[u8]) -> Vec<u8> {
        snap::raw::Encoder::new().compress_vec(bytes).unwrap()
    }

    #[test]
    fn gives_back_what_the_snap_crate_compressed() {
        let mut random = StdRng::seed_from_u64(1);
        for length in (0..70).chain([500, 1000, 5000, 150_000]) {
            for longest in [4, 40, 400] {
                let bytes = content(&mut random, length, longest);
                let expected = [b"levels", &bytes[..]].concat();
                assert_eq!(decompress(b"levels", &compressed(&bytes)), Some(expected));
            }
        }
    }

    #[test]
    fn a_damaged_stream_is_refused_or_read_as_by_the_snap_crate() {
        let mut random = StdRng::seed_from_u64(2);
        let mut refused = 0;
        for _ in 0..2000 {
            let mut stream = compressed(&content(&mut random, 2000, 12));
            let at = random.random_range(2..stream.len());
            match random.random_range(0..5) {
                0 => stream.truncate(at),
                _ => stream[at] = random.random(),
            }
            let expected = snap::raw::Decoder::new().decompress_vec(&stream).ok();
            refused += usize::from(expected.is_none());
            assert_eq!(decompress(&[], &stream), expected);
        }
        assert!((500..1800).contains(&refused), "{refused}");
    }

    #[test]
    fn a_copy_may_have_a_long_offset_but_may_not_reach_the_prefix() {
        let stream = |offset| [5, 1 << 2, b'a', b'b', 2 << 2 | FAR_COPY, offset, 0, 0, 0];
        assert_eq!(decompress(b"x", &stream(2)).unwrap(), b"xababa");
        assert_eq!((decompress(b"x", &stream(3)), decompress(b"x", &stream(0))), (None, None));
    }

    #[test]
    fn a_length_that_the_stream_could_not_fill_is_refused_before_it_is_allocated() {
        assert!(split_length(&[0xFF, 0xFF, 0xFF, 0xFF, 0x0F, 0, b'a']).is_none());
    }

    #[test]
    fn a_lone_literal_is_found_in_place() {
        assert_eq!(only_literal(&compressed(b"abc")), Some(&b"abc"[..]));
        assert_eq!(only_literal(&compressed(&[0; 100])), None);
        assert_eq!(only_literal(&[1, 0, b'a', 0, b'b']), None);
    }
}
