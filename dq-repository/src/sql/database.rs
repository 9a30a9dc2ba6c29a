//! What the store needs of a database.

use chrono::{DateTime, Utc};
use dq_core::{Error, Result};

/// Rows in one `INSERT`: enough to save round trips, and within every limit on parameters.
const INSERT_BATCH_ROWS: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    /// One writer at a time.
    Write,
}

pub(super) trait Database: Send {
    /// The placeholders in the tables' definitions, with this database's SQL for each.
    const DIALECT: [(&str, &str); 4];

    /// Starts a transaction, unless it is only to read and there is no database yet.
    fn begin(&mut self, access: Access) -> Result<bool>;

    /// Runs statements that take no parameters.
    fn run(&mut self, statements: &str) -> Result<()>;

    /// Calls `visit` with each row, which gives `None` if it is not as dq writes them.
    fn query(
        &mut self,
        statement: &Statement,
        visit: &mut dyn FnMut(&mut Row) -> Option<()>,
    ) -> Result<()>;

    /// Whether dq's tables are there.
    fn has_tables(&mut self) -> Result<bool>;

    /// Looks for damage, as far as that is quick.
    fn verify(&mut self) -> Result<()> {
        Ok(())
    }

    fn error(&self, problem: &str) -> Error;

    fn damaged(&self, cause: &str) -> Error {
        self.error(&format!("the repository is damaged ({cause}) and was left as it is; restore it from a backup, or name another"))
    }

    fn insert(
        &mut self,
        table: &str,
        columns: &str,
        rows: impl Iterator<Item = Vec<Cell>>,
    ) -> Result<()> {
        let mut rows = rows.peekable();
        while rows.peek().is_some() {
            let some = rows.by_ref().take(INSERT_BATCH_ROWS).collect();
            self.query(&Statement::insert(table, columns, some), &mut |_| None)?;
        }
        Ok(())
    }
}

/// SQL with a `?` for each of its parameters. No value is ever part of the text.
pub(super) struct Statement {
    pub(super) text: String,
    pub(super) parameters: Vec<Cell>,
}

impl Statement {
    pub(super) fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), parameters: Vec::new() }
    }

    pub(super) fn insert(table: &str, columns: &str, rows: Vec<Vec<Cell>>) -> Self {
        let marks: Vec<_> =
            rows.iter().map(|row| format!("({})", vec!["?"; row.len()].join(", "))).collect();
        let text = format!("INSERT INTO {table} ({columns}) VALUES {}", marks.join(", "));
        Self { text, parameters: rows.into_iter().flatten().collect() }
    }

    pub(super) fn push(&mut self, text: &str, parameters: impl IntoIterator<Item = Cell>) {
        self.text += text;
        self.parameters.extend(parameters);
    }

    /// Adds `condition` if there is a value for it.
    pub(super) fn and(&mut self, condition: &str, value: Option<impl Into<Cell>>) {
        value.into_iter().for_each(|value| self.push(&format!(" AND {condition}"), [value.into()]));
    }

    pub(super) fn limit(&mut self, rows: Option<usize>) {
        rows.into_iter().for_each(|rows| self.push(" LIMIT ?", [(rows as u64).into()]));
    }

    /// This as a subquery that follows `start`.
    pub(super) fn within(self, start: &str) -> Self {
        Self { text: format!("{start} ({})", self.text), ..self }
    }
}

#[derive(Debug, Clone, Default)]
pub(super) enum Cell {
    #[default]
    Null,
    Flag(bool),
    Integer(i64),
    Real(f64),
    Text(String),
    Bytes(Vec<u8>),
    Time(DateTime<Utc>),
}

/// The cells of a row, taken from the left.
pub(super) struct Row<'a>(pub(super) std::vec::Drain<'a, Cell>);

impl Row<'_> {
    pub(super) fn next(&mut self) -> Cell {
        self.0.next().unwrap_or_default()
    }

    pub(super) fn get<T: TryFrom<Cell>>(&mut self) -> Option<T> {
        self.next().try_into().ok()
    }
}

macro_rules! cells {
    ($($type:ty: $value:ident => $cell:expr, $($pattern:pat => $read:expr),+;)*) => {$(
        impl From<$type> for Cell {
            fn from($value: $type) -> Self {
                $cell
            }
        }

        impl TryFrom<Cell> for $type {
            type Error = ();

            fn try_from(cell: Cell) -> Result<Self, ()> {
                match cell {
                    $($pattern => $read.ok_or(()),)+
                    _ => Err(()),
                }
            }
        }
    )*};
}

// SQLite has no booleans and no times, so it gives integers and text for them.
cells! {
    bool: flag => Cell::Flag(flag), Cell::Flag(flag) => Some(flag), Cell::Integer(flag) => Some(flag != 0);
    i64: integer => Cell::Integer(integer), Cell::Integer(integer) => Some(integer);
    u64: count => Cell::Integer(count.try_into().unwrap_or(i64::MAX)), Cell::Integer(count) => count.try_into().ok();
    f64: real => if real.is_finite() { Cell::Real(real) } else { Cell::Null }, Cell::Real(real) => Some(real);
    // PostgreSQL's text cannot hold a NUL.
    String: text => Cell::Text(text.replace('\0', "\u{fffd}")), Cell::Text(text) => Some(text);
    Vec<u8>: bytes => Cell::Bytes(bytes), Cell::Bytes(bytes) => Some(bytes);
    DateTime<Utc>: time => Cell::Time(time), Cell::Time(time) => Some(time),
        Cell::Text(text) => DateTime::parse_from_rfc3339(&text).ok().map(|time| time.to_utc());
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
