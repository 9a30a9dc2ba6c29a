//! Every row with the constraints that it offends.

use std::sync::{Mutex, PoisonError};

use arrow::array::{BooleanArray, BooleanBufferBuilder, RecordBatch};
use arrow::buffer::BooleanBuffer;
use dq_core::{Batch, Error, Form, Request, Result, Source};

use super::scan::in_order;
use crate::batch::{Frame, Projection};
use crate::keys::Portion;
use crate::measure::States;
use crate::plan::Plan;
use crate::results::{Offenders, RowTest};

/// A generous guess at what a set of keys takes for each of them, and for each of their columns.
const BYTES_PER_KEY: [u64; 2] = [48, 24];
/// A key table's partitions: it cannot be taken in more portions than that.
const MAX_ROUNDS: u64 = 512;

/// Says which rows offend each of several constraints.
pub struct RowOutcomes<'a> {
    plan: &'a Plan,
    markers: Vec<Marker>,
}

enum Marker {
    Test(RowTest),
    /// A bit for each row of each part, found in advance because the offending keys did not fit in memory.
    Marks(Vec<BooleanBuffer>),
}

#[doc(hidden)]
impl Plan {
    /// Prepares to judge rows. Each of `offenders` comes with its number of rows.
    pub fn row_outcomes(
        &self,
        states: &States,
        offenders: &[(Offenders, u64)],
    ) -> Result<RowOutcomes<'_>> {
        let budget = (self.memory.working_bytes() / offenders.len().max(1)).max(1) as u64;
        let marker = |(offenders, rows): &(Offenders, u64)| {
            let holds_keys = self.has_offending_keys(offenders.metric);
            let bytes = rows
                * (BYTES_PER_KEY[0]
                    + BYTES_PER_KEY[1] * self.columns(offenders.metric).len() as u64);
            // Pushed batches are not there to be read in advance.
            match bytes.div_ceil(budget).min(MAX_ROUNDS) as usize {
                rounds @ 2.. if holds_keys && self.table().parts() > 0 => {
                    Ok(Marker::Marks(self.mark(states, offenders, rounds)?))
                }
                _ => Ok(Marker::Test(RowTest::new(self, states, offenders, Portion::Part(0, 1))?)),
            }
        };
        Ok(RowOutcomes {
            plan: self,
            markers: offenders.iter().map(marker).collect::<Result<_>>()?,
        })
    }

    /// Reads the key columns `rounds` times, each with a portion of the offending keys.
    fn mark(
        &self,
        states: &States,
        offenders: &Offenders,
        rounds: usize,
    ) -> Result<Vec<BooleanBuffer>> {
        let marks: Vec<Mutex<Option<BooleanBuffer>>> =
            (0..self.table().parts()).map(|_| Mutex::default()).collect();
        for round in 0..rounds {
            let test = RowTest::new(self, states, offenders, Portion::Part(round, rounds))?;
            let mut projection = Projection::default();
            projection.extend(&test.reads);
            in_order(marks.len(), self, |part| {
                let mut found = BooleanBufferBuilder::new(0);
                for batch in self.table().read(part, &projection.request())? {
                    found.append_buffer(&test.run(&mut Frame::new(&batch?, &projection))?);
                }
                let (found, mut earlier) =
                    (found.finish(), marks[part].lock().unwrap_or_else(PoisonError::into_inner));
                *earlier = Some(
                    earlier.as_ref().map_or_else(|| found.clone(), |earlier| earlier | &found),
                );
                Ok(())
            })?;
        }
        Ok(marks
            .into_iter()
            .filter_map(|marks| marks.into_inner().unwrap_or_else(PoisonError::into_inner))
            .collect())
    }
}

impl RowOutcomes<'_> {
    /// The rows that offend any of the constraints.
    pub(super) fn count_offending(&self) -> Result<u64> {
        let mut rows = 0;
        self.stream(&[], |_, batch, offences| {
            let mut any = BooleanBuffer::new_unset(batch.rows);
            for offends in &offences {
                any = &any | offends.values();
            }
            rows += any.count_set_bits() as u64;
            Ok(())
        })?;
        Ok(rows)
    }

    pub(super) fn projection(&self, columns: &[(usize, Form)]) -> Projection {
        let mut projection = Projection::starting_with(columns);
        for marker in &self.markers {
            if let Marker::Test(test) = marker {
                projection.extend(&test.reads);
            }
        }
        projection
    }

    /// For `batch`, whose first row is row `first` of `part`.
    pub(super) fn judge(
        &self,
        batch: &Batch,
        projection: &Projection,
        part: usize,
        first: usize,
    ) -> Result<Vec<BooleanArray>> {
        let mut frame = Frame::new(batch, projection);
        let offends = self.markers.iter().map(|marker| match marker {
            Marker::Test(test) => test.run(&mut frame),
            Marker::Marks(marks) if first + batch.rows <= marks[part].len() => {
                Ok(marks[part].slice(first, batch.rows))
            }
            Marker::Marks(_) => Err(Error::input("the table", "changed while it was read")),
        });
        offends
            .map(|offends| Ok(offends.map_err(|error| self.plan.redact(error))?.into()))
            .collect()
    }

    /// Reads the main table in order. `visit` gets each batch's part, the batch with its positions
    /// and the `columns` asked for, and for each constraint which rows offend it.
    pub fn stream(
        &self,
        columns: &[(usize, Form)],
        mut visit: impl FnMut(usize, Batch, Vec<BooleanArray>) -> Result<()>,
    ) -> Result<()> {
        let (table, projection, progress) =
            (self.plan.table(), self.projection(columns), &self.plan.settings.progress);
        let request = projection.request().with_positions();
        progress.expect(table.parts());
        // Reading runs a few batches ahead of whatever is done with them.
        let (sender, receiver) = std::sync::mpsc::sync_channel(4);
        let read = || {
            for part in 0..table.parts() {
                let mut first = 0;
                for batch in table.read(part, &request)? {
                    let mut batch = batch?;
                    let offends = self.judge(&batch, &projection, part, first)?;
                    first += batch.rows;
                    batch.columns.truncate(columns.len());
                    sender.send((part, batch, offends)).map_err(|_| Error::Cancelled)?;
                }
                progress.advance();
            }
            drop(sender);
            Ok(())
        };
        std::thread::scope(|scope| {
            let reader = scope.spawn(read);
            receiver
                .into_iter()
                .try_for_each(|(part, batch, offends)| visit(part, batch, offends))?;
            reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// Which rows of `batch` are in the table, and for each constraint which offend it. Rows that the
    /// table's filter leaves out are null in all of them.
    pub fn of_batch(&self, batch: &RecordBatch) -> Result<(BooleanArray, Vec<BooleanArray>)> {
        if self.markers.iter().any(|marker| matches!(marker, Marker::Marks(_))) {
            return Err(Error::Limit(
                "the offending keys do not fit the memory limit; stream the table instead".into(),
            ));
        }
        let (table, projection) = (self.plan.table_of(batch)?, self.projection(&[]));
        let request: Request = projection.request().with_positions();
        let mut outcomes = vec![vec![None; batch.num_rows()]; self.markers.len()];
        let mut in_table = vec![None; batch.num_rows()];
        for part in 0..table.parts() {
            for batch in table.read(part, &request)? {
                let batch = batch?;
                batch
                    .positions
                    .iter()
                    .for_each(|position| in_table[*position as usize - 1] = Some(true));
                for (outcomes, offends) in
                    outcomes.iter_mut().zip(self.judge(&batch, &projection, part, 0)?)
                {
                    batch
                        .positions
                        .iter()
                        .zip(&offends)
                        .for_each(|(position, offends)| outcomes[*position as usize - 1] = offends);
                }
            }
        }
        Ok((in_table.into(), outcomes.into_iter().map(BooleanArray::from).collect()))
    }
}
