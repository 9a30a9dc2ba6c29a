//! Suites of constraints, and their verification into a [`Report`].
//!
//! This crate works on any [`Source`](dq_core::Source), or on batches that the caller pushes. It knows
//! no file format but that of suites, and no SQL engine: filters and predicates need one in
//! [`Settings::sql`].
//!
//! ```
//! use dq_checks::arrow::array::{Int64Array, RecordBatch};
//! use dq_checks::{Check, Constraint, MetricSpec, Settings, Status, Suite, Verification};
//! use std::sync::Arc;
//!
//! let suite = Suite::new("orders").check(
//!     Check::error("integrity").rule("is_complete(qty)")?.constraint(
//!         Constraint::new(MetricSpec::new("sum").column("qty"))
//!             .satisfies("is even", |sum| sum.to_float().is_some_and(|sum| sum % 2.0 == 0.0)),
//!     ),
//! );
//!
//! let qty = Arc::new(Int64Array::from(vec![Some(1), None, Some(3)]));
//! let batch = RecordBatch::try_from_iter([("qty", qty as _)])?;
//! let mut session = Verification::new(&suite, Settings::default()).bind(&batch.schema())?;
//! session.push(&batch)?;
//! let report = session.finish()?.into_report();
//!
//! assert_eq!(report.status(), Status::Failure);
//! assert_eq!(report.checks[0].constraints[0].failing_rows, Some(1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod anomaly;
mod assertion;
mod baseline;
mod constraint;
mod fail_if;
mod level;
mod limits;
mod load;
mod notification;
mod registry;
mod report;
mod show;
mod suite;
mod syntax;
mod verify;

pub use anomaly::Anomaly;
pub use arrow;
pub use assertion::Assertion;
pub use baseline::Average;
pub use constraint::{Constraint, OnEmpty};
pub use dq_analyzers::{self, Arg, Cause, Example, MetricSpec, Registry, Settings};
pub use dq_core;
pub use dq_repository;
pub use fail_if::{Expected, FailIf, Formula};
pub use level::Level;
pub use load::{Loader, Problem, SuiteError};
pub use notification::{Notification, Service, When};
pub use registry::registry;
pub use report::{
    Change, CheckResult, ConstraintResult, GroupResult, GroupTotals, Outcome, Report, RowSplit,
    Status, TrendPoint,
};
pub use suite::{Check, Suite, TableSpec};
pub use verify::{Session, Verification, Verified};

// For the other dq crates alone.
#[doc(hidden)]
pub use self::{
    show::{percentage, rounded, shown},
    verify::{JudgedRows, Reason},
};
