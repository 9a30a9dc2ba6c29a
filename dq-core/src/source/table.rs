use std::ops::Range;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;

use super::ColumnStatistics;
use crate::array::Column;
use crate::error::Result;

/// The rows that a source should aim for in a batch: enough to spread the cost of a call, and few
/// enough for a batch's columns to stay in the processor's cache.
pub const BATCH_ROWS: usize = 16_384;

/// The batches of one part, in order.
pub type Batches<'a> = Box<dyn Iterator<Item = Result<Batch>> + 'a>;

/// A table that can be read in independent parts, any number of times.
///
/// A source that wraps another, part for part, names it in [`wrapped`](Self::wrapped). Every method
/// that describes how the table is stored then forwards to it. The methods that describe rows and
/// values do not, since a wrapper may filter or convert those: they answer "unknown" unless the
/// wrapper knows better.
pub trait Source: Send + Sync {
    /// The columns, in their [canonical types](crate::schema::canonical_type).
    fn schema(&self) -> SchemaRef;

    /// The number of parts. It must not depend on the number of threads, so that results do not.
    fn parts(&self) -> usize;

    /// Reads one part. The same part always gives the same rows, in the same order.
    fn read(&self, part: usize, request: &Request) -> Result<Batches<'_>>;

    /// The source that this one is a view of, and whose parts it has.
    fn wrapped(&self) -> Option<&dyn Source> {
        None
    }

    // Rows and values: never forwarded by default.

    /// The number of rows, if it is known exactly without reading them.
    fn row_count(&self) -> Option<u64> {
        None
    }

    /// The number of nulls in a column, if it is known exactly without reading it.
    fn null_count(&self, _column: usize) -> Option<u64> {
        None
    }

    /// What is known of a column in each part without reading it, so that a filter can prune parts.
    fn column_statistics(&self, _column: usize) -> Option<ColumnStatistics> {
        None
    }

    /// The same table with nothing guessed from a sample, or `None` if this one guesses nothing.
    /// A wrapper must wrap the result again.
    #[doc(alias = "infer schema")]
    fn settled(&self) -> Result<Option<Arc<dyn Source>>> {
        Ok(None)
    }

    // Storage: always forwarded by default.

    /// How many sets of columns are worth reading separately from one part: 1 for a row format.
    fn column_sets(&self) -> usize {
        self.wrapped().map_or(1, Source::column_sets)
    }

    /// Whether values are stored as text, and so have a [`Form::Written`].
    fn is_text(&self) -> bool {
        self.wrapped().is_some_and(Source::is_text)
    }

    /// Whether [`Batch::positions`] are lines of a file, and not numbers of rows.
    fn rows_are_lines(&self) -> bool {
        self.wrapped().is_some_and(Source::rows_are_lines)
    }

    /// Whether the schema rests on a sample, so that a read may end in
    /// [`Error::Provisional`](crate::Error::Provisional).
    fn is_provisional(&self) -> bool {
        self.wrapped().is_some_and(Source::is_provisional)
    }

    /// The name of the file that holds a part.
    fn file(&self, part: usize) -> Option<&str> {
        self.wrapped()?.file(part)
    }

    /// Each file's name and its own schema, which may lack columns of the table.
    fn file_schemas(&self) -> Vec<(String, SchemaRef)> {
        match self.wrapped() {
            Some(wrapped) => wrapped.file_schemas(),
            None => vec![("the table".to_owned(), self.schema())],
        }
    }

    /// What the table is made of, in the order of its parts. Empty if its rows have no address.
    fn inputs(&self) -> Result<Vec<TableInput>> {
        self.wrapped().map_or(Ok(Vec::new()), Source::inputs)
    }

    /// What a user should know about the reading so far, such as rows that were skipped.
    fn notes(&self) -> Vec<String> {
        self.wrapped().map_or(Vec::new(), Source::notes)
    }
}

/// A file, or a table in a database, that some parts of a [`Source`] come from.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TableInput {
    /// As the user would write it.
    pub name: String,
    /// The same however the user wrote it, and without any secret.
    pub location: String,
    /// The source's parts that it holds.
    pub parts: Range<usize>,
    /// Its size, if it has one.
    pub bytes: u64,
    /// A hash of enough of its content to recognise a copy.
    pub digest: Option<u64>,
    /// Changes whenever its content, or the way that it is read, may have. Without one, nothing
    /// that was learnt of it is used again.
    pub version: Option<String>,
}

impl TableInput {
    /// An input of which only the address is known.
    pub fn new(name: String, location: String, parts: Range<usize>) -> Self {
        Self { name, location, parts, ..Self::default() }
    }
}

/// The form in which a column is wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Form {
    /// In the schema's type.
    Typed,
    /// The text of each field, with null where the typed column has it. Text sources only.
    Written,
    /// The text of each field, null words included. Text sources only.
    Verbatim,
    /// As [`Typed`](Self::Typed), but left alone by any view that moves times into a zone.
    Stored,
}

/// What to read from a part.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
#[doc(alias = "projection")]
pub struct Request {
    /// Positions in the schema, each with the form wanted.
    pub columns: Vec<(usize, Form)>,
    /// Whether [`Batch::positions`] must be filled in, as [`Batch::numbered_from`] does.
    pub positions: bool,
    /// Whether rows with nulls may come after the part's other rows. A source that passes the
    /// request on, and tells rows by their places, must unset it.
    pub nulls_may_trail: bool,
}

impl Request {
    /// Asks for `columns` and no positions.
    pub fn new(columns: Vec<(usize, Form)>) -> Self {
        Self { columns, ..Self::default() }
    }

    /// Also asks for each row's position.
    pub fn with_positions(self) -> Self {
        Self { positions: true, ..self }
    }
}

/// Consecutive rows of one part.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Batch {
    /// The number of rows.
    pub rows: usize,
    /// The columns, in the order of the request.
    pub columns: Vec<Column>,
    /// When asked for, each row's number in its file, from 1; in a text file, its line.
    pub positions: Vec<u64>,
    /// Rows among these that could not be read, where the source was told to quarantine such rows.
    pub rejected: Vec<Rejected>,
}

impl Batch {
    /// A batch with no positions and nothing rejected.
    pub fn new(columns: Vec<Column>, rows: usize) -> Self {
        Self { rows, columns, ..Self::default() }
    }

    /// Numbers the rows consecutively, if `request` asks for positions.
    pub fn numbered_from(mut self, first: u64, request: &Request) -> Self {
        if request.positions {
            self.positions = (first..first + self.rows as u64).collect();
        }
        self
    }
}

/// A row of a text file that is not part of the table.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "malformed", alias = "quarantined")]
pub struct Rejected {
    /// Its line, if positions were asked for.
    pub position: u64,
    /// Its fields as written, one for each column of the table.
    pub fields: Vec<Option<String>>,
    /// What is wrong with it.
    pub reason: String,
}

impl Rejected {
    /// The row at `position`, quarantined for `reason`.
    pub fn new(position: u64, fields: Vec<Option<String>>, reason: String) -> Self {
        Self { position, fields, reason }
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::Int64Array;
    use arrow::datatypes::Schema;

    use super::*;

    /// Gives every method an answer that is not its default.
    struct Stored;

    // A method that is added to the trait must be added here, and so to the tests below.
    #[deny(clippy::missing_trait_methods)]
    impl Source for Stored {
        fn schema(&self) -> SchemaRef {
            Arc::new(Schema::empty())
        }
        fn parts(&self) -> usize {
            1
        }
        fn read(&self, _: usize, _: &Request) -> Result<Batches<'_>> {
            Ok(Box::new(std::iter::empty()))
        }
        fn wrapped(&self) -> Option<&dyn Source> {
            None
        }
        fn row_count(&self) -> Option<u64> {
            Some(5)
        }
        fn null_count(&self, _: usize) -> Option<u64> {
            Some(2)
        }
        fn column_statistics(&self, _: usize) -> Option<ColumnStatistics> {
            Some(ColumnStatistics::Constant(Arc::new(Int64Array::from(vec![1]))))
        }
        fn settled(&self) -> Result<Option<Arc<dyn Source>>> {
            Ok(Some(Arc::new(Self)))
        }
        fn column_sets(&self) -> usize {
            3
        }
        fn is_text(&self) -> bool {
            true
        }
        fn rows_are_lines(&self) -> bool {
            true
        }
        fn is_provisional(&self) -> bool {
            true
        }
        fn file(&self, _: usize) -> Option<&str> {
            Some("a.csv")
        }
        fn file_schemas(&self) -> Vec<(String, SchemaRef)> {
            vec![("a.csv".into(), self.schema())]
        }
        fn inputs(&self) -> Result<Vec<TableInput>> {
            Ok(vec![TableInput::new("a.csv".into(), "/a.csv".into(), 0..1)])
        }
        fn notes(&self) -> Vec<String> {
            vec!["a note".into()]
        }
    }

    /// Implements no more than a wrapper must.
    struct View(Stored);

    impl Source for View {
        fn schema(&self) -> SchemaRef {
            self.0.schema()
        }
        fn parts(&self) -> usize {
            self.0.parts()
        }
        fn read(&self, part: usize, request: &Request) -> Result<Batches<'_>> {
            self.0.read(part, request)
        }
        fn wrapped(&self) -> Option<&dyn Source> {
            Some(&self.0)
        }
    }

    #[test]
    fn a_wrapper_forwards_how_the_table_is_stored() {
        let view = View(Stored);
        assert_eq!((view.column_sets(), view.file(0)), (3, Some("a.csv")));
        assert!(view.is_text() && view.rows_are_lines() && view.is_provisional());
        assert_eq!(view.file_schemas(), Stored.file_schemas());
        assert_eq!(view.inputs().unwrap(), Stored.inputs().unwrap());
        assert_eq!(view.notes(), ["a note"]);
    }

    #[test]
    fn a_wrapper_claims_nothing_about_rows_that_it_may_have_changed() {
        let view = View(Stored);
        assert_eq!((view.row_count(), view.null_count(0)), (None, None));
        assert!(view.column_statistics(0).is_none() && view.settled().unwrap().is_none());
    }
}
