//! The fields of split records.

use std::borrow::Cow;
use std::ops::Range;

use super::split::{Dialect, Split};

/// Split bytes. A record is the range of its fields' numbers.
#[derive(Clone, Copy)]
pub(super) struct Records<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) split: &'a Split,
    pub(super) dialect: Dialect,
}

impl<'a> Records<'a> {
    pub(super) fn iter(self) -> impl Iterator<Item = Range<usize>> + 'a {
        let mut start = 0;
        let ends = (1..self.split.bounds.len()).filter(move |end| self.ends_record(*end));
        ends.map(move |end| std::mem::replace(&mut start, end)..end)
    }

    /// Whether a record ends just before field `next`.
    #[inline]
    pub(super) fn ends_record(self, next: usize) -> bool {
        self.bytes[self.start(next) - 1] == self.dialect.newline
    }

    /// Where a field starts.
    #[inline]
    pub(super) fn start(self, field: usize) -> usize {
        self.split.bounds[field] as usize
    }

    /// A field with its quotes, but without its padding and line end.
    #[inline(always)]
    pub(super) fn raw(self, field: usize) -> &'a [u8] {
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

    /// A field's text, or `None` if it is empty and has no quotes.
    #[inline(always)]
    pub(super) fn text(self, field: usize) -> Option<Cow<'a, [u8]>> {
        match self.raw(field) {
            [] => None,
            [b'"', inner @ .., b'"'] if memchr::memchr(b'"', inner).is_none() => Some(inner.into()),
            quoted @ [b'"', ..] => Some(unquoted(quoted).into()),
            plain => Some(plain.into()),
        }
    }

    /// A field's text without the spaces round it.
    pub(super) fn trimmed(self, field: usize) -> Cow<'a, [u8]> {
        match self.text(field).unwrap_or_default() {
            Cow::Borrowed(text) => text.trim_ascii().into(),
            Cow::Owned(text) => text.trim_ascii().to_vec().into(),
        }
    }

    /// Whether a record is an empty line, or the bare separators that a spreadsheet writes for one.
    #[inline]
    pub(super) fn is_blank(self, record: Range<usize>) -> bool {
        self.bytes[self.start(record.start)..self.start(record.end)]
            .iter()
            .all(|byte| *byte == self.dialect.separator || byte.is_ascii_whitespace())
    }
}

/// The text of a field that starts with a quote. If more follows its closing quote, as in
/// `"Big" Ben`, the quotes are part of the text.
#[cold]
fn unquoted(field: &[u8]) -> Vec<u8> {
    let (mut text, mut rest) = (Vec::new(), &field[1..]);
    while let Some(quote) = memchr::memchr(b'"', rest) {
        text.extend_from_slice(&rest[..quote]);
        match &rest[quote + 1..] {
            [b'"', more @ ..] => {
                text.push(b'"');
                rest = more;
            }
            after if after.trim_ascii().is_empty() => return text,
            _ => break,
        }
    }
    field.to_vec()
}
