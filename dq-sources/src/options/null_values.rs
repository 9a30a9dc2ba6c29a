//! The option `null_values`: words and numbers that stand for null in every column.

use dq_core::text::{DecimalMark, Numeral};

#[derive(Debug, Clone, Default)]
pub(crate) struct NullValues {
    words: Vec<String>,
    /// The words that are numbers, which match by value.
    numbers: Vec<Numeral<'static>>,
}

impl NullValues {
    pub(crate) fn push(&mut self, word: &str) {
        let word = word.trim();
        let number = Numeral::parse(word.as_bytes(), DecimalMark::Point)
            .or_else(|| Numeral::parse(word.as_bytes(), DecimalMark::Comma));
        // A code such as 000 is not the number 0.
        self.numbers.extend(number.filter(|n| !n.has_leading_zero).map(Numeral::into_owned));
        self.words.push(word.to_owned());
    }

    pub(crate) fn words(&self) -> &[String] {
        &self.words
    }

    /// Whether `text` is exactly one of the words.
    pub(crate) fn contains(&self, text: &[u8]) -> bool {
        self.words.iter().any(|word| word.as_bytes() == text)
    }

    /// Whether a plain number or date could be one of them.
    pub(crate) fn may_look_typed(&self) -> bool {
        !self.numbers.is_empty()
            || self.words.iter().any(|word| word.ends_with(|c: char| c.is_ascii_digit()))
    }

    /// Whether `text` equals one of the numbers. `mark` is only needed if it is ambiguous, as
    /// `-999.000` is.
    pub(crate) fn contains_number(&self, text: &[u8], mark: Option<DecimalMark>) -> bool {
        if self.numbers.is_empty() {
            return false;
        }
        let point = Numeral::parse(text, DecimalMark::Point);
        let comma = Numeral::parse(text, DecimalMark::Comma);
        let number = match (point, comma) {
            (Some(point), Some(comma)) if !point.equals(&comma) => {
                mark.map(|mark| if mark == DecimalMark::Point { point } else { comma })
            }
            (point, comma) => point.or(comma),
        };
        number.is_some_and(|number| {
            !number.has_leading_zero && self.numbers.iter().any(|marker| marker.equals(&number))
        })
    }
}
