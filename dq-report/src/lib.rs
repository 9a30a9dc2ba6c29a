//! Views of a [`Report`](dq_checks::Report), a profile, a diff and the history of runs, a file for
//! each. They add nothing and judge nothing.
//!
//! ```
//! use dq_checks::arrow::array::{Int64Array, RecordBatch};
//! use dq_checks::{Check, Settings, Suite, Verification};
//! use std::sync::Arc;
//!
//! let batch = RecordBatch::try_from_iter([("qty", Arc::new(Int64Array::from(vec![1, 2])) as _)])?;
//! let suite = Suite::new("orders").check(Check::error("volume").rule("size > 5")?);
//! let source = Arc::new(dq_core::MemorySource::of(batch)?);
//! let report = Verification::new(&suite, Settings::default()).run(source)?.into_report();
//!
//! assert!(dq_report::terminal(&report, false).contains("2, expected > 5"));
//! assert!(dq_report::json(&report).contains(r#""status": "failure""#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod columns;
mod diff;
mod history;
mod json;
mod profile;
mod table;
mod terminal;
mod text;

pub use diff::{diff_json, diff_terminal};
pub use history::History;
pub use json::json;
pub use profile::{profile_json, profile_terminal};
pub use terminal::terminal;
pub use text::printable;
