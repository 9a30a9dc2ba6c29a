use std::fmt::Write;

use chrono::format::{Item, Parsed, StrftimeItems};

use chrono::{DateTime, Offset};
use chrono_tz::Tz;

use super::{DateOrder, Time, time};
use crate::error::{Error, Result};
use crate::value::SECOND;

/// A date pattern in Java's letters (`dd/MM/yyyy HH:mm`) or in strftime's (`%d/%m/%Y %H:%M`).
#[derive(Debug, Clone, PartialEq)]
pub struct TimeFormat {
    pattern: String,
    strftime: String,
    items: Vec<Item<'static>>,
}

impl TimeFormat {
    /// The pattern as it was given.
    pub fn pattern(&self) -> &str {
        &self.pattern
    }

    /// Compiles `pattern`.
    pub fn new(pattern: &str) -> Result<Self> {
        let invalid = |problem: &str| {
            Error::Invalid(format!(
                "the date format `{pattern}` {problem}; write it as in yyyy-MM-dd HH:mm:ss"
            ))
        };
        let strftime = if pattern.contains('%') {
            pattern.to_owned()
        } else {
            translate(pattern, None).map_err(|p| invalid(&p))?
        };
        let padded = strftime.replace("%-", "%");
        if padded.contains("%M")
            && !["%H", "%I", "%k", "%l"].iter().any(|hour| padded.contains(hour))
        {
            return Err(invalid("has minutes but no hours (months are MM)"));
        }
        let items = StrftimeItems::new(&strftime)
            .parse_to_owned()
            .map_err(|_| invalid("is not understood"))?;
        Ok(Self { pattern: pattern.to_owned(), strftime, items })
    }

    /// The same pattern in strftime's letters.
    pub fn strftime(&self) -> &str {
        &self.strftime
    }

    /// Writes `time` in this pattern.
    pub fn print(&self, time: &DateTime<Tz>) -> Option<String> {
        let mut text = String::new();
        if self.strftime.contains(ANY_OFFSET) {
            let strftime = match self.pattern.contains('%') {
                true => self.strftime.replace(ANY_OFFSET, "%:z"),
                false => {
                    translate(&self.pattern, Some(time.offset().fix().local_minus_utc())).ok()?
                }
            };
            write!(text, "{}", time.format(&strftime)).ok()?;
        } else {
            write!(text, "{}", time.format_with_items(self.items.iter())).ok()?;
        }
        Some(text)
    }

    /// As [`parse`](Self::parse), but if the format has no time of day, one may follow the date.
    pub fn parse_with_any_clock(&self, text: &str) -> Option<Time> {
        self.parse(text).or_else(|| {
            let (date, clock) = text.split_at(text[..text.find(':')?].rfind([' ', 'T'])?);
            let date = self.parse(date.trim_end_matches([' ', ','])).filter(|it| !it.has_clock)?;
            let mut time = time(&format!("1970-01-01{clock}"), DateOrder::DayFirst)?;
            time.local += date.local;
            Some(time)
        })
    }

    /// Reads `text`. Fields that the pattern omits are at their start: a day means its midnight.
    pub fn parse(&self, text: &str) -> Option<Time> {
        let mut parsed = Parsed::new();
        chrono::format::parse(&mut parsed, text, self.items.iter()).ok()?;
        if let Some(seconds) = parsed.timestamp() {
            let local = i128::from(seconds) * SECOND + i128::from(parsed.nanosecond().unwrap_or(0));
            return Some(Time { local, offset: Some(0), has_clock: true });
        }
        let has_clock = parsed.hour_mod_12().is_some();
        // Setting a field that was read to another value fails and changes nothing.
        if parsed.year_mod_100().is_none() {
            let _ = parsed.set_year(1970);
        }
        if parsed.ordinal().is_none() {
            let _ = (parsed.set_month(1), parsed.set_day(1));
        }
        let _ = (parsed.set_ampm(false), parsed.set_hour12(12), parsed.set_minute(0));
        let clock = parsed.to_naive_date().ok()?.and_time(parsed.to_naive_time().ok()?).and_utc();
        // chrono would take "24" for the year 24, and a 60th second for a leap second.
        if parsed.year().is_some_and(|year| year < 100 && !text.contains("00"))
            || parsed.second() == Some(60)
        {
            return None;
        }
        let local =
            i128::from(clock.timestamp()) * SECOND + i128::from(clock.timestamp_subsec_nanos());
        Some(Time { local, offset: parsed.offset(), has_clock })
    }
}

/// Reads an offset in any spelling, but cannot print one.
const ANY_OFFSET: &str = "%#z";

/// Java's letters as strftime's: for reading, or for printing a time that is `offset` seconds ahead of UTC.
fn translate(pattern: &str, offset: Option<i32>) -> Result<String, String> {
    // `D` is the day of the year, but beside a month it is meant as in `YYYY-MM-DD`.
    let has_month = pattern.split('\'').step_by(2).any(|fields| fields.contains('M'));
    let mut strftime = String::new();
    let mut letters = pattern.chars().peekable();
    while let Some(letter) = letters.next() {
        if letter == '\'' {
            let quoted: String = letters.by_ref().take_while(|c| *c != '\'').collect();
            strftime.push_str(if quoted.is_empty() { "'" } else { &quoted });
            continue;
        }
        if letter == '[' && !strftime.is_empty() {
            return Err("has an optional part, which is not supported".into());
        }
        if !letter.is_ascii_alphabetic() || letter == 'T' {
            strftime.push(letter);
            continue;
        }
        let mut run = 1;
        while letters.next_if_eq(&letter).is_some() {
            run += 1;
        }
        strftime.push_str(match (letter, run) {
            ('y' | 'Y' | 'u', 2) => "%y",
            ('y' | 'Y' | 'u', _) => "%Y",
            ('M', 1) => "%-m",
            ('M', 2) => "%m",
            ('M', 3) => "%b",
            ('M', _) => "%B",
            ('D', 1) if !has_month => "%-j",
            ('D', 2) if !has_month => {
                return Err(
                    "has `DD` but no month; the day of the month is dd, and of the year D or DDD"
                        .into(),
                );
            }
            ('d' | 'D', 1) => "%-d",
            ('d' | 'D', 2) => "%d",
            ('D', 3) => "%j",
            ('E', ..=3) => "%a",
            ('E', _) => "%A",
            ('H', 1) => "%-H",
            ('h', 1) => "%-I",
            ('m', 1) => "%-M",
            ('s', 1) => "%-S",
            ('H', _) => "%H",
            ('h', _) => "%I",
            ('a', _) => "%p",
            ('m', _) => "%M",
            ('s', _) => "%S",
            ('S', 3) => "%3f",
            ('S', 6) => "%6f",
            ('S', 9) => "%9f",
            ('X' | 'x' | 'Z', _) if offset.is_none() => ANY_OFFSET,
            ('X', _) | ('Z', 5) if offset == Some(0) => "Z",
            ('X' | 'x', 1) if offset.is_some_and(|seconds| seconds % 3600 == 0) => "%:::z",
            ('X' | 'x' | 'Z', 5) | ('X' | 'x', 3) => "%:z",
            ('X' | 'x' | 'Z', _) => "%z",
            _ => return Err(format!("has the unknown field `{}`", letter.to_string().repeat(run))),
        });
    }
    Ok(strftime)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::Value;
    use chrono_tz::Tz;

    fn read(pattern: &str, text: &str) -> Option<String> {
        Some(
            Value::Timestamp(TimeFormat::new(pattern).unwrap().parse(text)?.instant(Tz::UTC))
                .to_string(),
        )
    }

    #[test]
    fn omitted_fields_are_at_their_start() {
        assert_eq!(read("dd/MM/yyyy", "03/04/2024").unwrap(), "2024-04-03T00:00:00Z");
        assert_eq!(read("%m/%d/%y", "03/04/24").unwrap(), "2024-03-04T00:00:00Z");
        assert_eq!(read("yyyy年MM月", "2024年02月").unwrap(), "2024-02-01T00:00:00Z");
        assert_eq!(read("yyyyMMddHH", "2024013115").unwrap(), "2024-01-31T15:00:00Z");
        assert_eq!(
            read("yyyy-MM-dd'T'HH:mm:ss.SSSX", "2024-01-31T15:04:05.250+01").unwrap(),
            "2024-01-31T14:04:05.250Z"
        );
    }

    #[test]
    fn seconds_since_1970_are_an_instant() {
        assert_eq!(read("%s", "1709940600").unwrap(), "2024-03-08T23:30:00Z");
    }

    #[test]
    fn impossible_times_and_patterns_are_refused() {
        assert_eq!(read("yyyy-MM-dd", "2024-02-30"), None);
        assert_eq!(read("dd/MM/yyyy", "03/04/24"), None);
        assert!(TimeFormat::new("yyyy-mm-dd").unwrap_err().to_string().contains("months are MM"));
    }
}
