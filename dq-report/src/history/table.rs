use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use dq_core::{Result, Value};
use dq_repository::{Run, Verdict};

use super::{History, Observation, pairs, tags};
use crate::json::time;
use crate::text::printable;

type Column<T> = (&'static str, fn(&T) -> Option<String>);

fn text(value: &Value) -> Option<String> {
    (!value.is_null()).then(|| value.to_string())
}

fn batch<T>(rows: &[T], columns: &[Column<T>]) -> Result<RecordBatch> {
    let column = |(name, cell): &Column<T>| {
        let cells: StringArray = rows
            .iter()
            .map(|row| cell(row).filter(|text| !text.is_empty()).map(|text| printable(&text)))
            .collect();
        (*name, Arc::new(cells) as ArrayRef)
    };
    Ok(RecordBatch::try_from_iter(columns.iter().map(column))?)
}

impl History {
    /// A row of text for each verdict or, of a metric, for each value. Oldest first.
    pub fn table(&self) -> Result<RecordBatch> {
        if self.is_of_metric {
            let columns: [Column<Observation>; 8] = [
                ("name", |observation| Some(observation.run.key.name.clone())),
                ("at", |observation| Some(time(observation.run.key.at))),
                ("tags", |observation| Some(tags(&observation.run.key))),
                ("metric", |observation| Some(observation.stored.series.metric.clone())),
                ("scope", |observation| Some(observation.stored.series.scope.clone())),
                ("group", |observation| Some(pairs(&observation.stored.group))),
                ("value", |observation| text(&observation.stored.metric.value)),
                ("status", |observation| Some(observation.verdict?.status.clone())),
            ];
            return batch(&self.series().into_iter().flatten().collect::<Vec<_>>(), &columns);
        }
        let columns: [Column<(&Run, Option<&Verdict>)>; 18] = [
            ("name", |(run, _)| Some(run.key.name.clone())),
            ("at", |(run, _)| Some(time(run.key.at))),
            ("tags", |(run, _)| Some(tags(&run.key))),
            ("run_status", |(run, _)| Some(run.status.clone())),
            ("rows", |(run, _)| Some(run.rows.to_string())),
            ("check", |row| Some(row.1?.check.clone())),
            ("level", |row| Some(row.1?.level.clone())),
            ("rule", |row| Some(row.1?.rule.clone())),
            ("rule_name", |row| row.1?.name.clone()),
            ("status", |row| Some(row.1?.status.clone())),
            ("value", |row| text(&row.1?.actual)),
            ("expected", |row| text(&row.1?.expected)),
            ("formula", |row| row.1?.formula.clone()),
            ("operator", |row| row.1?.operator.clone()),
            ("threshold", |row| row.1?.threshold.clone()),
            ("failing_rows", |row| Some(row.1?.failing_rows?.to_string())),
            ("failed_rows_file", |row| row.1?.failed_rows_file.clone()),
            ("message", |row| Some(row.1?.message.clone())),
        ];
        let rows = self.runs.iter().rev().flat_map(|run| {
            (0..run.verdicts.len().max(1)).map(move |index| (run, run.verdicts.get(index)))
        });
        batch(&rows.collect::<Vec<_>>(), &columns)
    }
}
