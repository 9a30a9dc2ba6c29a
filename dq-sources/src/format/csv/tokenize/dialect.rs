//! The characters that give a CSV file its structure.

use crate::options::TableOptions;

/// The separator of a file with one column: a byte that never occurs in UTF-8.
pub(crate) const NO_SEPARATOR: u8 = 0xFF;
/// The quote of a file that quotes nothing: another byte that never occurs in UTF-8.
pub(crate) const NO_QUOTE: u8 = 0xFE;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Dialect {
    pub(crate) separator: u8,
    /// `\n`, with or without `\r` before it; or `\r` alone.
    pub(crate) newline: u8,
    /// Whether spaces follow each separator, as when a file is typed by hand.
    pub(crate) padded: bool,
    pub(crate) quote: u8,
    /// Whether a backslash makes the next separator, quote, line break or backslash ordinary text.
    pub(crate) has_escapes: bool,
    /// The byte that starts a comment line, which is split as a single field.
    pub(crate) comment: Option<u8>,
}

impl Dialect {
    pub(crate) fn new(separator: u8, newline: u8, options: &TableOptions) -> Self {
        Self {
            separator,
            newline,
            padded: false,
            quote: options.quote.map_or(b'"', |quote| quote.unwrap_or(NO_QUOTE)),
            has_escapes: options.has_escapes == Some(true),
            comment: options.comment.flatten(),
        }
    }

    /// Whether `bytes` start with a backslash and the byte that it escapes. Before any other byte a
    /// backslash is itself, as in `\N` and `C:\temp`.
    #[inline]
    pub(crate) fn is_escape(self, bytes: &[u8]) -> bool {
        let escapable = [self.separator, self.quote, self.newline, b'\\'];
        self.has_escapes && matches!(bytes, [b'\\', next, ..] if escapable.contains(next))
    }
}
