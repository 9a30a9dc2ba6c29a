//! Building a job from the arguments of a Python call. The job then validates itself.

mod keywords;
mod values;

use std::path::PathBuf;

use dq_core::Error;
use dq_jobs::CheckJob;
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use self::keywords::FromCall;
use self::values::Value;
use crate::errors::UsageError;

/// The locations and the keywords of a call.
#[derive(Clone, Default, FromPyObject, Serialize, Deserialize)]
pub(crate) struct Call(Vec<String>, Vec<(String, Value)>);

/// An argument that could not be used.
struct Refusal {
    problem: String,
    /// What was given, if it was a keyword.
    texts: Vec<String>,
}

impl Call {
    pub(crate) fn job<J: FromCall>(&self) -> PyResult<J> {
        let mut job = J::default();
        match self.apply_to(&mut job).into_iter().next() {
            Some(refusal) => Err(UsageError::new_err(refusal.problem)),
            None => Ok(job),
        }
    }

    /// As [`job`](Self::job). A call that is refused also replaces the earlier reports that it names.
    pub(crate) fn check_job(&self) -> PyResult<CheckJob> {
        let mut job = CheckJob::default();
        let refusals = self.apply_to(&mut job);
        let Some(first) = refusals.first() else { return Ok(job) };
        // A keyword that was not understood may name an input, which must not be overwritten.
        job.data.extend(refusals.iter().flat_map(|refusal| &refusal.texts).map(PathBuf::from));
        job.refuse(&first.problem);
        Err(UsageError::new_err(first.problem.clone()))
    }

    /// Sets every field that it can.
    fn apply_to<J: FromCall>(&self, job: &mut J) -> Vec<Refusal> {
        let Self(locations, given) = self;
        let mut refusals = Vec::new();
        if let Err(problem) = job.set_locations(locations.iter().map(PathBuf::from).collect()) {
            refusals.push(Refusal { problem, texts: Vec::new() });
        }
        let mut setters = job.keywords();
        for (keyword, value) in given {
            let outcome = match setters.iter_mut().find(|(name, _)| name == keyword) {
                Some((_, set)) => set(value).map_err(|problem| format!("`{keyword}` {problem}")),
                None => {
                    let known = setters.iter().map(|(name, _)| name);
                    Err(Error::unknown("keyword", keyword, known).to_string())
                }
            };
            if let Err(problem) = outcome {
                refusals.push(Refusal { problem, texts: value.texts() });
            }
        }
        refusals
    }
}
