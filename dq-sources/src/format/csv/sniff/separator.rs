//! Finding where the table starts, below any preamble and comments, and which separator it has.

use dq_core::Result;
use dq_core::text::DecimalMark;

use super::head::Head;
use super::header::{self, HashLine, HeaderChoice};
use super::sample::{Line, Sample, starts_with_hash};
use crate::format::csv::tokenize::{Dialect, NO_SEPARATOR};
use crate::options::Header;

/// In order of preference, where they fit equally well.
const SEPARATORS: [u8; 4] = [b'\t', b';', b',', b'|'];

/// The offset after any byte-order mark and Excel's `sep=` line, and the separator if that line or
/// the options give it.
pub(super) fn preamble(head: &Head) -> (usize, Option<u8>) {
    let start = if head.bytes.starts_with(b"\xEF\xBB\xBF") { 3 } else { 0 };
    let given = head.options.separator.map(|separator| separator.unwrap_or(NO_SEPARATOR));
    match head.bytes[start..] {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', named, b'\r' | b'\n', ..] => {
            let counts_lines = matches!(head.options.header, Header::Lines(..));
            (if counts_lines { start } else { head.line_end(start) }, given.or(Some(named)))
        }
        _ => (start, given),
    }
}

/// As [`best_separator`], but skips comment lines at `start`. Also returns whether there were any.
pub(super) fn below_comments(
    head: &Head,
    start: usize,
    separator: Option<u8>,
) -> Result<(Sample, HeaderChoice, bool)> {
    let mut end = start;
    let mut last = None;
    while end < head.bytes.len() {
        let line = &head.bytes[end..head.line_end(end)];
        if starts_with_hash(line) {
            last = Some(end);
        } else if !line.trim_ascii().is_empty() {
            break;
        }
        end += line.len();
    }
    let is_settled =
        head.options.comment.is_some() || matches!(head.options.header, Header::Lines(..));
    let Some(last) = last.filter(|_| !is_settled && end < head.bytes.len()) else {
        let (sample, choice) = best_separator(head, start, separator)?;
        return Ok((sample, choice, false));
    };
    let (sample, choice) = best_separator(head, head.line_end(last), separator)?;
    let above = Line::read(&head.bytes[..end], start, sample.dialect, |lines| 0..lines);
    match header::last_hash_line(&head.bytes, &above, &sample, choice.line) {
        HashLine::Header if head.options.header != Header::Absent => Ok((
            Sample::new(&head.bytes, last, sample.dialect),
            HeaderChoice::FIRST,
            above.len() > 1,
        )),
        HashLine::Comment => Ok((sample, choice, true)),
        _ => Err(head.error(
            last,
            "could be a comment, or part of the table; set `comment` (--comment) to '#' or to none",
        )),
    }
}

/// Samples the lines from `start` with the separator that fits best, and chooses their header.
fn best_separator(
    head: &Head,
    start: usize,
    separator: Option<u8>,
) -> Result<(Sample, HeaderChoice)> {
    let options = head.options;
    let read = |separator| {
        let dialect = Dialect::new(separator, head.newline, options);
        let sample = Sample::new(&head.bytes, start, dialect);
        let choice = match options.header {
            Header::Detect | Header::Present => header::find(&sample),
            Header::Absent | Header::Lines(..) => HeaderChoice::FIRST,
        };
        (sample, choice)
    };
    if let Some(separator) = separator {
        return Ok(read(separator));
    }
    let present = SEPARATORS.iter().filter(|separator| head.bytes.contains(separator));
    let mut candidates: Vec<_> = present.rev().map(|separator| read(*separator)).collect();
    candidates.sort_by_key(|(sample, choice)| sample.score(choice.line));

    let name = head.input.name.to_lowercase();
    let is_tab_file = name.trim_end_matches(".gz").trim_end_matches(".zst").ends_with(".tsv");
    let is_convincing = |(sample, choice): &mut (Sample, HeaderChoice)| {
        let is_in_header = sample.score(choice.line).0;
        is_in_header && !(is_tab_file && sample.dialect.separator != b'\t' && sample.width == 1)
    };
    let could_be_titled = |(sample, _): &(Sample, HeaderChoice)| {
        sample.dialect.separator != b','
            && sample.width > 1
            && sample.lines.len() > 2
            && sample.lines[1..].iter().all(|line| line.width() == sample.width)
    };
    match candidates.pop_if(is_convincing) {
            Some(best) => Ok(best),
            None if options.header == Header::Detect && candidates.iter().any(could_be_titled) => {
                Err(head.error(
                    start,
                    "could be a title, or the name of a single column; set `header` to the header's line, or `separator` to none",
                ))
            }
            None if is_tab_file => Ok(read(b'\t')),
            None if options.decimal == Some(DecimalMark::Comma) => Ok(read(NO_SEPARATOR)),
            None => Ok(read(b',')),
        }
}
