//! One input file, which must stay as it is for the length of a run.

use dq_core::TableInput;
use rayon::prelude::*;
use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use dq_core::{Error, Result};
use tempfile::{NamedTempFile, TempPath};

pub(crate) struct Input {
    /// As the user would write it.
    pub(crate) name: String,
    pub(crate) len: u64,
    path: PathBuf,
    modified: Option<SystemTime>,
    /// Where the content came from, and its size and times there. A pipe has none.
    origin: Option<(PathBuf, String)>,
    /// Keeps a spooled copy alive.
    _copy: Option<TempPath>,
}

impl Input {
    /// A pipe is copied to a temporary file first, since a run may read its input more than once.
    pub(crate) fn new(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let metadata = path.metadata().map_err(|error| cannot_read(&name, error))?;
        if metadata.is_file() {
            let origin = Some((path.to_owned(), version(&metadata)));
            return Ok(Self { origin, ..Self::described(name, path.to_owned(), &metadata, None) });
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
        Self {
            name,
            len: metadata.len(),
            path,
            modified: metadata.modified().ok(),
            origin: None,
            _copy: copy,
        }
    }

    /// A temporary copy of `content`, which was decoded from this input and takes its place.
    pub(crate) fn decoded(self, content: impl Read) -> Result<Self> {
        let copy = Self::spooled(self.name.clone(), content)?;
        self.verify()?;
        Ok(Self { origin: self.origin, ..copy })
    }

    /// `reading` says all that decides what its bytes mean.
    pub(crate) fn describe(&self, parts: Range<usize>, reading: &str) -> Result<TableInput> {
        /// What is hashed at each end. A Parquet file's footer has statistics of all the rest.
        const END_BYTES: usize = 16 << 10;
        let location = self
            .origin
            .as_ref()
            .map(|(path, _)| crate::locate::resolved(path).display().to_string());
        let mut input = TableInput::new(
            self.name.clone(),
            location.unwrap_or_else(|| self.name.clone()),
            parts,
        );
        let ends = [
            self.bytes(0, END_BYTES)?,
            self.bytes(self.len.saturating_sub(END_BYTES as u64), END_BYTES)?,
        ];
        input.bytes = self.len;
        input.digest = Some(xxh3_64_with_seed(&ends.concat(), self.len));
        input.version = self.origin.as_ref().map(|(_, version)| format!("{version} {reading}"));
        Ok(input)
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

/// A program can set a file's time of modification back, but not its time of change.
fn version(metadata: &Metadata) -> String {
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let changed = metadata.created().ok();
    format!("{} {:?} {changed:?}", metadata.len(), metadata.modified().ok())
}

/// Each of `inputs` with its parts. `files` has the input of each part, in rising order.
pub(crate) fn describe_all<'a>(
    inputs: impl IndexedParallelIterator<Item = &'a Input>,
    files: &[usize],
    reading: &str,
) -> Result<Vec<TableInput>> {
    let first_part = |file: usize| files.partition_point(|other| *other < file);
    let described = inputs
        .enumerate()
        .map(|(file, input)| input.describe(first_part(file)..first_part(file + 1), reading));
    described.collect::<Vec<_>>().into_iter().collect()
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
