//! Reading the numbers and dates in a column of text as its table's options say.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use arrow::datatypes::Field;
use chrono_tz::Tz;

use super::{
    DecimalMark, Numeral, TextClass, TextKind, Time, TimeFormat, Unit, classify, duration_or_clock,
    number_shape, special_float, unambiguous_time,
};
use crate::array::metadata::{DATE_FORMAT, DECIMAL_MARK};
use crate::value::Value;

/// How numbers and dates are written. The default takes any format that is unambiguous.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Spelling {
    mark: Mark,
    date_format: Option<TimeFormat>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
enum Mark {
    /// `1.200` has a decimal point, but `1,200` is ambiguous.
    #[default]
    LikelyPoint,
    Comma,
    /// Both are ambiguous.
    Unknown,
}

impl Spelling {
    /// With no `mark`, a point is as likely as a comma.
    pub fn new(mark: Option<DecimalMark>, date_format: Option<TimeFormat>) -> Self {
        let mark = match mark {
            Some(DecimalMark::Point) => Mark::LikelyPoint,
            Some(DecimalMark::Comma) => Mark::Comma,
            None => Mark::Unknown,
        };
        Self { mark, date_format }
    }

    /// The spelling that the metadata of a text column gives.
    pub fn of(field: &Field) -> Self {
        let metadata = field.metadata();
        let mark = match metadata.get(DECIMAL_MARK).map(String::as_str) {
            None => Mark::LikelyPoint,
            Some("comma") => Mark::Comma,
            Some(_) => Mark::Unknown,
        };
        let date_format = metadata.get(DATE_FORMAT).and_then(|text| TimeFormat::new(text).ok());
        Self { mark, date_format }
    }

    /// The metadata of a text column that has this spelling.
    pub fn metadata(&self) -> HashMap<String, String> {
        let mark = match self.mark {
            Mark::LikelyPoint => None,
            Mark::Comma => Some((DECIMAL_MARK, "comma")),
            Mark::Unknown => Some((DECIMAL_MARK, "unknown")),
        };
        let date_format = self.date_format.as_ref().map(|format| (DATE_FORMAT, format.pattern()));
        let entries = mark.into_iter().chain(date_format);
        entries.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
    }

    /// For a column that mixes text of both spellings. What they read differently is refused.
    pub fn mixed_with(self, other: Self) -> Self {
        let mark = if self.mark == other.mark { self.mark } else { Mark::Unknown };
        let date_format = self.date_format.filter(|own| other.date_format.as_ref() == Some(own));
        Self { mark, date_format }
    }

    /// What a number must be like, if a plain one may not do.
    pub fn rule_for_numbers(&self) -> Option<&'static str> {
        match self.mark {
            Mark::LikelyPoint => None,
            Mark::Comma => Some("a number with the table's decimal comma"),
            Mark::Unknown => Some("a number in an unambiguous format (`decimal` sets the mark)"),
        }
    }

    /// The only format of dates, if there is one.
    pub fn date_format(&self) -> Option<&TimeFormat> {
        self.date_format.as_ref()
    }

    /// A number such as `$1,200.50` or `8%`, rewritten as a plain one.
    pub fn plain_number<'a>(&self, text: &'a str) -> Option<Cow<'a, str>> {
        let text = text.trim();
        let is_plain = number_shape(text.as_bytes()).is_some()
            && (self.mark == Mark::LikelyPoint || !text.contains('.'));
        if is_plain || special_float(text.as_bytes()).is_some() {
            return Some(text.into());
        }
        let with_comma = Numeral::parse(text.as_bytes(), DecimalMark::Comma);
        let numeral = match (Numeral::parse(text.as_bytes(), DecimalMark::Point), with_comma) {
            (_, comma) if self.mark == Mark::Comma => comma?,
            (Some(point), Some(comma)) => {
                let is_share = point.unit == Some(Unit::Percent) && !text.contains(',');
                let is_settled = point.equals(&comma)
                    || point.unit.is_some_and(Unit::implies_decimal_point)
                    || (is_share && self.mark == Mark::LikelyPoint);
                is_settled.then_some(point)?
            }
            (None, _) if super::kind::is_address(text) => return None,
            (point, comma) => point.or(comma)?,
        };
        Some(numeral.to_plain().into())
    }

    /// The exact value of a [`plain_number`](Self::plain_number).
    pub fn number(&self, text: &str) -> Option<Value> {
        let plain = self.plain_number(text)?;
        plain.parse::<i64>().ok().map(Value::from).or_else(|| Value::number(&plain))
    }

    /// A date, perhaps with a time of day.
    pub fn time(&self, text: &str) -> Option<Time> {
        match &self.date_format {
            Some(format) => format.parse_with_any_clock(text.trim_ascii()),
            None => unambiguous_time(text),
        }
    }

    /// As [`classify`], but only what this spelling accepts is a date or a number.
    pub fn classify(&self, text: &str) -> TextClass {
        let declared = self.date_format.as_ref().map(|_| self.time(text));
        match (declared, classify(text)) {
            (Some(Some(time)), _) if time.has_clock => TextClass::Timestamp,
            (Some(Some(_)), _) => TextClass::Date,
            (Some(None), TextClass::Date | TextClass::Timestamp) => TextClass::String,
            (_, TextClass::Fractional | TextClass::String) if self.mark == Mark::Comma => {
                match Numeral::parse(text.trim_ascii().as_bytes(), DecimalMark::Comma) {
                    Some(numeral) if numeral.unit.is_some() => TextClass::String,
                    Some(numeral) if numeral.is_integral => TextClass::Integral,
                    Some(_) => TextClass::Fractional,
                    None => TextClass::String,
                }
            }
            (_, class) => class,
        }
    }

    /// As [`TextKind::of`].
    pub fn kind(&self, text: &str) -> Option<TextKind> {
        let is_declared_date = self.date_format.is_some() && self.time(text).is_some();
        if is_declared_date { Some(TextKind::Time) } else { TextKind::of(text) }
    }

    /// The value of `text` as one of `kind`. A date is the time at which it starts in `zone`.
    pub fn read(&self, kind: TextKind, text: &str, zone: Tz) -> Option<Value> {
        match kind {
            TextKind::Number => self.number(text).filter(|number| !number.is_nan()),
            TextKind::Time => Some(Value::Timestamp(self.time(text)?.instant(zone))),
            TextKind::Month => super::kind::is_month(text).then(|| text.trim().into()),
            TextKind::Duration => duration_or_clock(text).map(Value::Duration),
        }
    }
}

impl TextKind {
    /// The value of `text`. A date is the time at which it starts in `zone`.
    pub fn read(self, text: &str, zone: Tz) -> Option<Value> {
        Spelling::default().read(self, text, zone)
    }
}

impl Eq for Spelling {}

impl Hash for Spelling {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.mark, self.date_format.as_ref().map(TimeFormat::pattern)).hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_read_only_if_it_has_one_reading() {
        use Mark::*;
        for (mark, text, expected) in [
            (LikelyPoint, "1.200", Some(1.2)),
            (LikelyPoint, "$1,200", Some(1200.0)),
            (LikelyPoint, "1.200,50 €", Some(1200.5)),
            (LikelyPoint, "1.125%", Some(0.01125)),
            (LikelyPoint, "1,000", None),
            (LikelyPoint, "1.200 €", None),
            (LikelyPoint, "10.100.100.100", None),
            (Comma, "1.200", Some(1200.0)),
            (Comma, "1,200", Some(1.2)),
            (Comma, "1.5", None),
            (Unknown, "1.200", None),
            (Unknown, "1.25", Some(1.25)),
        ] {
            let number = Spelling { mark, date_format: None }.number(text);
            assert_eq!(number.and_then(|number| number.to_float()), expected, "{text}");
        }
    }
}
