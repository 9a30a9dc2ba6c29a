//! Type statistics: what the cells of a column have in common, from which its type is inferred.

use dq_core::text::{self, DecimalMark, Numeral, Time, Unit};

use super::cell::{Cell, CellKind, Cells};
use super::fast;
use super::nulls::{NullWords, is_null, may_be_null_word};
use super::times::{self, DateStyle};
use crate::options::TableOptions;

/// How many cells of a part are tried as every type, to tell a column of numbers with an invalid
/// value from one of text. After that, a type is dropped at its first invalid value.
const SAMPLE_CELLS: u64 = 200;

/// The order of [`TypeStatistics::numbers`].
pub(crate) const MARKS: [DecimalMark; 2] = [DecimalMark::Point, DecimalMark::Comma];

/// Where a cell is. Its reader can describe that for a message.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position {
    pub(crate) file: usize,
    /// A byte or a line.
    pub(crate) offset: u64,
}

/// A cell that a message may quote.
#[derive(Clone)]
pub(super) struct Example {
    pub(super) position: Position,
    pub(super) text: Vec<u8>,
    pub(super) kind: CellKind,
}

/// How well one way of parsing fits a column, and what its type must hold if it is chosen.
#[derive(Clone, Default)]
pub(super) struct Candidate<Requirements> {
    /// The number of sampled cells that it parses.
    pub(super) valid: u64,
    pub(super) first_invalid: Option<Example>,
    pub(super) requirements: Requirements,
}

#[derive(Clone, Default)]
pub(super) struct NumberRequirements {
    pub(super) size: NumberSize,
    pub(super) first_unit: Option<(Unit, Example)>,
    pub(super) other_unit: Option<Example>,
    /// The first number, other than zero, with no unit.
    pub(super) first_bare: Option<Example>,
    first_like_phone_number: Option<Example>,
    pub(super) first_too_long_for_float: Option<Example>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct NumberSize {
    pub(super) whole_digits: u32,
    pub(super) scale: u32,
    pub(super) written_scale: u32,
    /// Whether some value is certainly a number, and not only a word such as `Nan` or `Inf`.
    pub(super) is_certain: bool,
    pub(super) has_fraction: bool,
    pub(super) has_negative: bool,
    /// Whether some value has a comma. Without one, 10.100.100.100 is more likely an IP address.
    pub(super) has_comma: bool,
    pub(super) has_non_finite: bool,
    pub(super) is_past_64_bits: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct TimeRequirements {
    pub(super) has_clock: bool,
    pub(super) has_zone: bool,
    pub(super) has_nanoseconds: bool,
    /// Some value is in a year that nanoseconds cannot reach.
    pub(super) has_distant_year: bool,
}

#[derive(Clone, Default)]
pub(crate) struct TypeStatistics {
    /// Whether any cell is not empty, even if it only holds a null word.
    pub(crate) is_used: bool,
    /// The cells, other than nulls, that were tried as every type.
    pub(super) sampled: u64,
    /// One for each of the [`MARKS`].
    pub(super) numbers: [Candidate<NumberRequirements>; 2],
    /// One for each of the [`DateStyle::candidates`].
    pub(super) times: [Candidate<TimeRequirements>; 2],
    pub(super) boolean: Candidate<()>,
    /// The first number that the two decimal marks read differently.
    pub(super) ambiguous_number: Option<Example>,
    pub(super) ambiguous_time: Option<Example>,
    pub(super) null_words: NullWords,
    /// The sampled cells that could be codes of countries or regions.
    pub(super) place_codes: u64,
    /// The sampled cells that have a digit, as codes and phone numbers do and words do not.
    pub(super) with_digits: u64,
    /// Whether a sampled cell is a number that the file marks as text.
    pub(super) has_marked_numbers: bool,
}

/// One cell, parsed in every candidate way.
#[derive(Default)]
struct Parsed {
    numbers: [Option<Number>; 2],
    times: [Option<TimeRequirements>; 2],
    is_boolean: bool,
}

#[derive(Clone, Copy, Default)]
struct Number {
    size: NumberSize,
    unit: Option<Unit>,
    is_bare: bool,
    is_like_phone_number: bool,
    is_too_long_for_float: bool,
}

impl TypeStatistics {
    /// Adds the statistics of later rows.
    pub(crate) fn merge(&mut self, later: Self) {
        self.is_used |= later.is_used;
        self.sampled += later.sampled;
        for (candidate, later) in self.numbers.iter_mut().zip(later.numbers) {
            candidate.merge(later, NumberRequirements::merge);
        }
        for (candidate, later) in self.times.iter_mut().zip(later.times) {
            candidate.merge(later, TimeRequirements::merge);
        }
        self.boolean.merge(later.boolean, |(), ()| {});
        keep_first(&mut self.ambiguous_number, later.ambiguous_number);
        keep_first(&mut self.ambiguous_time, later.ambiguous_time);
        self.null_words = self.null_words.with(later.null_words);
        self.place_codes += later.place_codes;
        self.with_digits += later.with_digits;
        self.has_marked_numbers |= later.has_marked_numbers;
    }

    /// Whether the column is text, whatever else it holds.
    pub(crate) fn is_final(&self, is_declared: bool) -> bool {
        !self.is_sampling(is_declared)
            && !self.numbers.iter().any(Candidate::fits)
            && !self.times.iter().any(Candidate::fits)
            && !self.boolean.fits()
    }

    /// Invalid values do not decide the type of a declared column, so there every cell counts.
    fn is_sampling(&self, is_declared: bool) -> bool {
        is_declared || self.sampled < SAMPLE_CELLS
    }

    pub(crate) fn observe_all(
        &mut self,
        cells: &(impl Cells + ?Sized),
        position: impl Fn(usize) -> Position,
        is_declared: bool,
        options: &TableOptions,
    ) {
        let may_use_fast_path = options.date_format.is_none()
            && !options.null_values.as_ref().is_some_and(|listed| listed.may_look_typed());
        for row in 0..cells.count() {
            if self.is_final(is_declared) {
                // The column is text, but its null words still affect the other columns.
                let (bytes, length) = cells.padded(row);
                if let Some(word @ [first, second, ..]) = bytes.get(..length)
                    && may_be_null_word(*first, *second)
                {
                    self.null_words = self.null_words.with(NullWords::of(word));
                }
                continue;
            }
            let fast = may_use_fast_path.then(|| self.parse_fast(cells, row, is_declared));
            if let Some((parsed, text)) = fast.flatten() {
                let cell = Cell { text: text.into(), kind: CellKind::Untyped };
                self.record(&parsed, &cell, position(row), is_declared);
            } else if let Some(cell) = cells.get(row) {
                self.observe(&cell, position(row), is_declared, options);
            }
        }
    }

    pub(crate) fn observe(
        &mut self,
        cell: &Cell,
        position: Position,
        is_declared: bool,
        options: &TableOptions,
    ) {
        if is_null(&cell.text, None, options) {
            self.is_used |= !cell.text.is_empty();
            self.null_words = self.null_words.with(NullWords::of(&cell.text));
            return;
        }
        let is_sampling = self.is_sampling(is_declared);
        let may_be_number = is_declared || cell.kind != CellKind::Text;
        let numerals = [0, 1].map(|index| {
            let is_tried = may_be_number && (is_sampling || self.numbers[index].fits());
            let numeral = is_tried.then(|| cell.numeral(Some(MARKS[index])))??;
            (is_declared || !numeral.has_leading_zero).then_some(numeral)
        });
        let styles = DateStyle::candidates(options);
        let times = [0, 1].map(|index| {
            let is_tried = is_sampling || self.times[index].fits();
            is_tried.then(|| times::parse(cell, Some(styles[index]), options))?
        });
        if matches!(&numerals, [Some(a), Some(b)] if !a.equals(b)) {
            self.ambiguous_number.get_or_insert_with(|| Example::new(cell, position));
        }
        if matches!(times, [Some(a), Some(b)] if a != b) {
            self.ambiguous_time.get_or_insert_with(|| Example::new(cell, position));
        }
        if is_sampling {
            let is_code =
                matches!(&*cell.text, [b'A'..=b'Z', b'A'..=b'Z'] | b"EMEA" | b"APAC" | b"LATAM");
            self.place_codes += u64::from(is_code);
            self.has_marked_numbers |= !may_be_number && text::number_shape(&cell.text).is_some();
        }
        let parsed = Parsed {
            numbers: numerals.each_ref().map(|numeral| match numeral {
                Some(numeral) => Number::of(numeral, &cell.text, is_declared),
                None => Number::non_finite(cell),
            }),
            times: times.map(|time| time.map(TimeRequirements::of)),
            is_boolean: may_be_number && text::boolean(&cell.text).is_some(),
        };
        self.record(&parsed, cell, position, is_declared);
    }

    /// The fast path of [`observe`](Self::observe), for the simplest cells. Also returns the cell's
    /// text.
    fn parse_fast<'c>(
        &self,
        cells: &'c (impl Cells + ?Sized),
        row: usize,
        is_declared: bool,
    ) -> Option<(Parsed, &'c [u8])> {
        let (bytes, length) = cells.padded_number(row);
        if let Some((unscaled, scale)) = fast::decimal(bytes, length) {
            let number = Some(Number::of_short(unscaled, scale));
            // With decimal commas, 1.234 is a number too.
            if scale == 0 || !(self.is_sampling(is_declared) || self.numbers[1].fits()) {
                let numbers = [number, number.filter(|_| scale == 0)];
                return Some((Parsed { numbers, ..Parsed::default() }, &bytes[..length]));
            }
            return None;
        }
        let (bytes, length) = cells.padded(row);
        let time = match fast::date(bytes, length) {
            Some(days) => (i128::from(days) * text::DAY, false),
            None => (i128::from(fast::date_and_time(bytes, length)?) * text::SECOND, true),
        };
        let requirements =
            TimeRequirements { has_clock: time.1, ..TimeRequirements::of(Time::unzoned(time.0)) };
        Some((Parsed { times: [Some(requirements); 2], ..Parsed::default() }, &bytes[..length]))
    }

    fn record(&mut self, parsed: &Parsed, cell: &Cell, position: Position, is_declared: bool) {
        let is_sampling = self.is_sampling(is_declared);
        let example = || Example::new(cell, position);
        self.is_used = true;
        self.sampled += u64::from(is_sampling);
        self.with_digits += u64::from(is_sampling && cell.text.iter().any(u8::is_ascii_digit));
        for (candidate, number) in self.numbers.iter_mut().zip(&parsed.numbers) {
            candidate.count(number.is_some(), is_sampling, example);
            if let Some(number) = number {
                candidate.requirements.add(number, example);
            }
        }
        for (candidate, time) in self.times.iter_mut().zip(parsed.times) {
            candidate.count(time.is_some(), is_sampling, example);
            candidate.requirements.merge(time.unwrap_or_default());
        }
        self.boolean.count(parsed.is_boolean, is_sampling, example);
    }
}

fn keep_first<T>(first: &mut Option<T>, later: Option<T>) {
    if first.is_none() {
        *first = later;
    }
}

impl Example {
    fn new(cell: &Cell, position: Position) -> Self {
        Self { position, text: cell.text.to_vec(), kind: cell.kind }
    }
}

impl<Requirements> Candidate<Requirements> {
    /// Whether every value can be read this way.
    pub(super) fn fits(&self) -> bool {
        self.first_invalid.is_none()
    }

    fn count(&mut self, is_valid: bool, is_sampling: bool, example: impl FnOnce() -> Example) {
        if is_valid {
            self.valid += u64::from(is_sampling);
        } else {
            self.first_invalid.get_or_insert_with(example);
        }
    }

    fn merge(
        &mut self,
        later: Self,
        merge_requirements: impl FnOnce(&mut Requirements, Requirements),
    ) {
        self.valid += later.valid;
        keep_first(&mut self.first_invalid, later.first_invalid);
        merge_requirements(&mut self.requirements, later.requirements);
    }
}

impl Number {
    fn of(numeral: &Numeral, text: &[u8], is_declared: bool) -> Option<Self> {
        // Past 38 digits a whole number is surely a code, and so is `12E4567`.
        let is_code = if numeral.is_integral {
            numeral.whole_digits() > 38
        } else {
            numeral.whole_digits().max(numeral.scale()) > 38 && numeral.float().is_none()
        };
        if is_code && !is_declared {
            return None;
        }
        Some(Self {
            size: NumberSize {
                whole_digits: numeral.whole_digits(),
                scale: numeral.scale(),
                written_scale: numeral.written_scale(),
                is_certain: true,
                has_fraction: !numeral.is_integral,
                has_negative: numeral.is_negative(),
                has_comma: text.contains(&b','),
                has_non_finite: false,
                is_past_64_bits: numeral.whole_digits() > 18
                    && numeral.unscaled::<i64>(0).is_none(),
            },
            unit: numeral.unit,
            is_bare: numeral.unit.is_none() && !numeral.is_zero(),
            is_like_phone_number: numeral.is_like_phone_number(),
            is_too_long_for_float: !numeral.suits_float(),
        })
    }

    /// A number of up to 15 digits. Trailing zeros count towards its scale, which always has room
    /// for them.
    fn of_short(unscaled: i64, scale: usize) -> Self {
        let digits = unscaled.unsigned_abs().checked_ilog10().map_or(0, |log| log + 1);
        let size = NumberSize {
            whole_digits: digits.saturating_sub(scale as u32),
            scale: scale as u32,
            written_scale: scale as u32,
            is_certain: true,
            has_fraction: scale > 0,
            has_negative: unscaled < 0,
            ..NumberSize::default()
        };
        Self { size, is_bare: unscaled != 0, ..Self::default() }
    }

    fn non_finite(cell: &Cell) -> Option<Self> {
        text::special_float(&cell.text)?;
        let size = NumberSize {
            is_certain: cell.kind == CellKind::Native,
            has_non_finite: true,
            has_fraction: true,
            ..NumberSize::default()
        };
        Some(Self { size, ..Self::default() })
    }
}

impl NumberRequirements {
    fn add(&mut self, number: &Number, example: impl Fn() -> Example) {
        self.size.merge(number.size);
        if let Some(unit) = number.unit {
            self.add_unit(unit, &example);
        }
        if number.is_bare {
            self.first_bare.get_or_insert_with(&example);
        }
        if number.is_like_phone_number {
            self.first_like_phone_number.get_or_insert_with(&example);
        }
        if number.is_too_long_for_float {
            self.first_too_long_for_float.get_or_insert_with(&example);
        }
    }

    fn add_unit(&mut self, unit: Unit, example: impl FnOnce() -> Example) {
        match &self.first_unit {
            None => self.first_unit = Some((unit, example())),
            Some((first, _)) if *first != unit => {
                self.other_unit.get_or_insert_with(example);
            }
            Some(_) => {}
        }
    }

    fn merge(&mut self, later: Self) {
        self.size.merge(later.size);
        if let Some((unit, example)) = later.first_unit {
            self.add_unit(unit, || example);
        }
        keep_first(&mut self.other_unit, later.other_unit);
        keep_first(&mut self.first_bare, later.first_bare);
        keep_first(&mut self.first_like_phone_number, later.first_like_phone_number);
        keep_first(&mut self.first_too_long_for_float, later.first_too_long_for_float);
    }

    /// A value that shows the column to be one of phone numbers.
    pub(super) fn phone_number(&self) -> Option<&Example> {
        self.first_like_phone_number.as_ref().filter(|_| !self.size.has_negative)
    }

    pub(super) fn unit(&self) -> Option<Unit> {
        self.first_unit.as_ref().map(|(unit, _)| *unit)
    }
}

impl NumberSize {
    fn merge(&mut self, other: Self) {
        self.whole_digits = self.whole_digits.max(other.whole_digits);
        self.scale = self.scale.max(other.scale);
        self.written_scale = self.written_scale.max(other.written_scale);
        self.is_certain |= other.is_certain;
        self.has_fraction |= other.has_fraction;
        self.has_negative |= other.has_negative;
        self.has_comma |= other.has_comma;
        self.has_non_finite |= other.has_non_finite;
        self.is_past_64_bits |= other.is_past_64_bits;
    }
}

impl TimeRequirements {
    fn of(time: Time) -> Self {
        let is_near = times::fits_nanoseconds(time);
        Self {
            has_clock: time.has_clock,
            has_zone: time.offset.is_some(),
            has_nanoseconds: is_near && time.local % 1000 != 0,
            has_distant_year: !is_near,
        }
    }

    fn merge(&mut self, other: Self) {
        self.has_clock |= other.has_clock;
        self.has_zone |= other.has_zone;
        self.has_nanoseconds |= other.has_nanoseconds;
        self.has_distant_year |= other.has_distant_year;
    }
}
