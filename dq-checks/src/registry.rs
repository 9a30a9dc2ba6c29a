//! The metrics that only a suite has.

use dq_analyzers::{Definition, Kind, Measure, Registry};
use dq_core::{Metric, Value};

/// Its value is filled in once the other constraints have been judged.
pub(crate) const FAILED_ROW_SHARE: Definition = Definition::new(
    "failed_row_share",
    "The share of rows that the other constraints quarantine, whether or not they are written \
     anywhere.",
    &[],
    |_| Ok(Measure::constant(Metric::new(Value::Null))),
)
.of_kind(Kind::Schema)
.with_example("failed_row_share <= 1%")
.with_nulls("As the other constraints say.");

/// `metrics`, and those that depend on the verdicts of a suite.
pub fn registry(metrics: Registry) -> Registry {
    metrics.with(FAILED_ROW_SHARE)
}
