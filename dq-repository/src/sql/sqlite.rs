//! The store in one SQLite file.

use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::SecondsFormat;
use dq_core::{Error, Result};
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ErrorCode, ToSql, params_from_iter};

use super::database::{Access, Cell, Database, Row, Statement};
use super::store::Store;
use crate::repository::Repository;

/// How long to wait for other writers.
const BUSY_TIMEOUT: Duration = Duration::from_secs(60);
/// Checking every page of a larger file would cost more than the run. Its damage is found when read.
const MAX_VERIFIED_BYTES: u64 = 4 << 20;

/// The repository in the SQLite file at `path`. The file and its folder are made by the first write.
pub fn sqlite(path: &Path) -> Result<impl Repository + use<>> {
    Store::open(Sqlite { path: path.to_owned(), connection: None })
}

struct Sqlite {
    path: PathBuf,
    connection: Option<Connection>,
}

impl Sqlite {
    fn with<T>(&mut self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let outcome = match &self.connection {
            Some(connection) => work(connection),
            // Behind `./`, names such as `:memory:` mean nothing special.
            None => Connection::open(Path::new(".").join(&self.path)).and_then(|connection| {
                connection.busy_timeout(BUSY_TIMEOUT)?;
                connection.pragma_update(None, "foreign_keys", true)?;
                work(self.connection.insert(connection))
            }),
        };
        outcome.map_err(|error| match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase) => self.foreign(),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::Unknown) => {
                self.damaged(&error.to_string())
            }
            _ => self.error(&format!("cannot use the repository: {error}")),
        })
    }

    fn foreign(&self) -> Error {
        self.error("is damaged or is not a dq repository, and was left as it is; name another file")
    }
}

impl Database for Sqlite {
    const DIALECT: [(&str, &str); 4] = [
        ("{identity}", "INTEGER PRIMARY KEY"),
        ("{time}", "TEXT"),
        ("{bytes}", "BLOB"),
        ("{clustered}", "WITHOUT ROWID"),
    ];

    fn begin(&mut self, access: Access) -> Result<bool> {
        match (access, self.path.parent()) {
            (Access::Read, _) if !self.path.exists() => return Ok(false),
            // SQLite takes a file that is shorter than its header for an empty database.
            _ if self.path.metadata().is_ok_and(|file| (1..100).contains(&file.len())) => {
                return Err(self.foreign());
            }
            (Access::Write, Some(folder)) => std::fs::create_dir_all(folder).map_err(|error| {
                Error::io(format!("make the folder of {}", self.path.display()), error)
            })?,
            _ => {}
        }
        self.run(if access == Access::Write { "BEGIN IMMEDIATE" } else { "BEGIN" }).map(|()| true)
    }

    fn run(&mut self, statements: &str) -> Result<()> {
        self.with(|connection| connection.execute_batch(statements))
    }

    fn query(
        &mut self,
        statement: &Statement,
        visit: &mut dyn FnMut(&mut Row) -> Option<()>,
    ) -> Result<()> {
        let is_sound = self.with(|connection| {
            let mut prepared = connection.prepare_cached(&statement.text)?;
            let (width, mut cells) = (prepared.column_count(), Vec::new());
            let mut rows = prepared.query(params_from_iter(&statement.parameters))?;
            while let Some(row) = rows.next()? {
                cells.extend((0..width).map(|column| row.get_ref(column).map_or(Cell::Null, cell)));
                if visit(&mut Row(cells.drain(..))).is_none() {
                    return Ok(false);
                }
            }
            Ok(true)
        })?;
        if is_sound { Ok(()) } else { Err(self.damaged("a row cannot be read")) }
    }

    fn has_tables(&mut self) -> Result<bool> {
        let mut names = Vec::new();
        let tables = Statement::new("SELECT name FROM sqlite_schema WHERE type = 'table'");
        self.query(&tables, &mut |row| row.get::<String>().map(|name| names.push(name)))?;
        match names.iter().any(|name| name == "dq_format") {
            false if !names.is_empty() => Err(self.foreign()),
            has_tables => Ok(has_tables),
        }
    }

    fn verify(&mut self) -> Result<()> {
        if self.path.metadata().is_ok_and(|file| file.len() > MAX_VERIFIED_BYTES) {
            return Ok(());
        }
        let finding: String = self.with(|connection| {
            connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))
        })?;
        if finding == "ok" {
            Ok(())
        } else {
            Err(self.damaged(finding.lines().last().unwrap_or_default()))
        }
    }

    fn error(&self, problem: &str) -> Error {
        Error::input(self.path.display(), problem)
    }
}

fn cell(value: ValueRef) -> Cell {
    match value {
        ValueRef::Null => Cell::Null,
        ValueRef::Integer(integer) => Cell::Integer(integer),
        ValueRef::Real(real) => Cell::Real(real),
        ValueRef::Text(text) => Cell::Text(String::from_utf8_lossy(text).into_owned()),
        ValueRef::Blob(bytes) => Cell::Bytes(bytes.to_vec()),
    }
}

impl ToSql for Cell {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Null => rusqlite::types::Null.to_sql(to),
            Self::Flag(flag) => flag.to_sql(to),
            Self::Integer(integer) => integer.to_sql(to),
            Self::Real(real) => real.to_sql(to),
            Self::Text(text) => text.to_sql(to),
            Self::Bytes(bytes) => bytes.to_sql(to),
            // Of one length, so that the order of the text is that of the times.
            Self::Time(time) => time.to_rfc3339_opts(SecondsFormat::Micros, true).to_sql(to),
        }
    }
}
