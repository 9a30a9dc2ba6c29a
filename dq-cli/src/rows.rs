//! Writing each row of the table to the failed rows or to the valid ones.

use std::path::Path;
use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch, StringArray, UInt32Array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::{concat_batches, take_record_batch};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use dq_checks::{JudgedRows, RowSplit, Verified};
use dq_core::{ColumnRef, Form, Rejected, Result, Source};
use dq_sources::{RowWriter, StagedFile};

use crate::CheckJob;

/// What failed rows gain.
const ADDED: [(&str, DataType); 3] =
    [("dq_failed_rules", DataType::Utf8), ("dq_file", DataType::Utf8), ("dq_row", DataType::Int64)];
const BETWEEN_RULES: &str = "; ";

/// Streams the table once, and adds the finished files to `staged`.
pub(crate) fn write(
    job: &CheckJob,
    verified: &Verified,
    staged: &mut Vec<StagedFile>,
) -> Result<RowSplit> {
    let source = verified.table().source().as_ref();
    let valid_path = job.valid_rows.as_deref().filter(|_| verified.withheld_by().is_none());
    let has_unreadable_rows = verified.unreadable_rows() > 0;
    let mut request = Vec::new();
    let mut failed = job
        .failed_rows
        .as_deref()
        .map(|path| Sink::new(path, source, has_unreadable_rows, Some(job), &mut request))
        .transpose()?;
    let mut valid =
        valid_path.map(|path| Sink::new(path, source, false, None, &mut request)).transpose()?;

    let mut split = RowSplit::default();
    verified.stream_rows(&request, |rows| {
        let is_failed = rows.failed();
        split.failed_rows += (is_failed.count_set_bits() + rows.batch.rejected.len()) as u64;
        split.valid_rows += (rows.batch.rows - is_failed.count_set_bits()) as u64;
        failed.iter_mut().try_for_each(|sink| sink.write_failed(&rows, &is_failed))?;
        valid.iter_mut().try_for_each(|sink| sink.write_valid(&rows, &!&is_failed))
    })?;
    for sink in failed.into_iter().chain(valid) {
        staged.push(sink.writer.finish()?);
    }
    split.failed_file = job.failed_rows.as_ref().map(|path| path.display().to_string());
    split.valid_file = valid_path.map(|path| path.display().to_string());
    split.withheld_by =
        verified.withheld_by().filter(|_| job.valid_rows.is_some()).map(str::to_owned);
    Ok(split)
}

struct Sink {
    writer: RowWriter,
    schema: SchemaRef,
    /// Where the table's columns are in a batch.
    columns: Vec<usize>,
}

impl Sink {
    /// A text file's rows stay as written if they go to text, or if some of them have no types.
    /// `failed_by` is the job, if these are the failed rows.
    fn new(
        path: &Path,
        source: &dyn Source,
        has_untyped_rows: bool,
        failed_by: Option<&CheckJob>,
        request: &mut Vec<(usize, Form)>,
    ) -> Result<Self> {
        let stored = source.schema();
        let form = if source.is_text() && (has_untyped_rows || !RowWriter::keeps_types(path)?) {
            Form::Verbatim
        } else {
            Form::Stored
        };
        let (mut fields, mut columns) = (Vec::new(), Vec::new());
        for (index, field) in stored.fields().iter().enumerate() {
            if *field.data_type() != DataType::Utf8 {
                ColumnRef::at(&stored, index).readable()?;
            }
            fields.push(Field::new(
                field.name(),
                if form == Form::Verbatim { DataType::Utf8 } else { field.data_type().clone() },
                true,
            ));
            columns.push(if request.get(index) == Some(&(index, form)) {
                index
            } else {
                request.len()
            });
            request.extend((columns[index] == request.len()).then_some((index, form)));
        }
        for (name, data_type) in ADDED.into_iter().filter(|_| failed_by.is_some()) {
            // Failed rows that are checked again already have these columns.
            let mut names = std::iter::once(name.to_owned())
                .chain((2..).map(|number| format!("{name}_{number}")));
            fields.extend(
                names
                    .find(|name| stored.index_of(name).is_err())
                    .map(|name| Field::new(name, data_type, true)),
            );
        }
        let schema = Arc::new(Schema::new(fields));
        Ok(Self {
            writer: RowWriter::create(
                path,
                schema.clone(),
                failed_by.is_some_and(|job| !job.keep_formulas),
            )?,
            schema,
            columns,
        })
    }

    fn chosen(&self, rows: &JudgedRows, chosen: &BooleanBuffer) -> Result<Vec<ArrayRef>> {
        self.columns
            .iter()
            .map(|column| rows.batch.columns[*column].filter(chosen)?.to_array())
            .collect()
    }

    fn write_valid(&mut self, rows: &JudgedRows, is_valid: &BooleanBuffer) -> Result<()> {
        self.writer.write(&RecordBatch::try_new(self.schema.clone(), self.chosen(rows, is_valid)?)?)
    }

    fn write_failed(&mut self, rows: &JudgedRows, is_failed: &BooleanBuffer) -> Result<()> {
        let rules = is_failed.set_indices().map(|row| {
            let offended = rows.offences.iter().filter(|(_, offends)| offends.value(row));
            offended.map(|(rule, _)| *rule).collect::<Vec<_>>().join(BETWEEN_RULES)
        });
        let mut positions: Vec<u64> =
            is_failed.set_indices().map(|row| rows.batch.positions[row]).collect();
        let mut batch = self.failed_batch(
            self.chosen(rows, is_failed)?,
            rules.collect(),
            rows.file,
            &positions,
        )?;

        let rejected: &[Rejected] = &rows.batch.rejected;
        if !rejected.is_empty() {
            let column = |index: usize| {
                Arc::new(
                    rejected
                        .iter()
                        .map(|row| row.fields[index].as_deref())
                        .collect::<StringArray>(),
                ) as ArrayRef
            };
            let (reasons, lines): (_, Vec<_>) =
                rejected.iter().map(|row| (row.reason.clone(), row.position)).unzip();
            let unreadable = self.failed_batch(
                (0..self.columns.len()).map(column).collect(),
                reasons,
                rows.file,
                &lines,
            )?;
            positions.extend(lines);
            let mut order: Vec<u32> = (0..positions.len() as u32).collect();
            order.sort_by_key(|row| positions[*row as usize]);
            batch = take_record_batch(
                &concat_batches(&self.schema, [&batch, &unreadable])?,
                &UInt32Array::from(order),
            )?;
        }
        self.writer.write(&batch)
    }

    fn failed_batch(
        &self,
        mut columns: Vec<ArrayRef>,
        rules: Vec<String>,
        file: Option<&str>,
        positions: &[u64],
    ) -> Result<RecordBatch> {
        columns.push(Arc::new(StringArray::from(rules)));
        columns.push(Arc::new(StringArray::from(vec![file; positions.len()])));
        columns.push(Arc::new(Int64Array::from_iter_values(
            positions.iter().map(|position| *position as i64),
        )));
        Ok(RecordBatch::try_new(self.schema.clone(), columns)?)
    }
}
