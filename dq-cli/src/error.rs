/// Why a job could not run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The suite has mistakes.
    #[error(transparent)]
    Suite(#[from] dq_checks::SuiteError),
    /// A table could not be read, or an output could not be written.
    #[error(transparent)]
    Run(#[from] dq_core::Error),
}
