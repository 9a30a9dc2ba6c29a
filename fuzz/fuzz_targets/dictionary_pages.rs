//! A Parquet page of levels and codes gives what a decoder of single bits gives, in any batches.
//!
//! An input is a [`HEAD`], then the levels, then the codes with their width. Those last bytes are
//! also read as a page of plain text.

#![no_main]

use std::sync::Arc;

use arrow::array::StructArray;
use dq_core::Dictionary;
use dq_sources::parquet_fuzzing;

/// The dictionary's size (4 bytes), the rows (2), the length of the levels (1; 0 for a required
/// column), and four sizes of batches.
const HEAD: usize = 11;

libfuzzer_sys::fuzz_target!(init: dq_fuzz::seed("dictionary_pages", seeds()), |input: &[u8]| {
    let Some((&[a, b, c, d, low, high, levels, ref sizes @ ..], rest)) = input.split_first_chunk::<HEAD>() else { return };
    let Some((levels, values)) = rest.split_at_checked(levels.into()) else { return };
    let levels = (!levels.is_empty()).then_some(levels);
    let (size, rows) = (u32::from_le_bytes([a, b, c, d]), usize::from(u16::from_le_bytes([low, high]) % 4096));

    if let Some(levels) = levels {
        let sound = hybrid(levels, 1, rows).filter(|levels| levels.iter().all(|level| *level <= 1));
        let present = sound.map(|levels| levels.iter().sum::<u32>() as usize);
        assert_eq!(parquet_fuzzing::present(levels, rows), present);
    }
    let expected = reference(size, levels, values, rows);
    // Structs without fields take no memory, however many there are.
    let dictionary = Dictionary::new(Arc::new(StructArray::new_empty_fields(size as usize, None))).unwrap();
    for batches in [batches(rows, sizes), batches(rows, &[u8::MAX])] {
        let codes = parquet_fuzzing::codes(dictionary.clone(), levels, values, &batches);
        assert_eq!(codes, expected, "in batches of {batches:?}");
        let texts = parquet_fuzzing::texts(levels, values, &batches);
        let texts = texts.as_ref().map(|arrays| arrays.iter().flatten().collect());
        assert_eq!(texts, reference_texts(levels, values, rows), "in batches of {batches:?}");
    }
});

/// `rows` in batches whose sizes go round `sizes`. Those from 128 are stretched to reach a whole page.
fn batches(mut rows: usize, sizes: &[u8]) -> Vec<usize> {
    let sizes = sizes.iter().map(|size| usize::from(*size));
    let sizes = sizes.map(|size| if size < 128 { size + 1 } else { (size - 127) * 33 });
    let batches = sizes.cycle().map_while(|size| {
        let batch = size.min(rows);
        rows -= batch;
        (batch > 0).then_some(batch)
    });
    batches.collect()
}

/// Each row's code, with `size` for null; or `None` if the page is not sound.
fn reference(size: u32, levels: Option<&[u8]>, values: &[u8], rows: usize) -> Option<Vec<u32>> {
    let levels = levels.map_or(Some(vec![1; rows]), |levels| hybrid(levels, 1, rows))?;
    let (width, runs) = values.split_first().unwrap_or((&0, &[]));
    let present = levels.iter().filter(|level| **level == 1).count();
    let mut codes = hybrid(runs, usize::from(*width), present)?.into_iter();
    let code = |level: &u32| match level {
        0 => Some(size),
        1 => codes.next().filter(|code| *code < size),
        _ => None,
    };
    levels.iter().map(code).collect()
}

fn reference_texts<'a>(
    levels: Option<&[u8]>,
    mut values: &'a [u8],
    rows: usize,
) -> Option<Vec<Option<&'a str>>> {
    let levels = levels.map_or(Some(vec![1; rows]), |levels| hybrid(levels, 1, rows))?;
    let text = |level: &u32| match level {
        0 => Some(None),
        1 => {
            let length = Bits { bytes: values.split_off(..4)?, at: 0 }.take(32)?;
            str::from_utf8(values.split_off(..length as usize)?).ok().map(Some)
        }
        _ => None,
    };
    levels.iter().map(text).collect()
}

/// The first `count` values of Parquet's hybrid of repeated and bit-packed runs.
fn hybrid(bytes: &[u8], width: usize, count: usize) -> Option<Vec<u32>> {
    let (mut bits, mut values) = (Bits { bytes, at: 0 }, Vec::new());
    if width > 32 {
        return None;
    }
    while values.len() < count {
        let (header, wanted) = (bits.header()?, count - values.len());
        if header % 2 == 1 {
            for _ in 0..wanted.min(header / 2 * 8) {
                values.push(bits.take(width)?);
            }
        } else {
            let value = bits.take(width.next_multiple_of(8))?;
            values.resize(values.len() + wanted.min(header / 2), value);
        }
    }
    Some(values)
}

struct Bits<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Bits<'_> {
    fn take(&mut self, width: usize) -> Option<u32> {
        let mut value = 0;
        for bit in 0..width {
            value |= u32::from(self.bytes.get(self.at / 8)? >> (self.at % 8) & 1) << bit;
            self.at += 1;
        }
        Some(value)
    }

    /// Up to five groups of seven bits, each followed by whether there is another.
    fn header(&mut self) -> Option<usize> {
        let mut header = 0;
        for group in 0..5 {
            header |= (self.take(7)? as usize) << (7 * group);
            if self.take(1)? == 0 {
                return Some(header);
            }
        }
        None
    }
}

/// For each width, a required and an optional column with both kinds of run; and some text.
fn seeds() -> Vec<Vec<u8>> {
    let noise =
        |length: usize| (0..length).map(|index| (index * 167 + 13) as u8).collect::<Vec<_>>();
    let levels = [&[9 << 1, 0, 30 << 1, 1, 20 << 1 | 1][..], &noise(20)].concat();
    let page = |width: u8, levels: &[u8]| {
        let head = [0xFF, 0xFF, 0xFF, 0xFF, 190, 0, levels.len() as u8, 2, 60, 7, 99];
        let repeated = vec![u8::from(width > 0); usize::from(width.div_ceil(8))];
        let packed = noise(24 * usize::from(width));
        [&head[..], levels, &[width, 5 << 1], &repeated, &[24 << 1 | 1], &packed].concat()
    };
    let long = [&[70, 0, 0, 0], &[b'x'; 70][..]].concat();
    let head = [0, 0, 0, 0, 4, 0, 4, 0, 1, 2, 3];
    let text = [&head[..], &[1 << 1, 0, 3 << 1, 1], b"\x02\0\0\0\xC3\xA9\0\0\0\0", &long].concat();
    (0..=32).flat_map(|width| [page(width, &[]), page(width, &levels)]).chain([text]).collect()
}
