//! The jobs, as functions.

use std::ffi::OsString;
use std::sync::Arc;

use dq_jobs::{DiffJob, Engine, Host, ProfileJob, Runtime, SuggestJob};
use pyo3::prelude::*;

use crate::arguments::Call;
use crate::caller::{self, Caller};
use crate::errors::UsageError;
use crate::host::InMemory;
use crate::results::{Checked, Content, Page};
use crate::spark::Spark;

/// `tables` is a `dq._tables.Tables`, or the `dq.spark._driver.Driver` that extends it.
fn is_on_spark(tables: &Bound<PyAny>) -> PyResult<bool> {
    tables.hasattr("scan")
}

/// Makes the host of `tables`, once the job has a way to call Python.
fn host(
    tables: &Bound<PyAny>,
    engine: &Engine,
    profiled: Option<Call>,
) -> PyResult<impl FnOnce(Caller) -> Option<Arc<dyn Host>> + Send + use<>> {
    let is_cluster = is_on_spark(tables)?;
    let tables = Arc::new(tables.clone().unbind());
    let stream_bytes =
        Runtime::for_job(engine).memory_limit().map_or(usize::MAX, |limit| limit / 2);
    Ok(move |caller| -> Option<Arc<dyn Host>> {
        Some(if is_cluster {
            Arc::new(Spark::new(caller, tables, profiled))
        } else {
            Arc::new(InMemory { caller, tables, stream_bytes })
        })
    })
}

#[pyfunction]
pub(crate) fn check(
    py: Python,
    call: Call,
    suite_text: Option<String>,
    tables: &Bound<PyAny>,
) -> PyResult<Checked> {
    let mut job = call.check_job()?;
    job.suite_text = suite_text;
    job.trends = true;
    let host = host(tables, &job.engine, None)?;
    let fail_on = job.fail_on;
    let progress = job.engine.progress.clone();
    let checked = caller::run(py, progress.clone(), move |caller| {
        job.engine.host = host(caller);
        job.run()
    })?;
    Ok(Checked { checked: Arc::new(checked), fail_on, progress })
}

#[pyfunction]
pub(crate) fn profile(py: Python, call: Call, tables: &Bound<PyAny>) -> PyResult<Page> {
    let mut job: ProfileJob = call.job()?;
    if is_on_spark(tables)? && (job.recording.reuse.is_some() || job.states.save_state.is_some()) {
        return Err(UsageError::new_err(
            "a profile on Spark can neither be reused nor save its states",
        ));
    }
    let host = host(tables, &job.engine, Some(call))?;
    let described = caller::run(py, job.engine.progress.clone(), move |caller| {
        job.engine.host = host(caller);
        job.run()
    })?;
    Ok(Page {
        content: Content::Profile(described.profile),
        unwritten: described.unwritten.iter().map(ToString::to_string).collect(),
    })
}

#[pyfunction]
pub(crate) fn suggest(py: Python, call: Call, tables: &Bound<PyAny>) -> PyResult<String> {
    let mut job: SuggestJob = call.job()?;
    let host = host(tables, &job.engine, None)?;
    caller::run(py, job.engine.progress.clone(), move |caller| {
        job.engine.host = host(caller);
        job.run().map(|suggested| suggested.yaml)
    })
}

#[pyfunction]
pub(crate) fn diff(py: Python, call: Call, tables: &Bound<PyAny>) -> PyResult<Page> {
    let mut job: DiffJob = call.job()?;
    let host = host(tables, &job.engine, None)?;
    let diff = caller::run(py, job.engine.progress.clone(), move |caller| {
        job.engine.host = host(caller);
        job.run()
    })?;
    Ok(Page { content: Content::Diff(Box::new(diff)), unwritten: Vec::new() })
}

/// The command line. With `tables`, it runs on those.
#[pyfunction]
pub(crate) fn command(
    py: Python,
    arguments: Vec<OsString>,
    tables: Option<&Bound<PyAny>>,
) -> PyResult<u8> {
    let host = tables.map(|tables| host(tables, &Engine::default(), None)).transpose()?;
    caller::run(py, Arc::default(), move |caller| {
        Ok(dq_cli::command(arguments, host.and_then(|host| host(caller))))
    })
}
