//! Sessions that all see the database as it was at one moment, and cannot change it.

use std::ops::Deref;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use dq_connect::{Address, Endpoint, Postgres};
use dq_core::Result;

use super::catalog::{Rowset, literal};
use crate::database::spool::OpenResult;

/// A `TRUNCATE` that waits for the leader makes any new session wait behind it, and so for the leader
/// too. The server cannot see that deadlock.
const LOCK_TIMEOUT: &str = "1s";

/// If no reader takes a batch for this long, they may be waiting for a reader that has no session,
/// as the two sides of a join do. One result is then spilled to free its session.
const STALL: Duration = Duration::from_secs(1);

pub(super) struct Sessions {
    address: Address,
    endpoint: Endpoint,
    /// What a new session runs to join the snapshot.
    joining: String,
    pool: Mutex<Pool>,
    given_back: Condvar,
    /// Grows for as long as any session is reading.
    progress: AtomicU64,
}

struct Pool {
    /// The session whose transaction holds the snapshot and the locks. It cannot be closed to
    /// abandon a result, so it reads only if no other session can.
    leader: Option<Postgres>,
    idle: Vec<Postgres>,
    /// Whether to open more sessions. It is false once one has failed to get a lock or a
    /// connection.
    may_join: bool,
    /// The results that may still be open, oldest first.
    results: Vec<OpenResult>,
}

/// A session that is in use.
pub(super) struct Lease {
    /// `None` only while the lease is being dropped.
    session: Option<Postgres>,
    sessions: Arc<Sessions>,
    is_leader: bool,
    is_finished: bool,
}

impl Sessions {
    /// `leader` has the locks and the snapshot.
    pub(super) fn share(leader: Postgres, address: &Address, rowset: &Rowset) -> Result<Self> {
        let snapshot: String = leader.wait(async {
            leader.client().query_one("SELECT pg_export_snapshot()", &[]).await?.try_get(0)
        })?;
        leader.run(rowset.settings())?;
        let joining = format!(
            "{}; SET TRANSACTION SNAPSHOT {}; {}; SET LOCAL lock_timeout = '{LOCK_TIMEOUT}'; {}; SET LOCAL lock_timeout TO DEFAULT",
            super::locks::transaction(),
            literal(&snapshot),
            rowset.settings(),
            rowset.locking_statement(),
        );
        Ok(Self {
            address: address.clone(),
            endpoint: leader.endpoint().clone(),
            joining,
            pool: Mutex::new(Pool {
                leader: Some(leader),
                idle: Vec::new(),
                may_join: true,
                results: Vec::new(),
            }),
            given_back: Condvar::new(),
            progress: AtomicU64::new(0),
        })
    }

    fn pool(&self) -> MutexGuard<'_, Pool> {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// An idle session, a new one, or else the next that is free.
    pub(super) fn take(self: &Arc<Self>) -> Result<Lease> {
        let lease = |session, is_leader| {
            Ok(Lease {
                session: Some(session),
                sessions: self.clone(),
                is_leader,
                is_finished: false,
            })
        };
        let mut pool = self.pool();
        if pool.idle.is_empty() && pool.may_join {
            drop(pool);
            if let Ok(session) = self.join() {
                return lease(session, false);
            }
            pool = self.pool();
            pool.may_join = false;
        }
        loop {
            if let Some(session) = pool.idle.pop() {
                return lease(session, false);
            }
            if let Some(leader) = pool.leader.take() {
                return lease(leader, true);
            }
            let before = self.progress.load(Relaxed);
            let waited = self.given_back.wait_timeout(pool, STALL);
            let (woken, wait) = waited.unwrap_or_else(PoisonError::into_inner);
            pool = woken;
            if wait.timed_out()
                && self.progress.load(Relaxed) == before
                && let Some(result) = pool.results.pop()
            {
                drop(pool);
                result.spill();
                pool = self.pool();
            }
        }
    }

    fn join(&self) -> Result<Postgres> {
        let session = self.endpoint.connect()?;
        // A pooler accepts a login at once, and makes the first statement wait for a connection.
        let joined = session.client().batch_execute(&self.joining);
        session.wait_at_most(self.endpoint.connect_timeout(), joined)?;
        Ok(session)
    }

    /// Registers `result`, so that it can be spilled if its session is needed.
    pub(super) fn watch(&self, result: OpenResult) {
        let mut pool = self.pool();
        pool.results.retain(OpenResult::has_reader);
        pool.results.push(result);
    }

    pub(super) fn mark_progress(&self) {
        self.progress.fetch_add(1, Relaxed);
    }

    pub(super) fn address(&self) -> &Address {
        &self.address
    }
}

impl Lease {
    /// Returns the session to the pool. Without this call it is closed, since it may be in the
    /// middle of a result.
    pub(super) fn give_back(mut self) {
        self.is_finished = true;
    }
}

impl Deref for Lease {
    type Target = Postgres;

    fn deref(&self) -> &Postgres {
        self.session.as_ref().expect("a lease has its session until it is dropped")
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.is_leader {
            self.sessions.pool().leader = self.session.take();
        } else if self.is_finished {
            self.sessions.pool().idle.extend(self.session.take());
        }
        self.sessions.given_back.notify_all();
    }
}
