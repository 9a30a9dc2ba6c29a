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
//! let mut job = dq_cli::CheckJob::default();
//! job.data = vec![file];
//! job.rules = vec!["is_non_negative(total)".into()];
//! let checked = job.run()?;
//! assert_eq!(checked.report.checks[0].constraints[0].examples[0].row, 3);
//! assert_eq!(job.fail_on.exit_code(&checked.report), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod command;

pub use dq_jobs::{
    CheckJob, Checked, Described, DiffJob, Engine, Error, FailOn, HistoryJob, HistoryView,
    PageView, ProfileJob, Profiling, Reading, Recording, RulesJob, RulesView, States, SuggestJob,
    Suggested, View,
};

pub use self::command::{command, usage::report_refused_check, usage::usage_message};
