//! The first lines of a file, from which its layout is worked out.

use dq_core::{Error, Result};

use crate::format::csv::sizes::{MAX_RECORD_BYTES, SNIFF_BYTES};
use crate::options::TableOptions;
use crate::store::InputFile;

pub(crate) struct Head<'a> {
    pub(super) input: &'a InputFile,
    /// The start of the file, ending with a line break.
    pub(crate) bytes: Vec<u8>,
    /// The byte that lines end with.
    pub(super) newline: u8,
    pub(super) options: &'a TableOptions,
}

impl<'a> Head<'a> {
    /// Reads enough lines to show the layout.
    pub(crate) fn read(input: &'a InputFile, options: &'a TableOptions) -> Result<Self> {
        const MIN_LINES: usize = 20;
        /// Up to this size, lines that start with `#` do not count, since they may be comments.
        const MAX_COMMENT_BYTES: usize = 4 << 20;
        let mut size = SNIFF_BYTES;
        loop {
            let mut bytes = input.bytes(0, size)?;
            if bytes.iter().take(64).filter(|byte| **byte == 0).count() > 4 {
                return Err(input.error(
                    "is not UTF-8 text; if it is UTF-16, set `encoding` (--encoding) to utf-16le",
                ));
            }
            let first_break = memchr::memchr2(b'\r', b'\n', &bytes)
                .map(|at| (bytes[at], bytes[at..].iter().find(|byte| **byte != b'\r')));
            let newline = if options.is_from_workbook
                || matches!(first_break, Some((b'\r', next)) if next != Some(&b'\n'))
            {
                b'\r'
            } else {
                b'\n'
            };
            let lines = memchr::memchr_iter(newline, &bytes).count();
            let hash_lines = memchr::memmem::find_iter(&bytes, &[newline, b'#']).count();
            let is_short =
                lines < MIN_LINES || (lines - hash_lines < MIN_LINES && size < MAX_COMMENT_BYTES);
            if bytes.len() as u64 == input.len {
                bytes.push(newline);
            } else if is_short && size < MAX_RECORD_BYTES {
                size *= 2;
                continue;
            } else if lines == 0 {
                return Err(input.error(format!(
                    "its first line is longer than the limit of {} MB",
                    MAX_RECORD_BYTES >> 20
                )));
            }
            return Ok(Self { input, bytes, newline, options });
        }
    }

    pub(super) fn line_end(&self, start: usize) -> usize {
        let length = memchr::memchr(self.newline, &self.bytes[start..]);
        length.map_or(self.bytes.len(), |length| start + length + 1)
    }

    pub(super) fn after_lines(&self, mut start: usize, lines: usize) -> usize {
        for _ in 0..lines.min(self.bytes.len()) {
            start = self.line_end(start);
        }
        start
    }

    pub(super) fn line_of(&self, offset: usize) -> usize {
        1 + memchr::memchr_iter(self.newline, &self.bytes[..offset]).count()
    }

    pub(super) fn error(&self, offset: usize, problem: &str) -> Error {
        Error::input(format!("{}, line {}", self.input.name, self.line_of(offset)), problem)
    }
}
