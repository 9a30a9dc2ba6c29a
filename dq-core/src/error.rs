use std::sync::Arc;

use arrow::error::ArrowError;

/// The result of anything in dq that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a table could not be read or a metric could not be computed.
///
/// Errors are cloned because one broken state fails every metric that shares it.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A name matches nothing.
    #[error("there is no {kind} named `{name}`{advice}")]
    Unknown {
        /// What was looked for, such as "column".
        kind: &'static str,
        /// The name as it was given.
        name: String,
        /// The nearest valid name, or the choices.
        advice: String,
    },
    /// A column cannot be used in the way that was asked.
    #[error("column `{column}` {problem}")]
    Column {
        /// The column's name.
        column: String,
        /// The rest of the sentence.
        problem: String,
    },
    /// A parameter, option or bound makes no sense.
    #[error("{0}")]
    Invalid(String),
    /// SQL could not be parsed or planned.
    #[error("{0}")]
    Sql(String),
    /// An expression failed on the data. The text may quote a cell.
    #[error("{0}")]
    Evaluation(String),
    /// The content of a file is at fault.
    #[error("{place}: {problem}")]
    Input {
        /// The file, and the line where there is one.
        place: String,
        /// What is wrong and how to mend it.
        problem: String,
    },
    /// The operating system refused something.
    #[error("cannot {action}: {source}")]
    Io {
        /// What was being done, such as "read orders.csv".
        action: String,
        /// The refusal.
        source: Arc<std::io::Error>,
    },
    /// A stated limit was passed.
    #[error("{0}")]
    Limit(String),
    /// A stored state does not fit the plan that loads it.
    #[error("cannot load the state: {0}")]
    State(String),
    /// A server or a store could not be reached, or refused what was asked.
    #[error("{place}: {problem}")]
    Server {
        /// Its address, without any secret.
        place: String,
        /// What went wrong and how to mend it.
        problem: String,
    },
    /// A source guessed something from a sample that the rest disproves.
    /// Start again from [`Source::settled`](crate::Source::settled).
    #[error("the table's layout or types differ from those of its first rows")]
    Provisional,
    /// The caller asked the run to stop.
    #[error("interrupted")]
    Cancelled,
    /// Arrow refused an operation.
    #[error(transparent)]
    Arrow(Arc<ArrowError>),
}

impl Error {
    /// `name` is not one of `known`.
    pub fn unknown<S: AsRef<str>>(
        kind: &'static str,
        name: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Self {
        Self::Unknown { kind, name: name.to_owned(), advice: crate::names::advice(name, known) }
    }

    /// The content at `place` has a `problem`.
    pub fn input(place: impl ToString, problem: impl ToString) -> Self {
        Self::Input { place: place.to_string(), problem: problem.to_string() }
    }

    /// The server or store at `place` has a `problem`.
    pub fn server(place: impl ToString, problem: impl ToString) -> Self {
        Self::Server { place: place.to_string(), problem: problem.to_string() }
    }

    /// The message with no cell quoted in it, for readers who were not given the data.
    #[doc(hidden)]
    pub fn without_cells(&self) -> String {
        match self {
            Self::Evaluation(_) | Self::Arrow(_) => "an expression failed on the data".into(),
            other => crate::text::without_cells(&other.to_string()),
        }
    }

    /// `action` was refused by the operating system.
    pub fn io(action: impl Into<String>, source: std::io::Error) -> Self {
        Self::Io { action: action.into(), source: Arc::new(source) }
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        Self::Arrow(Arc::new(error))
    }
}
