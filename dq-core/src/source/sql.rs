use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::Schema;

use super::{ColumnRef, Environment, PruningStatistics, Source};
use crate::error::{Error, Result};
use crate::value::Value;

/// A test of single rows: true, false or null.
///
/// The outcome depends on nothing but the row's own values, so a scan may evaluate it on a
/// dictionary and look the rows up.
pub trait Predicate: Send + Sync {
    /// The columns that it reads.
    fn columns(&self) -> &[ColumnRef];

    /// One outcome for each of `rows` rows. `columns` are in the order of [`Self::columns`].
    fn evaluate(&self, columns: &[ArrayRef], rows: usize) -> Result<BooleanArray>;

    /// Whether the run's time is part of it, as with `now()`.
    fn reads_clock(&self) -> bool {
        false
    }
}

/// A planned query that gives one value.
pub trait Query: Send + Sync {
    /// Reads the tables and gives the value.
    fn run(&self) -> Result<Value>;
}

/// A planned query that gives rows.
pub trait RowsQuery: Send + Sync {
    /// Reads the tables and counts the rows of the result, without keeping them.
    fn count(&self) -> Result<u64>;

    /// Reads the tables for the first `rows` of the result, each with the names of its columns.
    fn first(&self, rows: usize) -> Result<Vec<Vec<(String, Value)>>>;
}

/// Compiles SQL. `dq-sql` has the implementation; everything else works without one.
pub trait SqlEngine: Send + Sync {
    /// Checks that `sql` is one well-formed expression, without looking at any table.
    fn check_predicate(&self, sql: &str, environment: &Environment) -> Result<()>;

    /// Checks that `sql` is one well-formed query, without looking at any table.
    fn check_query(&self, sql: &str, environment: &Environment) -> Result<()>;

    /// Compiles a boolean expression over the columns of `schema`.
    fn predicate(
        &self,
        sql: &str,
        schema: &Schema,
        environment: &Environment,
    ) -> Result<Arc<dyn Predicate>>;

    /// The parts of a table that may hold a row for which `sql` is true. A term that cannot be
    /// judged by the `statistics`, or that names a column which `schema` lacks, rules nothing out.
    #[doc(alias = "prune", alias = "predicate pushdown")]
    fn may_match(
        &self,
        _sql: &str,
        _schema: &Schema,
        statistics: &PruningStatistics,
        _environment: &Environment,
    ) -> BooleanBuffer {
        BooleanBuffer::new_set(statistics.parts)
    }

    /// Plans a query that can read `tables`, by name, and do nothing else.
    /// It may hold `memory_limit` bytes before it spills.
    fn query(
        &self,
        sql: &str,
        tables: &[(String, Arc<dyn Source>)],
        environment: &Environment,
        memory_limit: Option<usize>,
    ) -> Result<Box<dyn Query>>;

    /// As [`query`](Self::query), for a result of any shape. By default it is refused.
    fn rows_query(
        &self,
        _sql: &str,
        _tables: &[(String, Arc<dyn Source>)],
        _environment: &Environment,
        _memory_limit: Option<usize>,
    ) -> Result<Box<dyn RowsQuery>> {
        Err(Error::Sql("this SQL engine runs only queries of one value".into()))
    }
}
