//! Parsed records from the start or the end of a file, from which its layout is worked out.

use std::collections::HashMap;
use std::ops::Range;

use dq_core::text::{DecimalMark, Numeral, TextClass, classify};

use crate::format::csv::tokenize::{Dialect, Records, Split};
use crate::typing::is_spreadsheet_error;

/// The number of records that are sampled, which also limits the length of a title.
const SAMPLE_RECORDS: usize = 100;

/// What kind of value a cell holds. Column names are text, and data is often not.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ValueKind {
    Empty,
    Text,
    Number,
    Date,
    Boolean,
}

impl ValueKind {
    pub(crate) fn of(text: &str) -> Self {
        let is_amount = |mark| Numeral::parse(text.as_bytes(), mark).is_some();
        match classify(text) {
            _ if text.is_empty() => Self::Empty,
            TextClass::Integral | TextClass::Fractional => Self::Number,
            TextClass::Date | TextClass::Timestamp => Self::Date,
            TextClass::Boolean => Self::Boolean,
            _ if !text.contains(|c: char| c.is_ascii_digit()) => Self::Text,
            _ if is_amount(DecimalMark::Point) || is_amount(DecimalMark::Comma) => Self::Number,
            _ => Self::Text,
        }
    }

    pub(crate) fn is_typed(self) -> bool {
        !matches!(self, Self::Empty | Self::Text)
    }
}

/// One field of a [`Line`].
#[derive(Clone)]
pub(crate) struct SampleCell {
    /// The text without quotes and surrounding spaces.
    pub(crate) text: String,
    pub(crate) is_quoted: bool,
}

impl SampleCell {
    pub(crate) fn value_kind(&self) -> ValueKind {
        ValueKind::of(&self.text)
    }
}

/// A record that is neither blank nor a declared comment.
#[derive(Clone)]
pub(crate) struct Line {
    pub(crate) bytes: Range<usize>,
    pub(crate) cells: Vec<SampleCell>,
    pub(crate) follows_blank: bool,
    /// Whether a space follows its separators.
    pub(crate) is_padded: bool,
    pub(crate) starts_with_hash: bool,
}

/// Whether a line starts as comments do, and not with an error such as `#N/A`.
pub(crate) fn starts_with_hash(line: &[u8]) -> bool {
    let first_word = || line.split(|byte| b",;|\t\r\n".contains(byte)).next().unwrap_or_default();
    line.starts_with(b"#") && !is_spreadsheet_error(first_word())
}

/// Whether a line starts like a comment, such as `# note`, and not like a code such as `#12`.
pub(crate) fn looks_like_comment(line: &[u8]) -> bool {
    matches!(line, [b'#'] | [b'#', b' ' | b'#' | b'\r' | b'\n', ..])
}

impl Line {
    /// Parses the lines of `bytes` from `start` on. `pick` is given their number, and returns the
    /// range of those that are wanted.
    pub(crate) fn read(
        bytes: &[u8],
        start: usize,
        dialect: Dialect,
        pick: impl FnOnce(usize) -> Range<usize>,
    ) -> Vec<Self> {
        let mut split = Split::default();
        split.fill(&bytes[start..], dialect);
        let records = Records::new(&bytes[start..], &split, dialect);
        let mut found = Vec::new();
        let mut follows_blank = false;
        for record in records.iter() {
            if records.is_blank(record.clone()) {
                follows_blank = true;
            } else if records.line(record.clone()).first() != dialect.comment.as_ref() {
                found.push((record, std::mem::take(&mut follows_blank)));
            }
        }
        let lines = found.drain(pick(found.len()));
        lines
            .map(|(record, follows_blank)| Self::of(records, record, start, follows_blank))
            .collect()
    }

    fn of(records: Records, record: Range<usize>, offset: usize, follows_blank: bool) -> Self {
        let cell = |field: usize| SampleCell {
            text: String::from_utf8_lossy(&records.text(field).unwrap_or_default())
                .trim()
                .to_owned(),
            is_quoted: records.is_quoted(field),
        };
        let has_space = |field: usize| records.bytes[records.start(field)] == b' ';
        let later = record.start + 1..record.end;
        Self {
            bytes: offset + records.start(record.start)..offset + records.start(record.end),
            cells: record.clone().map(cell).collect(),
            follows_blank,
            is_padded: later.clone().all(|field| has_space(field) || records.is_quoted(field))
                && later.clone().any(has_space),
            starts_with_hash: starts_with_hash(records.line(record)),
        }
    }

    pub(crate) fn width(&self) -> usize {
        self.cells.len()
    }

    pub(crate) fn filled(&self) -> impl Iterator<Item = &SampleCell> + Clone {
        self.cells.iter().filter(|cell| !cell.text.is_empty())
    }

    pub(crate) fn typed(&self) -> impl Iterator<Item = &SampleCell> {
        self.cells.iter().filter(|cell| cell.value_kind().is_typed())
    }

    /// Whether it only underlines a header, as in the output of database consoles.
    pub(crate) fn is_rule(&self) -> bool {
        let is_dashes =
            |cell: &SampleCell| !cell.text.is_empty() && cell.text.bytes().all(|it| it == b'-');
        self.cells.iter().all(is_dashes) && self.cells.iter().any(|cell| cell.text.len() > 2)
    }

    /// How many empty fields it ends with.
    pub(crate) fn empty_at_end(&self) -> usize {
        let is_empty = |cell: &&SampleCell| cell.text.is_empty() && !cell.is_quoted;
        self.cells.iter().rev().take_while(is_empty).count()
    }
}

/// The first lines of a file under one separator.
pub(crate) struct Sample {
    pub(crate) dialect: Dialect,
    pub(crate) lines: Vec<Line>,
    /// The most frequent number of fields.
    pub(crate) width: usize,
    /// How many empty fields all the lines of that width end with.
    pub(crate) empty_at_end: usize,
}

impl Sample {
    pub(crate) fn new(bytes: &[u8], start: usize, dialect: Dialect) -> Self {
        // Padding is allowed for here, and kept only if the header has it.
        let padded = Dialect { padded: dialect.separator != b' ', ..dialect };
        let lines = Line::read(bytes, start, padded, |lines| 0..lines.min(SAMPLE_RECORDS));
        let mut counts: HashMap<usize, usize> = HashMap::new();
        for (index, line) in lines.iter().enumerate() {
            if index == 0 || !looks_like_comment(&bytes[line.bytes.clone()]) {
                *counts.entry(line.width()).or_default() += 1;
            }
        }
        let most_frequent = counts.iter().max_by_key(|(width, count)| (**count, **width));
        let mut width = most_frequent.map_or(1, |(width, _)| *width);
        // A long title may have more lines than the table below it.
        if let (1, [first, .., last]) = (width, lines.as_slice())
            && first.width() == 1
            && counts.get(&last.width()).is_some_and(|count| *count > 1)
        {
            width = last.width();
        }
        let full = lines.iter().filter(|line| line.width() == width);
        let empty_at_end = full.map(Line::empty_at_end).min().unwrap_or(0);
        Self { dialect, lines, width, empty_at_end }
    }

    /// Whether `line` has the table's width, apart from separators at the end of all the other lines.
    pub(crate) fn is_full(&self, line: &Line) -> bool {
        (self.width - self.empty_at_end..=self.width).contains(&line.width())
    }

    /// How well the separator fits if line `header` is the header. Higher is better. A separator
    /// that is not in the header scores lowest.
    pub(crate) fn score(&self, header: usize) -> (bool, usize, usize) {
        let Some(names) = self.lines.get(header) else { return (false, 0, 0) };
        let fits = |line: &&Line| {
            (line.width() - line.empty_at_end()..=line.width()).contains(&names.width())
        };
        let fitting = self.lines[header..].iter().filter(fits).count();
        (names.width() > 1, fitting * SAMPLE_RECORDS / self.lines.len(), names.width())
    }
}
