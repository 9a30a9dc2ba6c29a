//! The `dq` command, which parses its flags into a job, runs the job and prints.
//!
//! The library is a facade for the jobs of [`dq_jobs`]. A job's fields are its command's flags.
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
mod flags;
mod usage;

pub use dq_jobs::{
    CheckJob, Checked, Described, DiffJob, Engine, Error, FailOn, HistoryJob, HistoryView, Limits,
    OptionError, PageView, ProfileJob, Profiling, Reading, Recording, RulesJob, RulesView, Runtime,
    States, SuggestJob, Suggested, View,
};

pub use self::command::command;
