//! What each database must provide.

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{DataType, Field};
use dq_core::schema::UNREADABLE;
use dq_core::{Result, Source};

/// How a column is fetched.
#[derive(Clone)]
pub(super) struct SelectedColumn {
    pub(super) field: Field,
    /// In the server's SQL.
    pub(super) expression: String,
    /// Whether a value may yet disprove the type.
    pub(super) is_provisional: bool,
    /// What a user should know about the type.
    pub(super) note: Option<String>,
}

impl SelectedColumn {
    pub(super) fn new(name: &str, data_type: DataType, expression: String) -> Self {
        Self {
            field: Field::new(name, data_type, true),
            expression,
            is_provisional: false,
            note: None,
        }
    }

    /// Its values can be shown, but not checked.
    pub(super) fn unreadable(self, problem: &str) -> Self {
        self.unchecked(format!("{problem}; cast it in a `query`"))
    }

    /// Likewise, with a `problem` that brings its own remedy.
    pub(super) fn unchecked(mut self, problem: String) -> Self {
        self.field = self.field.with_metadata([(UNREADABLE.to_owned(), problem)]);
        self
    }
}

/// Consecutive rows.
pub(super) struct FetchedBatch {
    pub(super) count: usize,
    pub(super) arrays: Vec<ArrayRef>,
    /// For each array, whether a date that no calendar has was replaced.
    pub(super) has_substitutes: Vec<bool>,
}

pub(super) type Stream<'a> = Box<dyn Iterator<Item = Result<FetchedBatch>> + 'a>;

/// One snapshot of one table or query.
pub(super) trait Driver: Send + Sync {
    fn parts(&self) -> usize;

    /// The rows come in the same order whichever `columns` are asked for. A value that disproves a
    /// guess gives [`Error::Provisional`](dq_core::Error::Provisional).
    fn read(&self, part: usize, columns: Vec<SelectedColumn>) -> Result<Stream<'_>>;

    /// `columns` with each guess checked against all the rows.
    fn settle(&self, columns: &[SelectedColumn]) -> Result<Vec<SelectedColumn>>;

    /// The end of a note on a column that had stand-ins.
    fn substitutes_note(&self) -> &'static str;

    /// What a user should know about the rows as a whole.
    fn note(&self) -> Option<String> {
        None
    }
}

/// What a driver found.
pub(super) struct OpenedTable {
    pub(super) driver: Arc<dyn Driver>,
    pub(super) columns: Vec<SelectedColumn>,
    /// The table's full name, or the query with its variables filled in.
    pub(super) subject: String,
}
