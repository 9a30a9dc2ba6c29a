//! Splitting a table into its failed rows and its valid rows.

mod annotated;
mod layout;

use std::path::Path;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use dq_checks::{RowSplit, Verified};
use dq_core::Result;
use dq_sources::{RowWriter, StagedFile};

use self::annotated::Annotator;
use self::layout::Layout;
pub(super) use self::layout::RowKind;
use super::job::CheckJob;

/// Streams the table once into the job's files of rows. The valid rows are the last of them.
pub(super) fn stage(job: &CheckJob, verified: &Verified) -> Result<(RowSplit, Vec<StagedFile>)> {
    let source = verified.table().source().as_ref();
    let failed_path = job.failed_rows.as_deref();
    let valid_path = job.valid_rows.as_deref().filter(|_| verified.withheld_by().is_none());

    let mut request = Vec::new();
    let mut sinks = Vec::new();
    for (kind, path) in [(RowKind::Failed, failed_path), (RowKind::Valid, valid_path)] {
        let Some(path) = path else { continue };
        let as_text = has_unreadable_rows(verified, kind) || !RowWriter::keeps_types(path)?;
        let layout = Layout::new(source, kind, as_text, &mut request)?;
        let escapes_formulas = kind == RowKind::Failed && !job.keep_formulas;
        let annotator = (kind == RowKind::Failed && RowWriter::marks_cells(path))
            .then(|| Annotator::new(&layout.schema, verified.reasons()));
        let writer = match &annotator {
            Some(annotator) => annotator.create_writer(path)?,
            None => RowWriter::create(path, layout.schema.clone(), escapes_formulas)?,
        };
        sinks.push((writer, layout, annotator));
    }

    let mut split = RowSplit::default();
    verified.stream_rows(&request, |rows| {
        let is_failed = rows.failed();
        split.failed_rows += (is_failed.count_set_bits() + rows.batch.rejected.len()) as u64;
        split.valid_rows += (rows.batch.rows - is_failed.count_set_bits()) as u64;
        for (writer, layout, annotator) in &mut sinks {
            let selected = layout.select(&rows, &is_failed)?;
            match annotator {
                Some(annotator) => annotator.write(&selected, &rows, writer)?,
                None => writer.write(&selected)?,
            }
        }
        Ok(())
    })?;
    let files = sinks.into_iter().map(|(writer, ..)| writer.finish()).collect::<Result<_>>()?;

    let shown = |path: &Path| path.display().to_string();
    split.failed_file = failed_path.map(shown);
    split.valid_file = valid_path.map(shown);
    if job.valid_rows.is_some() {
        split.withheld_by = verified.withheld_by().map(str::to_owned);
    }
    Ok((split, files))
}

/// Streams the table once, and keeps the rows of one kind in memory.
pub(super) fn collect(verified: &Verified, kind: RowKind) -> Result<(SchemaRef, Vec<RecordBatch>)> {
    let settled = verified.settled()?;
    let verified = settled.as_ref().unwrap_or(verified);
    let source = verified.table().source().as_ref();
    let mut request = Vec::new();
    let layout = Layout::new(source, kind, has_unreadable_rows(verified, kind), &mut request)?;

    let mut batches = Vec::new();
    verified.stream_rows(&request, |rows| {
        let batch = layout.select(&rows, &rows.failed())?;
        if batch.num_rows() > 0 {
            batches.push(batch);
        }
        Ok(())
    })?;
    Ok((layout.schema, batches))
}

/// Such rows do not fit the table's types, so they can only be kept as text.
fn has_unreadable_rows(verified: &Verified, kind: RowKind) -> bool {
    kind == RowKind::Failed && verified.unreadable_rows() > 0
}
