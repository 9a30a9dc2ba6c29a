//! The memory that a run's key tables and groups share, and the file that takes the rest.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use dq_core::{Error, Result};

use super::Progress;

/// One account of memory for several runs. Its clones are the same account.
#[derive(Debug, Clone)]
pub struct SharedMemory {
    held: Arc<AtomicUsize>,
    concurrent_runs: NonZeroUsize,
}

impl SharedMemory {
    /// For runs of which at most `concurrent_runs` compute at a time. Their tables draw on one
    /// pool, and each has an equal part of the working memory.
    pub fn new(concurrent_runs: NonZeroUsize) -> Self {
        Self { held: Arc::default(), concurrent_runs }
    }

    /// The bytes that the runs' tables hold in memory now.
    pub fn held_bytes(&self) -> usize {
        self.held.load(Relaxed)
    }
}

pub(crate) struct Memory {
    limit: usize,
    held: Arc<AtomicUsize>,
    concurrent_runs: usize,
    folder: PathBuf,
    /// Made on first use. It has no name, so the system removes it however the process ends.
    spill: Mutex<Option<File>>,
    pub(crate) progress: Arc<Progress>,
}

/// Bytes that count against the limit until this is dropped.
pub(crate) struct Lease {
    memory: Arc<Memory>,
    bytes: usize,
}

impl Memory {
    pub(crate) fn new(
        limit: Option<usize>,
        shared: Option<&SharedMemory>,
        spill_folder: PathBuf,
        progress: Arc<Progress>,
    ) -> Self {
        Self {
            limit: limit.unwrap_or(usize::MAX),
            held: shared.map(|shared| shared.held.clone()).unwrap_or_default(),
            concurrent_runs: shared.map_or(1, |shared| shared.concurrent_runs.get()),
            folder: spill_folder,
            spill: Mutex::new(None),
            progress,
        }
    }

    /// The error for spilled bytes that do not read back as they were written.
    pub(crate) fn damaged() -> Error {
        Error::State("the spill file was damaged".into())
    }

    /// The bytes that one step may use for itself, beside the tables.
    pub(crate) fn working_bytes(&self) -> usize {
        self.limit / 4 / self.concurrent_runs
    }

    /// Whether the tables may hold `bytes` more. They get half of the limit; the rest is for
    /// reading, counting and the allocator's slack.
    pub(crate) fn has_room_for(&self, bytes: usize) -> bool {
        self.held.load(Relaxed).saturating_add(bytes) <= self.limit / 2
    }

    pub(crate) fn lease(self: &Arc<Self>, bytes: usize) -> Lease {
        self.held.fetch_add(bytes, Relaxed);
        Lease { memory: self.clone(), bytes }
    }

    /// Appends `pieces` to the spill file and gives the position of the first.
    pub(crate) fn spill(&self, pieces: &[&[u8]]) -> Result<u64> {
        self.with_file(|file| {
            let start = file.seek(SeekFrom::End(0))?;
            pieces.iter().try_for_each(|piece| file.write_all(piece))?;
            Ok(start)
        })
    }

    pub(crate) fn read(&self, position: u64, into: &mut [u8]) -> Result<()> {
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
