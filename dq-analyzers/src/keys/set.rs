//! A test for rows whose key is among some chosen ones.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray};
use dq_core::{Column, ColumnRef, Predicate, Result};
use hashbrown::HashSet;

use super::{Encoder, Key, Partition, Partitions};
use crate::measure::Portion;

/// Enough keys that the first offending rows are usually among theirs.
const SAMPLE: usize = 10_000;
/// Partitions to take at a time while filling a sample.
const SAMPLE_STEP: usize = 16;

pub(crate) struct KeySet {
    encoder: Arc<Encoder>,
    short: HashSet<u128>,
    long: HashSet<Box<[u8]>>,
    /// The outcome for the rows that get no key.
    null_rows: bool,
}

impl KeySet {
    /// The keys, within `portion`, that `choose` passes to its callback.
    pub(crate) fn chosen<const N: usize>(
        encoder: &Arc<Encoder>,
        partitions: &Partitions<N>,
        portion: Portion,
        null_rows: bool,
        choose: impl Fn(&[Partition; N], &mut dyn FnMut(Key)) -> Result<()> + Sync,
    ) -> Result<Arc<Self>> {
        let mut set = Self {
            encoder: encoder.clone(),
            short: HashSet::new(),
            long: HashSet::new(),
            null_rows,
        };
        let all = partitions.len();
        let (start, end) = match portion {
            Portion::Sample => (0, all),
            Portion::Part(part, parts) => (all * part / parts, all * (part + 1) / parts),
        };
        for first in (start..end).step_by(SAMPLE_STEP) {
            let found =
                partitions.map_range(first..end.min(first + SAMPLE_STEP), false, |partition| {
                    let (mut short, mut long) = (Vec::new(), Vec::new());
                    choose(partition, &mut |key| match key {
                        Key::Short(key) => short.push(key),
                        Key::Long(key) => long.push(Box::from(key)),
                    })?;
                    Ok((short, long))
                })?;
            for (short, long) in found {
                set.short.extend(short);
                set.long.extend(long);
            }
            if portion == Portion::Sample && set.short.len() + set.long.len() >= SAMPLE {
                break;
            }
        }
        Ok(Arc::new(set))
    }

    pub(crate) fn contains(&self, key: Key) -> bool {
        match key {
            Key::Short(key) => self.short.contains(&key),
            Key::Long(key) => self.long.contains(key),
        }
    }
}

impl Predicate for KeySet {
    fn columns(&self) -> &[ColumnRef] {
        self.encoder.columns()
    }

    fn evaluate(&self, columns: &[ArrayRef], rows: usize) -> Result<BooleanArray> {
        let columns: Vec<_> = columns.iter().cloned().map(Column::Plain).collect();
        let found = self.encoder.test_keys(&columns, rows, |key| self.contains(key))?;
        Ok(match self.encoder.kept(&columns) {
            Some(kept) if self.null_rows => (&found | &!&kept).into(),
            _ => found.into(),
        })
    }
}
