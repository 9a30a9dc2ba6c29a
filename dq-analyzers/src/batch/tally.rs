//! Counting codes, so that analyzers see each dictionary value once.

use std::sync::Arc;

use dq_core::{Coded, Dictionary, Result, Values};
use multiversion::multiversion;

/// Up to this many codes, comparing every row with each is quicker than incrementing counters.
const MAX_COMPARED: usize = 17;
/// Counters for each code of a small dictionary. Neighbouring rows often share a code, and an
/// increment of one counter has to wait for the one before it.
const LANES: usize = 4;
/// The largest dictionary whose lanes still fit the first-level cache.
const MAX_IN_LANES: usize = 1024;

/// How often each code of one dictionary has occurred.
pub(crate) struct Tally {
    dictionary: Arc<Dictionary>,
    counts: Counts,
    rows: usize,
}

enum Counts {
    Few(Vec<u32>),
    InLanes(Vec<[u32; LANES]>),
    Single(Vec<u32>),
}

impl Tally {
    pub(crate) fn new(dictionary: &Arc<Dictionary>) -> Self {
        let codes = dictionary.null_code() as usize + 1;
        let counts = if codes <= MAX_COMPARED {
            Counts::Few(vec![0; codes])
        } else if codes <= MAX_IN_LANES {
            Counts::InLanes(vec![[0; LANES]; codes])
        } else {
            Counts::Single(vec![0; codes])
        };
        Self { dictionary: dictionary.clone(), counts, rows: 0 }
    }

    /// Whether `column` has this dictionary, and its rows cannot overflow a counter.
    pub(crate) fn can_add(&self, column: &Coded) -> bool {
        self.dictionary.id() == column.dictionary().id()
            && self.rows + column.rows() <= u32::MAX as usize
    }

    pub(crate) fn add(&mut self, column: &Coded) {
        let codes = column.stored();
        self.rows += column.rows();
        match &mut self.counts {
            Counts::Few(counts) => count_by_comparing(codes, counts),
            Counts::InLanes(counts) => {
                let counts = counts.as_mut_slice();
                let (chunks, rest) = codes.as_chunks::<LANES>();
                for chunk in chunks {
                    for lane in 0..LANES {
                        counts[chunk[lane] as usize][lane] += 1;
                    }
                }
                rest.iter().for_each(|code| counts[*code as usize][0] += 1);
            }
            Counts::Single(counts) => {
                let counts = counts.as_mut_slice();
                codes.iter().for_each(|code| counts[*code as usize] += 1);
            }
        }
    }

    pub(crate) fn into_values(self) -> Result<Values> {
        let mut weights = match self.counts {
            Counts::InLanes(counts) => counts.iter().map(|lanes| lanes.iter().sum()).collect(),
            Counts::Few(counts) | Counts::Single(counts) => counts,
        };
        // Not every null has had a code.
        weights.pop();
        let nulls = self.rows as u32 - weights.iter().sum::<u32>();
        Values::weighted(self.dictionary.values(), weights, u64::from(nulls))
    }
}

/// Narrows the codes to bytes, and passes over them once for each value. Null is not counted.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
fn count_by_comparing(codes: &[u32], counts: &mut [u32]) {
    const WIDTH: usize = 64;
    // Few enough rows for a byte to count those of its column.
    const ROWS: usize = 64;
    let values = counts.len() - 1;
    for codes in codes.chunks(WIDTH * ROWS) {
        let mut bytes = [[u8::MAX; WIDTH]; ROWS];
        for (byte, code) in bytes.as_flattened_mut().iter_mut().zip(codes) {
            *byte = *code as u8;
        }
        for (code, count) in counts[..values].iter_mut().enumerate() {
            let mut matches = [0u8; WIDTH];
            for row in &bytes[..codes.len().div_ceil(WIDTH)] {
                for column in 0..WIDTH {
                    matches[column] += u8::from(row[column] == code as u8);
                }
            }
            *count += matches.iter().map(|matches| u32::from(*matches)).sum::<u32>();
        }
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::{AsArray, UInt32Array};
    use arrow::datatypes::UInt32Type;
    use rand::prelude::*;

    use super::*;

    #[test]
    fn every_size_of_dictionary_counts_as_a_map_does() {
        let mut random = StdRng::seed_from_u64(1);
        for size in [0, 1, 2, 15, 16, 17, 1023, 1024, 5000] {
            let dictionary =
                Dictionary::new(Arc::new(UInt32Array::from_iter_values(0..size))).unwrap();
            let (mut tally, mut expected) =
                (Tally::new(&dictionary), std::collections::BTreeMap::new());
            for rows in [0, 1, 63, 4097, 10_000] {
                let codes: Vec<_> = (0..rows).map(|_| random.random_range(0..=size)).collect();
                codes.iter().for_each(|code| *expected.entry(*code).or_insert(0) += 2);
                let valid = codes.iter().map(|code| *code < size).collect();
                let present = codes.iter().copied().filter(|code| *code < size).collect();
                tally.add(&Coded::of_values(dictionary.clone(), present, Some(valid)));
                tally.add(&Coded::new(dictionary.clone(), codes.into()));
            }
            let values = tally.into_values().unwrap();
            assert_eq!(values.nulls(), expected.remove(&size).unwrap_or(0));
            let used = values.array().as_primitive::<UInt32Type>().values().iter().enumerate();
            assert!(used.map(|(index, code)| (*code, values.weight(index))).eq(expected));
        }
    }
}
