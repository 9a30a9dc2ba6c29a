//! The fields of split records.

use std::borrow::Cow;
use std::ops::Range;

use super::dialect::Dialect;
use super::split::{Split, after_closing_quote};

/// Bytes with their field boundaries. A record is a range of field indices.
#[derive(Clone, Copy)]
pub(crate) struct Records<'a> {
    pub(crate) bytes: &'a [u8],
    /// A copy of the slice in [`Split`], which saves an indirection for each field.
    bounds: &'a [u32],
    pub(crate) split: &'a Split,
    pub(crate) dialect: Dialect,
}

impl<'a> Records<'a> {
    pub(crate) fn new(bytes: &'a [u8], split: &'a Split, dialect: Dialect) -> Self {
        Self { bytes, bounds: &split.bounds, split, dialect }
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = Range<usize>> + 'a {
        let mut start = 0;
        let ends = (1..self.split.bounds.len()).filter(move |end| self.ends_record(*end));
        ends.map(move |end| std::mem::replace(&mut start, end)..end)
    }

    /// Whether a record ends just before field `next`.
    #[inline]
    pub(crate) fn ends_record(self, next: usize) -> bool {
        self.bytes[self.start(next) - 1] == self.dialect.newline
    }

    /// Where a field starts.
    #[inline]
    pub(crate) fn start(self, field: usize) -> usize {
        self.bounds[field] as usize
    }

    /// A field with its quotes, but without its padding and line end.
    #[inline(always)]
    pub(crate) fn raw(self, field: usize) -> &'a [u8] {
        let (start, end) = (self.start(field), self.start(field + 1) - 1);
        let mut raw = &self.bytes[start..end];
        if let [rest @ .., b'\r'] = raw
            && self.bytes[end] == b'\n'
        {
            raw = rest;
        }
        while self.dialect.padded
            && let [b' ', rest @ ..] = raw
        {
            raw = rest;
        }
        raw
    }

    /// The start and the length of a field, without a `quote` on each side or a `\r` after it. The
    /// bytes between may still hold quotes.
    #[inline(always)]
    pub(crate) fn span(&self, field: usize, quote: u8) -> (usize, usize) {
        let start = self.bounds[field] as usize;
        let mut end = self.bounds[field + 1] as usize - 1;
        if end > start && self.bytes[end - 1] == b'\r' && self.bytes[end] == b'\n' {
            end -= 1;
        }
        if self.bytes[start] == quote && end >= start + 2 && self.bytes[end - 1] == quote {
            (start + 1, end - start - 2)
        } else {
            (start, end - start)
        }
    }

    /// Whether the [`span`](Self::span) of every field is just its text.
    pub(crate) fn are_spans_text(self) -> bool {
        self.split.quotes.are_only_at_edges && !self.dialect.padded && !self.dialect.has_escapes
    }

    /// A record with its line end.
    pub(crate) fn line(self, record: Range<usize>) -> &'a [u8] {
        &self.bytes[self.start(record.start)..self.start(record.end)]
    }

    pub(crate) fn is_quoted(self, field: usize) -> bool {
        self.raw(field).first() == Some(&self.dialect.quote)
    }

    /// Whether a field starts with a quote and goes on after the closing one, as `"Big" Ben` does.
    pub(crate) fn has_text_after_quotes(self, field: usize) -> bool {
        self.is_quoted(field) && inside_quotes(self.raw(field), self.dialect).is_none()
    }

    /// A field's text, or `None` if it is empty and has no quotes.
    #[inline(always)]
    pub(crate) fn text(self, field: usize) -> Option<Cow<'a, [u8]>> {
        let quote = self.dialect.quote;
        match self.raw(field) {
            [] => None,
            raw if self.dialect.has_escapes && raw.contains(&b'\\') => {
                Some(unescaped(raw, self.dialect).into())
            }
            raw if raw[0] != quote => Some(raw.into()),
            [_, inner @ .., last] if *last == quote && memchr::memchr(quote, inner).is_none() => {
                Some(inner.into())
            }
            raw => Some(unescaped(raw, self.dialect).into()),
        }
    }

    /// Whether a record is an empty line, or the bare separators that a spreadsheet writes for one.
    #[inline]
    pub(crate) fn is_blank(self, record: Range<usize>) -> bool {
        let is_gap = |byte: &u8| *byte == self.dialect.separator || byte.is_ascii_whitespace();
        self.line(record).iter().all(is_gap)
    }
}

/// The bytes between the quotes, if they enclose the whole `field`.
fn inside_quotes(field: &[u8], dialect: Dialect) -> Option<&[u8]> {
    let closed = after_closing_quote(field, 0, dialect).filter(|closed| *closed > 0)?;
    field[closed..].trim_ascii().is_empty().then(|| &field[1..closed - 1])
}

/// The text of a field with quotes or escapes. If more follows its closing quote, the quotes are
/// part of the text.
#[cold]
fn unescaped(field: &[u8], dialect: Dialect) -> Vec<u8> {
    let inside = inside_quotes(field, dialect);
    let mut text = Vec::new();
    let mut rest = inside.unwrap_or(field);
    while let [first, after @ ..] = rest {
        let is_doubled = inside.is_some() && *first == dialect.quote;
        match after {
            [second, after @ ..] if is_doubled || dialect.is_escape(rest) => {
                text.push(*second);
                rest = after;
            }
            _ => {
                text.push(*first);
                rest = after;
            }
        }
    }
    text
}
