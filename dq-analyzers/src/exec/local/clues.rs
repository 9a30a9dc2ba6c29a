//! Small scans that tell where a problem lies.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use arrow::datatypes::DataType;
use dq_core::{Result, Source, Value};

use super::scan::in_order;
use super::value_counts::ValueCounts;
use crate::batch::{Frame, Projection};
use crate::measure::States;
use crate::plan::{MetricId, Plan};
use crate::results::Offenders;

#[doc(hidden)]
impl Plan {
    /// For each of `offenders`, which come with their numbers of rows, how many are in each file that has any.
    pub fn offenders_by_file(
        &self,
        states: &States,
        offenders: &[(Offenders, u64)],
    ) -> Result<Vec<BTreeMap<String, u64>>> {
        let (table, outcomes) = (self.table(), self.row_outcomes(states, offenders)?);
        let projection = outcomes.projection(&[]);
        let by_file = Mutex::new(vec![BTreeMap::new(); offenders.len()]);
        in_order(table.parts(), self, |part| {
            let Some(file) = table.file(part) else { return Ok(()) };
            let mut first_row = 0;
            for batch in table.read(part, &projection.request())? {
                let batch = batch?;
                let offences = outcomes.judge(&batch, &projection, part, first_row)?;
                first_row += batch.rows;
                let mut by_file = by_file.lock().unwrap_or_else(PoisonError::into_inner);
                for (counts, offends) in by_file.iter_mut().zip(offences) {
                    if let rows @ 1.. = offends.true_count() {
                        *counts.entry(file.to_owned()).or_insert(0) += rows as u64;
                    }
                }
            }
            Ok(())
        })?;
        Ok(by_file.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    /// The values of the text columns that the filter of `metric` reads, unless there are too many.
    pub fn filter_texts(&self, metric: MetricId) -> Result<Vec<String>> {
        let scope = &self.scopes[self.metrics[metric.0].scope];
        let columns = scope.filter.iter().flat_map(|filter| filter.columns());
        let columns: Vec<_> =
            columns.filter(|column| *column.data_type() == DataType::Utf8).collect();
        if columns.is_empty() {
            return Ok(Vec::new());
        }
        let (table, mut projection) = (&self.tables[scope.table].1, Projection::default());
        projection.extend(columns.iter().copied());
        let mut values = ValueCounts::new(0);
        for part in 0..table.parts() {
            self.settings.progress.check()?;
            for batch in table.read(part, &projection.request())? {
                let batch = batch?;
                for column in &columns {
                    if !values.add(&Frame::new(&batch, &projection).column(column)?, &[])? {
                        return Ok(Vec::new());
                    }
                }
            }
        }
        let text = |(value, _)| if let Value::Text(text) = value { Some(text) } else { None };
        Ok(values.into_counts().filter_map(text).collect())
    }
}
