//! A file's layout: its dialect, its column names and where its rows start.

use dq_core::{Error, Result};

use super::head::Head;
use super::header::HeaderChoice;
use super::label::Label;
use super::quoting::Quoting;
use super::sample::{Line, Sample};
use super::separator::{below_comments, preamble};
use crate::format::csv::tokenize::Dialect;
use crate::options::{Header, TableOptions};

const MAX_COLUMNS: usize = 100_000;

pub(crate) struct Layout {
    pub(crate) dialect: Dialect,
    /// One for each field. A field that the header leaves empty has an empty name.
    pub(crate) names: Vec<String>,
    /// The header as it was written, without its line end. Empty if there is none.
    pub(crate) header_line: Vec<u8>,
    /// Where the rows start.
    pub(crate) data_start: usize,
    /// The lines above the header.
    pub(crate) title_lines: usize,
    /// Whether some name is a number or a date, so that the header could be a row.
    pub(crate) is_header_ambiguous: bool,
    /// The number of extra separators that end each row but not the header.
    pub(crate) trailing_separators: usize,
    pub(crate) quoting: Quoting,
    pub(crate) hash_lines: HashLines,
    /// The first rows, if the very first is labelled as totals.
    pub(crate) labelled_start: Vec<Line>,
}

/// What a line below the header that starts with `#` probably is, if `comment` is not set.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HashLines {
    Rows,
    /// The first column is text, so such a line is a row unless it looks like a comment.
    MaybeRows,
    /// The first column is not text, so such a line is a comment or a damaged row.
    Suspect,
    /// The file opens with comments.
    Comments,
}

impl Layout {
    pub(crate) fn of(head: &Head) -> Result<Self> {
        let options = head.options;
        let (top, separator) = preamble(head);
        let (start, header_end) = match options.header {
            Header::Lines(first, last) => {
                (head.after_lines(top, first - 1), head.after_lines(top, last))
            }
            _ => (top, top),
        };
        let (sample, choice, has_comments) = below_comments(head, start, separator)?;
        let Some(header) = sample.lines.get(choice.line) else {
            return Err(no_header(head, start, start > top));
        };
        check_header(head, &sample, choice)?;

        let has_header = options.header != Header::Absent;
        let names_end = if has_header { header.bytes.end } else { header.bytes.start };
        let rule = sample.lines.get(choice.line + 1).filter(|line| has_header && line.is_rule());
        let data_start = names_end.max(header_end).max(rule.map_or(0, |rule| rule.bytes.end));
        let rows = &sample.lines[sample.lines.partition_point(|it| it.bytes.start < data_start)..];
        let (width, trailing_separators) = widths(&sample, header, rows);
        let named = header.width() - header.empty_at_end();
        let name = |field: usize| match has_header {
            true => header.cells[field].text.clone(),
            false => format!("column_{}", field + 1),
        };
        Ok(Self {
            dialect: Dialect {
                padded: header.is_padded && sample.dialect.separator != b' ',
                ..sample.dialect
            },
            names: (0..width).map(name).collect(),
            header_line: head.bytes[header.bytes.start..names_end].trim_ascii_end().to_vec(),
            // In a single column with no header, leading blank lines are nulls.
            data_start: if has_header || has_comments { data_start } else { start },
            title_lines: match has_header || has_comments {
                true => head.line_of(header.bytes.start) - head.line_of(top),
                false => 0,
            },
            is_header_ambiguous: options.header == Header::Detect && header.typed().count() > 0,
            trailing_separators,
            quoting: match options.is_from_workbook {
                true => Quoting::OF_SHEET,
                false => Quoting::of(without_footer(rows, options), width.min(named)),
            },
            hash_lines: hash_lines(rows, has_comments, options),
            labelled_start: match rows.first().map(Label::of) {
                Some(Label::Total) => rows.iter().take(10).cloned().collect(),
                _ => Vec::new(),
            },
        })
    }
}

/// The number of columns, and the number of extra separators at the end of each row.
fn widths(sample: &Sample, header: &Line, rows: &[Line]) -> (usize, usize) {
    let row_width = if rows.iter().any(|row| row.width() == sample.width) {
        sample.width
    } else {
        rows.first().map_or(header.width(), Line::width)
    };
    if row_width > header.width() && sample.is_full(header) {
        return (header.width(), row_width - header.width());
    }
    // Only the header ends with separators.
    if (header.width() - header.empty_at_end()..header.width()).contains(&row_width)
        && rows.iter().all(|row| row.width() <= row_width)
    {
        return (row_width, 0);
    }
    (header.width(), 0)
}

/// `rows` without the last ones that could be a footer, since footers are often quoted differently.
fn without_footer<'a>(mut rows: &'a [Line], options: &TableOptions) -> &'a [Line] {
    if let Some(lines) = options.footer {
        return &rows[..rows.len().saturating_sub(lines)];
    }
    while let [others @ .., last] = rows
        && !others.is_empty()
        && last.cells.iter().all(|cell| !cell.is_quoted)
        && (Label::of(last) == Label::Total || (last.width() > 1 && last.filled().count() == 1))
    {
        rows = others;
    }
    rows
}

fn hash_lines(rows: &[Line], has_comments: bool, options: &TableOptions) -> HashLines {
    let (hashed, others): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.starts_with_hash);
    let codes = hashed.iter().filter(|row| !row.cells[0].text.contains(' ')).count();
    if options.comment.is_some() || (codes > others.len() && !has_comments) {
        HashLines::Rows
    } else if has_comments {
        HashLines::Comments
    } else if others.iter().filter(|row| row.cells[0].value_kind().is_typed()).count() * 2
        > others.len()
    {
        HashLines::Suspect
    } else {
        HashLines::MaybeRows
    }
}

fn no_header(head: &Head, start: usize, is_line_given: bool) -> Error {
    if head.bytes[start..].contains(&b'"') {
        head.error(start, "a quote is never closed; the file may be truncated")
    } else if is_line_given {
        head.input.error("has no header on the line that `header` names")
    } else {
        head.input
            .error("the file is empty: it has not even a header; check the job that writes it")
    }
}

fn check_header(head: &Head, sample: &Sample, choice: HeaderChoice) -> Result<()> {
    let header = &sample.lines[choice.line];
    if header.width() > MAX_COLUMNS {
        let limit = dq_core::names::grouped(MAX_COLUMNS as u64);
        return Err(head.input.error(format!(
            "has more columns than the limit of {limit}; its line breaks may have been lost"
        )));
    }
    if head.options.header != Header::Detect {
        return Ok(());
    }
    if header.typed().count() == header.width() {
        let problem = "holds values rather than column names; set `header` to false if there is no header, or to true if these are the names";
        return Err(head.error(header.bytes.start, problem));
    }
    let Some(alternative) = choice.alternative else { return Ok(()) };
    let later = sample.lines[alternative].bytes.start;
    let first = head.line_of(header.bytes.start);
    let last = head.line_of(later);
    let problem = format!(
        "has words where the rows have values; set `header` (--header) to {last} if it is the header below a title, \
             to {first}-{last} if it is more of the header, such as units, or to {first} if it is a row"
    );
    Err(head.error(later, &problem))
}
