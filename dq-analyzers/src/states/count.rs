use arrow::datatypes::DataType;
use dq_core::{Analyzer, Column, Result, RowAnalyzer, State, Values};
use serde::{Deserialize, Serialize};

use crate::algebra::add_rows;
use crate::groups::GroupedForm;

/// Rows with a value and rows without.
#[derive(Default, Serialize, Deserialize)]
pub struct Count {
    /// The rows with a value.
    pub values: u64,
    /// The others.
    pub nulls: u64,
}

impl State for Count {
    fn merge(&mut self, other: Self) -> Result<()> {
        add_rows(&mut self.values, other.values)?;
        add_rows(&mut self.nulls, other.nulls)
    }
}

pub(crate) struct CountRows;

impl RowAnalyzer for CountRows {
    type State = Count;

    fn identity(&self) -> String {
        "rows".into()
    }

    fn empty(&self) -> Count {
        Count::default()
    }

    fn update(&self, count: &mut Count, _: &[Column], rows: usize) -> Result<()> {
        count.merge(Count { values: rows as u64, nulls: 0 })
    }
}

/// Counts the values and the nulls of any column.
pub struct CountNulls;

impl Analyzer for CountNulls {
    type State = Count;

    fn identity(&self) -> String {
        "nulls".into()
    }

    fn empty(&self) -> Count {
        Count::default()
    }

    fn update(&self, count: &mut Count, values: &Values) -> Result<()> {
        count.merge(Count { values: values.count(), nulls: values.nulls() })
    }

    fn reads_values(&self) -> bool {
        false
    }

    fn convert(&self, count: Count, _: &DataType, _: &DataType) -> Option<Count> {
        Some(count)
    }
}

/// The rows of each group.
#[derive(Clone)]
pub(crate) struct GroupedRowCounts;

impl GroupedForm for GroupedRowCounts {
    type State = Count;
    type Entry = u64;
    const EMPTY: u64 = 0;

    fn update(&self, rows: &mut [u64], groups: &[u32], _: &[Column]) -> Result<bool> {
        for group in groups {
            rows[*group as usize] += 1;
        }
        Ok(true)
    }

    fn merge(rows: &mut u64, later: &u64) {
        *rows += later;
    }

    fn state(&self, rows: &u64) -> Count {
        Count { values: *rows, nulls: 0 }
    }

    fn entry(&self, count: &Count) -> Option<u64> {
        (count.nulls == 0).then_some(count.values)
    }
}

/// The nulls and then the values of each group.
#[derive(Clone)]
pub(crate) struct GroupedNullCounts;

impl GroupedForm for GroupedNullCounts {
    type State = Count;
    type Entry = [u64; 2];
    const EMPTY: [u64; 2] = [0; 2];

    fn update(&self, counts: &mut [[u64; 2]], groups: &[u32], columns: &[Column]) -> Result<bool> {
        match columns[0].nulls() {
            None => groups.iter().for_each(|group| counts[*group as usize][1] += 1),
            Some(nulls) => {
                for (group, is_valid) in groups.iter().zip(&nulls) {
                    counts[*group as usize][usize::from(is_valid)] += 1;
                }
            }
        }
        Ok(true)
    }

    fn merge(counts: &mut [u64; 2], later: &[u64; 2]) {
        *counts = [counts[0] + later[0], counts[1] + later[1]];
    }

    fn state(&self, [nulls, values]: &[u64; 2]) -> Count {
        Count { values: *values, nulls: *nulls }
    }

    fn entry(&self, count: &Count) -> Option<[u64; 2]> {
        Some([count.nulls, count.values])
    }
}
