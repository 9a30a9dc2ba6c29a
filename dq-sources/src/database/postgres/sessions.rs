//! Sessions that all see the database as it was at one moment, and cannot change it.

use std::sync::{Mutex, MutexGuard, PoisonError};

use dq_connect::{Address, Postgres};
use dq_core::{Error, Result};

const BEGIN: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";

/// A scan that is shared or split would give its rows in another order each time. The others fix
/// how values that are fetched as text are spelt.
const SETTINGS: &str = "SET LOCAL synchronize_seqscans = off; SET LOCAL max_parallel_workers_per_gather = 0; \
    SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 3";

pub(super) struct Sessions {
    address: Address,
    /// The snapshot lasts as long as this one's transaction, so it fetches no rows.
    leader: Mutex<Postgres>,
    snapshot: String,
    idle: Mutex<Vec<Postgres>>,
}

impl Sessions {
    pub(super) fn begin(address: &Address) -> Result<Self> {
        let leader = Postgres::connect(address)?;
        leader.run(&format!("{BEGIN}; {SETTINGS}"))?;
        let snapshot = leader.wait(async {
            leader.client().query_one("SELECT pg_export_snapshot()", &[]).await?.try_get(0)
        })?;
        Ok(Self {
            address: address.clone(),
            leader: leader.into(),
            snapshot,
            idle: Mutex::default(),
        })
    }

    pub(super) fn leader(&self) -> MutexGuard<'_, Postgres> {
        self.leader.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A new session also gets `settings`.
    pub(super) fn take(&self, settings: &str) -> Result<Postgres> {
        if let Some(idle) = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop() {
            return Ok(idle);
        }
        let (session, snapshot) =
            (Postgres::connect(&self.address)?, super::catalog::literal(&self.snapshot));
        session.run(&format!(
            "{BEGIN}; SET TRANSACTION SNAPSHOT {snapshot}; {SETTINGS}; {settings}"
        ))?;
        Ok(session)
    }

    pub(super) fn give_back(&self, session: Option<Postgres>) {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).extend(session);
    }

    pub(super) fn error(&self, problem: &str) -> Error {
        self.address.error(problem)
    }
}
