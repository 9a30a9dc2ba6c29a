//! From the statistics of a table's columns to their types.

use std::collections::HashMap;

use arrow::datatypes::{DataType, Field, TimeUnit};
use dq_core::schema::{FORMATTED_NUMBERS, INFERRED_SCALE};
use dq_core::text::{DecimalMark, Spelling, Unit};
use dq_core::{Result, TypeName};

use super::column_type::ColumnType;
use super::explain::{Explainer, Locate, Obstacle};
use super::nulls::NullWords;
use super::statistics::{
    Candidate, Example, MARKS, NumberRequirements, NumberSize, TypeStatistics,
};
use super::times::DateStyle;
use crate::options::TableOptions;

const DECIMAL_DIGITS: u32 = 38;

/// Positions in [`TypeStatistics::numbers`].
const POINT: usize = 0;
const COMMA: usize = 1;

/// What is known of the whole table, which decides columns that are ambiguous on their own.
pub(crate) struct Inference<'a> {
    options: &'a TableOptions,
    explainer: Explainer<'a>,
    /// Whether the separator is a semicolon, which is usual where people write decimal commas.
    pub(crate) has_semicolons: bool,
    /// Whether the statistics are of the first rows only.
    pub(crate) is_sample: bool,
    /// The decimal mark that was given, or that all unambiguous columns agree on, as an index in
    /// [`MARKS`].
    mark: Option<usize>,
    /// Likewise the date style, as an index in [`TypeStatistics::times`].
    date_style: Option<usize>,
    /// Whether some column is in the table's `date_format`.
    uses_date_format: bool,
    /// The words that the table uses for null.
    null_words: NullWords,
}

/// Which of two candidates some column needs, if no column needs the other.
fn agreed(is_needed: impl Fn(usize) -> bool) -> Option<usize> {
    match (is_needed(0), is_needed(1)) {
        (true, false) => Some(0),
        (false, true) => Some(1),
        _ => None,
    }
}

/// The `allowed` candidates that fit a column. A declared column may have invalid values, so it
/// gets the candidates that fit most of its values.
fn fitting<Requirements>(
    candidates: &[Candidate<Requirements>; 2],
    allowed: &[usize],
    is_declared: bool,
) -> Vec<usize> {
    let max = allowed.iter().map(|index| candidates[*index].valid).max();
    let fits = |index: &usize| {
        if is_declared { Some(candidates[*index].valid) == max } else { candidates[*index].fits() }
    };
    allowed.iter().copied().filter(fits).collect()
}

impl<'a> Inference<'a> {
    /// `locate` describes a position, as in `orders.csv, line 7`.
    pub(crate) fn new(
        columns: &[&TypeStatistics],
        options: &'a TableOptions,
        locate: &'a Locate<'a>,
    ) -> Self {
        let given_mark = options.decimal.and_then(|given| MARKS.iter().position(|m| *m == given));
        let needs_mark = |mark: usize| {
            columns.iter().any(|column| {
                let one = &column.numbers[mark];
                let other = &column.numbers[1 - mark];
                one.fits() && !other.fits() && (mark == POINT || one.requirements.size.has_comma)
            })
        };
        let needs_style = |style: usize| {
            columns.iter().any(|c| c.times[style].fits() && !c.times[1 - style].fits())
        };
        let null_words = if options.null_values.is_none() {
            null_words_of(columns)
        } else {
            NullWords::default()
        };
        Self {
            options,
            explainer: Explainer { options, locate },
            has_semicolons: false,
            is_sample: false,
            mark: given_mark.or_else(|| agreed(needs_mark)),
            date_style: if options.date_format.is_some() { Some(0) } else { agreed(needs_style) },
            uses_date_format: columns.iter().any(|column| column.times[0].valid > 0),
            null_words,
        }
    }

    pub(crate) fn column(
        &self,
        name: &str,
        statistics: &TypeStatistics,
        declared: Option<&TypeName>,
    ) -> Result<ColumnType> {
        let declared = declared.map(TypeName::data_type).transpose()?;
        let is_declared = declared.is_some();
        let plain = |data_type| ColumnType::new(Field::new(name, data_type, true), is_declared);
        let marks = self.marks(statistics, is_declared);
        let styles = fitting(&statistics.times, self.allowed_styles(), is_declared);
        let is_number =
            marks.first().is_some_and(|m| statistics.numbers[*m].requirements.size.is_certain);
        // With a format, 20240131 is a date rather than a number.
        let is_time = !styles.is_empty() && (!is_number || self.options.date_format.is_some());
        let mut column = match &declared {
            Some(number) if number.is_numeric() => {
                self.number(name, statistics, &marks, declared)?
            }
            Some(time) if time.is_temporal() => self.time(name, statistics, &styles, declared)?,
            Some(other) => plain(other.clone()),
            None if statistics.sampled == 0 => plain(DataType::Null),
            None if is_time => self.time(name, statistics, &styles, None)?,
            None if is_number => self.number(name, statistics, &marks, None)?,
            None if statistics.boolean.fits() => plain(DataType::Boolean),
            None => {
                let marks = self.allowed_marks();
                let styles = self.allowed_styles();
                ColumnType::new(self.explainer.text(name, statistics, marks, styles)?, false)
            }
        };
        column.text_words = text_words_of(statistics);
        column.null_words = self.null_words;
        if is_mostly_typed(statistics)
            && statistics.sampled > 0
            && self.options.null_values.is_none()
        {
            column.null_words = NullWords::ALL;
        }
        column.null_words = column.null_words.without(column.text_words);
        if *column.field.data_type() == DataType::Utf8 {
            self.mark_spelling(&mut column.field, statistics);
        }
        Ok(column)
    }

    /// Says how the numbers and dates in a text column are written, for the rules that read them.
    fn mark_spelling(&self, field: &mut Field, statistics: &TypeStatistics) {
        let [point, comma] = &statistics.numbers;
        let mark = match self.options.decimal {
            Some(given) => Some(given),
            None if point.valid > comma.valid => Some(DecimalMark::Point),
            None if comma.valid > point.valid && comma.requirements.size.has_comma => {
                Some(DecimalMark::Comma)
            }
            None if self.mark == Some(COMMA) => Some(DecimalMark::Comma),
            None if self.mark.is_none() && self.has_semicolons => None,
            None => Some(DecimalMark::Point),
        };
        let [declared, iso] = &statistics.times;
        let is_iso = self.uses_date_format && declared.valid == 0 && iso.valid > 0;
        let format = self.options.date_format.as_ref().filter(|_| !is_iso);
        field.metadata_mut().extend(Spelling::new(mark, format.cloned()).metadata());
    }

    fn allowed_marks(&self) -> &'static [usize] {
        match self.options.decimal {
            Some(DecimalMark::Point) => &[POINT],
            Some(DecimalMark::Comma) => &[COMMA],
            None => &[POINT, COMMA],
        }
    }

    /// A table has one `date_format`, so beside a column in that format another may be all ISO 8601.
    fn allowed_styles(&self) -> &'static [usize] {
        if self.options.date_format.is_some() && !self.uses_date_format { &[0] } else { &[0, 1] }
    }

    /// The decimal marks that a column could be written with.
    fn marks(&self, statistics: &TypeStatistics, is_declared: bool) -> Vec<usize> {
        let marks = fitting(&statistics.numbers, self.allowed_marks(), is_declared);
        // A point is read as a thousands separator only if the table probably has decimal commas.
        let may_be_comma = self.mark == Some(COMMA)
            || self.has_semicolons
            || statistics.numbers[COMMA].requirements.size.has_comma;
        let reads_the_same = marks.len() == 2 && statistics.ambiguous_number.is_none();
        if may_be_comma || reads_the_same {
            marks
        } else {
            fitting(&statistics.numbers, &[POINT], is_declared)
        }
    }

    fn number(
        &self,
        name: &str,
        statistics: &TypeStatistics,
        marks: &[usize],
        declared: Option<DataType>,
    ) -> Result<ColumnType> {
        let choice = match (marks, &statistics.ambiguous_number) {
            ([only], _) => Some(*only),
            (_, None) => self.mark,
            (_, Some(example)) => {
                let by_currency =
                    has_decimal_point_currency(&statistics.numbers[POINT].requirements);
                match self.mark.or(by_currency.then_some(POINT)) {
                    Some(mark) => Some(mark),
                    None => return self.explainer.ambiguous_number(name, example),
                }
            }
        };
        let requirements = &statistics.numbers[choice.unwrap_or(marks[0])].requirements;
        let is_declared = declared.is_some();
        let mut field = match (declared, obstacle(requirements)) {
            (Some(declared), _) => Field::new(name, declared, true),
            (None, Some((example, obstacle))) => {
                return Ok(ColumnType::new(
                    self.explainer.obstacle(name, example, obstacle)?,
                    false,
                ));
            }
            (None, None) => self.number_field(name, requirements.size),
        };
        if requirements.unit().is_some() || requirements.size.has_comma || choice == Some(COMMA) {
            field.metadata_mut().insert(FORMATTED_NUMBERS.to_owned(), String::new());
        }
        Ok(ColumnType {
            mark: choice.map(|mark| MARKS[mark]),
            unit: requirements.unit(),
            is_signed: requirements.size.has_negative,
            ..ColumnType::new(field, is_declared)
        })
    }

    fn number_field(&self, name: &str, size: NumberSize) -> Field {
        /// Fractions this long were printed from floats, so a later row will probably have a longer
        /// one.
        const PRINTED_SCALE: u32 = 10;
        /// Spare digits on each side of the point, so that a longer value does not force a second
        /// read.
        const SPARE_PLACES: u32 = 6;
        let field = |data_type| Field::new(name, data_type, true);
        let decimal = |scale: u32| field(DataType::Decimal128(DECIMAL_DIGITS as u8, scale as i8));
        if !fits_decimal(size) {
            return field(DataType::Float64);
        }
        if !size.has_fraction {
            return if size.is_past_64_bits { decimal(0) } else { field(DataType::Int64) };
        }
        let room = DECIMAL_DIGITS - size.whole_digits;
        let mut scale = size.written_scale.min(room);
        if self.is_sample && scale >= PRINTED_SCALE && scale + 2 * SPARE_PLACES <= room {
            scale += SPARE_PLACES;
        }
        decimal(scale).with_metadata(HashMap::from([(INFERRED_SCALE.to_owned(), String::new())]))
    }

    fn time(
        &self,
        name: &str,
        statistics: &TypeStatistics,
        styles: &[usize],
        declared: Option<DataType>,
    ) -> Result<ColumnType> {
        let choice = match (styles, &statistics.ambiguous_time) {
            ([only], _) => Some(*only),
            (_, Some(example)) if self.date_style.is_none() => {
                return self.explainer.ambiguous_time(name, example);
            }
            _ => self.date_style,
        };
        let requirements = statistics.times[choice.unwrap_or(styles[0])].requirements;
        let is_fine = requirements.has_nanoseconds && !requirements.has_distant_year;
        let unit = if is_fine { TimeUnit::Nanosecond } else { TimeUnit::Microsecond };
        let timestamp = DataType::Timestamp(unit, requirements.has_zone.then(|| "UTC".into()));
        let data_type = match &declared {
            Some(DataType::Timestamp(..)) => timestamp,
            Some(declared) => declared.clone(),
            None if requirements.has_clock => timestamp,
            None => DataType::Date32,
        };
        Ok(ColumnType {
            date_style: choice.map(|style| DateStyle::candidates(self.options)[style]),
            is_truncated: requirements.has_nanoseconds && requirements.has_distant_year,
            ..ColumnType::new(Field::new(name, data_type, true), declared.is_some())
        })
    }
}

/// The words that the table uses for null: those in a column of numbers, dates or codes, and those
/// that occur in two columns.
fn null_words_of(columns: &[&TypeStatistics]) -> NullWords {
    let mut null_words = NullWords::default();
    let mut seen = NullWords::default();
    for column in columns {
        let own = column.null_words.without(text_words_of(column));
        let mut indicative = own.shared_with(seen).without(NullWords::EMPTY_TEXT);
        if is_mostly_typed(column) {
            indicative = own;
        } else if column.with_digits * 2 > column.sampled {
            indicative = own.without(NullWords::EMPTY_TEXT);
        }
        null_words = null_words.with(indicative);
        seen = seen.with(own);
    }
    null_words
}

/// The null words that are text in this column. Among country or region codes, NA is Namibia or
/// North America.
fn text_words_of(column: &TypeStatistics) -> NullWords {
    if column.place_codes * 2 > column.sampled { NullWords::NA } else { NullWords::default() }
}

/// Whether at least half of the sampled values are numbers, or dates, or booleans.
fn is_mostly_typed(statistics: &TypeStatistics) -> bool {
    let numbers = statistics.numbers.iter().map(|candidate| candidate.valid);
    let times = statistics.times.iter().map(|candidate| candidate.valid);
    numbers.chain(times).chain([statistics.boolean.valid]).any(|n| n * 2 >= statistics.sampled)
}

/// Whether the column's commas mark thousands, as they do wherever `$1,200` is written.
fn has_decimal_point_currency(requirements: &NumberRequirements) -> bool {
    requirements.size.has_comma && requirements.unit().is_some_and(Unit::implies_decimal_point)
}

fn fits_decimal(size: NumberSize) -> bool {
    !size.has_non_finite && size.whole_digits + size.scale <= DECIMAL_DIGITS
}

fn obstacle(requirements: &NumberRequirements) -> Option<(&Example, Obstacle)> {
    let is_percent = requirements.unit() == Some(Unit::Percent);
    let too_long =
        requirements.first_too_long_for_float.as_ref().filter(|_| !fits_decimal(requirements.size));
    let checks = [
        (requirements.other_unit.as_ref(), Obstacle::OtherUnit),
        (requirements.first_bare.as_ref().filter(|_| is_percent), Obstacle::NoPercentSign),
        (requirements.phone_number(), Obstacle::PhoneNumber),
        (too_long, Obstacle::TooManyDigits),
    ];
    checks.into_iter().find_map(|(example, obstacle)| Some((example?, obstacle)))
}
