//! Checking, as cheaply as possible, whether the pruned files store a partition column themselves.

use std::collections::BTreeSet;
use std::io::Read;

use dq_core::{Error, Result, names};
use regex::bytes::Regex;

use crate::format;
use crate::options::{Header, TableOptions};
use crate::parallel::try_each;
use crate::snapshot::{DataFile, FileFormat, PartitionColumn};

/// A CSV file's header is among this many lines, not counting blank ones and comments.
const HEADER_LINES: usize = 128;
const BLOCK_BYTES: u64 = 32 << 10;

pub(super) struct PrunedFiles<'a> {
    files: &'a [DataFile],
    keys: &'a [PartitionColumn],
    options: TableOptions,
    is_seen: Vec<bool>,
    /// The names of the keys that some file stores.
    stored: BTreeSet<&'a String>,
    /// The files that cannot be read, such as those that are still being written.
    unreadable: Vec<&'a str>,
}

impl<'a> PrunedFiles<'a> {
    pub(super) fn new(
        files: &'a [DataFile],
        keys: &'a [PartitionColumn],
        options: &TableOptions,
    ) -> Self {
        let mut options = options.clone();
        // One file need not have every declared column.
        options.types.clear();
        let is_seen = vec![false; files.len()];
        Self { files, keys, options, is_seen, stored: BTreeSet::new(), unreadable: Vec::new() }
    }

    pub(super) fn stores(&self, key: &PartitionColumn) -> bool {
        self.stored.contains(key.field.name())
    }

    pub(super) fn note(&self) -> Option<String> {
        (!self.unreadable.is_empty()).then(|| {
            format!("some of the skipped files cannot be read: {}", names::list(&self.unreadable))
        })
    }

    /// Inspects each pruned file that has not been inspected yet.
    pub(super) fn inspect(&mut self, is_kept: &[bool]) -> Result<()> {
        let files = self.files;
        let new = (0..files.len()).filter(|file| !is_kept[*file] && !self.is_seen[*file]);
        let new: Vec<usize> = new.filter(|file| files[*file].input.len > 0).collect();
        if new.is_empty() {
            return Ok(());
        }
        let mention = mention_of(self.keys);
        let look = |file: &usize| self.stored_in(&files[*file], mention.as_ref());
        let found = format::with_io_threads(files, || try_each(&new, look))?;
        for (file, stored) in new.into_iter().zip(found) {
            self.is_seen[file] = true;
            match stored {
                Some(stored) => self.stored.extend(stored),
                None => self.unreadable.push(&files[file].input.name),
            }
        }
        Ok(())
    }

    /// The keys that `file` stores, or `None` if it is too damaged to have any columns.
    fn stored_in(
        &self,
        file: &DataFile,
        mention: Option<&Regex>,
    ) -> Result<Option<Vec<&'a String>>> {
        let unless_io_error = |error| match error {
            Error::Io { .. } | Error::Server { .. } => Err(error),
            _ if file.input.is_remote() => file.input.verify().map(|()| None),
            _ => Ok(None),
        };
        let (format, content) = match format::peek(file) {
            Ok(found) => found,
            Err(error) => return unless_io_error(error),
        };
        let is_text = matches!(format, None | Some(FileFormat::Csv | FileFormat::Json));
        if let Some(mention) = mention.filter(|_| is_text) {
            // Only CSV has a header. In JSON any row may add a column, so the whole file is
            // searched.
            let has_header = format == Some(FileFormat::Csv);
            match self.is_mentioned(content, mention, has_header) {
                Ok(true) => {}
                Ok(false) => return Ok(Some(Vec::new())),
                Err(error) => return unless_io_error(file.input.damaged("text", error)),
            }
        }
        let alone = DataFile { is_named: true, ..file.clone() };
        match format::open(&[alone], Vec::new(), &self.options) {
            Ok(table) => {
                let schema = table.schema();
                let stored = self.keys.iter().filter(|key| key.column_in(&schema).is_some());
                Ok(Some(stored.map(|key| key.field.name()).collect()))
            }
            // A text file may have valid rows that match, so its error is not ignored.
            Err(error) if is_text && format.is_some() => Err(error),
            Err(error) => unless_io_error(error),
        }
    }

    /// Whether `mention` matches anywhere that a column could be named.
    fn is_mentioned(
        &self,
        mut content: impl Read,
        mention: &Regex,
        has_header: bool,
    ) -> std::io::Result<bool> {
        let max_lines = match self.options.header {
            Header::Lines(_, last) => last.saturating_add(HEADER_LINES),
            _ => HEADER_LINES,
        };
        let comment = self.options.comment.flatten().unwrap_or(b'#');
        let starts_line = |pair: &&[u8]| {
            b"\r\n".contains(&pair[0]) && !b"\r\n\t ,;|".contains(&pair[1]) && pair[1] != comment
        };
        let overlap = self.keys.iter().map(|key| key.field.name().len()).fold(8, usize::max);
        let mut block = Vec::new();
        let mut lines = 0;
        while lines <= max_lines {
            let carried = block.len();
            if content.by_ref().take(BLOCK_BYTES).read_to_end(&mut block)? == 0 {
                break;
            }
            if mention.is_match(&block) {
                return Ok(true);
            }
            if has_header {
                lines += block[carried..].windows(2).filter(starts_line).count();
            }
            block.drain(..block.len().saturating_sub(overlap));
        }
        Ok(false)
    }
}

/// A pattern for text that could name one of `keys`: the name itself, a JSON escape, or UTF-16. It
/// is `None` if some name's bytes depend on the file's encoding or quoting.
fn mention_of(keys: &[PartitionColumn]) -> Option<Regex> {
    let names: Vec<&str> = keys.iter().map(|key| key.field.name().as_str()).collect();
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-. ".contains(&byte);
    if !names.iter().all(|name| name.bytes().all(is_plain)) {
        return None;
    }
    let names = names.into_iter().map(regex::escape).collect::<Vec<_>>().join("|");
    Regex::new(&format!(r"(?i-u)(?:^|\W)(?:{names})(?:\W|$)|\\u00[2-7]|\x00")).ok()
}
