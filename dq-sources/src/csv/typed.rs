//! Building a column of numbers, times or booleans from cells.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, BooleanBufferBuilder, Decimal256Array, Float64Array, Int64Array, NullArray,
};
use arrow::buffer::NullBuffer;
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field, i256};
use dq_core::text::{self, DAY};
use dq_core::{Numbers, Result, Value};

use super::blocks::Block;
use super::typing::ColumnType;
use super::{cell, is_null, quick};
use crate::TableOptions;
use crate::options::DecimalMark;

pub(super) struct TypedBuilder<'a> {
    reader: CellReader<'a>,
    values: Storage,
    null_rows: Vec<usize>,
}

enum Storage {
    Integers(Vec<i64>),
    Floats(Vec<f64>),
    Wide(Vec<i256>),
}

/// The general parsers, for one column.
#[derive(Clone, Copy)]
struct CellReader<'a> {
    column: &'a ColumnType,
    options: &'a TableOptions,
}

impl<'a> TypedBuilder<'a> {
    pub(super) fn new(column: &'a ColumnType, options: &'a TableOptions) -> Self {
        let values = match column.field.data_type() {
            float if float.is_floating() => Storage::Floats(Vec::new()),
            wide if wide.is_decimal() || *wide == DataType::UInt64 => Storage::Wide(Vec::new()),
            _ => Storage::Integers(Vec::new()),
        };
        Self { reader: CellReader { column, options }, values, null_rows: Vec::new() }
    }

    /// Appends field `position` of each row. Gives the rows where it does not fit the type.
    pub(super) fn append(&mut self, block: &Block, position: usize) -> Vec<u32> {
        let reader = self.reader;
        let mut cells =
            Cells { block, position, options: reader.options, null_rows: &mut self.null_rows };
        // A null word such as -999 looks like a plain number, and a format may reorder a plain date.
        let are_numbers_plain = reader
            .options
            .null_values
            .iter()
            .flatten()
            .all(|word| !word.ends_with(|c: char| c.is_ascii_digit()));
        let are_dates_plain = are_numbers_plain
            && reader
                .options
                .date_format
                .as_ref()
                .is_none_or(|format| !format.strftime().starts_with("%Y-%d"));
        match (&mut self.values, reader.column.field.data_type()) {
            (Storage::Integers(values), DataType::Int64) if are_numbers_plain => {
                cells.read(values, quick::integer, |cell| reader.integer(cell))
            }
            (Storage::Integers(values), DataType::Date32) if are_dates_plain => {
                cells.read(values, quick::date, |cell| reader.integer(cell))
            }
            (Storage::Integers(values), DataType::Timestamp(unit, None)) if are_dates_plain => {
                let ticks = (text::SECOND / Value::nanoseconds_in(*unit)) as i64;
                cells.read(
                    values,
                    |bytes, length| quick::date_and_time(bytes, length)?.checked_mul(ticks),
                    |cell| reader.integer(cell),
                )
            }
            (Storage::Floats(values), _)
                if are_numbers_plain && reader.column.mark == Some(DecimalMark::Point) =>
            {
                cells.read(values, quick::float, |cell| reader.float(cell))
            }
            (Storage::Integers(values), _) => {
                cells.read(values, |_, _| None, |cell| reader.integer(cell))
            }
            (Storage::Floats(values), _) => {
                cells.read(values, |_, _| None, |cell| reader.float(cell))
            }
            (Storage::Wide(values), _) => cells.read(values, |_, _| None, |cell| reader.wide(cell)),
        }
    }

    /// The rows so far. The builder is left empty.
    pub(super) fn finish(&mut self, rows: usize) -> Result<ArrayRef> {
        fn taken<T>(values: &mut Vec<T>) -> Vec<T> {
            std::mem::replace(values, Vec::with_capacity(values.capacity()))
        }
        let nulls = (!self.null_rows.is_empty()).then(|| {
            let mut valid = BooleanBufferBuilder::new(rows);
            valid.append_n(rows, true);
            self.null_rows.drain(..).for_each(|row| valid.set_bit(row, false));
            NullBuffer::new(valid.finish())
        });
        let data_type = self.reader.column.field.data_type();
        let array: ArrayRef = match &mut self.values {
            Storage::Integers(values) => Arc::new(Int64Array::new(taken(values).into(), nulls)),
            Storage::Floats(values) => Arc::new(Float64Array::new(taken(values).into(), nulls)),
            Storage::Wide(values) => Arc::new(
                Decimal256Array::new(taken(values).into(), nulls)
                    .with_precision_and_scale(76, Numbers::scale(data_type))?,
            ),
        };
        Ok(if data_type.is_null() {
            Arc::new(NullArray::new(rows))
        } else {
            cast(&array, data_type)?
        })
    }
}

/// Text from any source as `data_type`, read as a CSV column of that declared type is. Also gives
/// the rows that do not fit.
pub(crate) fn read_texts<'t>(
    texts: impl Iterator<Item = Option<&'t str>>,
    data_type: &DataType,
    options: &TableOptions,
) -> Result<(ArrayRef, Vec<usize>)> {
    let field = Field::new("", data_type.clone(), true);
    let column = ColumnType {
        field,
        mark: options.decimal.or(Some(DecimalMark::Point)),
        order: None,
        is_declared: true,
    };
    let (mut builder, mut misfits, mut rows) = (TypedBuilder::new(&column, options), Vec::new(), 0);
    for text in texts {
        let (cell, reader) = (
            text.map(|text| text.trim_ascii().as_bytes()).filter(|cell| !is_null(cell, options)),
            builder.reader,
        );
        fn push<T: Default>(values: &mut Vec<T>, value: Option<T>) -> bool {
            let fits = value.is_some();
            values.push(value.unwrap_or_default());
            fits
        }
        let fits = match &mut builder.values {
            Storage::Integers(values) => push(values, cell.and_then(|cell| reader.integer(cell))),
            Storage::Floats(values) => push(values, cell.and_then(|cell| reader.float(cell))),
            Storage::Wide(values) => push(values, cell.and_then(|cell| reader.wide(cell))),
        };
        builder.null_rows.extend((!fits).then_some(rows));
        misfits.extend((!fits && cell.is_some()).then_some(rows));
        rows += 1;
    }
    Ok((builder.finish(rows)?, misfits))
}

struct Cells<'a> {
    block: &'a Block<'a>,
    position: usize,
    options: &'a TableOptions,
    null_rows: &'a mut Vec<usize>,
}

impl Cells<'_> {
    #[inline(always)]
    fn read<T: Default>(
        &mut self,
        values: &mut Vec<T>,
        quick: impl Fn(&[u8], usize) -> Option<T>,
        general: impl Fn(&[u8]) -> Option<T>,
    ) -> Vec<u32> {
        let (block, position, before, mut misfits) =
            (self.block, self.position, values.len(), Vec::new());
        let mut slowly = |index: usize, row: u32| {
            let cell = block.records.trimmed(row as usize + position);
            if is_null(&cell, self.options) {
                self.null_rows.push(before + index);
                return T::default();
            }
            general(&cell).unwrap_or_else(|| {
                misfits.push(row);
                T::default()
            })
        };
        let slowly: &mut dyn FnMut(usize, u32) -> T = &mut slowly;
        values.extend(block.rows.iter().enumerate().map(|(index, row)| {
            let (start, length) = block.span(*row as usize + position);
            quick(&block.records.bytes[start..], length).unwrap_or_else(|| slowly(index, *row))
        }));
        misfits
    }
}

impl CellReader<'_> {
    fn number<'c>(self, cell: &'c [u8]) -> Option<cell::Plain<'c>> {
        let is_whole_type = !self.column.field.data_type().is_floating();
        let fits_guess = |plain: &cell::Plain| {
            !plain.shape.has_leading_zero && (plain.shape.is_integral || !is_whole_type)
        };
        cell::number(cell, self.column.mark)
            .filter(|plain| self.column.is_declared || fits_guess(plain))
    }

    fn integer(self, cell: &[u8]) -> Option<i64> {
        let time = || cell::time(cell, self.column.order, self.options.date_format.as_ref());
        let integer = match self.column.field.data_type() {
            DataType::Null => return None,
            DataType::Boolean => {
                let is_among = |words: [&str; 4]| {
                    self.column.is_declared
                        && words.iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
                };
                let spelt_out = || {
                    [is_among(["0", "no", "n", "f"]), is_among(["1", "yes", "y", "t"])]
                        .iter()
                        .position(|found| *found)
                };
                text::boolean(cell).map(usize::from).or_else(spelt_out)? as i128
            }
            DataType::Date32 => {
                time()
                    .filter(|time| {
                        !time.has_clock || (self.column.is_declared && time.local % DAY == 0)
                    })?
                    .local
                    / DAY
            }
            DataType::Timestamp(unit, zone) => {
                let time = time().filter(|time| zone.is_some() || time.offset.is_none())?;
                let nanoseconds =
                    if zone.is_some() { time.instant(self.options.timezone) } else { time.local };
                let tick = Value::nanoseconds_in(*unit);
                (nanoseconds % tick == 0).then_some(nanoseconds / tick)?
            }
            sized => {
                let number = self.number(cell)?;
                let integer = number.integer().or_else(|| number.unscaled(0)?.to_i128())?;
                let values = 1i128 << (8 * sized.primitive_width()?);
                let least = if sized.is_signed_integer() { -values / 2 } else { 0 };
                (least..least + values).contains(&integer).then_some(integer)?
            }
        };
        integer.try_into().ok()
    }

    fn float(self, cell: &[u8]) -> Option<f64> {
        let fits = |float: &f64| {
            *self.column.field.data_type() == DataType::Float64 || (*float as f32).is_finite()
        };
        self.number(cell)
            .map_or_else(|| text::special_float(cell), |number| number.float().filter(fits))
    }

    fn wide(self, cell: &[u8]) -> Option<i256> {
        let data_type = self.column.field.data_type();
        let unscaled = self.number(cell)?.unscaled(Numbers::scale(data_type))?;
        let fits = match data_type {
            DataType::Decimal128(digits, _) | DataType::Decimal256(digits, _) => {
                unscaled.checked_abs()? < i256::from(10).wrapping_pow((*digits).into())
            }
            _ => u64::try_from(unscaled.to_i128()?).is_ok(),
        };
        fits.then_some(unscaled)
    }
}
