//! Writing each row of the table to the failed rows or to the valid ones.

use std::path::Path;
use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch, StringArray, UInt32Array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::{concat_batches, take_record_batch};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use dq_checks::{JudgedRows, RowSplit, Verified};
use dq_core::schema::{MARKED_TEXT, UUID_TEXT};
use dq_core::{ColumnRef, Error, Form, Rejected, Result, Source, uuids};
use dq_sources::{RowWriter, StagedFile};

use crate::{CheckJob, Checked};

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
    let mut request = Vec::new();
    let mut sink = |path: &Path, are_failed: bool| {
        let as_text =
            (are_failed && verified.unreadable_rows() > 0) || !RowWriter::keeps_types(path)?;
        let layout = Layout::new(source, as_text, are_failed, &mut request)?;
        Ok::<_, Error>((
            RowWriter::create(path, layout.schema.clone(), are_failed && !job.keep_formulas)?,
            layout,
        ))
    };
    let mut failed = job.failed_rows.as_deref().map(|path| sink(path, true)).transpose()?;
    let mut valid = valid_path.map(|path| sink(path, false)).transpose()?;

    let mut split = RowSplit::default();
    verified.stream_rows(&request, |rows| {
        let is_failed = rows.failed();
        split.failed_rows += (is_failed.count_set_bits() + rows.batch.rejected.len()) as u64;
        split.valid_rows += (rows.batch.rows - is_failed.count_set_bits()) as u64;
        failed
            .iter_mut()
            .try_for_each(|(writer, layout)| writer.write(&layout.failed(&rows, &is_failed)?))?;
        valid
            .iter_mut()
            .try_for_each(|(writer, layout)| writer.write(&layout.valid(&rows, &!&is_failed)?))
    })?;
    for (writer, _) in failed.into_iter().chain(valid) {
        staged.push(writer.finish()?);
    }
    split.failed_file = job.failed_rows.as_ref().map(|path| path.display().to_string());
    split.valid_file = valid_path.map(|path| path.display().to_string());
    split.withheld_by =
        verified.withheld_by().filter(|_| job.valid_rows.is_some()).map(str::to_owned);
    Ok(split)
}

impl Checked {
    /// Reads the table again for the rows that `--failed-rows` would write.
    pub fn failed_rows(&self) -> Result<(SchemaRef, Vec<RecordBatch>)> {
        collected(self.with_rows(false)?, true)
    }

    /// Likewise for `--valid-rows`. It is an error if nobody can vouch for them.
    pub fn valid_rows(&self) -> Result<(SchemaRef, Vec<RecordBatch>)> {
        collected(self.with_rows(true)?, false)
    }

    /// The run, if it can tell its failed rows or, if they `must_be_valid`, its valid ones.
    #[doc(hidden)]
    pub fn with_rows(&self, must_be_valid: bool) -> Result<&Verified> {
        let verified = self
            .verified
            .as_ref()
            .ok_or_else(|| Error::Invalid("a dry run reads no rows".into()))?;
        match verified.withheld_by().filter(|_| must_be_valid) {
            Some(rule) => Err(Error::Invalid(format!(
                "there are no valid rows: they cannot be trusted while `{rule}` does not hold"
            ))),
            None => Ok(verified),
        }
    }
}

fn collected(verified: &Verified, are_failed: bool) -> Result<(SchemaRef, Vec<RecordBatch>)> {
    let settled = verified.settled()?;
    let (verified, mut request, mut batches) =
        (settled.as_ref().unwrap_or(verified), Vec::new(), Vec::new());
    let layout = Layout::new(
        verified.table().source().as_ref(),
        are_failed && verified.unreadable_rows() > 0,
        are_failed,
        &mut request,
    )?;
    verified.stream_rows(&request, |rows| {
        let batch = if are_failed {
            layout.failed(&rows, &rows.failed())?
        } else {
            layout.valid(&rows, &!&rows.failed())?
        };
        batches.extend((batch.num_rows() > 0).then_some(batch));
        Ok(())
    })?;
    Ok((layout.schema, batches))
}

/// The columns of the failed rows, or of the valid ones.
struct Layout {
    schema: SchemaRef,
    /// Where the table's columns are in a batch.
    columns: Vec<usize>,
}

impl Layout {
    /// A text file's rows stay as written if they are wanted `as_text`. What is to be read is added to `request`.
    fn new(
        source: &dyn Source,
        as_text: bool,
        are_failed: bool,
        request: &mut Vec<(usize, Form)>,
    ) -> Result<Self> {
        let (stored, form) = (
            source.schema(),
            if source.is_text() && as_text { Form::Verbatim } else { Form::Stored },
        );
        let (mut fields, mut columns) = (Vec::new(), Vec::new());
        for (index, field) in stored.fields().iter().enumerate() {
            if *field.data_type() != DataType::Utf8 {
                ColumnRef::at(&stored, index).readable()?;
            }
            let data_type =
                if form == Form::Verbatim { DataType::Utf8 } else { field.data_type().clone() };
            let mut written = Field::new(field.name(), data_type, true);
            let is_typed_text = !source.is_text() && *field.data_type() == DataType::Utf8;
            if as_text && (is_typed_text || field.metadata().contains_key(MARKED_TEXT)) {
                written.metadata_mut().insert(MARKED_TEXT.to_owned(), String::new());
            }
            if uuids::is_text(field) {
                written.metadata_mut().insert(UUID_TEXT.to_owned(), String::new());
            }
            fields.push(written);
            columns.push(if request.get(index) == Some(&(index, form)) {
                index
            } else {
                request.len()
            });
            request.extend((columns[index] == request.len()).then_some((index, form)));
        }
        for (name, data_type) in ADDED.into_iter().filter(|_| are_failed) {
            // Failed rows that are checked again already have these columns.
            let mut names = std::iter::once(name.to_owned())
                .chain((2..).map(|number| format!("{name}_{number}")));
            fields.extend(
                names
                    .find(|name| stored.index_of(name).is_err())
                    .map(|name| Field::new(name, data_type, true)),
            );
        }
        Ok(Self { schema: Arc::new(Schema::new(fields)), columns })
    }

    fn chosen(&self, rows: &JudgedRows, chosen: &BooleanBuffer) -> Result<Vec<ArrayRef>> {
        self.columns
            .iter()
            .map(|column| rows.batch.columns[*column].filter(chosen)?.to_array())
            .collect()
    }

    fn valid(&self, rows: &JudgedRows, is_valid: &BooleanBuffer) -> Result<RecordBatch> {
        Ok(RecordBatch::try_new(self.schema.clone(), self.chosen(rows, is_valid)?)?)
    }

    fn failed(&self, rows: &JudgedRows, is_failed: &BooleanBuffer) -> Result<RecordBatch> {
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
        Ok(batch)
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
