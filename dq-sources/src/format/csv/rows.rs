//! Which records of a file are rows of the table.

use std::ops::Range;

use memchr::memmem;

use super::sniff::{HashLines, Layout, ValueKind, looks_like_comment, starts_with_hash};
use super::tokenize::Records;
use crate::options::{Ragged, TableOptions};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RecordKind {
    Row,
    Blank,
    Comment,
    /// A repeated header, as in files that were concatenated.
    Header,
    /// Its number of fields differs from the header's.
    Ragged,
    /// It could be a comment or a row.
    MaybeComment,
}

pub(super) struct Classifier<'a> {
    layout: &'a Layout,
    pads: bool,
    /// For each first byte, whether a record of the usual width could be anything other than a row.
    needs_checking: [bool; 256],
}

impl<'a> Classifier<'a> {
    pub(super) fn new(layout: &'a Layout, options: &TableOptions) -> Self {
        let dialect = layout.dialect;
        let needs_checking = std::array::from_fn(|byte| {
            let byte = byte as u8;
            layout.trailing_separators > 0
                || byte.is_ascii_whitespace()
                || [dialect.separator, b'#', BYTE_ORDER_MARK[0]].contains(&byte)
                || [dialect.comment, layout.header_line.first().copied()].contains(&Some(byte))
        });
        Self { layout, pads: options.ragged == Ragged::Pad, needs_checking }
    }

    /// The fields that a row usually has.
    pub(super) fn usual_width(&self) -> usize {
        self.layout.names.len() + self.layout.trailing_separators
    }

    #[inline(always)]
    pub(super) fn kind(&self, records: Records, record: Range<usize>) -> RecordKind {
        let first = records.bytes[records.start(record.start)];
        if record.len() == self.usual_width() && !self.needs_checking[usize::from(first)] {
            return RecordKind::Row;
        }
        self.kind_of_any(records, record)
    }

    fn kind_of_any(&self, records: Records, record: Range<usize>) -> RecordKind {
        let layout = self.layout;
        let line = records.line(record.clone());
        if line.first() == layout.dialect.comment.as_ref() {
            return RecordKind::Comment;
        }
        // In a file of one column, a blank line is a null and the column's name may be a value.
        if layout.names.len() > 1 {
            if records.is_blank(record.clone()) {
                return RecordKind::Blank;
            }
            if line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii_end()
                == layout.header_line
            {
                return RecordKind::Header;
            }
        }
        let has_row_width = self.has_row_width(records, record.clone());
        if layout.hash_lines != HashLines::Rows && starts_with_hash(line) {
            let is_likely_comment =
                layout.hash_lines == HashLines::Comments || looks_like_comment(line);
            let has_values =
                || record.clone().skip(1).any(|field| value_kind(records, field).is_typed());
            if !has_row_width && is_likely_comment {
                return RecordKind::Comment;
            }
            if has_row_width
                && (layout.hash_lines != HashLines::MaybeRows
                    || (is_likely_comment && !has_values()))
            {
                return RecordKind::MaybeComment;
            }
        }
        if has_row_width { RecordKind::Row } else { RecordKind::Ragged }
    }

    fn has_row_width(&self, records: Records, record: Range<usize>) -> bool {
        let width = self.layout.names.len();
        let trailing = self.layout.trailing_separators;
        let is_empty = |field: usize| records.raw(field).trim_ascii().is_empty();
        match record.len().checked_sub(width) {
            None => false,
            // If rows end with a separator, an empty last field here means that one field is
            // missing.
            Some(0) => trailing == 0 || self.pads || !is_empty(record.end - 1),
            Some(surplus) => (surplus == trailing || self.pads) && record.skip(width).all(is_empty),
        }
    }
}

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

fn value_kind(records: Records, field: usize) -> ValueKind {
    ValueKind::of(String::from_utf8_lossy(&records.text(field).unwrap_or_default()).trim())
}

/// The first record with a line break in quotes whose lines could each be a row of `width` fields.
/// That is what two stray quotes make of the rows between them.
pub(super) fn rows_in_quotes(records: Records, width: usize) -> Option<Range<usize>> {
    let dialect = records.dialect;
    if records.split.quotes.hold_no_line_break {
        return None;
    }
    let typed_fields = |line: &[u8]| -> Vec<bool> {
        let fields = line.split(|byte| *byte == dialect.separator);
        fields
            .map(|field| ValueKind::of(String::from_utf8_lossy(field).trim()).is_typed())
            .collect()
    };
    records.iter().find(|record| {
        let line = records.line(record.clone());
        let lines = line[..line.len() - 1].split(|byte| *byte == dialect.newline);
        let has_width =
            |line: &[u8]| memchr::memchr_iter(dialect.separator, line).count() + 1 == width;
        if width == 1 || lines.clone().nth(1).is_none() || !lines.clone().all(has_width) {
            return false;
        }
        // Prose has commas too, but it seldom has tabs, or numbers just where the table has them.
        let mut patterns = lines.map(typed_fields);
        let first = patterns.next().unwrap_or_default();
        dialect.separator == b'\t' || (first.contains(&true) && patterns.all(|it| it == first))
    })
}

/// The first quoted field that has `\"` and text after what would be its closing quote.
pub(super) fn escaped_quote(records: Records) -> Option<usize> {
    if records.split.quotes.are_only_at_edges {
        return None;
    }
    let all = &records.bytes[..records.split.len()];
    let mut checked = None;
    memmem::find_iter(all, &[b'\\', records.dialect.quote]).find_map(|at| {
        let field = records.split.bounds.partition_point(|start| *start as usize <= at) - 1;
        let is_new = checked.replace(field) != Some(field);
        (is_new && records.has_text_after_quotes(field)).then_some(field)
    })
}
