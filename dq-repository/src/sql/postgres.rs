//! The store in a PostgreSQL database, in the first schema of the search path.
//!
//! Nothing outlasts a transaction, neither a lock, a setting nor a prepared statement, since a pooler
//! such as PgBouncer may give the next one to another session.

use bytes::BytesMut;
use dq_connect::{Address, Postgres};
use dq_core::{Error, Result};
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};

use super::database::{Access, Cell, Database, Row, Statement};
use super::store::Store;
use crate::repository::Repository;

type BoxedError = Box<dyn std::error::Error + Sync + Send>;

/// Writers take turns by an advisory lock, whose number spells `dq`. One that stalls is cut off.
const BEGIN_WRITE: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '60s';
    SELECT pg_advisory_xact_lock(25713)";
const BEGIN_READ: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";

/// The repository at an address such as `postgres://user@host/database`. Its tables are made by the
/// first write.
pub fn postgres(address: &str) -> Result<impl Repository + use<>> {
    Store::open(Server::connect(Address::parse(address)?)?)
}

struct Server {
    address: Address,
    session: Postgres,
}

impl Server {
    fn connect(address: Address) -> Result<Self> {
        Ok(Self { session: Postgres::connect(&address)?, address })
    }
}

impl Database for Server {
    const DIALECT: [(&str, &str); 4] = [
        ("{identity}", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"),
        ("{time}", "TIMESTAMPTZ"),
        ("{bytes}", "BYTEA"),
        ("{clustered}", ""),
    ];

    fn begin(&mut self, access: Access) -> Result<bool> {
        let begin = if access == Access::Write { BEGIN_WRITE } else { BEGIN_READ };
        // A server may close a session that sat idle through a long scan.
        if self.run(begin).is_err() {
            *self = Self::connect(self.address.clone())?;
            self.run(begin)?;
        }
        Ok(true)
    }

    fn run(&mut self, statements: &str) -> Result<()> {
        self.session.run(statements)
    }

    fn query(
        &mut self,
        statement: &Statement,
        visit: &mut dyn FnMut(&mut Row) -> Option<()>,
    ) -> Result<()> {
        let (session, client) = (&self.session, self.session.client());
        let numbered = statement.text.split('?').enumerate().map(|(number, text)| match number {
            0 => text.to_owned(),
            _ => format!("${number}{text}"),
        });
        let sql: String = numbered.collect();
        let parameters: Vec<_> =
            statement.parameters.iter().map(|cell| (cell as _, type_of(cell))).collect();
        let mut cells = Vec::new();
        for row in session.wait(client.query_typed(&sql, &parameters))? {
            cells.extend((0..row.len()).map(|column| row.try_get(column).unwrap_or(Cell::Null)));
            visit(&mut Row(cells.drain(..))).ok_or_else(|| self.damaged("a row cannot be read"))?;
        }
        Ok(())
    }

    fn has_tables(&mut self) -> Result<bool> {
        // Unlike `to_regclass`, a query sees tables that were made while this waited for the lock.
        let sql = "SELECT true FROM pg_tables WHERE tablename = 'dq_format' AND schemaname = current_schema()";
        let mut found = false;
        self.query(&Statement::new(sql), &mut |row| row.get().map(|flag| found = flag))?;
        Ok(found)
    }

    fn error(&self, problem: &str) -> Error {
        self.address.error(problem)
    }
}

fn type_of(cell: &Cell) -> Type {
    match cell {
        Cell::Null => Type::UNKNOWN,
        Cell::Flag(_) => Type::BOOL,
        Cell::Integer(_) => Type::INT8,
        Cell::Real(_) => Type::FLOAT8,
        Cell::Text(_) => Type::TEXT,
        Cell::Bytes(_) => Type::BYTEA,
        Cell::Time(_) => Type::TIMESTAMPTZ,
    }
}

impl ToSql for Cell {
    fn to_sql(&self, wanted: &Type, to: &mut BytesMut) -> Result<IsNull, BoxedError> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Flag(flag) => flag.to_sql_checked(wanted, to),
            Self::Integer(integer) => integer.to_sql_checked(wanted, to),
            Self::Real(real) => real.to_sql_checked(wanted, to),
            Self::Text(text) => text.to_sql_checked(wanted, to),
            Self::Bytes(bytes) => bytes.to_sql_checked(wanted, to),
            Self::Time(time) => time.to_sql_checked(wanted, to),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl FromSql<'_> for Cell {
    fn from_sql(stored: &Type, raw: &[u8]) -> Result<Self, BoxedError> {
        Ok(match *stored {
            Type::BOOL => Self::Flag(FromSql::from_sql(stored, raw)?),
            Type::INT8 => Self::Integer(FromSql::from_sql(stored, raw)?),
            Type::FLOAT8 => Self::Real(FromSql::from_sql(stored, raw)?),
            Type::BYTEA => Self::Bytes(FromSql::from_sql(stored, raw)?),
            Type::TIMESTAMPTZ => Self::Time(FromSql::from_sql(stored, raw)?),
            _ => Self::Text(FromSql::from_sql(stored, raw)?),
        })
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}
