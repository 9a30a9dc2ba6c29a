//! Counting codes, so that analyzers see each dictionary value once.

use std::sync::Arc;

use arrow::buffer::BooleanBuffer;
use dq_core::{Coded, Dictionary, Result, Values};

/// Counters for each code of a small dictionary. Neighbouring rows often share a code, and an
/// increment of one counter has to wait for the one before it.
const LANES: usize = 4;
/// The largest dictionary whose lanes still fit the first-level cache.
const MOST_IN_LANES: usize = 1024;

/// How often each code of one dictionary has occurred.
pub(super) struct Tally {
    dictionary: Arc<Dictionary>,
    counts: Counts,
    rows: usize,
}

enum Counts {
    InLanes(Vec<[u32; LANES]>),
    Single(Vec<u32>),
}

impl Tally {
    pub(super) fn new(dictionary: &Arc<Dictionary>) -> Self {
        let codes = dictionary.null_code() as usize + 1;
        let counts = if codes <= MOST_IN_LANES {
            Counts::InLanes(vec![[0; LANES]; codes])
        } else {
            Counts::Single(vec![0; codes])
        };
        Self { dictionary: dictionary.clone(), counts, rows: 0 }
    }

    /// Whether `column` has this dictionary, and its rows cannot overflow a counter.
    pub(super) fn can_add(&self, column: &Coded) -> bool {
        self.dictionary.id() == column.dictionary().id()
            && self.rows + column.codes().len() <= u32::MAX as usize
    }

    pub(super) fn add(&mut self, column: &Coded, scope: Option<&BooleanBuffer>) {
        let codes = column.codes();
        self.rows += codes.len();
        match (&mut self.counts, scope) {
            (Counts::InLanes(counts), None) => {
                let counts = counts.as_mut_slice();
                let (chunks, rest) = codes.as_chunks::<LANES>();
                for chunk in chunks {
                    for lane in 0..LANES {
                        counts[chunk[lane] as usize][lane] += 1;
                    }
                }
                rest.iter().for_each(|code| counts[*code as usize][0] += 1);
            }
            (Counts::InLanes(counts), Some(scope)) => {
                let counts = counts.as_mut_slice();
                scope.set_indices().for_each(|row| counts[codes[row] as usize][row % LANES] += 1);
            }
            (Counts::Single(counts), None) => {
                let counts = counts.as_mut_slice();
                codes.iter().for_each(|code| counts[*code as usize] += 1);
            }
            (Counts::Single(counts), Some(scope)) => {
                let counts = counts.as_mut_slice();
                scope.set_indices().for_each(|row| counts[codes[row] as usize] += 1);
            }
        }
    }

    pub(super) fn into_values(self) -> Result<Values> {
        let mut weights = match self.counts {
            Counts::InLanes(counts) => counts.iter().map(|lanes| lanes.iter().sum()).collect(),
            Counts::Single(counts) => counts,
        };
        let nulls = weights.pop().unwrap_or(0);
        Values::weighted(self.dictionary.values(), weights, u64::from(nulls))
    }
}
