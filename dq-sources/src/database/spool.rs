//! Batches that wait in a temporary file, so that the session is free for another statement.

use std::io::{BufReader, BufWriter, Seek};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::{Field, Schema};
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use dq_core::{Error, Result};

use super::driver::{FetchedBatch, Stream};

type Batches = Box<dyn Iterator<Item = Result<FetchedBatch>> + Send>;

/// A query's result, which keeps a session busy until its reader has taken the last batch.
pub(super) struct OpenResult(Weak<Mutex<Batches>>);

impl OpenResult {
    /// Returns the handle, and the stream for the reader.
    pub(super) fn new(
        batches: impl Iterator<Item = Result<FetchedBatch>> + Send + 'static,
    ) -> (Self, Stream<'static>) {
        let batches = Arc::new(Mutex::new(Box::new(batches) as Batches));
        let result = Self(Arc::downgrade(&batches));
        let next = move || batches.lock().unwrap_or_else(PoisonError::into_inner).next();
        (result, Box::new(std::iter::from_fn(next)))
    }

    #[cfg(feature = "postgres")]
    pub(super) fn has_reader(&self) -> bool {
        self.0.strong_count() > 0
    }

    /// Moves the remaining batches to a file, from which the reader goes on. If that fails, the
    /// reader gets the error.
    pub(super) fn spill(self) {
        let Some(batches) = self.0.upgrade() else { return };
        let mut batches = batches.lock().unwrap_or_else(PoisonError::into_inner);
        let spooled = through_file(&mut batches);
        *batches = spooled.unwrap_or_else(|error| Box::new(std::iter::once(Err(error))));
    }
}

fn through_file(batches: &mut Batches) -> Result<Batches> {
    let failed = |error| Error::io("write a temporary file", error);
    let mut batches = batches.peekable();
    let schema = match batches.peek() {
        None => return Ok(Box::new(std::iter::empty())),
        Some(Err(error)) => return Err(error.clone()),
        Some(Ok(first)) => {
            let fields =
                first.arrays.iter().map(|array| Field::new("", array.data_type().clone(), true));
            Arc::new(Schema::new(fields.collect::<Vec<_>>()))
        }
    };
    let mut file = tempfile::tempfile().map_err(failed)?;
    let mut writer = StreamWriter::try_new(BufWriter::new(&file), &schema)?;
    let mut substitutes = Vec::new();
    for rows in batches {
        let FetchedBatch { count, arrays, has_substitutes } = rows?;
        let options = RecordBatchOptions::new().with_row_count(Some(count));
        writer.write(&RecordBatch::try_new_with_options(schema.clone(), arrays, &options)?)?;
        substitutes.push(has_substitutes);
    }
    writer.into_inner()?.into_inner().map_err(|error| failed(error.into_error()))?;
    file.rewind().map_err(failed)?;
    let reader = StreamReader::try_new(BufReader::new(file), None)?;
    Ok(Box::new(reader.zip(substitutes).map(|(batch, has_substitutes)| {
        let (_, arrays, count) = batch?.into_parts();
        Ok(FetchedBatch { count, arrays, has_substitutes })
    })))
}
