//! One input file, which must stay as it is for the length of a run.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use dq_core::{Error, Result};
use tempfile::{NamedTempFile, TempPath};

pub(crate) struct Input {
    /// As the user would write it.
    pub(crate) name: String,
    pub(crate) len: u64,
    path: PathBuf,
    modified: Option<SystemTime>,
    /// Keeps a spooled copy alive.
    _copy: Option<TempPath>,
}

impl Input {
    /// A pipe is copied to a temporary file first, since a run may read its input more than once.
    pub(crate) fn new(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let metadata = path.metadata().map_err(|error| cannot_read(&name, error))?;
        if metadata.is_file() {
            return Ok(Self::described(name, path.to_owned(), &metadata, None));
        }
        let pipe = File::open(path).map_err(|error| cannot_read(&name, error))?;
        Self::spooled(name, pipe)
    }

    /// A temporary copy of `content` that goes by `name`.
    pub(crate) fn spooled(name: String, mut content: impl Read) -> Result<Self> {
        let copy = NamedTempFile::new().and_then(|mut copy| {
            io::copy(&mut content, &mut copy)?;
            Ok((copy.as_file().metadata()?, copy.into_temp_path()))
        });
        let (metadata, copy) =
            copy.map_err(|error| Error::io(format!("copy {name} to the temporary folder"), error))?;
        Ok(Self::described(name, copy.to_path_buf(), &metadata, Some(copy)))
    }

    fn described(name: String, path: PathBuf, metadata: &Metadata, copy: Option<TempPath>) -> Self {
        Self { name, len: metadata.len(), path, modified: metadata.modified().ok(), _copy: copy }
    }

    /// Files are opened for each unit of work, so that a table may have more of them than can be open.
    pub(crate) fn open(&self) -> Result<File> {
        self.verify()?;
        File::open(&self.path).map_err(|error| self.failed(error))
    }

    pub(crate) fn verify(&self) -> Result<()> {
        let now = self.path.metadata().map_err(|error| cannot_read(&self.name, error))?;
        if (now.len(), now.modified().ok()) == (self.len, self.modified) {
            return Ok(());
        }
        Err(self.error("changed while it was being read; run again when its writer has finished"))
    }

    /// Up to `most` bytes from `start`.
    pub(crate) fn bytes(&self, start: u64, most: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let length = self.len.saturating_sub(start).min(most as u64) as usize;
        append_from(&self.open()?, start, length, &mut bytes)
            .map_err(|error| self.failed(error))?;
        Ok(bytes)
    }

    pub(crate) fn error(&self, problem: impl ToString) -> Error {
        Error::input(&self.name, problem)
    }

    /// A read failed, perhaps because the file changed under it.
    pub(crate) fn failed(&self, error: io::Error) -> Error {
        self.verify().err().unwrap_or_else(|| cannot_read(&self.name, error))
    }
}

pub(crate) fn cannot_read(name: &str, error: io::Error) -> Error {
    Error::io(format!("read {name}"), error)
}

/// Appends exactly `length` bytes from `start`, without first filling their place with zeros.
pub(crate) fn append_from(
    mut file: &File,
    start: u64,
    length: usize,
    to: &mut Vec<u8>,
) -> io::Result<()> {
    to.try_reserve(length).map_err(io::Error::other)?;
    file.seek(SeekFrom::Start(start))?;
    if file.take(length as u64).read_to_end(to)? < length {
        Err(io::ErrorKind::UnexpectedEof.into())
    } else {
        Ok(())
    }
}
