//! Passing dq's errors through DataFusion, and translating DataFusion's own.

use datafusion::common::{DataFusionError, SchemaError};
use dq_core::Error;

pub(crate) fn external(error: Error) -> DataFusionError {
    DataFusionError::External(Box::new(error))
}

/// Translates an error from before any row was read.
pub(crate) fn planning(error: DataFusionError) -> Error {
    translate(&error, Error::Sql)
}

/// Translates an error from evaluating rows.
pub(crate) fn running(error: DataFusionError) -> Error {
    match translate(&error, Error::Evaluation) {
        // The pattern, format or time zone that such an error quotes may have come from a cell.
        about_argument @ (Error::Invalid(_) | Error::Sql(_) | Error::Unknown { .. }) => {
            Error::Evaluation(about_argument.to_string())
        }
        other => other,
    }
}

fn translate(error: &DataFusionError, otherwise: fn(String) -> Error) -> Error {
    match error.find_root() {
        DataFusionError::External(inner) => {
            inner.downcast_ref().cloned().unwrap_or_else(|| otherwise(inner.to_string()))
        }
        DataFusionError::SchemaError(inner, _) => match inner.as_ref() {
            SchemaError::FieldNotFound { field, valid_fields } => {
                Error::unknown("column", &field.name, valid_fields.iter().map(|field| &field.name))
            }
            other => otherwise(other.to_string()),
        },
        DataFusionError::ResourcesExhausted(_) => Error::Limit(
            "the query needs more than its quarter of the memory limit; raise --memory-limit, or have it join or gather fewer rows".into(),
        ),
        root => {
            let message = root.message();
            let cause = message.lines().map(str::trim).take_while(|line| {
                !line.starts_with("Candidate functions") && !line.starts_with("This issue was")
            });
            otherwise(cause.collect::<Vec<_>>().join(" ").trim().to_owned())
        }
    }
}

pub(crate) fn not_read_only() -> Error {
    Error::Sql(
        "only a SELECT is allowed: a query can read the suite's tables and do nothing else".into(),
    )
}
