//! The memory that a run's key tables share, and the file that takes the rest.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use dq_core::{Error, Result};

use crate::{Progress, Settings};

pub(crate) struct Memory {
    limit: usize,
    held: Arc<AtomicUsize>,
    concurrent_runs: usize,
    folder: PathBuf,
    /// Made on first use. It has no name, so the system removes it however the process ends.
    spill: Mutex<Option<File>>,
    pub(super) progress: Arc<Progress>,
}

/// Bytes that count against the limit until this is dropped.
pub(super) struct Lease {
    memory: Arc<Memory>,
    bytes: usize,
}

impl Memory {
    pub(crate) fn new(settings: &Settings) -> Self {
        let shared = settings.shared_memory.as_ref();
        Self {
            limit: settings.memory_limit.unwrap_or(usize::MAX),
            held: shared.map(|shared| shared.held.clone()).unwrap_or_default(),
            concurrent_runs: shared.map_or(1, |shared| shared.concurrent_runs.get()),
            folder: settings.spill_folder.clone(),
            spill: Mutex::new(None),
            progress: settings.progress.clone(),
        }
    }

    /// The bytes that one step may use for itself, beside the tables.
    pub(crate) fn working_bytes(&self) -> usize {
        self.limit / 4 / self.concurrent_runs
    }

    /// Whether the tables may hold `bytes` more. They get half of the limit; the rest is for
    /// reading, counting and the allocator's slack.
    pub(super) fn has_room_for(&self, bytes: usize) -> bool {
        self.held.load(Relaxed).saturating_add(bytes) <= self.limit / 2
    }

    pub(super) fn lease(self: &Arc<Self>, bytes: usize) -> Lease {
        self.held.fetch_add(bytes, Relaxed);
        Lease { memory: self.clone(), bytes }
    }

    /// Appends `pieces` to the spill file and gives the position of the first.
    pub(super) fn spill(&self, pieces: &[&[u8]]) -> Result<u64> {
        self.with_file(|file| {
            let start = file.seek(SeekFrom::End(0))?;
            pieces.iter().try_for_each(|piece| file.write_all(piece))?;
            Ok(start)
        })
    }

    pub(super) fn read(&self, position: u64, into: &mut [u8]) -> Result<()> {
        self.with_file(|file| {
            file.seek(SeekFrom::Start(position))?;
            file.read_exact(into)
        })
    }

    fn with_file<T>(&self, action: impl FnOnce(&mut File) -> std::io::Result<T>) -> Result<T> {
        let mut spill = self.spill.lock().unwrap_or_else(PoisonError::into_inner);
        let outcome = match spill.as_mut() {
            Some(file) => action(file),
            None => tempfile::tempfile_in(&self.folder).and_then(|file| action(spill.insert(file))),
        };
        outcome.map_err(|error| {
            let folder = self.folder.display();
            Error::io(
                format!(
                    "spill to {folder} (set TMPDIR to a folder with room, or raise --memory-limit)"
                ),
                error,
            )
        })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.memory.held.fetch_sub(self.bytes, Relaxed);
    }
}
