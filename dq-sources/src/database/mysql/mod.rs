//! MySQL and MariaDB, through prepared statements in a read-only snapshot.

mod session;
mod types;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;

use dq_connect::Address;
use dq_core::{Error, Result};
use mysql::prelude::Queryable;

use self::session::Session;
use super::builder::{Builders, misfit};
use super::target::{Relation, Target};
use super::{Driver, Fetched, Opened, Rows, Stream};

const RELATIONS: &str = "SELECT table_schema, table_name, table_schema <=> DATABASE(), table_type LIKE '%VIEW' \
    FROM information_schema.tables WHERE table_schema = DATABASE() OR LOCATE(LOWER(table_schema), LOWER(?)) IN (1, 2)";

struct Snapshot {
    address: Address,
    /// What follows `FROM`.
    rows: String,
    /// Each gives its session back once the server has sent the last of an earlier answer. Sessions
    /// cannot share a snapshot, so another is opened only if two answers are read at once.
    finishing: Mutex<Vec<JoinHandle<Option<Session>>>>,
    first: Mutex<Option<Session>>,
}

fn quoted(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// A backslash means what the server's `sql_mode` says, so it is not written as one.
fn literal(text: &str) -> String {
    let hex = || {
        format!(
            "_utf8mb4 X'{}'",
            text.bytes().map(|byte| format!("{byte:02x}")).collect::<String>()
        )
    };
    if text.contains('\\') { hex() } else { format!("'{}'", text.replace('\'', "''")) }
}

pub(crate) fn open(address: &Address, target: &Target) -> Result<Opened> {
    let mut session = Session::begin(address)?;
    // An index, or a plan that depends on the columns in use, would change the order of the rows.
    let computed_whole =
        |sql: &str| format!("(SELECT * FROM (\n{sql}\n) dq_query LIMIT {}) dq_rows", u64::MAX);
    let (rows, subject) = match target {
        Target::Query(query) => {
            let parameters = |sql: &str| match session.attempt(|connection| connection.prep(sql))? {
                statement if statement.num_columns() == 0 => {
                    Err(address.error("`query` must be a SELECT; dq only reads"))
                }
                statement => Ok(statement.num_params().into()),
            };
            let sql = query.sql(|_| "?".into(), literal, parameters)?;
            (computed_whole(&sql), sql)
        }
        Target::Table(wanted) => {
            let known: Vec<(String, String, bool, bool)> =
                session.attempt(|connection| connection.exec(RELATIONS, (wanted,)))?;
            let relations = known.iter().cloned().map(|(schema, name, is_at_hand, _)| Relation {
                schema,
                name,
                is_at_hand,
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
            )
        }
    };
    let described =
        session.attempt(|connection| connection.prep(format!("SELECT * FROM {rows}")))?;
    let columns = described
        .columns()
        .iter()
        .map(|column| types::fetched(column, quoted(&column.name_str())))
        .collect();
    let snapshot = Snapshot {
        address: address.clone(),
        rows,
        finishing: Mutex::default(),
        first: Some(session).into(),
    };
    Ok(Opened { driver: Arc::new(snapshot), columns, subject })
}

impl Snapshot {
    fn session(&self) -> Result<Session> {
        let finishing = || self.finishing.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let first = self.first.lock().unwrap_or_else(PoisonError::into_inner).take();
        first
            .or_else(|| finishing()?.join().ok()?)
            .map_or_else(|| Session::begin(&self.address), Ok)
    }
}

impl Driver for Snapshot {
    fn parts(&self) -> usize {
        1
    }

    fn read(&self, _part: usize, columns: Vec<Fetched>) -> Result<Stream<'_>> {
        let list: Vec<_> = columns.iter().map(|column| column.expression.as_str()).collect();
        let sql = format!(
            "SELECT {} FROM {}",
            if list.is_empty() { "1".into() } else { list.join(", ") },
            self.rows
        );
        let (mut session, (sender, batches), is_whole) =
            (self.session()?, sync_channel(2), Arc::new(AtomicBool::new(false)));
        let has_sent_all = is_whole.clone();
        let fetcher = std::thread::Builder::new().spawn(move || {
            let outcome = fetch(&mut session, &sql, &columns, &sender);
            has_sent_all.store(outcome.is_ok(), Relaxed);
            let is_usable = !matches!(outcome, Err(Error::Server { .. }));
            _ = outcome.map_err(|error| sender.send(Err(error)));
            is_usable.then_some(session)
        });
        let fetcher = Some(fetcher.map_err(|error| Error::io("start a thread", error))?);
        Ok(Box::new(Answer { batches, is_whole, fetcher, snapshot: self }))
    }

    fn settle(&self, columns: &[Fetched]) -> Result<Vec<Fetched>> {
        let (mut columns, mut session) = (columns.to_vec(), self.session()?);
        let guesses: Vec<_> = columns.iter_mut().filter(|column| column.is_guess).collect();
        let tests: Vec<_> = guesses
            .iter()
            .map(|column| format!("MAX({} NOT IN (0, 1))", column.expression))
            .collect();
        let found: Option<mysql::Row> = session.attempt(|connection| {
            connection.exec_first(format!("SELECT {} FROM {}", tests.join(", "), self.rows), ())
        })?;
        for (index, column) in guesses.into_iter().enumerate() {
            types::fit_flag(
                column,
                found.as_ref().and_then(|row| row.get_opt(index)?.ok()) == Some(true),
            );
        }
        *self.first.lock().unwrap_or_else(PoisonError::into_inner) = Some(session);
        Ok(columns)
    }

    fn stand_ins(&self) -> &'static str {
        "holds zero dates such as 0000-00-00, which are read as null"
    }
}

/// Sends batches until they end or are no longer wanted. The driver then reads what is left.
fn fetch(
    session: &mut Session,
    sql: &str,
    columns: &[Fetched],
    sender: &SyncSender<Result<Rows>>,
) -> Result<()> {
    let (address, mut builders) = (session.address.clone(), Builders::new(columns));
    for row in session
        .connection
        .exec_iter(sql, ())
        .map_err(|error| session::explained(&address, error))?
    {
        let row = row.map_err(|error| session::explained(&address, error))?;
        for (index, (builder, column)) in builders.columns.iter_mut().zip(columns).enumerate() {
            builders.bytes += row
                .as_ref(index)
                .and_then(|value| types::push(value, builder))
                .ok_or_else(|| misfit(column))?;
        }
        builders.rows += 1;
        if builders.is_full()
            && sender
                .send(std::mem::replace(&mut builders, Builders::new(columns)).finish())
                .is_err()
        {
            return Ok(());
        }
    }
    session.refuse_if_cut()?;
    if builders.rows > 0 {
        _ = sender.send(builders.finish());
    }
    Ok(())
}

/// The batches of one statement, which a thread of their own decodes.
struct Answer<'a> {
    batches: Receiver<Result<Rows>>,
    is_whole: Arc<AtomicBool>,
    fetcher: Option<JoinHandle<Option<Session>>>,
    snapshot: &'a Snapshot,
}

impl Iterator for Answer<'_> {
    type Item = Result<Rows>;

    fn next(&mut self) -> Option<Self::Item> {
        let cut_short = || {
            (!self.is_whole.swap(true, Relaxed))
                .then(|| Err(self.snapshot.address.error("the server's answer could not be read")))
        };
        self.batches.recv().ok().or_else(cut_short)
    }
}

impl Drop for Answer<'_> {
    fn drop(&mut self) {
        self.snapshot
            .finishing
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .extend(self.fetcher.take());
    }
}
