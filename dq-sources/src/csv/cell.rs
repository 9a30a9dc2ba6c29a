//! Reading one cell as a number or a time, in any of the ways that people write them.

use std::borrow::Cow;

use arrow::datatypes::i256;
use dq_core::text::{self, DateOrder, NumberShape, Time, TimeFormat, number_shape};
use dq_core::{Numbers, Value};

use crate::options::DecimalMark;

/// Spaces, no-break spaces and apostrophes, which group thousands whatever the decimal mark.
const NEUTRAL_MARKS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// The words that are null in a column that is otherwise not text.
pub(super) fn is_null_word(cell: &[u8]) -> bool {
    cell.eq_ignore_ascii_case(b"NA") || cell.eq_ignore_ascii_case(b"NULL") || cell == b"\\N"
}

/// A number respelt with a decimal point and no thousands marks.
#[derive(PartialEq)]
pub(super) struct Plain<'a> {
    digits: Cow<'a, [u8]>,
    pub(super) shape: NumberShape,
}

pub(super) fn plain_number(cell: &[u8], mark: DecimalMark) -> Option<Plain<'_>> {
    if let Some(shape) =
        number_shape(cell).filter(|_| mark == DecimalMark::Point || !cell.contains(&b'.'))
    {
        return Some(Plain { digits: cell.into(), shape });
    }
    let (decimal, thousands) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let text = str::from_utf8(cell).ok().filter(|_| cell.last().is_some_and(u8::is_ascii_digit))?;
    let unsigned = text.strip_prefix(['-', '−', '+']).unwrap_or(text);
    let (whole, fraction) = unsigned
        .split_once(decimal)
        .map_or((unsigned, None), |(whole, fraction)| (whole, Some(fraction)));
    let mut digits = String::from(if text.starts_with(['-', '−']) { "-" } else { "" });
    match whole.chars().find(|c| *c == thousands || NEUTRAL_MARKS.contains(c)) {
        None => digits.push_str(whole),
        Some(gap) => {
            let groups: Vec<&str> = whole.split(gap).collect();
            let [first, middle @ .., last] = groups.as_slice() else { return None };
            // India groups by two above the thousands: 12,34,567.
            let all = |digits: usize| {
                middle.iter().all(|group| group.len() == digits)
                    && (1..=digits).contains(&first.len())
            };
            if last.len() != 3 || first.starts_with('0') || !(all(3) || (gap == ',' && all(2))) {
                return None;
            }
            digits.extend(groups);
        }
    }
    if digits.contains(['.', 'e', 'E']) && (digits.contains('.') || digits.len() != text.len()) {
        return None;
    }
    digits.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
    Some(Plain { shape: number_shape(digits.as_bytes())?, digits: digits.into_bytes().into() })
}

/// With no `mark`, only a number that reads the same under both.
pub(super) fn number(cell: &[u8], mark: Option<DecimalMark>) -> Option<Plain<'_>> {
    match mark {
        Some(mark) => plain_number(cell, mark),
        None => plain_number(cell, DecimalMark::Point)
            .filter(|one| plain_number(cell, DecimalMark::Comma).as_ref() == Some(one)),
    }
}

impl Plain<'_> {
    fn text(&self) -> &str {
        str::from_utf8(&self.digits).unwrap_or_default()
    }

    pub(super) fn integer(&self) -> Option<i128> {
        self.text().parse().ok()
    }

    /// `None` for what is too large to be a float, such as the code `12E4567`.
    pub(super) fn float(&self) -> Option<f64> {
        fast_float2::parse(&self.digits).ok().filter(|float: &f64| float.is_finite())
    }

    /// The unscaled integer, if no digit is lost at this `scale`.
    pub(super) fn unscaled(&self, scale: i8) -> Option<i256> {
        let (whole, fraction) = self.text().split_once('.').unwrap_or((self.text(), ""));
        let fraction = fraction.trim_end_matches('0');
        if !self.text().contains(['e', 'E']) {
            let padding = (scale as usize).checked_sub(fraction.len())?;
            let sign = if whole.starts_with('-') { "-" } else { "" };
            return i256::from_string(&format!(
                "{sign}0{}{fraction}{:0<padding$}",
                whole.trim_start_matches(['-', '+']),
                ""
            ));
        }
        let unscaled =
            Value::number(self.text())?.to_decimal()? / Numbers::decimal(i256::ONE, scale);
        unscaled
            .is_integer()
            .then(|| i256::from_string(&unscaled.with_scale(0).to_plain_string()))?
    }
}

/// With no `order`, only a time that reads the same in both. What fits `format` is read by it.
pub(crate) fn time(
    cell: &[u8],
    order: Option<DateOrder>,
    format: Option<&TimeFormat>,
) -> Option<Time> {
    let cell = str::from_utf8(cell).ok()?;
    if let Some(time) = format.and_then(|format| format.parse(cell)) {
        return Some(time);
    }
    match order {
        Some(order) => text::time(cell, order),
        None => text::time(cell, DateOrder::DayFirst)
            .filter(|one| text::time(cell, DateOrder::MonthFirst).as_ref() == Some(one)),
    }
}

#[cfg(test)]
mod tests {
    use DecimalMark::*;

    use super::*;

    #[test]
    fn reads_local_spellings_of_numbers() {
        for (text, mark, expected) in [
            ("1,234.5", Point, Some(1234.5)),
            ("12,34,567", Point, Some(1234567.0)),
            ("-1'234.5", Point, Some(-1234.5)),
            ("1.234,5", Comma, Some(1234.5)),
            ("−1\u{a0}234,5", Comma, Some(-1234.5)),
            ("1,5E3", Comma, Some(1500.0)),
            ("1,5", Point, None),
            ("1.5", Comma, None),
            ("1 234.5", Comma, None),
            ("0,123", Point, None),
            ("1234,567.1", Point, None),
            ("1,2,3", Comma, None),
            ("12E4567", Point, None),
        ] {
            assert_eq!(
                plain_number(text.as_bytes(), mark).and_then(|plain| plain.float()),
                expected,
                "{text}"
            );
        }
    }

    #[test]
    fn a_decimal_is_never_rounded() {
        let unscaled = |text: &str| {
            plain_number(text.as_bytes(), Point).unwrap().unscaled(2).map(|wide| wide.as_i128())
        };
        assert_eq!(
            ["-.5", "1.230", "12", "1.5e1", "1.234", "1e-3"].map(unscaled),
            [Some(-50), Some(123), Some(1200), Some(1500), None, None]
        );
    }
}
