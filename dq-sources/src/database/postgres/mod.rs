//! PostgreSQL, through binary `COPY` in one read-only snapshot that several sessions share.

mod catalog;
mod decode;
mod locks;
mod sessions;
mod types;

use std::sync::Arc;

use dq_connect::{Address, Postgres};
use dq_core::Result;
use futures::StreamExt;

use self::catalog::Rowset;
use self::sessions::{Lease, Sessions};
use super::builder::Builders;
use super::driver::{Driver, OpenedTable, SelectedColumn, Stream};
use super::spool::OpenResult;
use super::target::Target;

/// The number of rows sampled to type a `numeric` that has no declared precision.
const SAMPLE_ROWS: usize = 1000;

/// The most rows that are taken from the driver at a time.
const CHUNK_ROWS: usize = 1024;

struct PostgresDriver {
    sessions: Arc<Sessions>,
    rowset: Rowset,
    note: Option<String>,
}

pub(super) fn open(address: &Address, target: &Target) -> Result<OpenedTable> {
    let leader = Postgres::connect(address)?;
    let (rowset, subject, described) = locks::begin(&leader, address, target)?;
    let note = rowset.note_on_hidden_rows(&leader, address, &subject)?;
    let sessions = Arc::new(Sessions::share(leader, address, &rowset)?);
    let mut columns: Vec<_> = described
        .columns()
        .iter()
        .enumerate()
        .map(|(index, column)| types::selected(column, &rowset.column(index)))
        .collect();
    let driver = PostgresDriver { sessions, rowset, note };
    let undecided = columns
        .iter_mut()
        .zip(described.columns())
        .filter(|(_, column)| types::lacks_digits(column));
    driver.measure(undecided.map(|(column, _)| column).collect(), Some(SAMPLE_ROWS))?;
    Ok(OpenedTable { driver: Arc::new(driver), columns, subject })
}

impl PostgresDriver {
    /// Gives numerics the types that the first rows, or all of them, need.
    fn measure(&self, numerics: Vec<&mut SelectedColumn>, sample: Option<usize>) -> Result<()> {
        if numerics.is_empty() {
            return Ok(());
        }
        let named = numerics
            .iter()
            .enumerate()
            .map(|(index, column)| format!("{} AS n{index}", column.expression));
        let rows = self.rowset.unordered(&named.collect::<Vec<_>>().join(", "));
        let measures: Vec<_> =
            (0..numerics.len()).map(|index| types::measures(&format!("n{index}"))).collect();
        let limit = sample.map(|rows| format!("LIMIT {rows}")).unwrap_or_default();
        let sql = format!("SELECT {} FROM ({rows} {limit}) numerics", measures.join(", "));
        let session = self.sessions.take()?;
        let row = session.wait(session.client().query_one(&sql, &[]))?;
        for (index, column) in numerics.into_iter().enumerate() {
            types::fit_numeric(
                column,
                session.wait(async { row.try_get(index) })?,
                sample.is_some(),
            );
        }
        session.give_back();
        Ok(())
    }
}

impl Driver for PostgresDriver {
    fn parts(&self) -> usize {
        self.rowset.parts()
    }

    fn read(&self, part: usize, columns: Vec<SelectedColumn>) -> Result<Stream<'_>> {
        let list: Vec<_> = columns.iter().map(|column| column.expression.as_str()).collect();
        let sql = format!(
            "COPY ({}) TO STDOUT (FORMAT binary)",
            self.rowset.select(part, &list.join(", "))
        );
        let session = self.sessions.take()?;
        let mut messages =
            Box::pin(session.wait(session.client().copy_out(&sql))?.ready_chunks(CHUNK_ROWS));
        let mut session = Some(session);
        let mut copy = decode::Copy::default();
        let sessions = self.sessions.clone();
        let is_query = matches!(self.rowset, Rowset::Query { .. });
        let mut next = move || {
            let mut builders = Builders::new(&columns);
            while let Some(open) = session.as_ref().filter(|_| !builders.is_full()) {
                let chunk = open.wait(async {
                    messages
                        .next()
                        .await
                        .map(|chunk| chunk.into_iter().collect::<Result<Vec<_>, _>>())
                        .transpose()
                })?;
                match chunk {
                    Some(chunk) => chunk
                        .iter()
                        .try_for_each(|message| copy.decode(message, &columns, &mut builders))?,
                    None if copy.has_ended => {
                        // A function takes its locks only as it runs, which is after the snapshot.
                        if is_query {
                            locks::refuse_replaced(open, sessions.address())?;
                        }
                        session.take().into_iter().for_each(Lease::give_back);
                    }
                    None => return Err(sessions.address().error("the connection was lost")),
                }
            }
            sessions.mark_progress();
            (builders.rows > 0).then(|| builders.finish()).transpose()
        };
        let (result, stream) = OpenResult::new(std::iter::from_fn(move || next().transpose()));
        self.sessions.watch(result);
        Ok(stream)
    }

    fn settle(&self, columns: &[SelectedColumn]) -> Result<Vec<SelectedColumn>> {
        let mut columns = columns.to_vec();
        self.measure(columns.iter_mut().filter(|column| column.is_provisional).collect(), None)?;
        Ok(columns)
    }

    fn substitutes_note(&self) -> &'static str {
        "holds infinite dates, which are read as 9999-12-31 and 0001-01-01"
    }

    fn note(&self) -> Option<String> {
        self.note.clone()
    }
}
