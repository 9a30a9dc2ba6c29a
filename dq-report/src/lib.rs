//! Views of a [`Report`](dq_checks::Report), a file for each. They add nothing to it and judge nothing.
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
mod history;
mod json;
mod table;
mod terminal;
mod text;

pub use history::History;
pub use json::json;
pub use terminal::terminal;
pub use text::printable;
