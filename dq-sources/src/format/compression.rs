//! Files that are compressed as a whole, with gzip or zstd.

use std::io::{self, BufRead, Read};

use dq_core::{Error, Result};

use crate::store::InputFile;

/// A file may decompress to this size, or to [`MAX_EXPANSION`] times its own if that is more.
const ALWAYS_ALLOWED_BYTES: u64 = 1 << 30;
pub(super) const MAX_EXPANSION: u64 = 1000;

pub(super) fn max_decompressed(size: u64) -> u64 {
    ALWAYS_ALLOWED_BYTES.max(size.saturating_mul(MAX_EXPANSION))
}

/// The codec's name and a decoder of `compressed`, if `start` has a codec's magic bytes.
pub(super) fn decompressor<'a>(
    start: &[u8],
    compressed: impl FnOnce() -> Result<Box<dyn BufRead + 'a>>,
) -> Result<Option<(&'static str, Box<dyn Read + 'a>)>> {
    Ok(match start {
        [0x1F, 0x8B, ..] => {
            Some(("gzip", Box::new(flate2::bufread::MultiGzDecoder::new(compressed()?))))
        }
        [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => {
            let decoder = zstd::Decoder::with_buffer(compressed()?);
            Some(("zstd", Box::new(decoder.map_err(|error| Error::io("start zstd", error))?)))
        }
        _ => None,
    })
}

/// A decompressed copy of `input` in the temporary folder, if its `start` shows a codec.
pub(super) fn decompressed(input: &InputFile, start: &[u8]) -> Result<Option<InputFile>> {
    let Some((format, content)) = decompressor(start, || Ok(Box::new(input.reader()?)))? else {
        return Ok(None);
    };
    let limit = max_decompressed(input.len);
    match input.decoded(|copy| io::copy(&mut content.take(limit), copy).map(drop)) {
        Ok(copy) if copy.len == limit => Err(Error::Limit(format!(
            "{} decompresses to more than the limit of {MAX_EXPANSION} times its size; decompress it first",
            input.name
        ))),
        Err(Error::Io { source, .. }) if source.raw_os_error().is_none() => {
            Err(input.damaged(format, source))
        }
        copy => copy.map(Some),
    }
}
