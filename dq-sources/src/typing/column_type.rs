//! A column's type, with the spellings that its cells may use.

use arrow::array::ArrowNativeTypeOp;
use arrow::datatypes::{DataType, Field, TimeUnit};
use dq_core::schema::{INFERRED_SCALE, MOSTLY_TYPED, UNREADABLE, WHY_TEXT};
use dq_core::text::{self, DAY, DecimalMark, Numeral, Unit};
use dq_core::{Message, Value};

use super::cell::{Cell, CellKind};
use super::nulls::NullWords;
use super::times::{self, DateStyle};
use crate::options::TableOptions;

/// Field metadata: why a column is ambiguous, with an example value.
pub(super) const WHY_AMBIGUOUS: &str = "dq.why_ambiguous";

/// How to read one column. Its parsers accept no cell for which inference would have chosen another
/// type, so reading a table also checks a type that was inferred from its first rows.
#[derive(Debug, Clone)]
pub(crate) struct ColumnType {
    pub(crate) field: Field,
    pub(crate) is_declared: bool,
    /// The decimal mark. If it is `None`, a number must mean the same with both.
    pub(crate) mark: Option<DecimalMark>,
    /// The words that are null although the column is text.
    pub(crate) null_words: NullWords,
    /// The words that are text, whatever the rest of the table does with them.
    pub(crate) text_words: NullWords,
    pub(super) date_style: Option<DateStyle>,
    pub(super) unit: Option<Unit>,
    /// Whether it has negative numbers, so that a plus is a sign and not part of a phone number.
    pub(super) is_signed: bool,
    /// Whether times lose their digits past the microsecond, so that distant years fit.
    pub(super) is_truncated: bool,
}

impl ColumnType {
    pub(super) fn new(field: Field, is_declared: bool) -> Self {
        Self {
            field,
            is_declared,
            mark: None,
            null_words: NullWords::default(),
            text_words: NullWords::default(),
            date_style: None,
            unit: None,
            is_signed: false,
            is_truncated: false,
        }
    }

    /// The type of a text column that was declared, and has no statistics.
    pub(crate) fn declared(data_type: DataType, options: &TableOptions) -> Self {
        let mark = options.decimal.or(Some(DecimalMark::Point));
        Self { mark, ..Self::new(Field::new("", data_type, true), true) }
    }

    pub(crate) fn data_type(&self) -> &DataType {
        self.field.data_type()
    }

    /// Whether its cells could be parsed in two ways, and so are kept as text.
    pub(crate) fn is_ambiguous(&self) -> bool {
        self.field.metadata().contains_key(UNREADABLE)
    }

    /// Whether it is text only because of a few invalid values.
    pub(crate) fn is_mostly_typed(&self) -> bool {
        self.field.metadata().contains_key(MOSTLY_TYPED)
    }

    /// Turns an ambiguous column into ordinary text, for a source that cannot give it as written.
    pub(crate) fn or_text(mut self) -> Self {
        if self.is_ambiguous() {
            let why = Message::from_metadata(&self.field, WHY_AMBIGUOUS);
            let mut metadata = why.unwrap_or_default().to_metadata(WHY_TEXT);
            metadata.insert(MOSTLY_TYPED.to_owned(), String::new());
            self.field = self.field.with_metadata(metadata);
        }
        self
    }

    /// Text that differs whenever a cell could be parsed differently, apart from changes to the
    /// field.
    pub(crate) fn fingerprint(&self) -> String {
        format!("{:?}", (self.mark, self.date_style, self.unit, self.null_words, self.is_truncated))
    }

    fn numeral<'c>(&self, cell: &'c Cell) -> Option<Numeral<'c>> {
        let numeral = cell.numeral(self.mark)?;
        if numeral.unit.is_some() && numeral.unit != self.unit {
            return None;
        }
        if self.is_declared {
            return Some(numeral);
        }
        let is_code = cell.kind == CellKind::Text
            || numeral.has_leading_zero
            || (numeral.is_like_phone_number() && !self.is_signed);
        let lacks_percent_sign =
            self.unit == Some(Unit::Percent) && numeral.unit.is_none() && !numeral.is_zero();
        let fits_type = match self.data_type() {
            DataType::Float64 => numeral.suits_float(),
            _ => numeral.is_integral || self.field.metadata().contains_key(INFERRED_SCALE),
        };
        (fits_type && !is_code && !lacks_percent_sign).then_some(numeral)
    }

    /// Parses a cell of a type that Arrow stores as an integer of up to 64 bits.
    pub(super) fn integer(&self, cell: &Cell, options: &TableOptions) -> Option<i64> {
        match self.data_type() {
            DataType::Null => None,
            DataType::Boolean => self.boolean(cell).map(i64::from),
            DataType::Date32 => {
                let time = times::parse(cell, self.date_style, options)?;
                let is_date = !time.has_clock || (self.is_declared && time.local % DAY == 0);
                is_date.then_some((time.local / DAY) as i64)
            }
            DataType::Timestamp(unit, zone) => self.timestamp(cell, *unit, zone.is_some(), options),
            sized => {
                let integer: i64 = self.numeral(cell)?.unscaled(0)?;
                let values = 1i128 << (8 * sized.primitive_width()?);
                let min = if sized.is_signed_integer() { -values / 2 } else { 0 };
                (min..min + values).contains(&i128::from(integer)).then_some(integer)
            }
        }
    }

    fn boolean(&self, cell: &Cell) -> Option<bool> {
        if !self.is_declared {
            return text::boolean(&cell.text).filter(|_| cell.kind != CellKind::Text);
        }
        match cell.text.to_ascii_lowercase().as_slice() {
            b"false" | b"0" | b"no" | b"n" | b"f" => Some(false),
            b"true" | b"1" | b"yes" | b"y" | b"t" => Some(true),
            _ => None,
        }
    }

    fn timestamp(
        &self,
        cell: &Cell,
        unit: TimeUnit,
        has_zone: bool,
        options: &TableOptions,
    ) -> Option<i64> {
        let time = times::parse(cell, self.date_style, options)?;
        let nanoseconds = match time.offset {
            _ if has_zone => time.instant(options.timezone),
            None => time.local,
            Some(_) => return None,
        };
        let tick = Value::nanoseconds_in(unit);
        let is_distant = !times::fits_nanoseconds(time);
        let fits = match unit {
            TimeUnit::Nanosecond => !is_distant,
            _ => nanoseconds % tick == 0 || self.is_truncated || is_distant,
        };
        fits.then(|| nanoseconds.div_euclid(tick).try_into().ok())?
    }

    pub(super) fn float(&self, cell: &Cell) -> Option<f64> {
        let Some(numeral) = self.numeral(cell) else { return text::special_float(&cell.text) };
        let float = numeral.float()?;
        (*self.data_type() == DataType::Float64 || (float as f32).is_finite()).then_some(float)
    }

    /// Parses a decimal, or an integer if `scale` is 0. Its unscaled value must be strictly
    /// `between` the bounds.
    pub(super) fn unscaled<T: ArrowNativeTypeOp>(
        &self,
        cell: &Cell,
        scale: i8,
        between: (T, T),
    ) -> Option<T> {
        let unscaled: T = self.numeral(cell)?.unscaled(scale)?;
        (between.0 < unscaled && unscaled < between.1).then_some(unscaled)
    }
}
