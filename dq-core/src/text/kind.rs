//! Recognising text that looks like a number, a time or a duration.

use chrono::{Month, Weekday};

use super::{DecimalMark, Numeral, TextClass, classify, duration_or_clock, number_shape};

/// What a piece of text looks like.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum TextKind {
    /// Such as `12.5`, `8%` or `$1,200`.
    Number,
    /// A date, with or without a time of day.
    Time,
    /// A year and a month, such as `2024-01`, which its characters do put in order.
    Month,
    /// Such as `36h`, `100:00:00` or, counted from midnight, `9:30 PM`.
    Duration,
}

impl TextKind {
    /// `None` for plain text. Text may look like a kind and still be ambiguous or invalid.
    pub fn of(text: &str) -> Option<Self> {
        if !text.bytes().any(|byte| byte.is_ascii_digit()) {
            return None;
        }
        match classify(text) {
            TextClass::Integral | TextClass::Fractional => Some(Self::Number),
            TextClass::Date | TextClass::Timestamp => Some(Self::Time),
            _ if is_month(text) => Some(Self::Month),
            _ if starts_like_a_date(text) || is_month_then_year(text) || names_a_date(text) => {
                Some(Self::Time)
            }
            _ if duration_or_clock(text).is_some() => Some(Self::Duration),
            _ if is_formatted_number(text) => Some(Self::Number),
            _ => None,
        }
    }

    /// For messages.
    pub fn description(self) -> &'static str {
        match self {
            Self::Number => "a number in an unambiguous format",
            Self::Time => "a date or time in an unambiguous format",
            Self::Month => "a month such as 2024-01",
            Self::Duration => "a duration",
        }
    }
}

pub(super) fn numeral(text: &str) -> Option<Numeral<'_>> {
    let read = |mark| Numeral::parse(text.trim().as_bytes(), mark);
    read(DecimalMark::Point).or_else(|| read(DecimalMark::Comma))
}

/// Whether `text` starts with `shape`, in which `0` stands for any digit.
fn has_shape(text: &str, shape: &str) -> bool {
    let fits =
        |(byte, wanted): (u8, u8)| byte == wanted || (wanted == b'0' && byte.is_ascii_digit());
    text.len() >= shape.len() && text.bytes().zip(shape.bytes()).all(fits)
}

pub(super) fn is_month(text: &str) -> bool {
    const SHAPE: &str = "0000-00";
    text.trim().len() == SHAPE.len() && has_shape(text.trim(), SHAPE)
}

/// A mistyped date, such as `2024-13-01`, must not pass for plain text.
fn starts_like_a_date(text: &str) -> bool {
    ["0000-00-00", "0000/00/00", "00/00/0000"].iter().any(|shape| has_shape(text.trim(), shape))
}

/// Such as `01/2020` or `1-2020`.
fn is_month_then_year(text: &str) -> bool {
    text.trim().split_once(['/', '-']).is_some_and(|(month, year)| {
        matches!((month.parse::<u8>(), year.parse::<u16>()), (Ok(1..=12), Ok(1900..=2099)))
    })
}

/// Whether it has digits and no words but those of a date, as `Jan 2020` and `Mon, 01 Jan 2024` do.
fn names_a_date(text: &str) -> bool {
    const OTHER_WORDS: [&str; 8] = ["st", "nd", "rd", "th", "am", "pm", "at", "of"];
    let runs = |belongs: fn(char) -> bool| {
        text.split(move |c: char| !belongs(c)).filter(|run| !run.is_empty())
    };
    let (words, numbers) = (runs(char::is_alphabetic), runs(|c| c.is_ascii_digit()));
    let has_clock = text.contains(':');
    let is_name = |word: &str| {
        word.parse::<Month>().is_ok()
            || word.eq_ignore_ascii_case("sept")
            || (word.parse::<Weekday>().is_ok() && numbers.clone().count() > 1)
    };
    // Such as PM or GMT.
    let is_of_clock = |word: &str| {
        has_clock && word.len() <= 4 && word.bytes().all(|byte| byte.is_ascii_uppercase())
    };
    words.clone().all(|word| is_name(word) || is_of_clock(word) || OTHER_WORDS.contains(&word))
        && words.clone().any(is_name)
        // Codes such as MAR9 and MAR-12345 are no dates.
        && numbers.clone().any(|number| number.len() == 4 || text.contains([' ', '-', '/']))
        && (has_clock || numbers.clone().all(|number| number.len() <= 4))
}

/// Such as `10.100.100.100`, whose points do not mark thousands.
pub(super) fn is_address(text: &str) -> bool {
    text.split('.').count() == 4 && text.bytes().all(|byte| byte == b'.' || byte.is_ascii_digit())
}

fn is_formatted_number(text: &str) -> bool {
    let bare = text.trim_matches([' ', '$', '€', '£', '¥', '%', '-']).replace(',', "");
    number_shape(bare.as_bytes()).is_some() || (numeral(text).is_some() && !is_address(text))
}
