//! Why a job could not run.

/// Why a job could not run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The job's options make no sense.
    #[error(transparent)]
    Options(#[from] OptionError),
    /// The suite has mistakes.
    #[error(transparent)]
    Suite(#[from] dq_checks::SuiteError),
    /// A table could not be read, or an output could not be written.
    #[error(transparent)]
    Run(#[from] dq_core::Error),
    /// One of those, and some of the alerts about it were not delivered.
    #[error("{cause}{}", undelivered_lines(.undelivered))]
    #[non_exhaustive]
    AlertsFailed {
        /// Why the job could not run.
        cause: Box<Error>,
        /// Why the alerts were not delivered.
        undelivered: Vec<dq_core::Error>,
    },
}

fn undelivered_lines(errors: &[dq_core::Error]) -> String {
    errors.iter().map(|error| format!("\nan alert was not sent: {error}")).collect()
}

impl Error {
    /// The error as a report holds it.
    pub(crate) fn to_run_error(&self) -> dq_core::Error {
        match self {
            Self::Run(cause) => cause.clone(),
            other => dq_core::Error::Invalid(other.to_string()),
        }
    }
}

/// What is wrong with a job's options.
///
/// An option has the name of its field, except that `filter` is `where`, `merged` is `state` and
/// `outputs` is `output`. These are also the keywords in Python.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.describe(|option| format!("`{option}`")))]
#[non_exhaustive]
pub enum OptionError {
    /// Two options exclude each other.
    Conflict {
        /// One of them.
        option: &'static str,
        /// The other.
        other: &'static str,
    },
    /// An option was given without another that it depends on.
    Requires {
        /// The one that was given.
        option: &'static str,
        /// The one that was not.
        required: &'static str,
        /// What that is needed for, as the rest of a sentence.
        purpose: &'static str,
    },
    /// The job cannot do without an option.
    Missing {
        /// The option.
        option: &'static str,
        /// What it is needed for, as the rest of a sentence.
        purpose: &'static str,
    },
    /// An option has a value that it cannot take.
    Invalid {
        /// The option.
        option: &'static str,
        /// The rest of the sentence. It holds no secret.
        problem: String,
    },
}

impl OptionError {
    /// The message, with each option as `spell` writes it, such as a command's flag.
    pub fn describe(&self, spell: impl Fn(&str) -> String) -> String {
        match self {
            Self::Conflict { option, other } => {
                format!("{} cannot be used with {}", spell(option), spell(other))
            }
            Self::Requires { option, required, purpose } => {
                format!("{} needs {} {purpose}", spell(option), spell(required))
            }
            Self::Missing { option, purpose } => format!("{} is needed {purpose}", spell(option)),
            Self::Invalid { option, problem } => format!("{} {problem}", spell(option)),
        }
    }

    pub(crate) fn invalid(option: &'static str, problem: impl Into<String>) -> Self {
        Self::Invalid { option, problem: problem.into() }
    }
}
