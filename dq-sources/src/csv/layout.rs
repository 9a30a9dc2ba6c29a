//! Working out a file's separator, and which of its lines is the header.

use std::collections::HashMap;
use std::ops::Range;

use dq_core::Result;
use dq_core::text::{TextClass, classify};

use super::cell;
use super::records::Records;
use super::split::{Dialect, NO_SEPARATOR, Split};
use crate::TableOptions;
use crate::input::Input;
use crate::options::{DecimalMark, Header};

const MOST_COLUMNS: usize = 100_000;

/// In order of preference, where they fit equally well.
const SEPARATORS: [u8; 4] = [b'\t', b';', b',', b'|'];
/// The records that are looked at, and so also the most that a title can have.
const SAMPLE_RECORDS: usize = 100;

pub(super) struct Layout {
    pub(super) dialect: Dialect,
    /// One for each field. A field that the header leaves empty has an empty name.
    pub(super) names: Vec<String>,
    /// Where the rows start.
    pub(super) data_start: usize,
    /// The lines above the header.
    pub(super) title_lines: usize,
    /// Whether some name is a number or a date, so that the header could be a row after all.
    pub(super) is_header_doubtful: bool,
    /// Whether a row has every field in quotes, an empty one too, so that the file cannot show a null.
    pub(super) quotes_nulls: bool,
}

/// A record that is not blank.
struct Line {
    bytes: Range<usize>,
    cells: Vec<String>,
    follows_blank: bool,
    is_padded: bool,
    quotes_nulls: bool,
}

impl Line {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn is_comment(&self) -> bool {
        self.cells[0].starts_with('#')
    }

    fn typed(&self) -> usize {
        self.cells.iter().filter(|cell| is_typed(cell)).count()
    }
}

/// Whether a cell looks like data rather than like a name.
fn is_typed(text: &str) -> bool {
    classify(text) != TextClass::String
        || cell::plain_number(text.as_bytes(), DecimalMark::Comma).is_some()
}

/// The sample under one separator.
struct Reading {
    dialect: Dialect,
    lines: Vec<Line>,
    /// The commonest number of fields.
    width: usize,
    header: usize,
}

impl Reading {
    fn new(sample: &[u8], start: usize, dialect: Dialect, header: Header) -> Self {
        let mut split = Split::default();
        // Padding is allowed for here, and kept only if the header has it.
        split.fill(&sample[start..], Dialect { padded: dialect.separator != b' ', ..dialect });
        let padded = Records {
            bytes: &sample[start..],
            split: &split,
            dialect: Dialect { padded: true, ..dialect },
        };
        let (mut lines, mut follows_blank) = (Vec::new(), false);
        for record in padded.iter() {
            if lines.len() == SAMPLE_RECORDS {
                break;
            }
            if padded.is_blank(record.clone()) {
                follows_blank = true;
                continue;
            }
            let cells = record
                .clone()
                .map(|field| String::from_utf8_lossy(&padded.trimmed(field)).trim().to_owned());
            let is_padded = |field: usize| {
                padded.bytes[padded.start(field)] == b' ' || padded.raw(field).starts_with(b"\"")
            };
            lines.push(Line {
                bytes: start + padded.start(record.start)..start + padded.start(record.end),
                cells: cells.collect(),
                follows_blank: std::mem::take(&mut follows_blank),
                quotes_nulls: record.clone().all(|field| padded.raw(field).starts_with(b"\""))
                    && record.clone().any(|field| padded.raw(field) == b"\"\""),
                is_padded: record.clone().skip(1).all(is_padded)
                    && record.skip(1).any(|field| padded.bytes[padded.start(field)] == b' '),
            });
        }
        let mut widths: HashMap<usize, usize> = HashMap::new();
        lines.iter().for_each(|line| *widths.entry(line.cells.len()).or_default() += 1);
        // A long title must not outvote a short table below it.
        let last = lines.last().map_or(1, |line| line.cells.len());
        let is_table_at_end = last > 1 && lines[0].cells.len() == 1 && widths[&last] > 1;
        let commonest = widths
            .iter()
            .max_by_key(|(width, count)| (**count, **width))
            .map_or(1, |(width, _)| *width);
        let mut reading = Self {
            dialect,
            lines,
            width: if commonest == 1 && is_table_at_end { last } else { commonest },
            header: 0,
        };
        if matches!(header, Header::Detect | Header::Present) {
            reading.header = reading.below_title().unwrap_or(0);
        }
        reading
    }

    /// The header, if there is good reason to think that the lines above it are a title. Without
    /// one, taking a short header for a title would turn a row into names.
    fn below_title(&self) -> Option<usize> {
        let fullest = self
            .lines
            .iter()
            .filter(|line| line.cells.len() == self.width)
            .map(Line::filled)
            .max()?;
        let is_full =
            |line: &Line| line.cells.len() == self.width && !(line.is_comment() && self.width == 1);
        // One name may be missing, as pandas leaves that of its index.
        let is_header = |line: &Line| {
            is_full(line) && line.filled() + usize::from(line.cells[0].is_empty()) >= fullest
        };
        let at = self.lines.iter().position(is_header)?;
        let (title, [header, rows @ ..]) = self.lines.split_at(at) else { return None };
        let is_above_values = |(field, name): (usize, &String)| {
            let mut cells = rows
                .iter()
                .filter_map(|row| row.cells.get(field))
                .filter(|cell| !cell.is_empty())
                .peekable();
            !name.is_empty()
                && !cell::is_null_word(name.as_bytes())
                && cells.peek().is_some()
                && cells.all(|cell| is_typed(cell))
        };
        let is_set_apart = header.follows_blank
            || title.iter().all(Line::is_comment)
            || (fullest > 2 && title.iter().all(|line| line.filled() == 1));
        let has_names = header.typed() == 0 && header.cells.iter().enumerate().any(is_above_values);
        let has_some_names = header.typed() == 0
            || (header.typed() < header.filled() && title.iter().all(|line| line.filled() == 1));
        (has_names || (is_set_apart && has_some_names)).then_some(at)
    }

    fn header_width(&self) -> usize {
        self.lines.get(self.header).map_or(0, |header| header.cells.len())
    }

    /// Higher is better. A separator that the header lacks scores lowest.
    fn score(&self) -> (bool, usize, usize) {
        let width = self.header_width();
        let fitting = self.lines[self.header.min(self.lines.len())..]
            .iter()
            .filter(|line| line.cells.len() == width)
            .count();
        (width > 1, fitting * SAMPLE_RECORDS / self.lines.len().max(1), width)
    }
}

impl Layout {
    /// `sample` is the start of the file, and ends with a line break.
    pub(super) fn of(
        input: &Input,
        sample: &[u8],
        newline: u8,
        options: &TableOptions,
    ) -> Result<Self> {
        let line_end = |start: usize| {
            memchr::memchr(newline, &sample[start..])
                .map_or(sample.len(), |length| start + length + 1)
        };
        let mut start = if sample.starts_with(b"\xEF\xBB\xBF") { 3 } else { 0 };
        let mut separator = options.separator.map(|separator| separator.unwrap_or(NO_SEPARATOR));
        // Excel's way of naming the separator.
        if let [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', named, b'\r' | b'\n', ..] =
            sample[start..]
        {
            separator.get_or_insert(named);
            start = if matches!(options.header, Header::Line(_)) { start } else { line_end(start) };
        }
        let top = start;
        if let Header::Line(line) = options.header {
            start = (1..line.min(sample.len())).fold(start, |start, _| line_end(start));
        }

        let read = |separator| {
            Reading::new(
                sample,
                start,
                Dialect { separator, newline, padded: false },
                options.header,
            )
        };
        let line_of = |offset: usize| 1 + memchr::memchr_iter(newline, &sample[..offset]).count();
        let fault = |offset: usize, problem: &str| {
            dq_core::Error::input(format!("{}, line {}", input.name, line_of(offset)), problem)
        };
        let reading = match separator {
            Some(separator) => read(separator),
            None => {
                let present = SEPARATORS.iter().filter(|separator| sample.contains(separator));
                let mut readings: Vec<_> =
                    present.rev().map(|separator| read(*separator)).collect();
                readings.sort_by_key(Reading::score);
                let is_tab_file = input
                    .name
                    .to_lowercase()
                    .trim_end_matches(".gz")
                    .trim_end_matches(".zst")
                    .ends_with(".tsv");
                let could_be_titled = |reading: &Reading| {
                    reading.dialect.separator != b','
                        && reading.width > 1
                        && reading.lines.len() > 2
                        && reading.lines[1..].iter().all(|line| line.cells.len() == reading.width)
                };
                match readings.pop_if(|best| {
                    best.header_width() > 1
                        && !(is_tab_file && best.dialect.separator != b'\t' && best.width == 1)
                }) {
                    Some(best) => best,
                    None if options.header == Header::Detect
                        && readings.iter().any(could_be_titled) =>
                    {
                        return Err(fault(
                            start,
                            "could be a title, or the name of a single column; set `header` to the header's line, or `separator` to none",
                        ));
                    }
                    None if is_tab_file => read(b'\t'),
                    None => read(if options.decimal == Some(DecimalMark::Comma) {
                        NO_SEPARATOR
                    } else {
                        b','
                    }),
                }
            }
        };

        let Some(header) = reading.lines.get(reading.header) else {
            return Err(match sample[start..].trim_ascii() {
                rest if rest.contains(&b'"') => {
                    fault(start, "a quote is never closed; the file may be truncated")
                }
                _ if start > top => input.error("has no header on the line that `header` names"),
                _ => input.error(
                    "the file is empty: it has not even a header; check the job that writes it",
                ),
            });
        };
        if header.cells.len() > MOST_COLUMNS {
            let limit = dq_core::names::grouped(MOST_COLUMNS as u64);
            return Err(input.error(format!(
                "has more columns than the limit of {limit}; its line breaks may have been lost"
            )));
        }
        let dialect = Dialect {
            padded: header.is_padded && reading.dialect.separator != b' ',
            ..reading.dialect
        };
        let quotes_nulls = reading.lines[reading.header + 1..].iter().any(|line| line.quotes_nulls);
        if options.header == Header::Absent {
            let names = (1..=header.cells.len()).map(|number| format!("column_{number}")).collect();
            return Ok(Self {
                dialect,
                names,
                data_start: start,
                title_lines: 0,
                is_header_doubtful: false,
                quotes_nulls,
            });
        }
        if options.header == Header::Detect && header.typed() == header.cells.len() {
            let problem = "holds values rather than column names; set `header` to false if there is no header, or to true if these are the names";
            return Err(fault(header.bytes.start, problem));
        }
        Ok(Self {
            dialect,
            names: header.cells.clone(),
            data_start: header.bytes.end,
            title_lines: line_of(header.bytes.start) - line_of(top),
            is_header_doubtful: options.header == Header::Detect && header.typed() > 0,
            quotes_nulls,
        })
    }
}
