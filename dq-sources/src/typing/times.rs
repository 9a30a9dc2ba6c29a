//! Reading a cell as a date or a timestamp.

use dq_core::text::{self, DateOrder, Time};

use super::cell::{Cell, CellKind};
use crate::options::TableOptions;

/// The spellings of dates that a column may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum DateStyle {
    /// Any common spelling, with `03/04/2024` read in this order.
    Common(DateOrder),
    /// The table's `date_format` alone.
    Declared,
    /// ISO 8601 alone.
    Iso,
}

impl DateStyle {
    /// The two that inference chooses between.
    pub(super) fn candidates(options: &TableOptions) -> [Self; 2] {
        match options.date_format {
            Some(_) => [Self::Declared, Self::Iso],
            None => [Self::Common(DateOrder::DayFirst), Self::Common(DateOrder::MonthFirst)],
        }
    }
}

/// Parses a date or a time. With no `style`, it must be in the `date_format` or, if there is none,
/// mean the same with the day first and with the month first.
pub(super) fn parse(cell: &Cell, style: Option<DateStyle>, options: &TableOptions) -> Option<Time> {
    let text = str::from_utf8(&cell.text).ok()?;
    match (style, &options.date_format) {
        _ if cell.kind == CellKind::Native => parse_iso(text),
        (Some(DateStyle::Iso), _) => parse_iso(text),
        (Some(DateStyle::Common(order)), _) => text::time(text, order),
        (_, Some(format)) => format.parse_with_any_clock(text),
        (_, None) => {
            let day_first = text::time(text, DateOrder::DayFirst)?;
            (text::time(text, DateOrder::MonthFirst)? == day_first).then_some(day_first)
        }
    }
}

pub(crate) fn parse_iso(text: &str) -> Option<Time> {
    let is_iso = matches!(text.as_bytes(), [_, _, _, _, b'-', _, _, b'-', _, _, ..]);
    is_iso.then(|| text::time(text, DateOrder::DayFirst))?
}

/// Whether 64 bits of nanoseconds reach `time` in every zone, which they do from 1678 to 2261.
pub(super) fn fits_nanoseconds(time: Time) -> bool {
    i64::try_from(time.local.abs() + text::DAY).is_ok()
}
