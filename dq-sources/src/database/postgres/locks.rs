//! Locking the tables before the snapshot is taken.
//!
//! `TRUNCATE`, a rewriting `ALTER TABLE` and the like replace a table's storage. To a snapshot from
//! before they commit, the table is then empty. So the tables are locked first; and since `LOCK` is
//! not open to every kind of table or every user, their storage is also compared with the snapshot's.

use dq_connect::{Address, Postgres, variable};
use dq_core::{Error, Result};
use tokio_postgres::Statement;

use super::catalog::{Rowset, literal};
use crate::database::target::Target;

const MAX_ATTEMPTS: usize = 10;

const BEGIN: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";

/// Synchronised and parallel scans would return rows in a different order each time. The other
/// settings fix the format of values that are fetched as text.
const SETTINGS: &str = "SET LOCAL synchronize_seqscans = off; SET LOCAL max_parallel_workers_per_gather = 0; \
    SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 3";

/// The users' relations that this session has locked, each with its row in the snapshot if it has one.
const LOCKED: &str = "SELECT relation::regclass::text FROM pg_locks LEFT JOIN pg_class c ON c.oid = relation \
    WHERE pid = pg_backend_pid() AND locktype = 'relation' AND relation >= 16384";

const MAY_LOCK: &str = "relkind IN ('r', 'p', 'v') AND has_table_privilege(c.oid, 'SELECT') \
    AND has_schema_privilege(relnamespace, 'USAGE')";

/// Whether a table's storage differs from the snapshot's. These functions see the present, while
/// `pg_class` shows the snapshot. Indexes are ignored.
const IS_REPLACED: &str = "pg_get_indexdef(relation) IS NULL \
    AND relfilenode IS DISTINCT FROM coalesce(pg_relation_filenode(relation), 0)";

/// A partition can be attached in spite of the locks. If it is a new one, the snapshot is still right.
const IS_NEW_PARTITION: &str =
    "c.oid IS NULL AND coalesce(pg_partition_root(relation) <> relation, false)";

/// Starts a transaction with libpq's variables for settings, but takes no snapshot yet.
pub(super) fn transaction() -> String {
    let mut statements = BEGIN.to_owned();
    for (name, setting) in [("PGTZ", "TimeZone"), ("PGDATESTYLE", "DateStyle"), ("PGGEQO", "geqo")]
    {
        if let Some(value) = variable(name).filter(|value| !value.eq_ignore_ascii_case("default")) {
            statements += &format!("; SET LOCAL {setting} = {}", literal(&value));
        }
    }
    format!("{statements}; {SETTINGS}")
}

/// Leaves `session` in a snapshot that is right for the target, and gives what [`Rowset::find`] does.
pub(super) fn begin(
    session: &Postgres,
    address: &Address,
    target: &Target,
) -> Result<(Rowset, String, Statement)> {
    let find_and_lock = || {
        let found = Rowset::find(session, address, target)?;
        session.wait(session.client().execute(&found.0.locking_statement(), &[]))?;
        Ok::<_, Error>(found)
    };
    // The first transaction only learns which tables there are to lock.
    session.run(&transaction())?;
    find_and_lock()?;
    let mut replaced = Vec::new();
    for _ in 0..MAX_ATTEMPTS {
        let tables = locked(session, MAY_LOCK)?;
        let lock = (!tables.is_empty())
            .then(|| format!("LOCK {} IN ACCESS SHARE MODE", tables.join(", ")));
        // In one message, so that a pooler never sees the session free and swaps it for another.
        session.run(&format!("ROLLBACK; {}; {}", transaction(), lock.unwrap_or_default()))?;
        let found = find_and_lock()?;
        replaced = locked(session, IS_REPLACED)?;
        if replaced.is_empty() {
            return Ok(found);
        }
    }
    Err(replaced_error(address, &replaced))
}

/// Fails if a table that `session` has read is not the one that its snapshot knows.
pub(super) fn refuse_replaced(session: &Postgres, address: &Address) -> Result<()> {
    let replaced = locked(session, &format!("{IS_REPLACED} AND NOT ({IS_NEW_PARTITION})"))?;
    if replaced.is_empty() { Ok(()) } else { Err(replaced_error(address, &replaced)) }
}

/// The quoted names of the locked relations that meet `condition`.
fn locked(session: &Postgres, condition: &str) -> Result<Vec<String>> {
    let sql = format!("{LOCKED} AND {condition} ORDER BY relation");
    session.wait(async {
        session.client().query_typed(&sql, &[]).await?.iter().map(|row| row.try_get(0)).collect()
    })
}

fn replaced_error(address: &Address, replaced: &[String]) -> Error {
    address.error(format!(
        "the rows of {} were replaced, as by TRUNCATE, while dq read them; run the check again",
        dq_core::names::list(replaced)
    ))
}
