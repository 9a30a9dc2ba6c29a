use std::ops::Range;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;

use super::Zone;
use crate::array::Column;
use crate::error::Result;

/// The rows that a source should aim for in a batch: enough to spread the cost of a call, and few
/// enough for a batch's columns to stay in the processor's cache.
pub const BATCH_ROWS: usize = 16_384;

/// The batches of one part, in order.
pub type Batches<'a> = Box<dyn Iterator<Item = Result<Batch>> + 'a>;

/// A table that can be read in independent parts, any number of times.
pub trait Source: Send + Sync {
    /// The columns, in their [canonical types](crate::schema::canonical_type).
    fn schema(&self) -> SchemaRef;

    /// The number of parts. It must not depend on the number of threads, so that results do not.
    fn parts(&self) -> usize;

    /// Reads one part. The same part always gives the same rows, in the same order.
    fn read(&self, part: usize, request: &Request) -> Result<Batches<'_>>;

    /// How many sets of columns are worth reading separately from one part: 1 for a row format.
    fn column_sets(&self) -> usize {
        1
    }

    /// The number of rows, if it is known exactly without reading them.
    fn row_count(&self) -> Option<u64> {
        None
    }

    /// The number of nulls in a column, if it is known exactly without reading it.
    fn null_count(&self, _column: usize) -> Option<u64> {
        None
    }

    /// What is known of a column in each part without reading it.
    #[doc(hidden)]
    fn zone(&self, _column: usize) -> Option<Zone> {
        None
    }

    /// Whether values are stored as text, and so have a [`Form::Written`].
    fn is_text(&self) -> bool {
        false
    }

    /// Whether [`Batch::positions`] are lines of a file, and not numbers of rows.
    fn rows_are_lines(&self) -> bool {
        false
    }

    /// Whether the schema rests on a sample, so that a read may end in
    /// [`Error::Provisional`](crate::Error::Provisional).
    fn is_provisional(&self) -> bool {
        false
    }

    /// The same table with nothing guessed from a sample, or `None` if this one guesses nothing.
    fn settled(&self) -> Result<Option<Arc<dyn Source>>> {
        Ok(None)
    }

    /// The name of the file that holds a part.
    fn file(&self, _part: usize) -> Option<&str> {
        None
    }

    /// Each file's name and its own schema, which may lack columns of the table.
    fn file_schemas(&self) -> Vec<(String, SchemaRef)> {
        vec![("the table".to_owned(), self.schema())]
    }

    /// What the table is made of, in the order of its parts. Empty if its rows have no address.
    fn inputs(&self) -> Result<Vec<TableInput>> {
        Ok(Vec::new())
    }

    /// What a user should know about the reading so far, such as rows that were skipped.
    fn notes(&self) -> Vec<String> {
        Vec::new()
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
