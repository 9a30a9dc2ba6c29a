//! What jobs give.

use std::sync::Arc;

use arrow_pyarrow::{PyArrowType, Table};
use dq_analyzers::Progress;
use dq_jobs::{Choice, FailOn, PageView, View};
use dq_profiler::{Diff, Profile};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::caller;
use crate::errors::raised;
use crate::spark::{Test, tests_of};

fn view<V: Choice>(name: &str) -> PyResult<V> {
    V::from_name(name).ok_or_else(|| raised(dq_core::Error::unknown("format", name, V::names())))
}

#[pyclass(frozen, module = "dq._native")]
pub(crate) struct Checked {
    pub(crate) checked: Arc<dq_jobs::Checked>,
    pub(crate) fail_on: FailOn,
    pub(crate) progress: Arc<Progress>,
}

#[pymethods]
impl Checked {
    #[getter]
    fn status(&self) -> String {
        self.checked.report.status().to_string()
    }

    #[getter]
    fn exit_code(&self) -> u8 {
        self.fail_on.exit_code(&self.checked.report)
    }

    #[getter]
    fn notes(&self) -> Vec<String> {
        self.checked.report.notes.clone()
    }

    #[getter]
    fn plan(&self) -> Option<String> {
        self.checked.plan.clone()
    }

    #[getter]
    fn unwritten(&self) -> Vec<String> {
        self.checked.unwritten.iter().map(ToString::to_string).collect()
    }

    #[getter]
    fn undelivered(&self) -> Vec<String> {
        self.checked.undelivered.iter().map(ToString::to_string).collect()
    }

    fn render(&self, format: &str) -> PyResult<String> {
        view::<View>(format)?.render(&self.checked.report, false).map_err(raised)
    }

    fn rows(&self, py: Python, valid: bool) -> PyResult<PyArrowType<Table>> {
        let checked = self.checked.clone();
        let (schema, batches) = caller::run(py, self.progress.clone(), move |_| {
            Ok(if valid { checked.valid_rows() } else { checked.failed_rows() }?)
        })?;
        Ok(PyArrowType(
            Table::try_new(batches, schema).map_err(|error| raised(dq_core::Error::from(error)))?,
        ))
    }

    /// For Spark: the labels of the rules that quarantine rows, and their query with its tests.
    fn row_query<'py>(
        &self,
        py: Python<'py>,
        valid: bool,
    ) -> PyResult<(Vec<String>, Bound<'py, PyBytes>, Vec<Test>)> {
        let (labels, query) = self
            .checked
            .with_rows(valid)
            .and_then(|verified| verified.row_query())
            .map_err(raised)?;
        Ok((labels.to_vec(), PyBytes::new(py, &query.bytes), tests_of(&query)))
    }
}

pub(crate) enum Content {
    Profile(Profile),
    Diff(Box<Diff>),
}

#[pyclass(frozen, module = "dq._native")]
pub(crate) struct Page {
    pub(crate) content: Content,
    #[pyo3(get)]
    pub(crate) unwritten: Vec<String>,
}

#[pymethods]
impl Page {
    fn render(&self, format: &str) -> PyResult<String> {
        let view: PageView = view(format)?;
        match &self.content {
            Content::Profile(profile) => view.profile(profile, false),
            Content::Diff(diff) => view.diff(diff, false),
        }
        .map_err(raised)
    }
}
