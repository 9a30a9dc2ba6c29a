//! Parsing the common formats of dates and times.

use chrono::{DateTime, Month, NaiveDate, Offset, TimeDelta, TimeZone};
use chrono_tz::Tz;

use crate::value::{DAY, SECOND};

/// How to read `03/04/2024`. Spellings that start with the year or name the month need neither.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateOrder {
    /// 3 April.
    DayFirst,
    /// 4 March.
    MonthFirst,
}

/// A date or time as it was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Time {
    /// Nanoseconds since 1970 on the clock that the text shows.
    pub local: i128,
    /// Seconds ahead of UTC, if the text says.
    pub offset: Option<i32>,
    /// Whether a time of day was given.
    pub has_clock: bool,
}

impl Time {
    /// A local time whose zone is not known.
    pub fn unzoned(local: i128) -> Self {
        Self { local, offset: None, has_clock: true }
    }

    /// Nanoseconds since 1970 in UTC, taking a time without a zone to be in `zone`.
    ///
    /// A time that the clocks repeat is the earlier one, and one that they skip is read with the
    /// offset from before the change.
    pub fn instant(self, zone: Tz) -> i128 {
        let in_zone = || {
            let seconds = i64::try_from(self.local.div_euclid(SECOND)).ok()?;
            let clock = DateTime::from_timestamp(seconds, 0)?.naive_utc();
            let offset = zone.offset_from_local_datetime(&clock).earliest().or_else(|| {
                zone.offset_from_local_datetime(&clock.checked_sub_signed(TimeDelta::days(1))?)
                    .earliest()
            });
            Some(offset?.fix().local_minus_utc())
        };
        self.local - i128::from(self.offset.or_else(in_zone).unwrap_or(0)) * SECOND
    }
}

/// Reads a date, with an optional time of day and zone: `2024-01-31`, `2024/1/31`, `31.01.2024`,
/// `1/31/24 2:30 PM`, `31 Jan 2024`, `January 31, 2024`, `2024年1月31日`, `2024-01-31T14:30:00+01:00`.
pub fn time(text: &str, order: DateOrder) -> Option<Time> {
    let mut cursor = Cursor(text.trim_ascii());
    let midnight = i128::from(cursor.date(order)?.to_epoch_days()) * DAY;
    if cursor.0.is_empty() {
        return Some(Time { local: midnight, offset: None, has_clock: false });
    }
    cursor.any_of(&["T", "t", ", ", " "])?;
    let local = midnight + cursor.clock()?;
    let offset = if cursor.0.is_empty() { None } else { Some(cursor.offset()?) };
    cursor.0.is_empty().then_some(Time { local, offset, has_clock: true })
}

/// As [`time()`], for text that must mean the same in either order.
pub fn unambiguous_time(text: &str) -> Option<Time> {
    match (time(text, DateOrder::DayFirst), time(text, DateOrder::MonthFirst)) {
        (Some(one), Some(other)) => (one == other).then_some(one),
        (one, other) => one.or(other),
    }
}

struct Cursor<'a>(&'a str);

/// One of the three parts of a date.
#[derive(Clone, Copy)]
enum Part {
    Number { value: u32, digits: usize },
    Month(u32),
}

impl<'a> Cursor<'a> {
    fn any_of(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        let choice = choices.iter().find(|choice| self.0.starts_with(**choice))?;
        self.0 = &self.0[choice.len()..];
        // Fields are often padded to one width, as in `Feb  4`.
        if choice.ends_with(' ') {
            self.0 = self.0.trim_start_matches(' ');
        }
        Some(choice)
    }

    fn run(&mut self, max: usize, belongs: fn(&u8) -> bool) -> &'a str {
        let (run, rest) = self.0.split_at(self.0.bytes().take(max).take_while(belongs).count());
        self.0 = rest;
        run
    }

    fn digits(&mut self, min: usize, max: usize) -> Option<u32> {
        Some(self.run(max, u8::is_ascii_digit)).filter(|run| run.len() >= min)?.parse().ok()
    }

    fn part(&mut self) -> Option<Part> {
        match self.run(4, u8::is_ascii_digit) {
            "" => {
                let word = self.run(9, u8::is_ascii_alphabetic);
                let word = if word.eq_ignore_ascii_case("sept") { "sep" } else { word };
                Some(Part::Month(word.parse::<Month>().ok()?.number_from_month()))
            }
            run => {
                self.any_of(&["st", "nd", "rd", "th"]);
                Some(Part::Number { value: run.parse().ok()?, digits: run.len() })
            }
        }
    }

    fn date(&mut self, order: DateOrder) -> Option<NaiveDate> {
        use Part::{Month, Number};
        const MARKS: &[&str] = &["-", "/", ". ", ".", ", ", " ", "年", "月"];
        let (first, mark) = (self.part()?, self.any_of(MARKS)?);
        let (second, second_mark, third) = (self.part()?, self.any_of(MARKS)?, self.part()?);
        let chinese = (mark, second_mark) == ("年", "月") && self.any_of(&["日"]).is_some();
        let numeric = chinese || (mark == second_mark && matches!(mark, "-" | "/" | "." | ". "));
        let year = |value: u32, digits: usize| match digits {
            4 => Some(value),
            // The same hundred years as POSIX: 1969 to 2068.
            2 => Some(if value < 69 { 2000 + value } else { 1900 + value }),
            _ => None,
        };
        let (year, month, day) = match (first, second, third) {
            (Number { value: y, digits: 4 }, Month(m), Number { value: d, digits: ..=2 }) => {
                (y, m, d)
            }
            (Number { value: d, digits: ..=2 }, Month(m), Number { value, digits })
            | (Month(m), Number { value: d, digits: ..=2 }, Number { value, digits }) => {
                (year(value, digits)?, m, d)
            }
            _ if !numeric => return None,
            (
                Number { value: y, digits: 4 },
                Number { value: m, digits: ..=2 },
                Number { value: d, digits: ..=2 },
            ) => (y, m, d),
            (
                Number { value: a, digits: p @ ..=2 },
                Number { value: b, digits: q @ ..=2 },
                Number { value, digits },
            ) => {
                // 1.2.10 is a version, and 24-01-31 could start with its year.
                let short_year_is_safe = mark == "/" || (mark == "." && p == 2 && q == 2);
                let year = year(value, digits)
                    .filter(|_| !chinese && (digits == 4 || short_year_is_safe))?;
                // No country writes the month first with dots.
                if order == DateOrder::DayFirst || mark.starts_with('.') {
                    (year, b, a)
                } else {
                    (year, a, b)
                }
            }
            _ => return None,
        };
        NaiveDate::from_ymd_opt(year as i32, month, day)
    }

    /// Nanoseconds since midnight.
    fn clock(&mut self) -> Option<i128> {
        let mut hour = self.digits(1, 2)?;
        self.any_of(&[":"])?;
        let minute = self.digits(2, 2)?;
        let (mut second, mut fraction) = (0, 0);
        if self.any_of(&[":"]).is_some() {
            second = self.digits(2, 2)?;
            if self.any_of(&[".", ","]).is_some() {
                let run = self.run(9, u8::is_ascii_digit);
                fraction = run.parse::<i128>().ok()? * 10i128.pow(9 - run.len() as u32);
            }
        }
        self.any_of(&[" ", "\u{202f}"]);
        if let Some(half) = self.any_of(&["AM", "am", "PM", "pm"]) {
            let afternoon = if half.starts_with(['P', 'p']) { 12 } else { 0 };
            hour = (1..=12).contains(&hour).then_some(hour % 12 + afternoon)?;
            self.any_of(&[" "]);
        }
        (hour < 24 && minute < 60 && second < 60)
            .then(|| i128::from(hour * 3600 + minute * 60 + second) * SECOND + fraction)
    }

    fn offset(&mut self) -> Option<i32> {
        if self.any_of(&["Z", "z", "UTC", "GMT"]).is_some() {
            return Some(0);
        }
        let sign = if self.any_of(&["+", "-"])? == "-" { -1 } else { 1 };
        let hours = self.digits(2, 2)?;
        self.any_of(&[":"]);
        let minutes = if self.0.is_empty() { 0 } else { self.digits(2, 2)? };
        (hours < 24 && minutes < 60).then_some(sign * (hours * 3600 + minutes * 60) as i32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::Value;

    fn instant(text: &str, zone: Tz) -> Option<String> {
        Some(Value::Timestamp(unambiguous_time(text)?.instant(zone)).to_string())
    }

    #[test]
    fn reads_the_common_spellings() {
        for text in [
            "2024-01-31",
            "2024/1/31",
            "2024.01.31",
            "31.01.2024",
            "31.01.24",
            "31/01/2024",
            "1/31/24",
            "31-01-2024",
            "31 Jan 2024",
            "31 Jan  2024",
            "Jan  31,  2024  12:00  AM",
            "31-Jan-24",
            "January 31st, 2024",
            "2024年1月31日",
            "2024-01-31 00:00",
            "1/31/2024 12:00:00 AM",
            "2024-01-31T01:00:00+01:00",
            "2024-01-31 00:00:00 UTC",
        ] {
            assert_eq!(instant(text, Tz::UTC).as_deref(), Some("2024-01-31T00:00:00Z"), "{text}");
        }
    }

    #[test]
    fn refuses_what_is_no_date_or_two() {
        for text in [
            "03/04/2024",
            "1.2.10",
            "24-01-31",
            "2024-02-30",
            "2024-01-31 25:00",
            "2024-01/31",
            "1 2 2024",
        ] {
            assert_eq!(instant(text, Tz::UTC), None, "{text}");
        }
    }

    #[test]
    fn times_at_a_change_of_the_clocks_have_one_reading() {
        let berlin = Tz::Europe__Berlin;
        assert_eq!(instant("2024-03-31 02:30", berlin).unwrap(), "2024-03-31T01:30:00Z");
        assert_eq!(instant("2024-10-27 02:30", berlin).unwrap(), "2024-10-27T00:30:00Z");
    }
}
