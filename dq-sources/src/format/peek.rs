//! Reading the start of a file without fetching or decompressing all of it.

use std::io::{self, BufRead, Read};

use dq_core::Result;

use super::compression::decompressor;
use super::detect::{START_BYTES, format_of, is_remote_parquet};
use crate::snapshot::{DataFile, FileFormat};
use crate::store::InputFile;

/// The file's format if it holds a table, and a reader that decompresses its content on demand.
pub(crate) fn peek(file: &DataFile) -> Result<(Option<FileFormat>, Box<dyn Read + '_>)> {
    let input = &file.input;
    let mut stored = GrowingReader { input, position: 0, block: io::Cursor::default() };
    if is_remote_parquet(input) {
        return Ok((Some(FileFormat::Parquet), Box::new(stored)));
    }
    stored.fetch()?;
    let mut start: Vec<u8> = stored.block.get_ref().iter().copied().take(START_BYTES).collect();
    let compressed = stored.clone();
    let Some((codec, mut content)) =
        decompressor(&start, || Ok(Box::new(io::BufReader::new(compressed))))?
    else {
        return Ok((format_of(file, input, &start)?, Box::new(stored)));
    };
    start.clear();
    let read = content.by_ref().take(START_BYTES as u64).read_to_end(&mut start);
    read.map_err(|error| input.damaged(codec, error))?;
    Ok((format_of(file, input, &start)?, Box::new(io::Cursor::new(start).chain(content))))
}

/// Reads in ever larger blocks, so that both the start of a file and all of it are cheap to fetch.
#[derive(Clone)]
struct GrowingReader<'a> {
    input: &'a InputFile,
    position: u64,
    block: io::Cursor<Vec<u8>>,
}

impl GrowingReader<'_> {
    fn fetch(&mut self) -> Result<()> {
        let length = self.position.clamp(64 << 10, 8 << 20) as usize;
        self.block = io::Cursor::new(self.input.bytes(self.position, length)?);
        self.position += self.block.get_ref().len() as u64;
        Ok(())
    }
}

impl Read for GrowingReader<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.block.fill_buf()?.is_empty() && self.position < self.input.len {
            self.fetch().map_err(io::Error::other)?;
        }
        self.block.read(into)
    }
}
