//! Tables that Python has, taken through the Arrow C stream interface.

use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchReader};
use arrow::ffi_stream::RecordBatchStreamReader;
use arrow_pyarrow::{FromPyArrow, PyArrowType};
use dq_connect::Location;
use dq_core::{Error, Result, Source};
use dq_jobs::{Host, JobTable};
use dq_sources::{Collector, TableOptions};
use pyo3::prelude::*;

use crate::caller::Caller;
use crate::errors::{DataError, raised};

/// `tables` is a `dq._tables.Tables`.
#[derive(Debug)]
pub(crate) struct InMemory {
    pub(crate) caller: Caller,
    pub(crate) tables: Arc<Py<PyAny>>,
    /// The bytes of a stream that are buffered in memory before the rest goes to a file.
    pub(crate) stream_bytes: usize,
}

impl Host for InMemory {
    fn open(&self, table: &JobTable) -> Result<Option<Arc<dyn Source>>> {
        if !table.locations.iter().any(|location| Location::parse(location).is_in_memory()) {
            return Ok(None);
        }
        let [location] = table.locations.as_slice() else {
            return Err(Error::Invalid(
                "a table in memory cannot be joined with other locations; concatenate them first"
                    .into(),
            ));
        };
        let location = location.to_string_lossy().into_owned();
        let tables = self.tables.clone();
        let stream_bytes = self.stream_bytes;
        let collector = self.caller.run(move |py| {
            let (stream, is_in_memory): (Bound<PyAny>, bool) =
                tables.bind(py).call_method1("stream", (location,))?.extract()?;
            let mut reader = RecordBatchStreamReader::from_pyarrow_bound(&stream)?;
            let mut collector = Collector::new(
                reader.schema(),
                if is_in_memory { usize::MAX } else { stream_bytes },
            );
            while let Some(batch) = py.detach(|| reader.next()) {
                py.check_signals()?;
                let batch = batch
                    .map_err(|error| DataError::new_err(format!("its stream failed: {error}")))?;
                py.detach(|| collector.push(batch)).map_err(raised)?;
            }
            Ok(collector)
        })?;
        collector.finish(&table.options).map(Some)
    }
}

/// The filters of a table, with which Spark prunes its partitions.
#[pyclass(frozen, module = "dq._native")]
pub(crate) struct Filters(pub(crate) TableOptions);

#[pymethods]
impl Filters {
    #[getter]
    fn exist(&self) -> bool {
        self.0.has_filters()
    }

    fn may_match(&self, keys: PyArrowType<RecordBatch>) -> Vec<bool> {
        self.0.may_match(&keys.0).iter().collect()
    }
}

/// The usual name of a location's scheme, such as `postgres`, or `None` if it is not a URL.
#[pyfunction]
pub(crate) fn location_scheme(location: &str) -> Option<String> {
    Location::parse(location).scheme().map(|scheme| scheme.name().to_owned())
}
