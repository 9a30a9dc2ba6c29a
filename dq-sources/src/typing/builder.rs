//! Building an array of numbers, times or booleans from cells.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, BooleanBufferBuilder, Decimal128Array, Decimal256Array, Float64Array, Int64Array,
    NullArray,
};
use arrow::buffer::NullBuffer;
use arrow::compute::cast;
use arrow::datatypes::{DataType, i256};
use dq_core::text::{DecimalMark, Unit};
use dq_core::{Result, Value, text};

use super::cell::{Cell, Cells};
use super::column_type::ColumnType;
use super::fast;
use super::nulls::is_null;
use super::times::DateStyle;
use crate::options::TableOptions;

pub(crate) struct TypedBuilder<'a> {
    column: &'a ColumnType,
    options: &'a TableOptions,
    values: Storage,
    null_rows: Vec<usize>,
}

enum Storage {
    Integers(Vec<i64>),
    Floats(Vec<f64>),
    /// Also unsigned integers of 64 bits.
    Decimals(Vec<i128>),
    WideDecimals(Vec<i256>),
}

/// `cells` as one array, and the rows whose values are invalid. Those are null in the array.
pub(crate) fn parse_cells(
    cells: &(impl Cells + ?Sized),
    column: &ColumnType,
    options: &TableOptions,
) -> Result<(ArrayRef, Vec<usize>)> {
    let mut builder = TypedBuilder::new(column, options);
    let invalid = builder.append(cells);
    Ok((builder.finish(cells.count())?, invalid))
}

impl<'a> TypedBuilder<'a> {
    pub(crate) fn new(column: &'a ColumnType, options: &'a TableOptions) -> Self {
        let values = match column.data_type() {
            DataType::Float32 | DataType::Float64 => Storage::Floats(Vec::new()),
            DataType::Decimal128(..) | DataType::UInt64 => Storage::Decimals(Vec::new()),
            DataType::Decimal256(..) => Storage::WideDecimals(Vec::new()),
            _ => Storage::Integers(Vec::new()),
        };
        Self { column, options, values, null_rows: Vec::new() }
    }

    /// Parses and appends `cells`. Returns the rows whose values are invalid.
    pub(crate) fn append<C: Cells + ?Sized>(&mut self, cells: &C) -> Vec<usize> {
        let column = self.column;
        let options = self.options;
        let mut parser = Parser { cells, column, options, null_rows: &mut self.null_rows };
        // A null word such as -999 looks like a plain number.
        let are_plain = !options.null_values.as_ref().is_some_and(|listed| listed.may_look_typed());
        let are_numbers_plain = are_plain && column.unit != Some(Unit::Percent);
        let are_fractions_plain = are_numbers_plain && column.mark == Some(DecimalMark::Point);
        let are_dates_plain = are_plain
            && (column.date_style == Some(DateStyle::Iso)
                || options.date_format.as_ref().is_none_or(|it| it.strftime() == "%Y-%m-%d"));
        let integer = |cell: &Cell| column.integer(cell, options);
        match (&mut self.values, column.data_type()) {
            (Storage::Integers(values), DataType::Int64) if are_numbers_plain => {
                let fast = |cells: &C, row| {
                    let (bytes, length) = cells.padded_number(row);
                    fast::integer(bytes, length)
                };
                parser.run(values, fast, integer)
            }
            (Storage::Integers(values), DataType::Date32) if are_dates_plain => {
                let fast = |cells: &C, row| {
                    let (bytes, length) = cells.padded(row);
                    fast::date(bytes, length)
                };
                parser.run(values, fast, integer)
            }
            (Storage::Integers(values), DataType::Timestamp(unit, None)) if are_dates_plain => {
                let ticks = (text::SECOND / Value::nanoseconds_in(*unit)) as i64;
                let fast = |cells: &C, row| {
                    let (bytes, length) = cells.padded(row);
                    fast::date_and_time(bytes, length)?.checked_mul(ticks)
                };
                parser.run(values, fast, integer)
            }
            (Storage::Integers(values), _) => parser.run_general(values, integer),
            (Storage::Floats(values), _) if are_fractions_plain => {
                let fast = |cells: &C, row| {
                    let (bytes, length) = cells.padded_number(row);
                    fast::float(bytes, length)
                };
                parser.run(values, fast, |cell| column.float(cell))
            }
            (Storage::Floats(values), _) => parser.run_general(values, |cell| column.float(cell)),
            (Storage::Decimals(values), &DataType::Decimal128(precision, scale)) => {
                let limit = 10i128.pow(precision.into());
                let general = |cell: &Cell| column.unscaled(cell, scale, (-limit, limit));
                match fast::Rescaler::new(precision, scale).filter(|_| are_fractions_plain) {
                    Some(rescaler) => {
                        let fast = |cells: &C, row| {
                            let (bytes, length) = cells.padded_number(row);
                            rescaler.parse(bytes, length)
                        };
                        parser.run(values, fast, general)
                    }
                    None => parser.run_general(values, general),
                }
            }
            (Storage::Decimals(values), _) => {
                parser.run_general(values, |cell| column.unscaled(cell, 0, (-1, 1 << 64)))
            }
            (Storage::WideDecimals(values), data_type) => {
                let (precision, scale) = digits_of(data_type);
                let limit = i256::from(10).wrapping_pow(precision.into());
                parser.run_general(values, |cell| column.unscaled(cell, scale, (-limit, limit)))
            }
        }
    }

    /// The `rows` so far. The builder is left empty.
    pub(crate) fn finish(&mut self, rows: usize) -> Result<ArrayRef> {
        fn taken<T>(values: &mut Vec<T>) -> Vec<T> {
            std::mem::replace(values, Vec::with_capacity(values.capacity()))
        }
        let nulls = (!self.null_rows.is_empty()).then(|| {
            let mut valid = BooleanBufferBuilder::new(rows);
            valid.append_n(rows, true);
            self.null_rows.drain(..).for_each(|row| valid.set_bit(row, false));
            NullBuffer::new(valid.finish())
        });
        let data_type = self.column.data_type();
        let (precision, scale) = digits_of(data_type);
        let array: ArrayRef = match &mut self.values {
            Storage::Integers(values) => Arc::new(Int64Array::new(taken(values).into(), nulls)),
            Storage::Floats(values) => Arc::new(Float64Array::new(taken(values).into(), nulls)),
            Storage::Decimals(values) => Arc::new(
                Decimal128Array::new(taken(values).into(), nulls)
                    .with_precision_and_scale(precision, scale)?,
            ),
            Storage::WideDecimals(values) => Arc::new(
                Decimal256Array::new(taken(values).into(), nulls)
                    .with_precision_and_scale(precision, scale)?,
            ),
        };
        if data_type.is_null() {
            return Ok(Arc::new(NullArray::new(rows)));
        }
        Ok(cast(&array, data_type)?)
    }
}

/// The precision and the scale of a decimal type. For other types, those that hold any integer.
fn digits_of(data_type: &DataType) -> (u8, i8) {
    match *data_type {
        DataType::Decimal128(precision, scale) | DataType::Decimal256(precision, scale) => {
            (precision, scale)
        }
        _ => (38, 0),
    }
}

struct Parser<'a, C: ?Sized> {
    cells: &'a C,
    column: &'a ColumnType,
    options: &'a TableOptions,
    null_rows: &'a mut Vec<usize>,
}

impl<C: Cells + ?Sized> Parser<'_, C> {
    /// Tries `fast` on each row, and then `general`. Gives the invalid rows.
    #[inline(never)]
    fn run<T: Default>(
        &mut self,
        values: &mut Vec<T>,
        fast: impl Fn(&C, usize) -> Option<T>,
        general: impl Fn(&Cell) -> Option<T>,
    ) -> Vec<usize> {
        let cells = self.cells;
        let before = values.len();
        let mut invalid = Vec::new();
        let mut fallback = |row: usize| {
            let cell = cells.get(row);
            let cell = cell.filter(|cell| !is_null(&cell.text, self.column.mark, self.options));
            cell.as_ref().and_then(&general).unwrap_or_else(|| {
                self.null_rows.push(before + row);
                invalid.extend(cell.is_some().then_some(row));
                T::default()
            })
        };
        // Behind a pointer, so that it is not inlined into the loop.
        let fallback: &mut dyn FnMut(usize) -> T = &mut fallback;
        values.extend(
            (0..cells.count()).map(|row| fast(cells, row).unwrap_or_else(|| fallback(row))),
        );
        invalid
    }

    fn run_general<T: Default>(
        &mut self,
        values: &mut Vec<T>,
        general: impl Fn(&Cell) -> Option<T>,
    ) -> Vec<usize> {
        self.run(values, |_, _| None, general)
    }
}
