//! Views of a [`Report`](dq_checks::Report), a profile, a diff and the history of runs, a file for
//! each. They read no table, add nothing and judge nothing. With the feature `alerts`, a report can
//! be sent to a webhook.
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

#[cfg(feature = "alerts")]
mod alert;
mod columns;
mod diff;
mod dolphinscheduler;
mod examples;
mod history;
mod html;
mod json;
mod junit;
mod markdown;
mod profile;
mod prometheus;
mod rules;
mod summary;
mod templates;
mod terminal;
mod text;

#[cfg(feature = "alerts")]
pub use alert::send_alert;
pub use diff::{diff_json, diff_terminal};
pub use dolphinscheduler::set_values;
pub use history::History;
pub use html::{diff_html, html, profile_html};
pub use json::json;
pub use junit::junit;
pub use markdown::markdown;
pub use profile::{profile_json, profile_terminal};
pub use prometheus::prometheus;
pub use rules::{rule_terminal, rules_markdown, rules_terminal, suite_schema};
pub use terminal::terminal;
