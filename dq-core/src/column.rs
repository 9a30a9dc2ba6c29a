use std::any::Any;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, UInt32Array};
use arrow::buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow::compute::{cast, filter, take};
use arrow::datatypes::DataType;

use crate::schema::canonical_type;
use crate::{Error, Result};

/// One column of a batch.
#[derive(Debug, Clone)]
pub enum Column {
    /// A value for each row.
    Plain(ArrayRef),
    /// A dictionary, and a code for each row.
    Coded(Coded),
}

/// Rows as positions in a dictionary. The code just past the last value stands for null.
#[derive(Debug, Clone)]
pub struct Coded {
    dictionary: Arc<Dictionary>,
    codes: ScalarBuffer<u32>,
}

/// The values behind the codes of one or more batches. None of them is null.
#[derive(Debug)]
pub struct Dictionary {
    id: u64,
    values: ArrayRef,
    derived: Mutex<Vec<(Vec<u64>, Derived)>>,
}

type Derived = Arc<dyn Any + Send + Sync>;

impl Dictionary {
    /// Wraps `values`, which must hold no null.
    pub fn new(values: ArrayRef) -> Result<Arc<Self>> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        if values.logical_null_count() > 0 || u32::try_from(values.len()).is_err() {
            return Err(Error::Invalid("a dictionary holds a null or too many values".into()));
        }
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Ok(Arc::new(Self { id, values, derived: Mutex::default() }))
    }

    /// A number that no other dictionary in this process has.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// The values, by code.
    pub fn values(&self) -> &ArrayRef {
        &self.values
    }

    /// The code that stands for null.
    pub fn null_code(&self) -> u32 {
        self.values.len() as u32
    }

    /// Something computed from the values, kept under its type and `key` for later batches.
    pub fn derived<T: Any + Send + Sync>(
        &self,
        key: &[u64],
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let memo = || self.derived.lock().unwrap_or_else(PoisonError::into_inner);
        let known = memo()
            .iter()
            .filter(|(known, _)| known == key)
            .find_map(|(_, value)| value.clone().downcast::<T>().ok());
        if let Some(known) = known {
            return Ok(known);
        }
        let value = Arc::new(compute()?);
        memo().push((key.to_vec(), value.clone()));
        Ok(value)
    }
}

impl Coded {
    /// Pairs codes with their dictionary. No code may exceed [`Dictionary::null_code`].
    pub fn new(dictionary: Arc<Dictionary>, codes: ScalarBuffer<u32>) -> Self {
        debug_assert!(codes.iter().all(|code| *code <= dictionary.null_code()));
        Self { dictionary, codes }
    }

    /// The dictionary.
    pub fn dictionary(&self) -> &Arc<Dictionary> {
        &self.dictionary
    }

    /// A code for each row.
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    fn nulls(&self) -> Option<NullBuffer> {
        let (codes, null) = (self.codes(), self.dictionary.null_code());
        codes
            .contains(&null)
            .then(|| BooleanBuffer::collect_bool(codes.len(), |row| codes[row] != null).into())
    }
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
        crate::coder::coded(array).map_or_else(
            || Ok(Self::Plain(cast(array, &canonical)?)),
            |coded| coded.map(Self::Coded),
        )
    }

    /// The type of the values.
    pub fn data_type(&self) -> &DataType {
        match self {
            Self::Plain(array) => array.data_type(),
            Self::Coded(coded) => coded.dictionary.values.data_type(),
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
            Self::Coded(coded) if coded.dictionary.values.is_empty() => {
                Ok(arrow::array::new_null_array(self.data_type(), coded.codes.len()))
            }
            Self::Coded(coded) => {
                let indices = UInt32Array::new(coded.codes.clone(), coded.nulls());
                Ok(take(&coded.dictionary.values, &indices, None)?)
            }
        }
    }

    /// The rows whose bit is set.
    pub fn filter(&self, keep: &BooleanBuffer) -> Result<Self> {
        Ok(match self {
            Self::Plain(array) => {
                Self::Plain(filter(array, &BooleanArray::new(keep.clone(), None))?)
            }
            Self::Coded(coded) => {
                let mut codes = Vec::with_capacity(keep.count_set_bits());
                codes.extend(keep.set_indices().map(|row| coded.codes[row]));
                Self::Coded(Coded::new(coded.dictionary.clone(), codes.into()))
            }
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
                let converted = coded
                    .dictionary
                    .derived(&key, || Dictionary::new(convert(&coded.dictionary.values)?))?;
                Self::Coded(Coded::new(Arc::clone(&converted), coded.codes.clone()))
            }
        })
    }

    /// The given rows, in the given order.
    pub fn take(&self, rows: &UInt32Array) -> Result<Self> {
        Ok(match self {
            Self::Plain(array) => Self::Plain(take(array, rows, None)?),
            Self::Coded(coded) => {
                let codes = rows.values().iter().map(|row| coded.codes[*row as usize]).collect();
                Self::Coded(Coded::new(coded.dictionary.clone(), codes))
            }
        })
    }

    /// `rows` rows from `start`, without copying.
    pub fn slice(&self, start: usize, rows: usize) -> Self {
        match self {
            Self::Plain(array) => Self::Plain(array.slice(start, rows)),
            Self::Coded(coded) => Self::Coded(Coded {
                dictionary: coded.dictionary.clone(),
                codes: coded.codes.slice(start, rows),
            }),
        }
    }
}
