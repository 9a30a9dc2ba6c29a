//! An executor's side of Spark, which `dq.spark._tasks` drives.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use arrow::array::{Array, ArrayData, Int32Array, RecordBatch};
use arrow_pyarrow::PyArrowType;
use dq_analyzers::Plan;
use dq_analyzers::internal::distributed::{RowTester, Worker};
use dq_core::{Error, Result, Source};
use dq_sources::{TableOptions, from_projected_batches};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::caller::STACK_BYTES;
use crate::errors::raised;
use crate::serialized_plan::SerializedPlan;

/// Runs `work` with the GIL released, on the one core that Spark gives a task.
fn on_one_core<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    static POOL: LazyLock<Result<ThreadPool>> = LazyLock::new(|| {
        ThreadPoolBuilder::new()
            .num_threads(1)
            .stack_size(STACK_BYTES)
            .build()
            .map_err(|error| Error::Invalid(format!("cannot start a thread: {error}")))
    });
    py.detach(|| POOL.as_ref().map_err(Clone::clone)?.install(work)).map_err(raised)
}

/// Rows of one of the plan's tables, from `batches` that start with its `columns`.
fn rows(
    plan: &Plan,
    table: usize,
    columns: &[usize],
    batches: Vec<RecordBatch>,
) -> Result<Arc<dyn Source>> {
    let mut options = TableOptions::default();
    (options.timezone, options.quote_cells) =
        (plan.settings().environment.timezone, plan.settings().quote_cells);
    from_projected_batches(plan.tables()[table].1.source().schema(), columns, batches, &options)
}

#[pyclass(frozen, module = "dq._native")]
pub(crate) struct Task(Mutex<Option<Worker>>);

impl Task {
    fn with<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut Worker) -> Result<T> + Send,
    ) -> PyResult<T> {
        on_one_core(py, || {
            work(self.0.lock().unwrap_or_else(PoisonError::into_inner).as_mut().ok_or_else(spent)?)
        })
    }
}

fn spent() -> Error {
    Error::Invalid("this task has become a tester".into())
}

#[pymethods]
impl Task {
    #[new]
    fn new(py: Python, plan: &[u8], shards: usize) -> PyResult<Self> {
        on_one_core(py, || {
            Ok(Self(Mutex::new(Some(Worker::new(SerializedPlan::plan(plan)?, shards)))))
        })
    }

    /// Gives the bytes of keys that it now holds.
    fn scan(
        &self,
        py: Python,
        table: usize,
        columns: Vec<usize>,
        batch: PyArrowType<RecordBatch>,
    ) -> PyResult<usize> {
        self.with(py, |worker| {
            worker
                .scan(table, rows(worker.plan(), table, &columns, vec![batch.0])?)
                .map(|()| worker.key_bytes())
        })
    }

    fn take_keys(&self, py: Python) -> PyResult<Vec<(usize, Vec<u8>)>> {
        self.with(py, |worker| worker.take_keys())
    }

    fn add_keys(&self, py: Python, keys: &[u8]) -> PyResult<()> {
        self.with(py, |worker| worker.add_keys(keys))
    }

    fn add_partial_result(&self, py: Python, partial_result: &[u8]) -> PyResult<()> {
        self.with(py, |worker| worker.add_partial_result(partial_result))
    }

    fn reply(&self, py: Python, broadcast: Option<&[u8]>) -> PyResult<()> {
        self.with(py, |worker| worker.reply(broadcast))
    }

    fn partial_result(&self, py: Python) -> PyResult<Vec<u8>> {
        self.with(py, |worker| worker.partial_result())
    }

    /// `columns` are those that the batches to be tested start with.
    fn tester(
        &self,
        py: Python,
        query: &[u8],
        tests: Vec<usize>,
        columns: Vec<usize>,
    ) -> PyResult<Tester> {
        let worker = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        on_one_core(py, || {
            Ok(Tester { tester: worker.ok_or_else(spent)?.into_tester(query, &tests)?, columns })
        })
    }
}

#[pyclass(frozen, module = "dq._native")]
pub(crate) struct Tester {
    tester: RowTester,
    columns: Vec<usize>,
}

impl Tester {
    fn rows(&self, batch: PyArrowType<RecordBatch>) -> Result<(Arc<dyn Source>, usize)> {
        let count = batch.0.num_rows();
        Ok((rows(self.tester.plan(), 0, &self.columns, vec![batch.0])?, count))
    }
}

#[pymethods]
impl Tester {
    fn marks(
        &self,
        py: Python,
        batch: PyArrowType<RecordBatch>,
    ) -> PyResult<Vec<PyArrowType<ArrayData>>> {
        let marks = on_one_core(py, || {
            self.rows(batch).and_then(|(rows, count)| self.tester.marks(rows, count))
        })?;
        Ok(marks.into_iter().map(|marks| PyArrowType(marks.into_data())).collect())
    }

    fn shards(
        &self,
        py: Python,
        batch: PyArrowType<RecordBatch>,
    ) -> PyResult<PyArrowType<ArrayData>> {
        let found = on_one_core(py, || {
            self.rows(batch).and_then(|(rows, count)| self.tester.shards(rows, count))
        })?;
        Ok(PyArrowType(
            Int32Array::from_iter_values(found.into_iter().map(|shard| shard as i32)).into_data(),
        ))
    }

    fn cells(
        &self,
        py: Python,
        test: usize,
        batch: PyArrowType<RecordBatch>,
    ) -> PyResult<Vec<Vec<u8>>> {
        on_one_core(py, || self.tester.cells(test, self.rows(batch)?.0))
    }
}
