//! Which cells stand for a missing value.

use dq_core::text::DecimalMark;

use crate::options::TableOptions;

/// What a spreadsheet shows in place of a value that it could not compute, in English, German,
/// French and Spanish.
const SPREADSHEET_ERRORS: [&str; 32] = [
    "#N/A",
    "#DIV/0!",
    "#VALUE!",
    "#REF!",
    "#NAME?",
    "#NUM!",
    "#NULL!",
    "#SPILL!",
    "#CALC!",
    "#FIELD!",
    "#BLOCKED!",
    "#UNKNOWN!",
    "#CONNECT!",
    "#BUSY!",
    "#DATA!",
    "#GETTING_DATA",
    "#ERROR!",
    "#NV",
    "#WERT!",
    "#BEZUG!",
    "#ZAHL!",
    "#VALEUR!",
    "#NOM?",
    "#NOMBRE!",
    "#NUL!",
    "#N/D",
    "#¡DIV/0!",
    "#¡VALOR!",
    "#¡REF!",
    "#¿NOMBRE?",
    "#¡NUM!",
    "#¡NULO!",
];

pub(crate) fn is_spreadsheet_error(text: &[u8]) -> bool {
    match text {
        [b'#', ..] => SPREADSHEET_ERRORS.iter().any(|error| error.as_bytes() == text),
        // LibreOffice numbers most of its errors.
        [b'E', b'r', b'r', b':', b'5', b'0'..=b'9', b'0'..=b'9'] => true,
        _ => false,
    }
}

/// Whether `text` is null even in a text column that has it in quotes.
pub(crate) fn is_always_null(text: &[u8], options: &TableOptions) -> bool {
    is_spreadsheet_error(text)
        || options.null_values.as_ref().is_some_and(|listed| listed.contains(text))
}

/// Whether `text` is null in a column that is not text.
pub(crate) fn is_null(text: &[u8], mark: Option<DecimalMark>, options: &TableOptions) -> bool {
    match &options.null_values {
        Some(listed) => {
            text.is_empty() || is_always_null(text, options) || listed.contains_number(text, mark)
        }
        None => is_null_word(text),
    }
}

/// As [`is_null`], where the table lists no `null_values`.
pub(crate) fn is_null_word(text: &[u8]) -> bool {
    text.is_empty()
        || text.eq_ignore_ascii_case(b"NA")
        || text.eq_ignore_ascii_case(b"NULL")
        || text == b"\\N"
        || text == b"NaT"
        || is_spreadsheet_error(text)
}

/// A cheap test on two bytes that accepts all [`NullWords`] and spreadsheet errors, and little
/// else.
#[inline(always)]
pub(crate) fn may_be_null_word(first: u8, second: u8) -> bool {
    let starts_with_n = (first | 0x20 == b'n') & ((second | 0x20 == b'u') | (second == b'A'));
    starts_with_n | (first == b'#') | (first == b'\\') | ((first == b'E') & (second == b'r'))
}

/// A set of the words that some programs write for null, and that are ordinary text elsewhere.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct NullWords(u8);

impl NullWords {
    /// The first is empty text, as in `""`.
    const SPELLINGS: [&str; 5] = ["", "NA", "NULL", "null", "Null"];
    pub(crate) const EMPTY_TEXT: Self = Self(1);
    pub(crate) const NA: Self = Self(2);
    pub(crate) const ALL: Self = Self((1 << Self::SPELLINGS.len()) - 1);

    /// The set that holds only `text`, or the empty set if it is not one of the words.
    pub(crate) fn of(text: &[u8]) -> Self {
        let index = Self::SPELLINGS.iter().position(|word| word.as_bytes() == text);
        Self(index.map_or(0, |index| 1 << index))
    }

    pub(crate) fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub(crate) fn shared_with(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cheap_test_misses_no_null_word() {
        for word in
            NullWords::SPELLINGS[1..].iter().chain(&SPREADSHEET_ERRORS).chain(&["\\N", "Err:502"])
        {
            assert!(may_be_null_word(word.as_bytes()[0], word.as_bytes()[1]), "{word}");
        }
    }

    #[test]
    fn a_numeric_marker_matches_by_value() {
        let mut options = TableOptions::default();
        options.set("null_values", &["-999", "0"]).unwrap();
        let matches = |text: &str, mark| is_null(text.as_bytes(), mark, &options);
        assert!(["-999.0", "-999,00", "-9.99E2", "0.0"].iter().all(|text| matches(text, None)));
        assert!(!["999", "-999.5", "000", "NA"].iter().any(|text| matches(text, None)));
        assert!(matches("-999.000", Some(DecimalMark::Point)));
        assert!(!matches("-999.000", Some(DecimalMark::Comma)));
    }
}
