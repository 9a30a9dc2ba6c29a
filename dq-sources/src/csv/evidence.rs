//! Gathering evidence of what a column holds.

use dq_core::text::{self, DateOrder, Time};

use super::blocks::Block;
use super::{cell, quick};
use crate::TableOptions;
use crate::options::DecimalMark;

/// The cells of a part that are tried in every reading, to tell a column of numbers with a stray
/// value from one of text. After them, a reading is given up at its first misfit.
const SAMPLE_CELLS: u64 = 200;
/// Integers of up to this many digits fit a decimal.
const MOST_DIGITS: u32 = 38;

/// The ways to read a cell, as indices of [`Evidence::readings`].
pub(super) const POINT: usize = 0;
pub(super) const COMMA: usize = 1;
pub(super) const DAY_FIRST: usize = 2;
pub(super) const MONTH_FIRST: usize = 3;
pub(super) const BOOLEAN: usize = 4;

/// A cell and where it is.
#[derive(Clone)]
pub(super) struct Spot {
    pub(super) file: usize,
    pub(super) offset: u64,
    pub(super) cell: Vec<u8>,
}

/// What the values that fit one reading need, as a set of bits.
pub(super) mod needs {
    pub(in crate::csv) const WIDE: u8 = 1;
    pub(in crate::csv) const FRACTION: u8 = 2;
    /// Some value is a number in digits, rather than a word such as NaN.
    pub(in crate::csv) const DIGITS: u8 = 4;
    pub(in crate::csv) const CLOCK: u8 = 8;
    pub(in crate::csv) const ZONE: u8 = 16;
    pub(in crate::csv) const NANOSECONDS: u8 = 32;
    /// Some value has a comma, which an address such as 10.100.100.100 does not.
    pub(in crate::csv) const COMMA: u8 = 64;
}

#[derive(Clone, Default)]
pub(super) struct Reading {
    /// Among the sampled cells.
    pub(super) fits: u64,
    pub(super) misfit: Option<Spot>,
    pub(super) needs: u8,
}

#[derive(Clone, Default)]
pub(super) struct Evidence {
    /// Whether any cell has anything in it, be it only a null word.
    pub(super) is_used: bool,
    pub(super) sampled: u64,
    pub(super) readings: [Reading; 5],
    /// The first number that the two decimal marks read differently, and the first such date.
    pub(super) two_ways: [Option<Spot>; 2],
}

impl Evidence {
    /// Adds the evidence of later rows.
    pub(super) fn merge(&mut self, later: Self) {
        self.is_used |= later.is_used;
        self.sampled += later.sampled;
        for (reading, later) in self.readings.iter_mut().zip(later.readings) {
            *reading = Reading {
                fits: reading.fits + later.fits,
                misfit: reading.misfit.take().or(later.misfit),
                needs: reading.needs | later.needs,
            };
        }
        self.two_ways
            .iter_mut()
            .zip(later.two_ways)
            .for_each(|(spot, later)| *spot = spot.take().or(later));
    }

    /// Looks at field `position` of each row. Misfits do not decide the type of a declared column,
    /// so there every cell counts as sampled.
    pub(super) fn observe(
        &mut self,
        block: &Block,
        file: usize,
        position: usize,
        is_declared: bool,
        options: &TableOptions,
    ) {
        for field in block.rows.iter().map(|row| *row as usize + position) {
            let is_sampled = is_declared || self.sampled < SAMPLE_CELLS;
            let open =
                self.readings.each_ref().map(|reading| is_sampled || reading.misfit.is_none());
            if open == [false; 5] {
                return;
            }
            let fits = match quick_fits(block, field, open, options) {
                Some(fits) => fits,
                None => {
                    let cell = block.records.trimmed(field);
                    self.is_used |= !cell.is_empty();
                    if super::is_null(&cell, options) {
                        continue;
                    }
                    let (fits, two_ways) = fits(&cell, open, is_declared, options);
                    for (spot, _) in
                        self.two_ways.iter_mut().zip(two_ways).filter(|(_, differs)| *differs)
                    {
                        spot.get_or_insert_with(|| Spot {
                            file,
                            offset: block.offset_of(field),
                            cell: cell.to_vec(),
                        });
                    }
                    fits
                }
            };
            self.is_used = true;
            self.sampled += u64::from(is_sampled);
            for (reading, fit) in self.readings.iter_mut().zip(fits) {
                reading.fits += u64::from(is_sampled && fit.is_some());
                reading.needs |= fit.unwrap_or(0);
                if fit.is_none() && reading.misfit.is_none() {
                    reading.misfit = Some(Spot {
                        file,
                        offset: block.offset_of(field),
                        cell: block.records.trimmed(field).to_vec(),
                    });
                }
            }
        }
    }
}

/// For each reading, what the cell needs if it fits.
type Fits = [Option<u8>; 5];

fn quick_fits(
    block: &Block,
    field: usize,
    open: [bool; 5],
    options: &TableOptions,
) -> Option<Fits> {
    if options.null_values.is_some() || options.date_format.is_some() {
        return None;
    }
    let (start, length) = block.span(field);
    let bytes = &block.records.bytes[start..];
    if quick::integer(bytes, length).is_some() {
        Some([Some(needs::DIGITS), Some(needs::DIGITS), None, None, None])
    } else if !open[COMMA] && quick::float(bytes, length).is_some() {
        Some([Some(needs::DIGITS | needs::FRACTION), None, None, None, None])
    } else {
        let needs = quick::date(bytes, length)
            .map(|_| 0)
            .or_else(|| quick::date_and_time(bytes, length).map(|_| needs::CLOCK))?;
        Some([None, None, Some(needs), Some(needs), None])
    }
}

/// Also whether the two readings of a number, and those of a date, both fit but differ.
fn fits(
    cell: &[u8],
    open: [bool; 5],
    is_declared: bool,
    options: &TableOptions,
) -> (Fits, [bool; 2]) {
    let flag = |needs: u8, is_needed: bool| if is_needed { needs } else { 0 };
    let numbers =
        [(POINT, DecimalMark::Point), (COMMA, DecimalMark::Comma)].map(|(reading, mark)| {
            open[reading]
                .then(|| cell::plain_number(cell, mark))?
                .filter(|plain| is_declared || !plain.shape.has_leading_zero)
        });
    let number_needs = |plain: &Option<cell::Plain>| {
        let Some(plain) = plain else { return text::special_float(cell).map(|_| needs::FRACTION) };
        let width = match plain.integer() {
            _ if !plain.shape.is_integral => plain.float().map(|_| needs::FRACTION)?,
            Some(integer) if i64::try_from(integer).is_ok() => 0,
            integer => integer
                .filter(|integer| integer.unsigned_abs() < 10u128.pow(MOST_DIGITS))
                .map(|_| needs::WIDE)?,
        };
        Some(width | needs::DIGITS | flag(needs::COMMA, cell.contains(&b',')))
    };
    let times = [(DAY_FIRST, DateOrder::DayFirst), (MONTH_FIRST, DateOrder::MonthFirst)].map(
        |(reading, order)| {
            open[reading].then(|| cell::time(cell, Some(order), options.date_format.as_ref()))?
        },
    );
    let time_needs = |time: Time| {
        flag(needs::CLOCK, time.has_clock)
            | flag(needs::ZONE, time.offset.is_some())
            | flag(needs::NANOSECONDS, time.local % 1000 != 0)
    };
    let two_ways = [
        matches!(&numbers, [Some(a), Some(b)] if a != b),
        matches!(times, [Some(a), Some(b)] if a != b),
    ];
    let [point, comma] = numbers.each_ref().map(number_needs);
    (
        [
            point,
            comma,
            times[0].map(time_needs),
            times[1].map(time_needs),
            text::boolean(cell).map(|_| 0),
        ],
        two_ways,
    )
}
