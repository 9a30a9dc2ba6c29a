//! A semaphore that admits jobs in the order of their arrival, and whose wait can be cancelled.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::ThreadId;
use std::time::Duration;

use dq_analyzers::Progress;
use dq_core::Result;

/// How often a waiting job looks whether it was cancelled.
const CANCEL_INTERVAL: Duration = Duration::from_millis(50);

pub(super) struct Semaphore {
    queue: Mutex<Queue>,
    changed: Condvar,
}

struct Queue {
    free_permits: usize,
    waiting: VecDeque<ThreadId>,
}

/// Returns to its semaphore when it is dropped.
pub(super) struct Permit<'a>(&'a Semaphore);

impl Semaphore {
    pub(super) fn new(permits: usize) -> Self {
        let queue = Queue { free_permits: permits, waiting: VecDeque::new() };
        Self { queue: Mutex::new(queue), changed: Condvar::new() }
    }

    /// Waits for a permit, or until `progress` is cancelled.
    pub(super) fn acquire(&self, progress: &Progress) -> Result<Permit<'_>> {
        let this_thread = std::thread::current().id();
        let mut queue = self.lock();
        queue.waiting.push_back(this_thread);
        let outcome = loop {
            if queue.free_permits > 0 && queue.waiting.front() == Some(&this_thread) {
                queue.free_permits -= 1;
                break Ok(Permit(self));
            }
            if let Err(cancelled) = progress.check() {
                break Err(cancelled);
            }
            let woken = self.changed.wait_timeout(queue, CANCEL_INTERVAL);
            queue = woken.unwrap_or_else(PoisonError::into_inner).0;
        };
        queue.waiting.retain(|thread| *thread != this_thread);
        if queue.free_permits > 0 {
            self.changed.notify_all();
        }
        outcome
    }

    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.0.lock().free_permits += 1;
        self.0.changed.notify_all();
    }
}
