//! Ordering text by the numbers, times or durations that it holds.
//!
//! By its characters `9` comes after `10`, and `9/23/1980` after `1999-01-01`, so a rule that ordered
//! such text as it stands could pass wrongly.

use std::cmp::Ordering;

use chrono_tz::Tz;

use super::kind::numeral;
use super::{Spelling, TextKind, Unit};
use crate::value::Value;

/// Reads `text` as a value that compares with `example`.
pub fn read_like(example: &Value, text: &str, zone: Tz) -> Option<Value> {
    match example {
        Value::Integer(_) | Value::Decimal(_) | Value::Float(_) | Value::Float32(_) => {
            Spelling::default().number(text)
        }
        _ => example.parse_like(text, zone),
    }
}

/// Orders two texts by value, or by their characters if both are plain text. They have no order if
/// they are of different kinds, or if one cannot be read.
pub fn compare_by_value(
    (left, of_left): (&str, &Spelling),
    (right, of_right): (&str, &Spelling),
    zone: Tz,
) -> Option<Ordering> {
    match (of_left.kind(left), of_right.kind(right)) {
        (None, None) => Some(left.cmp(right)),
        (Some(TextKind::Number), _) if have_two_units(left, right) => None,
        (Some(kind), Some(other)) if kind == other => {
            of_left.read(kind, left, zone)?.compare(&of_right.read(kind, right, zone)?)
        }
        _ => None,
    }
}

fn have_two_units(left: &str, right: &str) -> bool {
    let unit = |text: &str| -> Option<Unit> { numeral(text)?.unit };
    unit(left).is_some_and(|one| unit(right).is_some_and(|other| one != other))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compare(left: &str, right: &str) -> Option<Ordering> {
        let spelling = Spelling::default();
        compare_by_value((left, &spelling), (right, &spelling), Tz::UTC)
    }

    #[test]
    fn text_is_ordered_by_what_it_holds() {
        for (lower, higher) in [
            ("9", "10"),
            ("-10", "-9.5"),
            ("9%", "10%"),
            ("9/23/1980", "1999-01-01"),
            ("2024-01-01T09:00:00+05:00", "2024-01-01 05:00"),
            ("9:00:00", "100:00:00"),
            ("12:30 AM", "9:05 am"),
            ("11:00", "1:00 PM"),
            ("90m", "2h"),
            ("$95.00", "$1,200"),
            ("3 days 00:00:00", "10 days 00:00:00"),
            ("-1 days +23:00:00", "-0:30"),
            ("1 day, 2:00:00", "27h"),
            ("A10", "A9"),
            ("MAR10", "MAR9"),
            ("10 May Street", "9 May Street"),
        ] {
            assert_eq!(compare(lower, higher), Some(Ordering::Less), "{lower}");
        }
    }

    #[test]
    fn text_of_two_kinds_or_with_two_readings_has_no_order() {
        for (left, right) in [
            ("9", "n/a"),
            ("2024-13-01", "2024-14-01"),
            ("Dec 2023", "2024-01"),
            ("9", "2024-01-01"),
            ("03/04/2024", "2024-05-06"),
            ("1,200", "5"),
            ("$5", "€6"),
            ("Feb 2019", "Jan 2020"),
            ("02/2019", "01/2020"),
            ("Mon, 01 Jan 2024 10:00:00 GMT", "Fri, 05 Jan 2024 10:00:00 GMT"),
        ] {
            assert_eq!(compare(left, right), None, "{left}");
        }
    }
}
