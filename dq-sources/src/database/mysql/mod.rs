//! MySQL and MariaDB, through prepared statements in a read-only snapshot.

mod error;
mod login;
mod quote;
mod results;
mod session;
mod types;

use std::sync::Arc;

use dq_connect::Address;
use dq_core::Result;
use mysql::prelude::Queryable;

use self::quote::{literal, quoted};
use self::results::Results;
use self::session::Session;
use super::driver::{Driver, OpenedTable, SelectedColumn, Stream};
use super::target::{Relation, Target};

const RELATIONS: &str = "SELECT table_schema, table_name, table_schema <=> DATABASE(), table_type LIKE '%VIEW' \
    FROM information_schema.tables WHERE table_schema = DATABASE() OR LOCATE(LOWER(table_schema), LOWER(?)) IN (1, 2)";

/// Whether a view or a query may have ambiguous `TIMESTAMP`s. MySQL, unlike MariaDB, passes them
/// through in local time, where the hour in which clocks go back occurs twice.
const HAS_AMBIGUOUS_TIMES: &str = "SELECT VERSION() NOT LIKE '%MariaDB%' AND LEFT(@@time_zone, 1) NOT IN ('+', '-') \
    AND IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone) NOT LIKE '%UTC'";

struct MysqlDriver {
    /// What follows `FROM`.
    rows: String,
    results: Results,
}

pub(super) fn open(address: &Address, target: &Target) -> Result<OpenedTable> {
    let mut session = Session::begin(address)?;
    // An index, or a plan that depends on the columns in use, would change the order of the rows.
    let computed_whole =
        |sql: &str| format!("(SELECT * FROM (\n{sql}\n) dq_query LIMIT {}) dq_rows", u64::MAX);
    let (rows, subject, is_computed) = match target {
        Target::Query(query) => {
            let parameters = |sql: &str| match session.attempt(|connection| connection.prep(sql))? {
                statement if statement.num_columns() == 0 => {
                    Err(address.error("`query` must be a SELECT; dq only reads"))
                }
                statement => Ok(statement.num_params().into()),
            };
            let sql = query.sql(|_| "?".into(), literal, parameters)?;
            (computed_whole(&sql), sql, true)
        }
        Target::Table(wanted) => {
            let known: Vec<(String, String, bool, bool)> =
                session.attempt(|connection| connection.exec(RELATIONS, (wanted,)))?;
            let relations = known.iter().cloned().map(|(schema, name, is_in_search_path, _)| {
                Relation { schema, name, is_in_search_path }
            });
            let table = Relation::find(wanted, relations.collect(), address)?;
            let is_view = known.iter().any(|(schema, name, _, is_view)| {
                *is_view && (schema, name) == (&table.schema, &table.name)
            });
            let name = format!("{}.{}", quoted(&table.schema), quoted(&table.name));
            (
                if is_view {
                    computed_whole(&format!("SELECT * FROM {name}"))
                } else {
                    format!("{name} USE INDEX ()")
                },
                table.full_name(),
                is_view,
            )
        }
    };
    let described =
        session.attempt(|connection| connection.prep(format!("SELECT * FROM {rows}")))?;
    let has_ambiguous_times = is_computed
        && session.attempt(|connection| connection.query_first(HAS_AMBIGUOUS_TIMES))? == Some(true);
    // Looking at the catalogue may have started the snapshot before the tables were locked.
    session.start_transaction()?;
    let columns = described
        .columns()
        .iter()
        .map(|column| types::selected(column, quoted(&column.name_str()), has_ambiguous_times))
        .collect();
    let driver = MysqlDriver { rows, results: Results::new(session) };
    Ok(OpenedTable { driver: Arc::new(driver), columns, subject })
}

impl Driver for MysqlDriver {
    fn parts(&self) -> usize {
        1
    }

    fn read(&self, _part: usize, columns: Vec<SelectedColumn>) -> Result<Stream<'_>> {
        let list: Vec<_> = columns.iter().map(|column| column.expression.as_str()).collect();
        let sql = format!(
            "SELECT {} FROM {}",
            if list.is_empty() { "1".into() } else { list.join(", ") },
            self.rows
        );
        self.results.fetch(sql, columns)
    }

    fn settle(&self, columns: &[SelectedColumn]) -> Result<Vec<SelectedColumn>> {
        let mut columns = columns.to_vec();
        let provisional: Vec<_> =
            columns.iter_mut().filter(|column| column.is_provisional).collect();
        let tests: Vec<_> = provisional
            .iter()
            .map(|column| format!("MAX({})", types::counterexample(column)))
            .collect();
        let found: Option<mysql::Row> = self.results.run(|connection| {
            connection.exec_first(format!("SELECT {} FROM {}", tests.join(", "), self.rows), ())
        })?;
        for (index, column) in provisional.into_iter().enumerate() {
            types::settle(
                column,
                found.as_ref().and_then(|row| row.get_opt(index)?.ok()) == Some(true),
            );
        }
        Ok(columns)
    }

    fn substitutes_note(&self) -> &'static str {
        "holds zero dates such as 0000-00-00, which are read as null"
    }
}
