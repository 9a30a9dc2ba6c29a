//! Collecting the values that a driver decodes into Arrow arrays.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, BinaryArray, Decimal128Array, Decimal256Array, Float64Array, Int64Array, ListArray,
    NullBufferBuilder, StringArray, UInt64Array,
};
use arrow::buffer::OffsetBuffer;
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType, i256};
use dq_core::{BATCH_ROWS, Error, Result};

use super::driver::{FetchedBatch, SelectedColumn};

/// A batch ends early at this size, to bound the memory that long values take.
const BATCH_BYTES: usize = 32 << 20;

/// One column. A driver pushes on `values`, and then calls [`Builder::end_value`].
pub(super) struct Builder {
    pub(super) data_type: DataType,
    pub(super) values: Values,
    pub(super) has_substitutes: bool,
    nulls: NullBufferBuilder,
}

pub(super) enum Values {
    /// Also booleans, days and microseconds. An unsigned integer is kept as its bits.
    Integers(Vec<i64>),
    Floats(Vec<f64>),
    Decimals(Vec<i128>),
    WideDecimals(Vec<i256>),
    /// All the bytes, and the length of each value.
    Bytes(Vec<u8>, Vec<usize>),
    Lists(Box<Builder>, Vec<usize>),
}

impl Builder {
    pub(super) fn new(data_type: &DataType) -> Self {
        let values = match data_type {
            DataType::Float32 | DataType::Float64 => Values::Floats(Vec::new()),
            DataType::Decimal128(..) => Values::Decimals(Vec::new()),
            DataType::Decimal256(..) => Values::WideDecimals(Vec::new()),
            DataType::Utf8 | DataType::Binary => Values::Bytes(Vec::new(), Vec::new()),
            DataType::List(item) => {
                Values::Lists(Box::new(Self::new(item.data_type())), Vec::new())
            }
            _ => Values::Integers(Vec::new()),
        };
        Self {
            data_type: data_type.clone(),
            values,
            has_substitutes: false,
            nulls: NullBufferBuilder::new(0),
        }
    }

    pub(super) fn end_value(&mut self) {
        self.nulls.append_non_null();
    }

    pub(super) fn push_null(&mut self) {
        self.nulls.append_null();
        match &mut self.values {
            Values::Integers(values) => values.push(0),
            Values::Floats(values) => values.push(0.0),
            Values::Decimals(values) => values.push(0),
            Values::WideDecimals(values) => values.push(i256::ZERO),
            Values::Bytes(_, lengths) | Values::Lists(_, lengths) => lengths.push(0),
        }
    }

    fn finish(mut self) -> Result<ArrayRef> {
        let nulls = self.nulls.finish();
        let offsets = |lengths: Vec<usize>| {
            OffsetBuffer::try_from_lengths(lengths)
                .map_err(|_| Error::Limit("a value is longer than the limit of 2 GB".into()))
        };
        let array: ArrayRef = match (self.values, &self.data_type) {
            (Values::Integers(bits), DataType::UInt64) => Arc::new(UInt64Array::new(
                bits.into_iter().map(i64::cast_unsigned).collect(),
                nulls,
            )),
            (Values::Integers(values), _) => Arc::new(Int64Array::new(values.into(), nulls)),
            (Values::Floats(values), _) => Arc::new(Float64Array::new(values.into(), nulls)),
            (Values::Decimals(values), decimal) => {
                Arc::new(Decimal128Array::new(values.into(), nulls).with_data_type(decimal.clone()))
            }
            (Values::WideDecimals(values), decimal) => {
                Arc::new(Decimal256Array::new(values.into(), nulls).with_data_type(decimal.clone()))
            }
            (Values::Bytes(bytes, lengths), DataType::Utf8) => {
                Arc::new(StringArray::try_new(offsets(lengths)?, bytes.into(), nulls)?)
            }
            (Values::Bytes(bytes, lengths), _) => {
                Arc::new(BinaryArray::try_new(offsets(lengths)?, bytes.into(), nulls)?)
            }
            (Values::Lists(items, lengths), _) => {
                let item = arrow::datatypes::Field::new_list_field(items.data_type.clone(), true);
                Arc::new(ListArray::try_new(
                    item.into(),
                    offsets(lengths)?,
                    items.finish()?,
                    nulls,
                )?)
            }
        };
        Ok(cast_with_options(
            &array,
            &self.data_type,
            &CastOptions { safe: false, ..CastOptions::default() },
        )?)
    }
}

/// The rows of one batch so far.
pub(super) struct Builders {
    pub(super) columns: Vec<Builder>,
    pub(super) rows: usize,
    pub(super) bytes: usize,
}

impl Builders {
    pub(super) fn new(columns: &[SelectedColumn]) -> Self {
        Self {
            columns: columns.iter().map(|column| Builder::new(column.field.data_type())).collect(),
            rows: 0,
            bytes: 0,
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.rows >= BATCH_ROWS || self.bytes >= BATCH_BYTES
    }

    pub(super) fn finish(self) -> Result<FetchedBatch> {
        let has_substitutes = self.columns.iter().map(|column| column.has_substitutes).collect();
        Ok(FetchedBatch {
            count: self.rows,
            has_substitutes,
            arrays: self.columns.into_iter().map(Builder::finish).collect::<Result<_>>()?,
        })
    }
}

/// The narrowest Arrow type with `digits` digits, of which `places` are after the point.
pub(super) fn decimal(digits: i64, places: i64) -> Option<DataType> {
    match digits {
        _ if !(0..=digits).contains(&places) => None,
        1..=38 => Some(DataType::Decimal128(digits as u8, places as i8)),
        39..=76 => Some(DataType::Decimal256(digits as u8, places as i8)),
        _ => None,
    }
}

/// The error for a value that does not fit the type that was chosen for its column.
pub(super) fn invalid_value(column: &SelectedColumn) -> Error {
    let problem =
        "holds a value that does not fit its type, such as NaN in an array; cast it in a `query`"
            .to_owned();
    if column.is_provisional {
        Error::Provisional
    } else {
        Error::Column { column: column.field.name().clone(), problem }
    }
}
