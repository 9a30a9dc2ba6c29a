use std::sync::{Arc, OnceLock};

use arrow::array::{Array, BooleanArray, new_null_array};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::DataType;
use dq_core::{Analyzer, Column, Predicate, Result, RowAnalyzer, RowCount, State, Values};
use serde::{Deserialize, Serialize};

use super::keeps_meaning;
use crate::algebra::add_rows;
use crate::batch::{evaluate, trues};
use crate::groups::GroupedForm;
use crate::spec::Nulls;

/// How often a predicate was true, false and null.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct TestCounts {
    pub(crate) trues: u64,
    pub(crate) falses: u64,
    pub(crate) nulls: u64,
}

impl TestCounts {
    /// The rows that pass and those that fail.
    #[inline]
    pub(crate) fn split(&self, nulls: Nulls) -> (RowCount, RowCount) {
        let nulls_if = |side: Nulls| if nulls == side { self.nulls } else { 0 };
        (
            RowCount::new(self.trues, nulls_if(Nulls::Pass)),
            RowCount::new(self.falses, nulls_if(Nulls::Fail)),
        )
    }

    fn add(&mut self, outcomes: &BooleanArray, total: u64, weigh: impl Fn(&BooleanBuffer) -> u64) {
        let known = outcomes.nulls().map_or(total, |nulls| weigh(nulls.inner()));
        let trues = weigh(&trues(outcomes));
        self.trues += trues;
        self.falses += known - trues;
        self.nulls += total - known;
    }
}

impl State for TestCounts {
    fn merge(&mut self, other: Self) -> Result<()> {
        add_rows(&mut self.trues, other.trues)?;
        add_rows(&mut self.falses, other.falses)?;
        add_rows(&mut self.nulls, other.nulls)
    }
}

pub(crate) struct CountTests {
    identity: String,
    predicate: Arc<dyn Predicate>,
    of_null: OnceLock<Result<BooleanArray>>,
}

impl CountTests {
    /// `test` describes the predicate, apart from its columns.
    pub(crate) fn new(test: &str, predicate: Arc<dyn Predicate>) -> Self {
        Self { identity: format!("test[{test}]"), predicate, of_null: OnceLock::new() }
    }
}

impl Analyzer for CountTests {
    type State = TestCounts;

    fn identity(&self) -> String {
        self.identity.clone()
    }

    fn empty(&self) -> TestCounts {
        TestCounts::default()
    }

    fn update(&self, state: &mut TestCounts, values: &Values) -> Result<()> {
        let array = values.array();
        if !array.is_empty() {
            let outcomes = self.predicate.evaluate(std::slice::from_ref(array), array.len())?;
            state.add(&outcomes, values.count(), |chosen| values.weight_of(chosen));
        }
        if values.nulls() > 0 {
            let of_null = self.of_null.get_or_init(|| {
                self.predicate.evaluate(&[new_null_array(array.data_type(), 1)], 1)
            });
            state.add(&of_null.clone()?, values.nulls(), |chosen| {
                chosen.count_set_bits() as u64 * values.nulls()
            });
        }
        Ok(())
    }

    fn convert(&self, stored: TestCounts, from: &DataType, to: &DataType) -> Option<TestCounts> {
        keeps_meaning(from, to).then_some(stored)
    }
}

impl RowAnalyzer for CountTests {
    type State = TestCounts;

    fn identity(&self) -> String {
        self.identity.clone()
    }

    fn empty(&self) -> TestCounts {
        TestCounts::default()
    }

    fn update(&self, state: &mut TestCounts, columns: &[Column], rows: usize) -> Result<()> {
        state.add(&evaluate(&self.predicate, columns, rows)?, rows as u64, |chosen| {
            chosen.count_set_bits() as u64
        });
        Ok(())
    }

    fn convert(
        &self,
        stored: TestCounts,
        from: &[DataType],
        to: &[DataType],
    ) -> Option<TestCounts> {
        from.iter().zip(to).all(|(from, to)| keeps_meaning(from, to)).then_some(stored)
    }
}

/// How often a predicate was null, false and true in each group.
#[derive(Clone)]
pub(crate) struct GroupedTestCounts(pub(crate) Arc<dyn Predicate>);

impl GroupedForm for GroupedTestCounts {
    type State = TestCounts;
    type Entry = [u64; 3];
    const EMPTY: [u64; 3] = [0; 3];

    fn update(&self, counts: &mut [[u64; 3]], groups: &[u32], columns: &[Column]) -> Result<bool> {
        let outcomes = evaluate(&self.0, columns, groups.len())?;
        for (group, outcome) in groups.iter().zip(&outcomes) {
            counts[*group as usize][outcome.map_or(0, |is_true| 1 + usize::from(is_true))] += 1;
        }
        Ok(true)
    }

    fn merge(counts: &mut [u64; 3], later: &[u64; 3]) {
        *counts = [0, 1, 2].map(|outcome| counts[outcome] + later[outcome]);
    }

    fn state(&self, [nulls, falses, trues]: &[u64; 3]) -> TestCounts {
        TestCounts { trues: *trues, falses: *falses, nulls: *nulls }
    }

    fn entry(&self, counts: &TestCounts) -> Option<[u64; 3]> {
        Some([counts.nulls, counts.falses, counts.trues])
    }
}
