//! Running a job on another thread, with the GIL released, while the calling thread takes Ctrl-C
//! and runs whatever Python the job needs. Cursors and Spark's job groups belong to that thread.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use dq_analyzers::Progress;
use dq_core::{Error, Result};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

use crate::errors::{UsageError, raised};

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// How long an interrupted job has to remove its temporary files.
const GRACE: Duration = Duration::from_secs(2);

/// SQL is parsed and evaluated by recursion.
pub(crate) const STACK_BYTES: usize = 16 << 20;

enum Message {
    /// It gives the exception, if it raised one.
    Run(Box<dyn FnOnce(Python) -> Option<PyErr> + Send>),
    Done,
}

/// The way back to the calling thread.
#[derive(Debug, Clone)]
pub(crate) struct Caller(Sender<Message>);

impl Caller {
    /// An exception becomes the job's error, so that outputs and alerts report it.
    pub(crate) fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(Python) -> PyResult<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, outcome) = mpsc::channel();
        let run = move |py: Python| {
            let (result, exception) = match work(py) {
                Ok(value) => (Ok(value), None),
                Err(raised) if !raised.is_instance_of::<PyException>(py) => {
                    (Err(Error::Cancelled), Some(raised))
                }
                Err(raised) if raised.is_instance_of::<UsageError>(py) => {
                    (Err(Error::Invalid(raised.value(py).to_string())), Some(raised))
                }
                Err(raised) => (Err(Error::input("the table", raised.value(py))), Some(raised)),
            };
            _ = sender.send(result);
            exception
        };
        self.0.send(Message::Run(Box::new(run))).map_err(|_| Error::Cancelled)?;
        outcome.recv().map_err(|_| Error::Cancelled)?
    }
}

/// Tells the calling thread that the job has ended, even by a panic.
struct DoneGuard(Caller);

impl Drop for DoneGuard {
    fn drop(&mut self) {
        _ = (self.0).0.send(Message::Done);
    }
}

pub(crate) fn run<T: Send + 'static>(
    py: Python,
    progress: Arc<Progress>,
    job: impl FnOnce(Caller) -> Result<T, dq_jobs::Error> + Send + 'static,
) -> PyResult<T> {
    let (sender, messages) = mpsc::channel();
    let caller = Caller(sender);
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let _guard = DoneGuard(caller.clone());
        job(caller)
    })?;
    // Only a value that is `Sync` can be used while the GIL is released.
    let messages = Mutex::new(messages);
    let receive =
        || messages.lock().unwrap_or_else(PoisonError::into_inner).recv_timeout(SIGNAL_INTERVAL);
    let next = || py.detach(receive);
    let mut cause = None;
    let interruption = loop {
        match next() {
            Ok(Message::Run(work)) => cause = work(py).or(cause),
            Ok(Message::Done) | Err(RecvTimeoutError::Disconnected) => break None,
            Err(RecvTimeoutError::Timeout) => {}
        }
        if let Some(interruption) = cause
            .take_if(|raised| !raised.is_instance_of::<PyException>(py))
            .or_else(|| py.check_signals().err())
        {
            break Some(interruption);
        }
    };
    if let Some(interruption) = interruption {
        progress.cancel();
        let started = Instant::now();
        while started.elapsed() < GRACE && !matches!(next(), Ok(Message::Done)) {}
        return Err(interruption);
    }
    let outcome =
        py.detach(|| thread.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    outcome.map_err(|error| {
        let exception = raised(error);
        exception.set_cause(py, cause);
        exception
    })
}
