//! Inferring the type of one piece of text.

use arrow::array::StringArray;
use wide::i8x16;

use super::number::number_shape;
use super::time::{DateOrder, time};

/// What a piece of text holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum TextClass {
    /// Digits, with an optional sign.
    Integral,
    /// A number with a point or an exponent.
    Fractional,
    /// `true` or `false`, in any letter case.
    Boolean,
    /// A date in one of the spellings that [`time()`] reads.
    Date,
    /// A date and a time of day.
    Timestamp,
    /// Anything else.
    String,
}

/// Types `text`, ignoring the spaces around it.
pub fn classify(text: &str) -> TextClass {
    let text = text.trim_ascii();
    // Most text is ruled out here. Even `September, 1` has a digit by then.
    if !text.bytes().take(12).fold(false, |any, byte| any | byte.is_ascii_digit()) {
        return if boolean(text.as_bytes()).is_some() {
            TextClass::Boolean
        } else {
            TextClass::String
        };
    }
    match number_shape(text.as_bytes()) {
        Some(shape) if shape.is_integral => TextClass::Integral,
        Some(_) => TextClass::Fractional,
        None => match time(text, DateOrder::DayFirst).or_else(|| time(text, DateOrder::MonthFirst))
        {
            Some(time) if time.has_clock => TextClass::Timestamp,
            Some(_) => TextClass::Date,
            None => TextClass::String,
        },
    }
}

/// [`classify`] of each row. What it gives for a null row means nothing.
pub fn classify_all(texts: &StringArray) -> Vec<TextClass> {
    let (offsets, bytes) = (texts.value_offsets(), texts.value_data());
    let class =
        |(row, (start, end)): (usize, (&i32, &i32))| match bytes[*start as usize..].first_chunk() {
            Some(head) if is_prose(head, (end - start) as usize) => TextClass::String,
            _ => classify(texts.value(row)),
        };
    offsets.iter().zip(&offsets[1..]).enumerate().map(class).collect()
}

/// Whether a text of `length` bytes that `head` starts is surely a string: it has more letters than
/// `false`, and no digit among the twelve bytes that follow any spaces.
#[inline(always)]
fn is_prose(head: &[u8; 16], length: usize) -> bool {
    let (head, own) = (i8x16::from(head.map(|byte| byte as i8)), (1 << length.min(16)) - 1);
    let above = |byte: u8| head.simd_gt(i8x16::splat(byte as i8)).to_bitmask() & own;
    let (visible, digits) = (above(b' '), above(b'/') & !above(b'9'));
    let past_fifth = visible >> (visible | 1 << 16).trailing_zeros() >> 5;
    (digits == 0) & (visible & 0b11111 != 0) & (past_fifth != 0)
}

/// Reads `true` or `false`, in any letter case.
pub fn boolean(text: &[u8]) -> Option<bool> {
    [false, true]
        .into_iter()
        .zip([&b"false"[..], b"true"])
        .find_map(|(value, word)| text.eq_ignore_ascii_case(word).then_some(value))
}

#[cfg(test)]
mod tests {
    use super::TextClass::*;
    use super::*;

    #[test]
    fn types_text() {
        let cases = [
            (Integral, vec!["1", " +1 ", "-0", "007", "99999999999999999999"]),
            (Fractional, vec![".5", "5.", "3e-4", "-1.5E+2"]),
            (Boolean, vec!["true", "FALSE"]),
            (Date, vec!["2024-02-29", "31/01/2024", "Jan 5, 2024"]),
            (Timestamp, vec!["2024-02-29T10:00:00Z", "2024-02-29 10:00"]),
            (
                String,
                vec!["", "-", ".", "1e", "- 1", "1,000", "NaN", "１２", "1.2.3", "2023-02-29"],
            ),
        ];
        for (class, texts) in cases {
            for text in texts {
                assert_eq!(classify(text), class, "{text}");
                // Padding and the next row's bytes must not sway the quick test.
                let padded = (0..20).map(|spaces| format!("{0}{text}{0}", " ".repeat(spaces)));
                let rows = padded.flat_map(|text| [text, "some words that follow".into()]);
                let classes = classify_all(&StringArray::from_iter_values(rows));
                assert_eq!(classes, [class, String].repeat(20), "{text}");
            }
        }
    }
}
