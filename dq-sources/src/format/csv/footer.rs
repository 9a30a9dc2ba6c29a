//! The lines at the end of a file that are not rows: totals and notes.

use dq_core::{Error, Result};

use super::file::CsvFile;
use super::sizes::MAX_RECORD_BYTES;
use super::sniff::{Label, Line, ValueKind, looks_like_comment};
use super::tokenize::{Dialect, NO_QUOTE};
use super::totals::{TotalsCandidate, TotalsMatch};
use crate::options::TableOptions;

/// How many lines from the end a row of totals is looked for, since notes may follow it.
const MAX_FOOTER_LINES: usize = 10;

const LIKE_TOTALS: &str = "this looks like a row of totals";

/// The lines to leave out.
pub(super) struct Footer {
    pub(super) start: u64,
    pub(super) lines: usize,
}

/// The footer that the options declare, or else a row of totals with any notes below it.
pub(super) fn find(file: &CsvFile, options: &TableOptions) -> Result<Option<Footer>> {
    if options.footer == Some(0) {
        return Ok(None);
    }
    let tail = Tail::read(file, options.footer.unwrap_or(MAX_FOOTER_LINES))?;
    let lines = tail.lines.as_slice();
    match lines {
        [] => return Ok(None),
        _ if options.footer.is_some() => return Ok(Some(tail.footer(0))),
        [.., above, last] if file.width() == 1 => {
            let is_label = matches!(Label::of(last), Label::Total | Label::MentionsTotal);
            let text = &last.cells[0].text;
            let counts_rows = text.starts_with('(') && text.contains(" row") && text.ends_with(')');
            if counts_rows || (is_label && above.cells[0].value_kind() == ValueKind::Number) {
                return Err(tail.ambiguous(file, lines.len() - 1, LIKE_TOTALS));
            }
            return Ok(None);
        }
        _ => {}
    }
    let is_note = |line: &&Line| {
        let kinds: Vec<_> = line.filled().map(|cell| cell.value_kind()).collect();
        kinds == [ValueKind::Text] && Label::of(line) != Label::Total
    };
    let notes = lines.iter().rev().take_while(is_note).count();
    let Some(last_row) = lines.len().checked_sub(notes + 1) else { return Ok(None) };
    let classify = |index: usize| {
        let rows = file.data.start..tail.footer(index).start;
        TotalsCandidate { line: &lines[index], neighbours: &lines[..index], rows }
            .classify(file, options)
    };
    match classify(last_row)? {
        TotalsMatch::Totals => return Ok(Some(tail.footer(last_row))),
        TotalsMatch::Ambiguous => return Err(tail.ambiguous(file, last_row, LIKE_TOTALS)),
        TotalsMatch::Data => {}
    }
    // Rows such as `Average` may follow the totals.
    if let Some(index) = lines[..last_row].iter().rposition(|line| Label::of(line) == Label::Total)
        && classify(index)? == TotalsMatch::Totals
    {
        return Err(tail.ambiguous(file, index, LIKE_TOTALS));
    }
    if notes > 0 && is_set_apart(&lines[last_row + 1], &lines[last_row]) {
        return Err(tail.ambiguous(file, last_row + 1, "this looks like a note below the table"));
    }
    Ok(None)
}

/// Whether a `note`, which has one field of text, reads as prose below `row` and not as one more row.
fn is_set_apart(note: &Line, row: &Line) -> bool {
    let text = &note.cells[0].text;
    // If the rows are separated by blank lines anyway, another blank line means nothing.
    let follows_gap = note.follows_blank && !row.follows_blank;
    let is_misplaced = row.cells[0].value_kind().is_typed() && row.width() > 2;
    let is_captioned = text.contains(": ") && !row.cells[0].text.contains(": ");
    text.contains(' ') && (follows_gap || is_misplaced || is_captioned)
}

/// The last lines of a file.
struct Tail {
    /// The file offset that the lines' byte ranges are relative to.
    offset: u64,
    lines: Vec<Line>,
}

impl Tail {
    /// The last `count` lines, or all the rows if there are fewer.
    fn read(file: &CsvFile, count: usize) -> Result<Self> {
        let dialect = file.layout.dialect;
        let mut size = 8 << 10;
        loop {
            let offset = file.guess_record_start(file.data.end.saturating_sub(size))?;
            let mut bytes = file.input.bytes(offset, (file.data.end - offset) as usize)?;
            bytes.push(dialect.newline);
            let read = |dialect| {
                // Extra lines are read, since some may be comments, which do not count.
                let wanted = |lines: usize| lines.saturating_sub(count + MAX_FOOTER_LINES)..lines;
                Line::read(&bytes, 0, dialect, wanted)
            };
            let mut lines = read(dialect);
            let is_unread = |line: &Line| bytes[line.bytes.end..].contains(&dialect.quote);
            // A quote in a note may never be closed.
            if lines.last().is_none_or(is_unread) {
                lines = read(Dialect { quote: NO_QUOTE, ..dialect });
            }
            lines.retain(|line| {
                line.width() == file.width() || !looks_like_comment(&bytes[line.bytes.clone()])
            });
            if lines.len() >= count || offset == file.data.start || size >= MAX_RECORD_BYTES as u64
            {
                lines.drain(..lines.len().saturating_sub(count));
                return Ok(Self { offset, lines });
            }
            size *= 4;
        }
    }

    fn footer(&self, first_line: usize) -> Footer {
        let start = self.offset + self.lines[first_line].bytes.start as u64;
        Footer { start, lines: self.lines.len() - first_line }
    }

    fn ambiguous(&self, file: &CsvFile, first_line: usize, what: &str) -> Error {
        let Footer { start, lines } = self.footer(first_line);
        let remedy =
            format!("set `footer` (--footer) to {lines} to leave it out, or to 0 if it is data");
        file.error(start, format!("{what}; {remedy}"))
    }
}
