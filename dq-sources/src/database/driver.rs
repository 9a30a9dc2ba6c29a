//! What each database must provide.

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{DataType, Field};
use dq_core::Result;
use dq_core::schema::UNREADABLE;

/// A column's Arrow type, and the SQL that selects it.
#[derive(Clone)]
pub(super) struct SelectedColumn {
    pub(super) field: Field,
    /// The expression that selects it, in the server's SQL.
    pub(super) expression: String,
    /// Whether the type is a guess that a later value may not fit.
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

    /// Marks it as a column whose values can be shown, but not checked.
    pub(super) fn unreadable(self, problem: &str) -> Self {
        self.unchecked(format!("{problem}; cast it in a `query`"))
    }

    /// As [`unreadable`](Self::unreadable), for a `problem` that already says how to fix it.
    pub(super) fn unchecked(mut self, problem: String) -> Self {
        self.field = self.field.with_metadata([(UNREADABLE.to_owned(), problem)]);
        self
    }
}

/// Consecutive rows.
pub(super) struct FetchedBatch {
    pub(super) count: usize,
    pub(super) arrays: Vec<ArrayRef>,
    /// For each array, whether an infinite or zero date was replaced by a substitute.
    pub(super) has_substitutes: Vec<bool>,
}

pub(super) type Stream<'a> = Box<dyn Iterator<Item = Result<FetchedBatch>> + 'a>;

/// A database's reader of one table or query, in one snapshot.
pub(super) trait Driver: Send + Sync {
    fn parts(&self) -> usize;

    /// Reads one part. The rows must come in the same order whichever `columns` are asked for. A
    /// value that does not fit a provisional type gives
    /// [`Error::Provisional`](dq_core::Error::Provisional).
    fn read(&self, part: usize, columns: Vec<SelectedColumn>) -> Result<Stream<'_>>;

    /// Returns `columns` with each provisional type checked against all the rows.
    fn settle(&self, columns: &[SelectedColumn]) -> Result<Vec<SelectedColumn>>;

    /// What to say, after its name, about a column in which values were substituted.
    fn substitutes_note(&self) -> &'static str;

    /// What a user should know about the rows as a whole.
    fn note(&self) -> Option<String> {
        None
    }
}

/// A table or a query that a driver has opened.
pub(super) struct OpenedTable {
    pub(super) driver: Arc<dyn Driver>,
    pub(super) columns: Vec<SelectedColumn>,
    /// The table's full name, or the query with its variables filled in.
    pub(super) subject: String,
}
