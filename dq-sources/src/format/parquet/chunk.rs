//! The bytes of one column chunk, for the parquet crate's page reader.

use std::io::{BufReader, Read};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};

/// A chunk up to this size is read at once. A larger one is read page by page, so that memory does
/// not grow with the row group.
const MAX_PRELOADED_BYTES: u64 = 512 << 10;
/// Enough for a page header, unless it carries long statistics.
const HEADER_BYTES: usize = 256;

/// One open file, shared by the columns of a unit of work.
pub(super) type Handle = Arc<crate::store::Handle>;

#[derive(Clone)]
pub(super) struct Chunk {
    handle: Handle,
    range: Range<u64>,
    preloaded: Option<Bytes>,
}

impl Chunk {
    pub(super) fn new(handle: Handle, range: Range<u64>) -> Self {
        Self { handle, range, preloaded: None }
    }

    pub(super) fn of_column(handle: Handle, range: Range<u64>) -> Result<Self> {
        let (start, length) = (range.start, range.end - range.start);
        let mut chunk = Self::new(handle, range);
        if length <= MAX_PRELOADED_BYTES {
            chunk.preloaded = Some(chunk.get_bytes(start, length as usize)?);
        }
        Ok(chunk)
    }
}

impl Length for Chunk {
    fn len(&self) -> u64 {
        self.range.end
    }
}

impl ChunkReader for Chunk {
    type T = BufReader<Rest>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        Ok(BufReader::with_capacity(HEADER_BYTES, Rest { chunk: self.clone(), position: start }))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        if start < self.range.start || start.saturating_add(length as u64) > self.range.end {
            return Err(ParquetError::EOF("a page runs past the end of its column".into()));
        }
        if let Some(all) = &self.preloaded {
            let offset = (start - self.range.start) as usize;
            return Ok(all.slice(offset..offset + length));
        }
        Ok(self.handle.bytes(start, length)?)
    }
}

/// A chunk from some position on.
pub(super) struct Rest {
    chunk: Chunk,
    position: u64,
}

impl Read for Rest {
    fn read(&mut self, into: &mut [u8]) -> std::io::Result<usize> {
        let length =
            self.chunk.range.end.saturating_sub(self.position).min(into.len() as u64) as usize;
        into[..length].copy_from_slice(&self.chunk.get_bytes(self.position, length)?);
        self.position += length as u64;
        Ok(length)
    }
}
