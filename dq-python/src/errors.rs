//! dq's errors as the exceptions of `dq.errors`.

use dq_core::Error as RunError;
use dq_jobs::Error;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::import_exception;
use pyo3::prelude::*;

import_exception!(dq.errors, DataError);
import_exception!(dq.errors, SuiteError);
import_exception!(dq.errors, UsageError);

pub(crate) fn raised(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    let cause = if let Error::AlertsFailed { cause, .. } = &error { cause } else { &error };
    let message = error.to_string();
    match cause {
        Error::Suite(_) => SuiteError::new_err(message),
        Error::Options(_) => UsageError::new_err(message),
        Error::Run(RunError::Cancelled) => PyKeyboardInterrupt::new_err(()),
        Error::Run(
            RunError::Invalid(_)
            | RunError::Unknown { .. }
            | RunError::Sql(_)
            | RunError::Context { .. },
        ) => UsageError::new_err(message),
        _ => DataError::new_err(message),
    }
}
