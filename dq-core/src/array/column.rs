use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, UInt32Array};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::{cast, filter, take};
use arrow::datatypes::DataType;

use super::types::canonical_type;
use super::{Coded, Dictionary};
use crate::error::Result;

/// One column of a batch.
#[derive(Debug, Clone)]
pub enum Column {
    /// A value for each row.
    Plain(ArrayRef),
    /// Dictionary-encoded: a dictionary, and a code for each row.
    Coded(Coded),
}

impl Column {
    /// Takes any Arrow array into its canonical type, with a dictionary where it has one or is
    /// text of few values.
    pub fn from_array(array: &ArrayRef) -> Result<Self> {
        let canonical = canonical_type(array.data_type());
        // A dictionary much larger than its batch would cost more to tally than the rows to decode.
        if let Some(coded) = array.as_any_dictionary_opt()
            && (1..=array.len().max(1024)).contains(&coded.values().len())
            && coded.values().logical_null_count() == 0
        {
            let dictionary = Dictionary::new(cast(coded.values(), &canonical)?)?;
            let code =
                |(row, key)| if array.is_valid(row) { key as u32 } else { dictionary.null_code() };
            let codes = coded.normalized_keys().into_iter().enumerate().map(code).collect();
            return Ok(Self::Coded(Coded::new(dictionary, codes)));
        }
        match super::coder::encode(array) {
            Some(coded) => coded.map(Self::Coded),
            None => Ok(Self::Plain(cast(array, &canonical)?)),
        }
    }

    /// The type of the values.
    pub fn data_type(&self) -> &DataType {
        match self {
            Self::Plain(array) => array.data_type(),
            Self::Coded(coded) => coded.dictionary().values().data_type(),
        }
    }

    /// Which rows are null, if any is.
    pub fn nulls(&self) -> Option<NullBuffer> {
        match self {
            Self::Plain(array) => array.logical_nulls().filter(|nulls| nulls.null_count() > 0),
            Self::Coded(coded) => coded.nulls(),
        }
    }

    /// A value for each row.
    pub fn to_array(&self) -> Result<ArrayRef> {
        match self {
            Self::Plain(array) => Ok(array.clone()),
            Self::Coded(coded) => coded.to_array(),
        }
    }

    /// The rows whose bit is set.
    pub fn filter(&self, keep: &BooleanBuffer) -> Result<Self> {
        Ok(match self {
            Self::Plain(array) => {
                Self::Plain(filter(array, &BooleanArray::new(keep.clone(), None))?)
            }
            Self::Coded(coded) => Self::Coded(coded.filter(keep)),
        })
    }

    /// Each value converted. A dictionary is converted once for all the batches that share it, and
    /// remembered under `key`.
    pub fn map_values(
        &self,
        key: &str,
        convert: impl FnOnce(&ArrayRef) -> Result<ArrayRef>,
    ) -> Result<Self> {
        Ok(match self {
            Self::Plain(array) => Self::Plain(convert(array)?),
            Self::Coded(coded) => {
                let key: Vec<_> = key.bytes().map(u64::from).collect();
                let dictionary = coded.dictionary();
                let converted =
                    dictionary.derived(&key, || Dictionary::new(convert(dictionary.values())?))?;
                Self::Coded(coded.with_dictionary(Arc::clone(&converted)))
            }
        })
    }

    /// The given rows, in the given order.
    pub fn take(&self, rows: &UInt32Array) -> Result<Self> {
        Ok(match self {
            Self::Plain(array) => Self::Plain(take(array, rows, None)?),
            Self::Coded(coded) => {
                let all = coded.codes();
                let codes = rows.values().iter().map(|row| all[*row as usize]).collect();
                Self::Coded(Coded::new(coded.dictionary().clone(), codes))
            }
        })
    }

    /// `rows` rows from `start`, without copying.
    pub fn slice(&self, start: usize, rows: usize) -> Self {
        match self {
            Self::Plain(array) => Self::Plain(array.slice(start, rows)),
            Self::Coded(coded) => Self::Coded(coded.slice(start, rows)),
        }
    }
}
