//! The wiring: typed jobs that open tables, compute, record and write. A job's fields are its
//! command's flags, so the `dq` binary only parses them, runs the job and prints.
//!
//! This crate knows no metric and no file format, and a job prints nothing.
//!
//! ```
//! let folder = tempfile::tempdir()?;
//! let file = folder.path().join("orders.csv");
//! std::fs::write(&file, "id,total\n1,20\n2,-5\n")?;
//!
//! let mut job = dq_jobs::CheckJob::default();
//! job.data = vec![file];
//! job.rules = vec!["is_non_negative(total)".into()];
//! let checked = job.run()?;
//! assert_eq!(checked.report.checks[0].constraints[0].examples[0].row, 3);
//! assert_eq!(job.fail_on.exit_code(&checked.report), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod alerts;
mod check;
mod diff;
mod error;
mod flags;
mod history;
mod host;
mod outputs;
mod profile;
mod rows;
mod rules;
mod suggest;
mod suites;
mod tables;
mod unusable;
mod verdict;
mod views;

pub use check::{CheckJob, Checked};
pub use diff::DiffJob;
pub use error::Error;
pub use flags::{Engine, Profiling, Reading, Recording, States};
pub use history::HistoryJob;
pub use profile::{Described, ProfileJob};
pub use rules::{RulesJob, RulesView};
pub use suggest::{SuggestJob, Suggested};
pub use verdict::FailOn;
pub use views::{HistoryView, PageView, View};

pub use self::{flags::pair, host::Host, host::IN_MEMORY, tables::JobTable};
