//! Which fields are null in a column that is read as text.

use std::borrow::Cow;

use arrow::datatypes::DataType;
use dq_core::Form;

use super::file::CsvFile;
use super::sniff::Quoted;
use super::tokenize::Records;
use crate::options::TableOptions;
use crate::typing::{ColumnType, NullWords, is_null, is_spreadsheet_error, may_be_null_word};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rule {
    /// No word is null.
    Verbatim,
    /// As in a text column.
    Text,
    /// As in a column of numbers.
    Typed,
}

pub(super) struct TextNulls<'a> {
    rule: Rule,
    column: &'a ColumnType,
    options: &'a TableOptions,
    is_empty_text_null: bool,
    /// Whether a quoted null word is text.
    quotes_mark_words: bool,
    null_words: NullWords,
    /// Whether a word was read as text, although rows that were not sampled could make it null.
    pub(super) has_undecided_word: bool,
}

impl<'a> TextNulls<'a> {
    pub(super) fn new(
        column: &'a ColumnType,
        form: Form,
        file: &CsvFile,
        options: &'a TableOptions,
    ) -> Self {
        let rule = match form {
            Form::Verbatim => Rule::Verbatim,
            _ if *column.data_type() == DataType::Utf8 && !column.is_ambiguous() => Rule::Text,
            _ => Rule::Typed,
        };
        let quoted = file.layout.quoting.quoted;
        let is_empty_text_null = match quoted {
            Quoted::Everything => true,
            // Python writes "" for a null that would otherwise be a blank line.
            _ if file.width() == 1 => true,
            Quoted::AllText => column.null_words.overlaps(NullWords::EMPTY_TEXT),
            Quoted::Some => false,
        };
        Self {
            rule,
            column,
            options,
            is_empty_text_null,
            quotes_mark_words: quoted != Quoted::Everything && !options.is_from_workbook,
            null_words: if quoted == Quoted::AllText { NullWords::ALL } else { column.null_words },
            has_undecided_word: false,
        }
    }

    /// Whether every null is a word that [`may_be_null_word`] accepts, so that all other text is a
    /// value.
    pub(super) fn are_nulls_only_words(&self) -> bool {
        self.rule == Rule::Verbatim
            || (self.rule == Rule::Text && self.options.null_values.is_none())
    }

    /// The text of a field, unless it is null.
    #[inline(always)]
    pub(super) fn text<'r>(&mut self, records: Records<'r>, field: usize) -> Option<Cow<'r, [u8]>> {
        let text = records.text(field)?;
        let is_value = match *text {
            [first, second, ..]
                if self.are_nulls_only_words() && !may_be_null_word(first, second) =>
            {
                true
            }
            _ => !self.is_null(&text, records.raw(field)),
        };
        is_value.then_some(text)
    }

    fn is_null(&mut self, text: &[u8], raw: &[u8]) -> bool {
        if text.is_empty() && self.is_empty_text_null {
            return true;
        }
        match (self.rule, &self.options.null_values) {
            (Rule::Verbatim, _) => false,
            (Rule::Typed, _) => is_null(text.trim_ascii(), self.column.mark, self.options),
            (Rule::Text, _) if is_spreadsheet_error(text) => true,
            (Rule::Text, Some(_)) if self.column.is_mostly_typed() && !text.is_empty() => {
                is_null(text.trim_ascii(), self.column.mark, self.options)
            }
            (Rule::Text, Some(listed)) => listed.contains(text.trim_ascii()),
            (Rule::Text, None) if text.is_empty() || (self.quotes_mark_words && text != raw) => {
                false
            }
            (Rule::Text, None) => {
                let word = NullWords::of(text);
                let is_null = text == b"\\N" || self.null_words.overlaps(word);
                self.has_undecided_word |=
                    !is_null && word.without(self.column.text_words).overlaps(NullWords::ALL);
                is_null
            }
        }
    }
}
