//! The wiring: a typed job that opens the tables, verifies a suite and writes the outputs.
//! The `dq` binary only parses its arguments into a job, runs it and prints.
//!
//! ```
//! use dq_cli::{CheckJob, Rules};
//!
//! let folder = tempfile::tempdir()?;
//! let file = folder.path().join("orders.csv");
//! std::fs::write(&file, "id,total\n1,20\n2,-5\n")?;
//!
//! let mut job = CheckJob::new(Rules::Lines(vec!["is_non_negative(total)".into()]));
//! job.data = vec![file];
//! let checked = job.run()?;
//! assert_eq!(checked.report.checks[0].constraints[0].examples[0].row, 3);
//! assert_eq!(job.fail_on.exit_code(&checked.report), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod job;
mod outputs;
mod rows;
mod tables;
mod verdict;

pub use error::Error;
pub use job::{CheckJob, Checked, Rules};
pub use outputs::View;
pub use verdict::FailOn;
