//! Reading a number as people and spreadsheets write it, without losing a digit.

use std::borrow::Cow;
use std::ops::Range;

use arrow::array::ArrowNativeTypeOp;

use super::number_shape;

/// Spaces, no-break spaces and apostrophes, which group thousands whatever the decimal mark.
const NEUTRAL_MARKS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// A symbol that ends with another one comes before it.
const CURRENCIES: [&str; 33] = [
    "US$", "CA$", "AU$", "NZ$", "HK$", "MX$", "NT$", "R$", "A$", "C$", "S$", "CN¥", "CHF", "zł",
    "Kč", "kr.", "kr", "$", "€", "£", "¥", "￥", "₹", "₩", "₽", "₺", "₪", "₫", "₱", "฿", "₦", "元",
    "円",
];

/// The fewest digits of an international phone number.
const MIN_PHONE_DIGITS: usize = 7;

/// What stands before a fraction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DecimalMark {
    /// As in `1,234.5`.
    Point,
    /// As in `1.234,5`.
    Comma,
}

/// A symbol beside a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    /// It makes the number a hundredth of what its digits say.
    Percent,
    /// Such as `$` or `CHF`.
    Currency(&'static str),
}

impl Unit {
    /// Whether it is a currency whose amounts are written with a decimal point everywhere.
    pub fn implies_decimal_point(self) -> bool {
        matches!(self, Self::Currency("$" | "£" | "¥" | "₹"))
    }
}

/// A number as it was written.
#[derive(Debug, Clone)]
pub struct Numeral<'a> {
    /// Rewritten with a decimal point, and with no thousands marks, brackets or unit.
    plain: Cow<'a, [u8]>,
    /// From the first digit that is not zero to the last, perhaps with the point among them.
    significant: Range<usize>,
    /// How many digits that is.
    precision: i32,
    /// The places between the first of them and the point: 3 for 250, and -1 for 0.025.
    magnitude: i32,
    /// The places after the point as written, zeros included.
    written_scale: i32,
    has_exponent: bool,
    has_plus: bool,
    /// It has neither a fraction nor an exponent.
    pub is_integral: bool,
    /// It starts as `007` does, and so is more likely a code than a quantity.
    pub has_leading_zero: bool,
    /// The symbol beside it.
    pub unit: Option<Unit>,
}

impl<'a> Numeral<'a> {
    /// Reads `1234.5`, `1.234,5`, `($1,200.50)`, `12,5 %` and the like.
    pub fn parse(text: &'a [u8], mark: DecimalMark) -> Option<Self> {
        if mark == DecimalMark::Point || !text.contains(&b'.') {
            let plain = Self::of_plain(text.into());
            if plain.is_some() {
                return plain;
            }
        }
        let amount = Amount::of(str::from_utf8(text).ok()?)?;
        let mut plain = String::from(if amount.is_negative { "-" } else { "" });
        push_without_marks(&mut plain, amount.digits, mark)?;
        if amount.unit == Some(Unit::Percent) {
            plain.push_str("e-2");
        }
        let numeral = Numeral::of_plain(plain.into_bytes().into())?;
        let has_exponent = numeral.has_exponent && amount.unit != Some(Unit::Percent);
        Some(Numeral { unit: amount.unit, has_plus: amount.has_plus, has_exponent, ..numeral })
    }

    /// Reads only a number with a decimal point, and with no thousands marks or unit.
    pub fn of_plain(plain: Cow<'a, [u8]>) -> Option<Self> {
        /// Far past any type, and small enough for the arithmetic on it.
        const MAX_EXPONENT: i32 = 1 << 28;
        let shape = number_shape(&plain)?;
        let end = plain.iter().position(|byte| b"eE".contains(byte)).unwrap_or(plain.len());
        let exponent: i32 = match plain.get(end + 1..) {
            Some(digits) => str::from_utf8(digits).ok()?.parse().ok()?,
            None => 0,
        };
        let exponent = exponent.clamp(-MAX_EXPONENT, MAX_EXPONENT);
        let mantissa = &plain[..end];
        let point = mantissa.iter().position(|byte| *byte == b'.').unwrap_or(end);
        let is_nonzero = |byte: &u8| (b'1'..=b'9').contains(byte);
        let (significant, magnitude) =
            match (mantissa.iter().position(is_nonzero), mantissa.iter().rposition(is_nonzero)) {
                (Some(first), Some(last)) => {
                    let places = point as i32 - first as i32 + i32::from(first > point);
                    (first..last + 1, places + exponent)
                }
                _ => (0..0, 0),
            };
        Some(Self {
            precision: significant.len() as i32 - i32::from(significant.contains(&point)),
            significant,
            magnitude,
            written_scale: end.saturating_sub(point + 1) as i32 - exponent,
            has_exponent: end < plain.len(),
            has_plus: plain.starts_with(b"+"),
            is_integral: shape.is_integral,
            has_leading_zero: shape.has_leading_zero,
            unit: None,
            plain,
        })
    }

    /// Its spelling with a decimal point, and with no thousands marks, brackets or unit.
    pub(super) fn to_plain(&self) -> String {
        String::from_utf8_lossy(&self.plain).into_owned()
    }

    /// The same number, no longer borrowing its text.
    pub fn into_owned(self) -> Numeral<'static> {
        Numeral { plain: self.plain.into_owned().into(), ..self }
    }

    fn digits(&self) -> impl Iterator<Item = u8> {
        let significant = &self.plain[self.significant.clone()];
        significant.iter().filter(|byte| **byte != b'.').map(|byte| byte - b'0')
    }

    /// Whether it is zero, with any sign.
    #[inline]
    pub fn is_zero(&self) -> bool {
        self.precision == 0
    }

    /// Whether it is below zero.
    #[inline]
    pub fn is_negative(&self) -> bool {
        self.plain.starts_with(b"-") && !self.is_zero()
    }

    /// Whether both have one value, however they are spelt.
    #[inline]
    pub fn equals(&self, other: &Numeral) -> bool {
        self.is_negative() == other.is_negative()
            && self.magnitude == other.magnitude
            && self.digits().eq(other.digits())
    }

    /// Whether it could as well be a phone number, whose plus sign is part of it.
    #[inline]
    pub fn is_like_phone_number(&self) -> bool {
        self.has_plus
            && self.is_integral
            && self.unit.is_none()
            && self.whole_digits() as usize >= MIN_PHONE_DIGITS
    }

    /// The digits that it needs before the point.
    #[inline]
    pub fn whole_digits(&self) -> u32 {
        self.magnitude.max(0) as u32
    }

    /// The digits that it needs after the point.
    #[inline]
    pub fn scale(&self) -> u32 {
        (self.precision - self.magnitude).max(0) as u32
    }

    /// The digits that it shows after the point.
    #[inline]
    pub fn written_scale(&self) -> u32 {
        self.written_scale.max(0) as u32
    }

    /// Whether reading it as a float loses nothing that its writer had. Seventeen digits, or an
    /// exponent, are how a program prints a float.
    #[inline]
    pub fn suits_float(&self) -> bool {
        const ALWAYS_EXACT_DIGITS: i32 = 15;
        const PRINTED_DIGITS: i32 = 17;
        let is_printed_float = self.has_exponent
            || (self.precision <= PRINTED_DIGITS && self.magnitude < ALWAYS_EXACT_DIGITS - 1);
        let is_small_integer = || self.unscaled::<i64>(0).is_some_and(|n| n.abs_diff(0) <= 1 << 53);
        is_printed_float
            || (self.precision <= ALWAYS_EXACT_DIGITS && self.magnitude <= ALWAYS_EXACT_DIGITS)
            || is_small_integer()
    }

    /// `None` for what is too large or too small to be a float, such as the code `12E4567`.
    pub fn float(&self) -> Option<f64> {
        let float: f64 = fast_float2::parse(&self.plain).ok()?;
        (float.is_finite() && (float != 0.0 || self.is_zero())).then_some(float)
    }

    /// The number times ten to the power of `scale`, if that is a whole number and fits `T`.
    pub fn unscaled<T: ArrowNativeTypeOp>(&self, scale: i8) -> Option<T> {
        /// Digits are gathered in a machine word, since wide arithmetic is slow.
        const CHUNK_DIGITS: u32 = 9;
        if self.is_zero() {
            return Some(T::ZERO);
        }
        let zeros = usize::try_from(i32::from(scale) + self.magnitude - self.precision).ok()?;
        let is_negative = self.is_negative();
        let append = |total: T, chunk: usize, digits: u32| {
            let shifted = total.mul_checked(T::usize_as(10usize.pow(digits))).ok()?;
            if is_negative {
                shifted.sub_checked(T::usize_as(chunk)).ok()
            } else {
                shifted.add_checked(T::usize_as(chunk)).ok()
            }
        };
        let (mut total, mut chunk, mut digits) = (T::ZERO, 0, 0);
        for digit in self.digits().chain(std::iter::repeat_n(0, zeros)) {
            chunk = chunk * 10 + usize::from(digit);
            digits += 1;
            if digits == CHUNK_DIGITS {
                total = append(total, chunk, digits)?;
                (chunk, digits) = (0, 0);
            }
        }
        append(total, chunk, digits)
    }
}

/// A number without the sign and the unit around it.
struct Amount<'a> {
    digits: &'a str,
    is_negative: bool,
    has_plus: bool,
    unit: Option<Unit>,
}

impl<'a> Amount<'a> {
    /// The sign may stand inside or outside the unit: `-$5`, `$-5`, `($5)` or `$(5)`.
    fn of(text: &'a str) -> Option<Self> {
        let mut amount = Self { digits: text, is_negative: false, has_plus: false, unit: None };
        amount.take_sign();
        amount.take_unit();
        // Accounting formats show zero as a dash.
        if amount.digits == "-" && matches!(amount.unit, Some(Unit::Currency(_))) {
            amount.digits = "0";
        }
        if !amount.is_negative && !amount.has_plus {
            amount.take_sign();
        }
        let is_bare = !amount.digits.starts_with(['-', '+'])
            && amount.digits.ends_with(|c: char| c.is_ascii_digit());
        is_bare.then_some(amount)
    }

    fn take_sign(&mut self) {
        let text = self.digits;
        let in_brackets = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        // Without a fraction, `10-` is more likely an open range.
        let before_minus = text.strip_suffix('-').filter(|rest| rest.contains(['.', ',']));
        if let Some(rest) = in_brackets.or(text.strip_prefix(['-', '−'])).or(before_minus) {
            self.digits = rest;
            self.is_negative = true;
        } else if let Some(rest) = text.strip_prefix('+') {
            self.digits = rest;
            self.has_plus = true;
        }
    }

    fn take_unit(&mut self) {
        let text = self.digits;
        let with_currency = |symbol: &&'static str| {
            let rest = text.strip_prefix(symbol).or(text.strip_suffix(symbol))?;
            Some((Unit::Currency(symbol), rest))
        };
        let found = match text.strip_suffix('%') {
            Some(rest) => Some((Unit::Percent, rest)),
            None => CURRENCIES.iter().find_map(with_currency),
        };
        if let Some((unit, rest)) = found {
            self.unit = Some(unit);
            self.digits = rest.trim();
        }
    }
}

/// Appends unsigned `text` with a decimal point, and without its thousands marks if they are in
/// their proper places.
fn push_without_marks(plain: &mut String, text: &str, mark: DecimalMark) -> Option<()> {
    let (decimal, thousands) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = match text.split_once(decimal) {
        Some((whole, fraction)) => (whole, Some(fraction)),
        None => (text, None),
    };
    match whole.chars().find(|c| *c == thousands || NEUTRAL_MARKS.contains(c)) {
        None => plain.push_str(whole),
        Some(gap) => {
            let groups: Vec<&str> = whole.split(gap).collect();
            let [first, middle @ .., last] = groups.as_slice() else { return None };
            let is_grouped_by = |digits: usize| {
                middle.iter().all(|group| group.len() == digits)
                    && (1..=digits).contains(&first.len())
            };
            // India groups by two above the thousands: 12,34,567.
            let is_regular = is_grouped_by(3) || (gap == ',' && is_grouped_by(2));
            let are_digits = groups.iter().all(|group| group.bytes().all(|b| b.is_ascii_digit()));
            if !is_regular || !are_digits || last.len() != 3 || first.starts_with('0') {
                return None;
            }
            plain.extend(groups);
        }
    }
    if let Some(fraction) = fraction {
        plain.push('.');
        plain.push_str(fraction);
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use DecimalMark::*;
    use arrow::datatypes::i256;

    use super::*;

    fn numeral(text: &str) -> Numeral<'_> {
        Numeral::parse(text.as_bytes(), Point).unwrap()
    }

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
            ("12E-4567", Point, None),
        ] {
            let read = Numeral::parse(text.as_bytes(), mark).and_then(|numeral| numeral.float());
            assert_eq!(read, expected, "{text}");
        }
    }

    #[test]
    fn reads_amounts_as_spreadsheets_show_them() {
        for (text, mark, expected) in [
            ("$1,200.50", Point, Some(1200.5)),
            ("-$5", Point, Some(-5.0)),
            ("$-5", Point, Some(-5.0)),
            ("($10.25)", Point, Some(-10.25)),
            ("$ (10.25)", Point, Some(-10.25)),
            ("(1,200)", Point, Some(-1200.0)),
            ("$ -", Point, Some(0.0)),
            ("-1.234,50\u{a0}€", Comma, Some(-1234.5)),
            ("R$ 7,25", Comma, Some(7.25)),
            ("7,25-", Comma, Some(-7.25)),
            ("12.5%", Point, Some(0.125)),
            ("(12,5 %)", Comma, Some(-0.125)),
            ("$5€", Point, None),
            ("$5%", Point, None),
            ("(-5)", Point, None),
            ("-$-5", Point, None),
            ("10-", Point, None),
            ("- 1", Point, None),
            ("-", Point, None),
            ("$", Point, None),
            ("1e3%", Point, None),
        ] {
            let read = Numeral::parse(text.as_bytes(), mark).and_then(|numeral| numeral.float());
            assert_eq!(read, expected, "{text}");
        }
    }

    #[test]
    fn a_decimal_is_never_rounded() {
        let texts = ["-.5", "1.230", "12", "1.5e1", "0.0", "8%", "1.234", "1e-3", "1e99999"];
        assert_eq!(
            texts.map(|text| numeral(text).unscaled::<i128>(2)),
            [Some(-50), Some(123), Some(1200), Some(1500), Some(0), Some(8), None, None, None]
        );
        assert_eq!(numeral("-9223372036854775808").unscaled(0), Some(i64::MIN));
        assert_eq!(numeral("9223372036854775808").unscaled::<i64>(0), None);
        let long = "123456789".repeat(8);
        assert_eq!(numeral(&long).unscaled(0), i256::from_string(&long));
    }

    #[test]
    fn counts_the_digits_on_each_side_of_the_point() {
        let digits = |text| {
            let numeral = numeral(text);
            (numeral.whole_digits(), numeral.scale(), numeral.written_scale())
        };
        assert_eq!(
            ["250", "0.0250", "10.01", "7.3E+17", "1.25e-3", "0.00", "12.5%"].map(digits),
            [(3, 0, 0), (0, 3, 4), (2, 2, 2), (18, 0, 0), (0, 5, 5), (0, 0, 2), (0, 3, 3)]
        );
    }

    #[test]
    fn spellings_of_one_value_are_equal() {
        assert!(["-999.0", "-9.99e2", "(999)"].iter().all(|n| numeral(n).equals(&numeral("-999"))));
        assert!(["999", "-99.9", "-9990"].iter().all(|n| !numeral(n).equals(&numeral("-999"))));
    }

    #[test]
    fn a_float_does_not_suit_a_long_integer_or_amount() {
        let texts = ["0.30000000000000004", "9007199254740992", "1.5e300"];
        assert!(texts.iter().all(|text| numeral(text).suits_float()));
        let texts = ["9007199254740993", "123456789012345.67", "0.123456789012345678"];
        assert!(texts.iter().all(|text| !numeral(text).suits_float()));
    }
}
