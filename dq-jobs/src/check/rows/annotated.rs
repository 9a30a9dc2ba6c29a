//! Failed rows for people: each starts with what is wrong, and its offending cells are marked.

use std::path::Path;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, StringArray};
use arrow::datatypes::{DataType, Field, Int64Type, Schema, SchemaRef};
use dq_checks::{JudgedRows, Reason};
use dq_core::{ColumnRef, Result};
use dq_sources::RowWriter;

use super::layout::unused_name;

pub(super) struct Annotator<'a> {
    schema: SchemaRef,
    reasons: &'a [Reason],
    /// For each reason, the positions of its cells in `schema`.
    cells: Vec<Vec<usize>>,
}

impl<'a> Annotator<'a> {
    /// `failed` is the schema of failed rows.
    pub(super) fn new(failed: &Schema, reasons: &'a [Reason]) -> Self {
        let problem = Field::new(unused_name("What is wrong", failed), DataType::Utf8, true);
        let fields = [Arc::new(problem)].into_iter().chain(failed.fields().iter().cloned());
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        // A field of a struct is in the cell of its column.
        let cell = |name: &String| Some(ColumnRef::find(&schema, name).ok()?.stored_in().0);
        let cells = reasons.iter().map(|reason| reason.columns.iter().filter_map(cell).collect());
        Self { cells: cells.collect(), schema, reasons }
    }

    pub(super) fn create_writer(&self, path: &Path) -> Result<RowWriter> {
        RowWriter::create_annotated(path, self.schema.clone())
    }

    /// Writes `failed`, which are the failed ones of `rows`.
    pub(super) fn write(
        &self,
        failed: &RecordBatch,
        rows: &JudgedRows,
        to: &mut RowWriter,
    ) -> Result<()> {
        let [.., rules, _, row_numbers] = failed.columns() else { return Ok(()) };
        let mut problems = Vec::new();
        let mut offended_rules = Vec::new();
        for (row, number) in row_numbers.as_primitive::<Int64Type>().values().iter().enumerate() {
            let mut offended = Vec::new();
            if let Ok(judged) = rows.batch.positions.binary_search(&(*number as u64)) {
                offended.extend(
                    (0..self.reasons.len()).filter(|rule| rows.offences[*rule].1.value(judged)),
                );
                let texts: Vec<_> =
                    offended.iter().map(|rule| self.reasons[*rule].text.as_str()).collect();
                problems.push(texts.join("\n"));
            } else {
                problems.push(format!(
                    "The row cannot be read: {}",
                    rules.as_string::<i32>().value(row)
                ));
            }
            offended_rules.push(offended);
        }
        let mut columns = failed.columns().to_vec();
        columns.insert(0, Arc::new(StringArray::from(problems)) as ArrayRef);
        to.write_marked(&RecordBatch::try_new(self.schema.clone(), columns)?, &|row, column| {
            offended_rules[row].iter().any(|rule| self.cells[*rule].contains(&column))
        })
    }
}
