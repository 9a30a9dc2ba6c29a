//! The driver's side of Spark: each step of a [`Cluster`] is a method of `dq.spark._driver.Driver`.

use std::sync::Arc;

use arrow::datatypes::Schema;
use arrow_pyarrow::PyArrowType;
use dq_analyzers::Plan;
use dq_analyzers::internal::Executor;
use dq_analyzers::internal::distributed::{Cluster, DistributedExecutor, FailedRow, RowQuery};
use dq_core::{Error, Result, Source};
use dq_jobs::{Host, JobTable};
use pyo3::prelude::*;

use crate::arguments::Call;
use crate::caller::Caller;
use crate::host::Filters;
use crate::serialized_plan::SerializedPlan;

/// The fields of `dq.spark._rows.Test`.
pub(crate) type Test = (Vec<usize>, bool, usize, bool);

pub(crate) fn tests_of(query: &RowQuery) -> Vec<Test> {
    query
        .tests
        .iter()
        .map(|test| (test.columns.clone(), test.goes_by_keys, test.examples, test.count))
        .collect()
}

pub(crate) struct Spark {
    caller: Caller,
    driver: Arc<Py<PyAny>>,
    profiled: Option<Call>,
}

impl std::fmt::Debug for Spark {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Spark")
    }
}

impl Spark {
    pub(crate) fn new(caller: Caller, driver: Arc<Py<PyAny>>, profiled: Option<Call>) -> Self {
        Self { caller, driver, profiled }
    }

    fn with_driver<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Bound<PyAny>) -> PyResult<T> + Send + 'static,
    ) -> Result<T> {
        let driver = self.driver.clone();
        self.caller.run(move |py| work(driver.bind(py)))
    }
}

impl Host for Spark {
    /// A table with the columns and none of the rows.
    fn open(&self, table: &JobTable) -> Result<Option<Arc<dyn Source>>> {
        if table.options.has_null_values() {
            return Err(Error::Invalid(
                "`null_values` cannot be used on Spark; replace those values with null in the DataFrame".into(),
            ));
        }
        let texts = |locations: &[std::path::PathBuf]| {
            locations
                .iter()
                .map(|location| location.to_string_lossy().into_owned())
                .collect::<Vec<_>>()
        };
        let arguments = (
            table.name.clone(),
            texts(&table.as_written),
            texts(&table.locations),
            Filters(table.options.clone()),
        );
        let schema = self.with_driver(|driver| {
            Ok(driver.call_method1("open", arguments)?.extract::<PyArrowType<Schema>>()?.0)
        })?;
        dq_sources::from_batches(&schema, Vec::new(), &table.options).map(Some)
    }

    fn executor(self: Arc<Self>) -> Arc<dyn Executor> {
        Arc::new(DistributedExecutor(self))
    }
}

impl Cluster for Spark {
    fn scan(&self, plan: &Plan) -> Result<Vec<Vec<u8>>> {
        let in_use = plan.tables().iter().enumerate().filter_map(|(index, (name, _))| {
            Some((index, name.clone(), plan.columns_in_use(index)?))
        });
        let arguments = (
            SerializedPlan::of(plan, self.profiled.clone())?,
            in_use.collect::<Vec<_>>(),
            plan.has_keys(),
        );
        self.with_driver(|driver| driver.call_method1("scan", arguments)?.extract())
    }

    fn ask(&self, broadcast: &[u8]) -> Result<Vec<Vec<u8>>> {
        let arguments = (broadcast.to_vec(),);
        self.with_driver(|driver| driver.call_method1("ask", arguments)?.extract())
    }

    fn search(&self, query: &RowQuery) -> Result<Vec<(u64, Vec<FailedRow>)>> {
        let arguments = (query.bytes.clone(), tests_of(query));
        self.with_driver(|driver| driver.call_method1("search", arguments)?.extract())
    }

    fn count(&self, query: &RowQuery) -> Result<u64> {
        let arguments = (query.bytes.clone(), tests_of(query));
        self.with_driver(|driver| driver.call_method1("count", arguments)?.extract())
    }
}
