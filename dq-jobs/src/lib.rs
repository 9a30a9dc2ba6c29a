//! dq's commands as typed jobs, which open tables, compute, record and write.
//!
//! A job validates its own options. Its `run` has a [`Runtime`] to itself, and its `run_on` shares
//! one with other jobs. This crate parses no command line, prints nothing, and knows no metric and
//! no file format.
//!
//! ```
//! let folder = tempfile::tempdir()?;
//! let file = folder.path().join("orders.csv");
//! std::fs::write(&file, "id,total\n1,20\n2,-5\n")?;
//!
//! let mut check = dq_jobs::CheckJob::default();
//! check.data = vec![file.clone()];
//! check.rules = vec!["is_non_negative(total)".into()];
//! let mut profile = dq_jobs::ProfileJob::default();
//! profile.data = vec![file];
//!
//! let runtime = dq_jobs::Runtime::default();
//! let checked = check.run_on(&runtime)?;
//! assert_eq!(checked.report.checks[0].constraints[0].examples[0].row, 3);
//! assert_eq!(profile.run_on(&runtime)?.profile.rows, 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod check;
mod choice;
mod diff;
mod error;
mod fail_on;
mod files;
mod history;
mod options;
pub mod parse;
mod profile;
mod repository;
mod rules;
mod runtime;
mod suggest;
mod suites;
mod table;
mod views;

pub use check::{CheckJob, Checked};
pub use choice::{Choice, Variant};
pub use diff::DiffJob;
pub use error::{Error, OptionError};
pub use fail_on::FailOn;
pub use history::HistoryJob;
pub use options::{Engine, Profiling, Reading, Recording, States};
pub use profile::{Described, ProfileJob};
pub use rules::RulesJob;
pub use runtime::{Limits, Runtime};
pub use suggest::{SuggestJob, Suggested};
pub use table::{Host, IN_MEMORY, JobTable};
pub use views::{HistoryView, PageView, RulesView, View};
