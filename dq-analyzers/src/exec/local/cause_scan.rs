//! One more scan, which counts the values of every low-cardinality column among the failing rows of
//! several constraints, and among all the rows in their scopes.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::{ArrayRef, AsArray};
use arrow::buffer::BooleanBuffer;
use arrow::compute::cast;
use arrow::datatypes::{DataType, Date32Type, Int64Type, TimeUnit};
use dq_core::{Batch, Column, ColumnRef, Predicate, Result, Source, Tz, Value};

use super::row_outcomes::RowOutcomes;
use super::scan::in_order;
use super::value_counts::{MAX_VALUES, ValueCounts};
use crate::batch::{Frame, Projection};
use crate::measure::States;
use crate::plan::Plan;
use crate::results::{Cause, Offenders, causes};

/// The counts of a column's values in each set of rows, by their text. Null has none.
type MergedCounts = BTreeMap<Option<String>, (Value, Vec<u64>)>;

/// The sets of rows that it counts in are each constraint's offenders, and then each of `filters`.
struct CauseScan<'a> {
    plan: &'a Plan,
    outcomes: RowOutcomes<'a>,
    /// The different scopes of the constraints.
    filters: Vec<Option<Arc<dyn Predicate>>>,
    sets: usize,
    candidates: Vec<Candidate>,
    /// Counts for each candidate, in use by one thread at a time.
    idle_counts: Mutex<Vec<Vec<ValueCounts>>>,
    files: Mutex<MergedCounts>,
}

struct Candidate {
    column: ColumnRef,
    /// Set once it proves to have too many values, after which it is no longer read.
    is_dropped: AtomicBool,
}

#[doc(hidden)]
impl Plan {
    /// What each of `offenders`, which come with their numbers of rows, have in common.
    pub fn causes(
        &self,
        states: &States,
        offenders: &[(Offenders, u64)],
    ) -> Result<Vec<Vec<Cause>>> {
        let mut filters: Vec<Option<Arc<dyn Predicate>>> = Vec::new();
        let mut scope_sets = Vec::new();
        for (of_rule, _) in offenders {
            let filter = &self.scopes[self.metrics[of_rule.metric.0].scope].filter;
            let address = |filter: &Option<Arc<dyn Predicate>>| {
                filter.as_ref().map(|it| Arc::as_ptr(it).cast::<()>())
            };
            let known = filters.iter().position(|known| address(known) == address(filter));
            scope_sets.push(offenders.len() + known.unwrap_or(filters.len()));
            filters.extend(known.is_none().then(|| filter.clone()));
        }
        let scan = CauseScan {
            plan: self,
            outcomes: self.row_outcomes(states, offenders)?,
            sets: offenders.len() + filters.len(),
            filters,
            candidates: self.cause_candidates(),
            idle_counts: Mutex::default(),
            files: Mutex::default(),
        };
        in_order(self.table().parts(), self, |part| scan.count_part(part))?;
        let columns = scan.finish();

        let of_rule = |(rule, (of_rule, _)): (usize, &(Offenders, u64))| {
            // That the rows which fail on a column have something in it in common explains nothing.
            let own = self.columns(of_rule.metric);
            let others = columns.iter().filter(|column| !own.contains(&column.name));
            causes::best(others.flat_map(|column| column.causes(rule, scope_sets[rule])).collect())
        };
        Ok(offenders.iter().enumerate().map(of_rule).collect())
    }

    fn cause_candidates(&self) -> Vec<Candidate> {
        use DataType::{Boolean, Date32, Timestamp, Utf8};
        let schema = self.table().schema();
        (0..schema.fields().len())
            .filter_map(|index| ColumnRef::at(&schema, index).readable().ok())
            .filter(|column| match column.data_type() {
                Boolean | Date32 | Timestamp(..) | Utf8 => true,
                other => other.is_integer() || other.is_decimal(),
            })
            .map(|column| Candidate { column, is_dropped: AtomicBool::new(false) })
            .collect()
    }
}

impl CauseScan<'_> {
    fn count_part(&self, part: usize) -> Result<()> {
        let idle = || self.idle_counts.lock().unwrap_or_else(PoisonError::into_inner);
        let fresh = || self.candidates.iter().map(|_| ValueCounts::new(self.sets)).collect();
        let mut counts = idle().pop().unwrap_or_else(fresh);

        let mut projection = self.outcomes.projection(&[]);
        projection.extend(self.filters.iter().flatten().flat_map(|filter| filter.columns()));
        let remaining = self.candidates.iter().filter(|it| !it.is_dropped.load(Relaxed));
        projection.extend(remaining.map(|candidate| &candidate.column));

        let zone = self.plan.settings.environment.timezone;
        let (mut first_row, mut totals) = (0, vec![0; self.sets]);
        for batch in self.plan.table().read(part, &projection.request())? {
            let batch = batch?;
            let sets = self.sets_of(&batch, &projection, part, first_row)?;
            first_row += batch.rows;
            for (total, set) in totals.iter_mut().zip(&sets) {
                *total += set.count_set_bits() as u64;
            }
            let frame = Frame::new(&batch, &projection);
            for (candidate, counts) in self.candidates.iter().zip(&mut counts) {
                if !candidate.is_dropped.load(Relaxed)
                    && !counts.add(&by_day(frame.column(&candidate.column)?, zone)?, &sets)?
                {
                    candidate.is_dropped.store(true, Relaxed);
                }
            }
        }
        idle().push(counts);
        if let Some(file) = self.plan.table().file(part) {
            let mut files = self.files.lock().unwrap_or_else(PoisonError::into_inner);
            merge(&mut files, Value::Text(file.to_owned()), totals);
        }
        Ok(())
    }

    fn sets_of(
        &self,
        batch: &Batch,
        projection: &Projection,
        part: usize,
        first_row: usize,
    ) -> Result<Vec<BooleanBuffer>> {
        let offences = self.outcomes.judge(batch, projection, part, first_row)?;
        let mut sets: Vec<_> = offences.iter().map(|offends| offends.values().clone()).collect();
        let mut frame = Frame::new(batch, projection);
        for filter in &self.filters {
            sets.push(match filter {
                Some(filter) => frame.where_true(filter)?,
                None => BooleanBuffer::new_set(batch.rows),
            });
        }
        Ok(sets)
    }

    fn finish(self) -> Vec<CountedColumn> {
        let mut merged: Vec<_> = self.candidates.iter().map(|_| MergedCounts::new()).collect();
        for of_thread in self.idle_counts.into_inner().unwrap_or_else(PoisonError::into_inner) {
            for (merged, counts) in merged.iter_mut().zip(of_thread) {
                counts.into_counts().for_each(|(value, counts)| merge(merged, value, counts));
            }
        }
        let mut columns = Vec::new();
        for (Candidate { column, is_dropped }, values) in self.candidates.into_iter().zip(merged) {
            // No one thread need have seen too many. Null is always among the values.
            if !is_dropped.into_inner() && values.len() <= MAX_VALUES + 1 {
                let is_day = matches!(column.data_type(), DataType::Timestamp(..));
                columns.push(CountedColumn { name: column.name().to_owned(), is_day, values });
            }
        }
        let values = self.files.into_inner().unwrap_or_else(PoisonError::into_inner);
        columns.push(CountedColumn { name: "dq_file".into(), is_day: false, values });
        columns
    }
}

fn merge(into: &mut MergedCounts, value: Value, counts: Vec<u64>) {
    let text = (!value.is_null()).then(|| value.to_string());
    let (_, totals) = into.entry(text).or_insert_with(|| (value, vec![0; counts.len()]));
    totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
}

struct CountedColumn {
    name: String,
    is_day: bool,
    values: MergedCounts,
}

impl CountedColumn {
    /// Each value that occurs in the set `scope`, as a possible cause of the set `failing`.
    fn causes(&self, failing: usize, scope: usize) -> impl Iterator<Item = Cause> {
        let total = |set: usize| self.values.values().map(|(_, counts)| counts[set]).sum();
        let (all_failing_rows, all_rows) = (total(failing), total(scope));
        let column = if self.is_day { format!("date({})", self.name) } else { self.name.clone() };
        let in_scope = self.values.values().filter(move |(_, counts)| counts[scope] > 0);
        in_scope.map(move |(value, counts)| Cause {
            column: column.clone(),
            value: value.clone(),
            failing_rows: counts[failing],
            rows: counts[scope],
            all_failing_rows,
            all_rows,
        })
    }
}

/// Times as their days in `zone`. Any other column stays as it is.
fn by_day(column: Column, zone: Tz) -> Result<Column> {
    let DataType::Timestamp(unit, _) = *column.data_type() else { return Ok(column) };
    column.map_values(&format!("day in {zone}"), |times| {
        let ticks = cast(times, &DataType::Int64)?;
        if zone != Tz::UTC {
            let local = cast(&ticks, &DataType::Timestamp(unit, Some(zone.name().into())))?;
            return Ok(cast(&local, &DataType::Date32)?);
        }
        let per_second = match unit {
            TimeUnit::Second => 1,
            TimeUnit::Millisecond => 1_000,
            TimeUnit::Microsecond => 1_000_000,
            TimeUnit::Nanosecond => 1_000_000_000,
        };
        let day = |ticks: i64| ticks.div_euclid(86_400 * per_second) as i32;
        Ok(Arc::new(ticks.as_primitive::<Int64Type>().unary::<_, Date32Type>(day)) as ArrayRef)
    })
}
