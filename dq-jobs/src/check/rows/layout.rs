//! The columns of failed rows and of valid rows.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch, StringArray, UInt32Array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::{concat_batches, take_record_batch};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use dq_checks::JudgedRows;
use dq_core::schema::{MARKED_TEXT, UUID_TEXT};
use dq_core::{ColumnRef, Form, Result, Source, uuids};

/// The columns that failed rows have beside the table's.
const ADDED_COLUMNS: [(&str, DataType); 3] =
    [("dq_failed_rules", DataType::Utf8), ("dq_file", DataType::Utf8), ("dq_row", DataType::Int64)];
const RULE_SEPARATOR: &str = "; ";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::check) enum RowKind {
    Failed,
    Valid,
}

pub(super) struct Layout {
    pub(super) schema: SchemaRef,
    kind: RowKind,
    /// Where the table's columns are in a batch.
    columns: Vec<usize>,
}

impl Layout {
    /// A text file's cells stay as written if they are wanted `as_text`. The columns that must be read
    /// are added to `request`, unless another layout has already asked for them in the same form.
    pub(super) fn new(
        source: &dyn Source,
        kind: RowKind,
        as_text: bool,
        request: &mut Vec<(usize, Form)>,
    ) -> Result<Self> {
        let stored = source.schema();
        let form = if source.is_text() && as_text { Form::Verbatim } else { Form::Stored };
        let mut fields = Vec::new();
        let mut columns = Vec::new();
        for (index, field) in stored.fields().iter().enumerate() {
            if *field.data_type() != DataType::Utf8 {
                ColumnRef::at(&stored, index).readable()?;
            }
            fields.push(output_field(field, source, as_text));
            if request.get(index) == Some(&(index, form)) {
                columns.push(index);
            } else {
                columns.push(request.len());
                request.push((index, form));
            }
        }
        if kind == RowKind::Failed {
            for (name, data_type) in ADDED_COLUMNS {
                fields.push(Field::new(unused_name(name, &stored), data_type, true));
            }
        }
        Ok(Self { schema: Arc::new(Schema::new(fields)), kind, columns })
    }

    /// Those of `rows` that are of this layout's kind.
    pub(super) fn select(
        &self,
        rows: &JudgedRows,
        is_failed: &BooleanBuffer,
    ) -> Result<RecordBatch> {
        match self.kind {
            RowKind::Failed => self.failed(rows, is_failed),
            RowKind::Valid => {
                Ok(RecordBatch::try_new(self.schema.clone(), self.filter(rows, &!is_failed)?)?)
            }
        }
    }

    fn filter(&self, rows: &JudgedRows, keep: &BooleanBuffer) -> Result<Vec<ArrayRef>> {
        let filter = |column: &usize| rows.batch.columns[*column].filter(keep)?.to_array();
        self.columns.iter().map(filter).collect()
    }

    /// The rows that fail a rule and those that could not be read, in the order of the input.
    fn failed(&self, rows: &JudgedRows, is_failed: &BooleanBuffer) -> Result<RecordBatch> {
        let rules = is_failed.set_indices().map(|row| {
            let failed = rows.offences.iter().filter(|(_, fails)| fails.value(row));
            failed.map(|(rule, _)| *rule).collect::<Vec<_>>().join(RULE_SEPARATOR)
        });
        let mut positions: Vec<u64> =
            is_failed.set_indices().map(|row| rows.batch.positions[row]).collect();
        let columns = self.filter(rows, is_failed)?;
        let batch = self.with_added_columns(columns, rules.collect(), rows.file, &positions)?;
        if rows.batch.rejected.is_empty() {
            return Ok(batch);
        }

        let both = concat_batches(&self.schema, [&batch, &self.unreadable(rows)?])?;
        positions.extend(rows.batch.rejected.iter().map(|row| row.position));
        let mut order: Vec<u32> = (0..positions.len() as u32).collect();
        order.sort_by_key(|row| positions[*row as usize]);
        Ok(take_record_batch(&both, &UInt32Array::from(order))?)
    }

    fn unreadable(&self, rows: &JudgedRows) -> Result<RecordBatch> {
        let rejected = &rows.batch.rejected;
        let column = |index: usize| -> ArrayRef {
            let cells = rejected.iter().map(|row| row.fields[index].as_deref());
            Arc::new(cells.collect::<StringArray>())
        };
        let columns = (0..self.columns.len()).map(column).collect();
        let reasons = rejected.iter().map(|row| row.reason.clone()).collect();
        let positions: Vec<_> = rejected.iter().map(|row| row.position).collect();
        self.with_added_columns(columns, reasons, rows.file, &positions)
    }

    fn with_added_columns(
        &self,
        mut columns: Vec<ArrayRef>,
        rules: Vec<String>,
        file: Option<&str>,
        positions: &[u64],
    ) -> Result<RecordBatch> {
        let row_numbers = positions.iter().map(|position| *position as i64);
        columns.push(Arc::new(StringArray::from(rules)));
        columns.push(Arc::new(StringArray::from(vec![file; positions.len()])));
        columns.push(Arc::new(Int64Array::from_iter_values(row_numbers)));
        Ok(RecordBatch::try_new(self.schema.clone(), columns)?)
    }
}

fn output_field(field: &Field, source: &dyn Source, as_text: bool) -> Field {
    let is_verbatim = source.is_text() && as_text;
    let data_type = if is_verbatim { DataType::Utf8 } else { field.data_type().clone() };
    let mut output = Field::new(field.name(), data_type, true);
    let is_typed_text = !source.is_text() && *field.data_type() == DataType::Utf8;
    if as_text && (is_typed_text || field.metadata().contains_key(MARKED_TEXT)) {
        output.metadata_mut().insert(MARKED_TEXT.to_owned(), String::new());
    }
    if uuids::is_text(field) {
        output.metadata_mut().insert(UUID_TEXT.to_owned(), String::new());
    }
    output
}

/// `name`, with a number if `schema` has it already, as failed rows do when they are checked again.
pub(super) fn unused_name(name: &str, schema: &Schema) -> String {
    let mut candidate = name.to_owned();
    let mut number = 1;
    while schema.index_of(&candidate).is_ok() {
        number += 1;
        candidate = format!("{name}_{number}");
    }
    candidate
}
