//! Replacing a file so that no failure leaves half of one.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use dq_core::{Error, Result};
use tempfile::NamedTempFile;

use crate::store::resolved;

/// The most links that are followed, as in Linux.
const MAX_LINKS: usize = 40;

/// The file that writing to `path` would make or replace. Links are followed, also one whose target is
/// not there.
pub fn destination(path: &Path) -> PathBuf {
    let mut path = resolved(path);
    for _ in 0..MAX_LINKS {
        let Ok(target) = path.read_link() else { break };
        path.pop();
        path = resolved(&path.join(target));
    }
    path
}

/// A file that is written beside its destination and takes its place in one step. If it is dropped
/// first it is removed, and whatever was at the destination stays whole.
#[derive(Debug)]
pub struct StagedFile {
    temporary: NamedTempFile,
    destination: PathBuf,
}

impl StagedFile {
    /// An empty file, to become `path`.
    pub fn create(path: &Path) -> Result<Self> {
        // A link is written through rather than replaced.
        let destination = destination(path);
        let existing = destination.metadata().ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Err(Error::input(
                path.display(),
                "is not a regular file, so it cannot be replaced",
            ));
        }
        let folder = destination.parent().unwrap_or(Path::new("."));
        // The file gets the usual permissions, not the owner-only ones of a temporary file.
        let temporary = tempfile::Builder::new()
            .prefix(".dq-")
            .suffix(".tmp")
            .make_in(folder, |path| File::create_new(path))
            .and_then(|temporary| {
                existing.map_or(Ok(()), |existing| {
                    temporary.as_file().set_permissions(existing.permissions())
                })?;
                Ok(temporary)
            });
        Ok(Self { temporary: temporary.map_err(|error| cannot_write(path, error))?, destination })
    }

    /// The path that it will take, with links followed.
    pub fn destination(&self) -> &Path {
        &self.destination
    }

    /// Appends `content` and waits until it is on the disk.
    pub fn write(&mut self, content: &[u8]) -> Result<()> {
        self.file()
            .write_all(content)
            .and_then(|()| self.file().sync_data())
            .map_err(|error| self.failed(error))
    }

    /// Has `fill` append to it, and waits until that is on the disk.
    pub fn write_with(&mut self, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let mut watched = Watched { file: self.file(), has_failed: false };
        match fill(&mut watched) {
            // `fill` does not know which file it is writing.
            Err(Error::Io { source, .. }) if watched.has_failed => {
                Err(self.failed(io::Error::new(source.kind(), source)))
            }
            filled => filled.and_then(|()| self.write(&[])),
        }
    }

    /// Gives the file its name.
    pub fn commit(self) -> Result<()> {
        self.temporary
            .persist(&self.destination)
            .map_err(|error| cannot_write(&self.destination, error.error))?;
        // Syncing the folder makes the rename durable. Not every system can do it.
        _ = self.destination.parent().map(|folder| File::open(folder)?.sync_all());
        Ok(())
    }

    pub(super) fn file(&self) -> &File {
        self.temporary.as_file()
    }

    pub(super) fn failed(&self, error: io::Error) -> Error {
        cannot_write(&self.destination, error)
    }
}

struct Watched<'a> {
    file: &'a File,
    has_failed: bool,
}

impl Write for Watched<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).inspect_err(|_| self.has_failed = true)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn cannot_write(path: &Path, error: io::Error) -> Error {
    Error::io(format!("write {}", path.display()), error)
}
