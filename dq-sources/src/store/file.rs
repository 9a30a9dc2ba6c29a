//! One input file, local or in an object store, which must not change during a run.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use bytes::Bytes;
use dq_connect::Location;
use dq_core::{Error, Result, TableInput};
use rayon::prelude::*;
use tempfile::{NamedTempFile, TempPath};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::error::{cannot_read, changed};
use super::path::resolved;
use super::remote::{ReadAhead, RemoteObject};
use crate::parallel::try_each;

#[derive(Clone)]
pub(crate) struct InputFile {
    /// Its name, as the user would write it.
    pub(crate) name: String,
    pub(crate) len: u64,
    backing: Backing,
    /// Where the content came from, and its version there. A pipe has none.
    origin: Option<(PathBuf, String)>,
}

#[derive(Clone)]
enum Backing {
    Local {
        path: PathBuf,
        version: FileVersion,
        /// Keeps a spooled copy alive.
        _copy: Option<Arc<TempPath>>,
    },
    #[cfg_attr(not(feature = "s3"), allow(dead_code))]
    Remote(Arc<dyn RemoteObject>),
}

/// The metadata that changes when a file is written to or replaced.
#[derive(Debug, Clone, PartialEq, Eq)]
struct FileVersion {
    len: u64,
    modified: Option<SystemTime>,
    /// The ctime. A program can set the modification time back, as `cp -p` does, but not this.
    #[cfg(unix)]
    changed: (i64, i64),
    #[cfg(not(unix))]
    created: Option<SystemTime>,
}

impl FileVersion {
    fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        Self {
            len: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            changed: (metadata.ctime(), metadata.ctime_nsec()),
            #[cfg(not(unix))]
            created: metadata.created().ok(),
        }
    }
}

/// An input that is open for one unit of work.
pub(crate) enum Handle {
    Local(Mutex<File>),
    Remote(ReadAhead),
}

impl InputFile {
    /// A pipe is copied to a temporary file first, since a run may read its input more than once.
    pub(crate) fn new(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let metadata = path.metadata().map_err(|error| cannot_read(&name, error))?;
        if metadata.is_file() {
            let origin = Some((path.to_owned(), format!("{:?}", FileVersion::of(&metadata))));
            return Ok(Self { origin, ..Self::local(name, path.to_owned(), &metadata, None) });
        }
        let pipe = File::open(path).map_err(|error| cannot_read(&name, error))?;
        Self::spooled(name, |copy| io::copy(&mut &pipe, copy).map(drop))
    }

    #[cfg(feature = "s3")]
    pub(super) fn remote(object: Arc<dyn RemoteObject>) -> Self {
        let name = object.name().to_owned();
        let origin = Some((name.clone().into(), object.version()));
        Self { name, len: object.size(), backing: Backing::Remote(object), origin }
    }

    /// A temporary file that `write` fills. Messages call it `name`.
    pub(crate) fn spooled(
        name: String,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<Self> {
        let copy =
            NamedTempFile::new().and_then(|mut copy| write(copy.as_file_mut()).map(|()| copy));
        let copy =
            copy.map_err(|error| Error::io(format!("copy {name} to the temporary folder"), error))?;
        Self::temporary(name, copy)
    }

    pub(crate) fn temporary(name: String, file: NamedTempFile) -> Result<Self> {
        let metadata = file.as_file().metadata().map_err(|error| cannot_read(&name, error))?;
        Ok(Self::local(
            name,
            file.path().to_owned(),
            &metadata,
            Some(Arc::new(file.into_temp_path())),
        ))
    }

    fn local(
        name: String,
        path: PathBuf,
        metadata: &Metadata,
        copy: Option<Arc<TempPath>>,
    ) -> Self {
        let backing = Backing::Local { path, version: FileVersion::of(metadata), _copy: copy };
        Self { name, len: metadata.len(), backing, origin: None }
    }

    /// A temporary file that `write` fills with this file's decoded content. It keeps this file's
    /// name and origin.
    pub(crate) fn decoded(&self, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<Self> {
        let copy = Self::spooled(self.name.clone(), write);
        self.verify()?;
        Ok(Self { origin: self.origin.clone(), ..copy? })
    }

    pub(crate) fn is_remote(&self) -> bool {
        !matches!(self.backing, Backing::Local { .. })
    }

    /// Its canonical location, which is the same however the user wrote it.
    pub(crate) fn location(&self) -> String {
        match &self.origin {
            Some((path, _)) if !Location::parse(path).is_url() => {
                resolved(path).display().to_string()
            }
            _ => self.name.clone(),
        }
    }

    /// `fingerprint` covers every option and inferred type that affects how the bytes are read.
    fn describe(&self, parts: Range<usize>, fingerprint: &str) -> Result<TableInput> {
        /// The bytes that are hashed at each end. In Parquet they include statistics of the whole
        /// file.
        const END_BYTES: usize = 16 << 10;
        let identifying = match &self.origin {
            Some((_, tag)) if self.is_remote() => tag.as_bytes().to_vec(),
            _ => [
                self.bytes(0, END_BYTES)?,
                self.bytes(self.len.saturating_sub(END_BYTES as u64), END_BYTES)?,
            ]
            .concat(),
        };
        let mut input = TableInput::new(self.name.clone(), self.location(), parts);
        input.bytes = self.len;
        input.digest = Some(xxh3_64_with_seed(&identifying, self.len));
        input.version = self.origin.as_ref().map(|(_, version)| format!("{version} {fingerprint}"));
        Ok(input)
    }

    /// Opens the file for one unit of work, so that a table may have more files than can be open at
    /// once. From an object store, all the `wanted` ranges are requested together.
    pub(crate) fn open(&self, wanted: &[Range<u64>]) -> Result<Handle> {
        self.verify()?;
        match &self.backing {
            Backing::Local { path, .. } => File::open(path)
                .map(|file| Handle::Local(file.into()))
                .map_err(|error| self.failed(error)),
            Backing::Remote(object) => ReadAhead::fetch(object.clone(), wanted).map(Handle::Remote),
        }
    }

    /// A `Read` and `Seek` over the whole file, for libraries that need one.
    pub(crate) fn reader(&self) -> Result<io::BufReader<Reader>> {
        let handle = self.open(std::slice::from_ref(&(0..self.len)))?;
        Ok(io::BufReader::with_capacity(64 << 10, Reader { handle, position: 0, len: self.len }))
    }

    pub(crate) fn verify(&self) -> Result<()> {
        match &self.backing {
            Backing::Local { path, version, .. } => {
                let now = path.metadata().map_err(|error| cannot_read(&self.name, error))?;
                if FileVersion::of(&now) == *version { Ok(()) } else { Err(changed(&self.name)) }
            }
            Backing::Remote(object) => object.verify(),
        }
    }

    /// Up to `limit` bytes from `start`.
    pub(crate) fn bytes(&self, start: u64, limit: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let length = self.len.saturating_sub(start).min(limit as u64) as usize;
        self.open(&[])?.append(start, length, &mut bytes).map_err(|error| self.failed(error))?;
        Ok(bytes)
    }

    pub(crate) fn error(&self, problem: impl ToString) -> Error {
        Error::input(&self.name, problem)
    }

    /// The error for a failed read. If the file has changed, it reports that instead.
    pub(crate) fn failed(&self, error: io::Error) -> Error {
        self.verify().err().unwrap_or_else(|| cannot_read(&self.name, error))
    }

    /// The error for content that a library rejected. If the file has changed or a request has
    /// failed, it reports that instead.
    pub(crate) fn damaged(&self, format: &str, cause: impl std::fmt::Display) -> Error {
        let problem = format!(
            "cannot be read as {format} ({cause}); it may be truncated or damaged, so write or copy it again"
        );
        self.verify().err().unwrap_or_else(|| self.error(problem))
    }

    /// Runs a library's `read`, naming the file in its error. Such libraries panic on some damaged files.
    pub(crate) fn guarded<T, E: ToString>(
        &self,
        format: &str,
        read: impl FnOnce() -> Result<T, E>,
    ) -> Result<T> {
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(read)) {
            Ok(Ok(value)) => Ok(value),
            Ok(Err(error)) => {
                Err(self.damaged(format, error.to_string().trim_start_matches("Parquet error: ")))
            }
            Err(_) => Err(self.damaged(format, "its content is inconsistent")),
        }
    }
}

impl Handle {
    /// Appends exactly `length` bytes from `start`, without zeroing the buffer first.
    pub(crate) fn append(&self, start: u64, length: usize, to: &mut Vec<u8>) -> io::Result<()> {
        to.try_reserve(length).map_err(io::Error::other)?;
        match self {
            Self::Local(file) => {
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                file.seek(SeekFrom::Start(start))?;
                if (&*file).take(length as u64).read_to_end(to)? < length {
                    return Err(io::ErrorKind::UnexpectedEof.into());
                }
            }
            Self::Remote(_) => to.extend_from_slice(&self.bytes(start, length)?),
        }
        Ok(())
    }

    /// Exactly `length` bytes from `start`.
    pub(crate) fn bytes(&self, start: u64, length: usize) -> io::Result<Bytes> {
        if let Self::Remote(windows) = self {
            return windows.bytes(start..start + length as u64).map_err(io::Error::other);
        }
        let mut bytes = Vec::new();
        self.append(start, length, &mut bytes).map(|()| bytes.into())
    }
}

pub(crate) struct Reader {
    handle: Handle,
    position: u64,
    len: u64,
}

impl Read for Reader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let length = self.len.saturating_sub(self.position).min(into.len() as u64) as usize;
        into[..length].copy_from_slice(&self.handle.bytes(self.position, length)?);
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.len.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok(self.position)
    }
}

/// Describes each of `inputs`, with its parts. `files` has each part's input index, in ascending
/// order.
pub(crate) fn describe_all<'a>(
    inputs: impl IndexedParallelIterator<Item = &'a InputFile>,
    files: impl Iterator<Item = usize>,
    fingerprint: &str,
) -> Result<Vec<TableInput>> {
    let files: Vec<_> = files.collect();
    let first_part = |file: usize| files.partition_point(|other| *other < file);
    try_each(inputs.enumerate(), |(file, input)| {
        input.describe(first_part(file)..first_part(file + 1), fingerprint)
    })
}
