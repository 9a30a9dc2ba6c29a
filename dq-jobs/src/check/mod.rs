//! The check job: `job` has its options, `run` its steps, and `checked` its result.

mod alerts;
mod checked;
mod failure;
mod job;
mod outputs;
mod rows;
mod run;
mod stale;
mod tables;

pub use self::checked::Checked;
pub use self::job::CheckJob;
