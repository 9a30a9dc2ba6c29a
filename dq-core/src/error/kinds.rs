use std::sync::Arc;

use arrow::error::ArrowError;

use super::message::Message;
use super::names;
use super::secrets::without_passwords;

/// The result of anything in dq that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a table could not be read or a metric could not be computed.
///
/// Errors are cloned because one broken state fails every metric that shares it.
///
/// A place is shown without any password in it. What an error quotes of the data is in a field of its
/// own, which [`redacted`](Self::redacted) takes out.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A name matches nothing.
    #[error("there is no {kind} named `{}`{advice}", without_passwords(.name))]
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
    #[error("{}: {problem}", without_passwords(.place))]
    Input {
        /// The file, and the line where there is one.
        place: String,
        /// What is wrong and how to fix it.
        problem: String,
    },
    /// The data is at fault, and the message quotes it.
    #[error("{}{}", before_problem(.place.as_deref()), .problem.in_full())]
    #[non_exhaustive]
    Data {
        /// The file and the line, or the server, where that is known.
        place: Option<String>,
        /// What is wrong and how to fix it.
        problem: Message,
    },
    /// A part of the suite cannot be used, for a cause that quotes the data or its column names.
    #[error("{context}, {cause}")]
    #[non_exhaustive]
    Context {
        /// The part, such as "in the `where` of the suite".
        context: String,
        /// Why it cannot be used.
        cause: Box<Error>,
    },
    /// The operating system refused something.
    #[error("cannot {}: {source}", without_passwords(.action))]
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
    #[error("{}: {problem}", without_passwords(.place))]
    Server {
        /// Its address, without any secret.
        place: String,
        /// What went wrong and how to fix it.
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
        Self::Unknown { kind, name: name.to_owned(), advice: names::advice(name, known) }
    }

    /// The content at `place` has a `problem`.
    pub fn input(place: impl ToString, problem: impl ToString) -> Self {
        Self::Input { place: place.to_string(), problem: problem.to_string() }
    }

    /// The server or store at `place` has a `problem`.
    pub fn server(place: impl ToString, problem: impl ToString) -> Self {
        Self::Server { place: place.to_string(), problem: problem.to_string() }
    }

    /// The data has a `problem`, which may quote it.
    pub fn data(problem: Message) -> Self {
        Self::Data { place: None, problem }
    }

    /// As [`input`](Self::input), for a `problem` that may quote the data.
    pub fn data_at(place: impl ToString, problem: Message) -> Self {
        if problem.quotes_data() {
            Self::Data { place: Some(place.to_string()), problem }
        } else {
            Self::input(place, problem.in_full())
        }
    }

    /// Column `name` has a `problem`, which continues the sentence and may quote the data.
    pub fn in_column(name: &str, problem: Message) -> Self {
        if problem.quotes_data() {
            Self::data(Message::from(format!("column `{name}` ")) + problem)
        } else {
            Self::Column { column: name.to_owned(), problem: problem.in_full() }
        }
    }

    /// The server at `place` refused a statement, in `words` that may quote the data, as a failed
    /// cast does. `code` is the server's own name for the error.
    pub fn of_statement(place: impl ToString, words: &str, code: impl std::fmt::Display) -> Self {
        let placeholder =
            format!("the server gave the error {code}; allow examples to see its text");
        Self::data_at(place, Message::data(words, placeholder))
    }

    /// This error as the reason why a part of the suite, which `context` names, cannot be used.
    pub fn within(self, context: String) -> Self {
        if self.message().quotes_data() {
            Self::Context { context, cause: Box::new(self) }
        } else {
            Self::Invalid(format!("{context}, {self}"))
        }
    }

    /// The same error with nothing of the data in it, for readers who were not given the data.
    pub fn redacted(&self) -> Self {
        match self {
            Self::Data { place, problem } => {
                Self::Data { place: place.clone(), problem: problem.redacted().into() }
            }
            Self::Context { context, cause } => {
                Self::Context { context: context.clone(), cause: Box::new(cause.redacted()) }
            }
            // Where a file has no header, the names of its columns are its first row.
            Self::Unknown { kind: kind @ "column", name, advice } => {
                let table = advice.split_once(';').map_or(advice.as_str(), |(table, _)| table);
                Self::Unknown { kind, name: name.clone(), advice: table.to_owned() }
            }
            // These are another library's messages, so any part of them may be a cell.
            Self::Evaluation(_) | Self::Arrow(_) => Self::Evaluation(
                "it could not be evaluated on some value; allow examples to see which".into(),
            ),
            other => other.clone(),
        }
    }

    /// This error, [redacted](Self::redacted) unless cells may be quoted.
    pub fn redacted_unless(self, quote_cells: bool) -> Self {
        if quote_cells { self } else { self.redacted() }
    }

    /// Its text, to become part of a longer message that can still be redacted.
    pub fn message(&self) -> Message {
        let (text, redacted) = (self.to_string(), self.redacted().to_string());
        if text == redacted { text.into() } else { Message::data(text, redacted) }
    }

    /// `action` was refused by the operating system.
    pub fn io(action: impl Into<String>, source: std::io::Error) -> Self {
        Self::Io { action: action.into(), source: Arc::new(source) }
    }
}

fn before_problem(place: Option<&str>) -> String {
    place.map(|place| format!("{}: ", without_passwords(place))).unwrap_or_default()
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        Self::Arrow(Arc::new(error))
    }
}
