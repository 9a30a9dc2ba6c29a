//! Running statements on the one session that has the snapshot, which MySQL cannot share.

use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use dq_connect::Address;
use dq_core::{Error, Result};
use mysql::Conn;
use mysql::prelude::Queryable;

use super::error::translated;
use super::session::Session;
use super::types;
use crate::database::builder::{Builders, invalid_value};
use crate::database::driver::{FetchedBatch, SelectedColumn, Stream};
use crate::database::spool::OpenResult;

pub(super) struct Results {
    address: Address,
    state: Mutex<State>,
}

enum State {
    Idle(Box<Session>),
    /// The thread returns the session once the server has sent the whole result.
    Fetching {
        thread: JoinHandle<Result<Session>>,
        result: OpenResult,
    },
    Failed(Error),
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn unreadable(address: &Address) -> Error {
    address.error("the server's answer could not be read")
}

impl Results {
    pub(super) fn new(session: Session) -> Self {
        Self { address: session.address.clone(), state: Mutex::new(State::Idle(session.into())) }
    }

    /// Takes the session out of `state`. A result that is still being read is spilled to a file
    /// first.
    fn take_session(&self, state: &mut State) -> Result<Session> {
        let session = match std::mem::replace(state, State::Failed(unreadable(&self.address))) {
            State::Idle(session) => Ok(*session),
            State::Failed(error) => Err(error),
            State::Fetching { thread, result } => {
                result.spill();
                thread.join().unwrap_or_else(|_| Err(unreadable(&self.address)))
            }
        };
        session.inspect_err(|error| *state = State::Failed(error.clone()))
    }

    /// Runs a request whose result is small.
    pub(super) fn run<T>(&self, request: impl FnOnce(&mut Conn) -> mysql::Result<T>) -> Result<T> {
        let mut state = locked(&self.state);
        let mut session = self.take_session(&mut state)?;
        let result = session.attempt(request);
        *state = match &result {
            Ok(_) => State::Idle(session.into()),
            Err(error) => State::Failed(error.clone()),
        };
        result
    }

    /// Streams the rows of `sql`, which are decoded on a separate thread.
    pub(super) fn fetch(&self, sql: String, columns: Vec<SelectedColumn>) -> Result<Stream<'_>> {
        let mut state = locked(&self.state);
        let mut session = self.take_session(&mut state)?;
        let (sender, receiver) = sync_channel(2);
        let thread = std::thread::Builder::new().spawn(move || {
            let outcome = send_rows(&mut session, &sql, &columns, &sender);
            _ = sender.send(outcome.clone().map(|()| None));
            match outcome {
                Ok(()) | Err(Error::Provisional | Error::Column { .. }) => Ok(session),
                Err(error) => Err(error),
            }
        });
        let thread = thread.map_err(|error| Error::io("start a thread", error))?;

        // A result is complete only if the thread sends `None`. A closed channel is an error.
        let address = self.address.clone();
        let mut receiver = Some(receiver);
        let received = std::iter::from_fn(move || {
            let next = receiver.as_ref()?.recv().unwrap_or_else(|_| Err(unreadable(&address)));
            if !matches!(next, Ok(Some(_))) {
                receiver = None;
            }
            next.transpose()
        });
        let (result, stream) = OpenResult::new(received);
        *state = State::Fetching { thread, result };
        Ok(stream)
    }
}

/// Sends batches until they end or are no longer wanted. The driver then reads what is left.
fn send_rows(
    session: &mut Session,
    sql: &str,
    columns: &[SelectedColumn],
    sender: &SyncSender<Result<Option<FetchedBatch>>>,
) -> Result<()> {
    let address = session.address.clone();
    let mut builders = Builders::new(columns);
    let translated = |error| translated(&address, error);
    for row in session.connection.exec_iter(sql, ()).map_err(translated)? {
        let row = row.map_err(translated)?;
        for (index, (builder, column)) in builders.columns.iter_mut().zip(columns).enumerate() {
            builders.bytes += row
                .as_ref(index)
                .and_then(|value| types::push(value, builder))
                .ok_or_else(|| invalid_value(column))?;
        }
        builders.rows += 1;
        if builders.is_full() {
            let full = std::mem::replace(&mut builders, Builders::new(columns));
            if sender.send(full.finish().map(Some)).is_err() {
                return Ok(());
            }
        }
    }
    session.refuse_if_truncated()?;
    if builders.rows > 0 {
        _ = sender.send(builders.finish().map(Some));
    }
    Ok(())
}
