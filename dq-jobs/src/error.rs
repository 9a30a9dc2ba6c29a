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
    /// One of those, and some of the alerts about it were not delivered.
    #[error("{cause}{}", .undelivered.iter().map(|error| format!("\nan alert was not sent: {error}")).collect::<String>())]
    #[non_exhaustive]
    AlertsFailed {
        /// Why the job could not run.
        cause: Box<Error>,
        /// Why the alerts were not delivered.
        undelivered: Vec<dq_core::Error>,
    },
}
