//! Finding offending rows in a cluster.

use std::sync::Arc;

use arrow::array::{BooleanArray, BooleanBufferBuilder};
use dq_core::{Batch, Error, Form, Request, Result, Source, Value};

use super::Cluster;
use super::partial_result::{decoded, encoded};
use super::replies::{DriverReplies, ShardReplies};
use crate::batch::{Frame, Projection};
use crate::exec::executor::{Example, Found, Search};
use crate::keys::{Encoder, Portion};
use crate::measure::States;
use crate::plan::{MAIN, Plan};
use crate::results::{Offenders, RowTest};

/// Tests of single rows, for a cluster to run.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RowQuery {
    /// For [`Worker::into_tester`](super::Worker::into_tester).
    pub bytes: Vec<u8>,
    /// One for each test.
    pub tests: Vec<RowQueryTest>,
}

/// What a cluster needs to know of one test.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RowQueryTest {
    /// The columns of the main table that it reads, and that its examples show.
    pub columns: Vec<usize>,
    /// Whether a row can be judged only where the [shard](RowTester::shards) of its key is.
    pub goes_by_keys: bool,
    /// How many offenders to fetch.
    pub examples: usize,
    /// Whether to count them all.
    pub count: bool,
}

/// An offending row: its partition, its number there from 1, and its [`RowTester::cells`].
pub type FailedRow = (u64, u64, Vec<u8>);

#[doc(hidden)]
impl Plan {
    /// The tests for `offenders`, once a cluster has given `states`.
    pub fn row_query<'a>(
        &self,
        states: &States,
        offenders: impl IntoIterator<Item = &'a Offenders>,
    ) -> Result<RowQuery> {
        let offenders: Vec<_> = offenders.into_iter().collect();
        let describe = |offenders: &&Offenders| {
            let shown = self.shown_columns(&self.test_inputs(offenders)?);
            let goes_by_keys = self.has_offending_keys(offenders.metric);
            Ok(RowQueryTest {
                columns: self.with_filter_columns(MAIN, shown.into_iter()),
                goes_by_keys,
                examples: 0,
                count: false,
            })
        };
        Ok(RowQuery {
            tests: offenders.iter().map(describe).collect::<Result<_>>()?,
            bytes: encoded(&(DriverReplies::broadcast(states)?, offenders))?,
        })
    }
}

pub(super) fn search(
    plan: &Plan,
    states: &States,
    searches: &[Search],
    cluster: &dyn Cluster,
) -> Result<Vec<Found>> {
    let mut query = plan.row_query(states, searches.iter().map(|search| &search.offenders))?;
    query
        .tests
        .iter_mut()
        .zip(searches)
        .for_each(|(test, search)| (test.examples, test.count) = (search.examples, search.count));
    let example = |(partition, row, cells): FailedRow| {
        Ok(Example { file: Some(format!("partition {partition}")), row, values: decoded(&cells)? })
    };
    let found = |((count, failed), search): ((u64, Vec<FailedRow>), &Search)| {
        Ok(Found {
            count: search.count.then_some(count),
            examples: failed.into_iter().map(example).collect::<Result<_>>()?,
        })
    };
    cluster.search(&query)?.into_iter().zip(searches).map(found).collect()
}

/// Runs tests on rows of the main table, which come as a source that numbers them from 1.
pub struct RowTester {
    plan: Plan,
    shards: usize,
    /// Each with how its rows become keys.
    tests: Vec<(RowTest, Option<Arc<Encoder>>)>,
}

impl RowTester {
    pub(super) fn new(
        plan: Plan,
        mut shard: States,
        shards: usize,
        query: &[u8],
        tests: &[usize],
    ) -> Result<Self> {
        let (broadcast, offenders): (Option<Vec<u8>>, Vec<Offenders>) = decoded(query)?;
        ShardReplies::receive(&plan, &mut shard, broadcast.as_deref())?;
        let test = |index: &usize| {
            let offenders = offenders
                .get(*index)
                .ok_or_else(|| Error::State("there is no such test".into()))?;
            Ok((
                RowTest::new(&plan, &shard, offenders, Portion::Part(0, 1))?,
                plan.metrics[offenders.metric.0].keys.clone(),
            ))
        };
        Ok(Self { tests: tests.iter().map(test).collect::<Result<_>>()?, plan, shards })
    }

    /// Its plan.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Visits the rows that the table's filter keeps.
    fn each_batch(
        &self,
        rows: Arc<dyn Source>,
        mut visit: impl FnMut(&Batch, &mut Frame) -> Result<()>,
    ) -> Result<()> {
        let (table, mut projection) = (self.plan.table().over(rows), Projection::default());
        projection.extend(self.tests.iter().flat_map(|(test, _)| &test.inputs));
        for part in 0..table.parts() {
            for batch in table.read(part, &projection.request().with_positions())? {
                let batch = batch?;
                visit(&batch, &mut Frame::new(&batch, &projection))
                    .map_err(|error| self.plan.redact(error))?;
            }
        }
        Ok(())
    }

    /// Which of the `count` rows are in the table, and then for each test which offend it.
    pub fn marks(&self, rows: Arc<dyn Source>, count: usize) -> Result<Vec<BooleanArray>> {
        let mut marks: Vec<_> =
            (0..=self.tests.len()).map(|_| BooleanBufferBuilder::new(count)).collect();
        marks.iter_mut().for_each(|marks| marks.append_n(count, false));
        self.each_batch(rows, |batch, frame| {
            batch
                .positions
                .iter()
                .for_each(|position| marks[0].set_bit(*position as usize - 1, true));
            for ((test, _), marks) in self.tests.iter().zip(&mut marks[1..]) {
                test.run(frame)?
                    .set_indices()
                    .for_each(|row| marks.set_bit(batch.positions[row] as usize - 1, true));
            }
            Ok(())
        })?;
        Ok(marks.iter_mut().map(|marks| marks.finish().into()).collect())
    }

    /// For each of the `count` rows, which shard has its key for the first test.
    pub fn shards(&self, rows: Arc<dyn Source>, count: usize) -> Result<Vec<usize>> {
        let shards = self.shards;
        let mut found: Vec<_> = (0..count).map(|row| row % shards).collect();
        let Some((_, Some(encoder))) = self.tests.first() else { return Ok(found) };
        self.each_batch(rows, |batch, frame| {
            let of_rows = encoder.shards(&frame.columns(encoder.columns())?, batch.rows, shards)?;
            batch
                .positions
                .iter()
                .zip(of_rows)
                .for_each(|(position, shard)| found[*position as usize - 1] = shard);
            Ok(())
        })?;
        Ok(found)
    }

    /// What an example of the `test`th of its tests shows of each of `rows`.
    pub fn cells(&self, test: usize, rows: Arc<dyn Source>) -> Result<Vec<Vec<u8>>> {
        let (table, shown) =
            (self.plan.table().over(rows), self.plan.shown_columns(&self.tests[test].0.inputs));
        let (request, schema, mut all) = (
            Request::new(shown.iter().map(|column| (*column, Form::Typed)).collect()),
            table.schema(),
            Vec::new(),
        );
        for part in 0..table.parts() {
            for batch in table.read(part, &request)? {
                let batch = batch?;
                let arrays = batch
                    .columns
                    .iter()
                    .map(dq_core::Column::to_array)
                    .collect::<Result<Vec<_>>>()?;
                for row in 0..batch.rows {
                    let cells = shown.iter().zip(&arrays).map(|(column, array)| {
                        Ok((schema.field(*column).name(), Value::from_array(array, row)?))
                    });
                    all.push(encoded(&cells.collect::<Result<Vec<_>>>()?)?);
                }
            }
        }
        Ok(all)
    }
}
