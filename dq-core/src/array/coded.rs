use std::sync::{Arc, OnceLock};

use arrow::array::{Array, ArrayRef, UInt32Array, new_null_array};
use arrow::buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow::compute::take;

use super::{Dictionary, masks};
use crate::error::Result;

/// A dictionary-encoded column. The code just past the last value stands for null.
#[derive(Debug, Clone)]
#[doc(alias = "DictionaryArray", alias = "dictionary-encoded")]
pub struct Coded {
    dictionary: Arc<Dictionary>,
    stored: ScalarBuffer<u32>,
    nulls: Nulls,
}

#[derive(Debug, Clone)]
enum Nulls {
    None,
    /// Any stored code may be that of null.
    AmongCodes,
    /// Null rows have no stored code, as in Parquet. Counting needs no more than that.
    Omitted(Arc<Omitted>),
}

#[derive(Debug)]
struct Omitted {
    valid: NullBuffer,
    every_code: OnceLock<ScalarBuffer<u32>>,
}

impl Coded {
    /// Pairs codes with their dictionary. No code may exceed [`Dictionary::null_code`].
    pub fn new(dictionary: Arc<Dictionary>, codes: ScalarBuffer<u32>) -> Self {
        debug_assert!(codes.iter().all(|code| *code <= dictionary.null_code()));
        Self { dictionary, stored: codes, nulls: Nulls::AmongCodes }
    }

    /// From codes for the non-null rows only, as Parquet stores them. `nulls` says which rows those
    /// are. Every code must be less than [`Dictionary::null_code`].
    pub fn of_values(
        dictionary: Arc<Dictionary>,
        codes: ScalarBuffer<u32>,
        nulls: Option<NullBuffer>,
    ) -> Self {
        debug_assert!(codes.iter().all(|code| *code < dictionary.null_code()));
        debug_assert!(nulls.iter().all(|nulls| nulls.len() - nulls.null_count() == codes.len()));
        let nulls = nulls.filter(|nulls| nulls.null_count() > 0).map_or(Nulls::None, |valid| {
            Nulls::Omitted(Arc::new(Omitted { valid, every_code: OnceLock::new() }))
        });
        Self { dictionary, stored: codes, nulls }
    }

    /// The dictionary.
    pub fn dictionary(&self) -> &Arc<Dictionary> {
        &self.dictionary
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        match &self.nulls {
            Nulls::Omitted(omitted) => omitted.valid.len(),
            _ => self.stored.len(),
        }
    }

    /// A code for each row.
    pub fn codes(&self) -> &[u32] {
        self.every_code()
    }

    /// The codes as they are stored, in order. Null rows may have none. Unlike
    /// [`codes`](Self::codes), this never copies.
    pub fn stored(&self) -> &[u32] {
        &self.stored
    }

    fn every_code(&self) -> &ScalarBuffer<u32> {
        let Nulls::Omitted(omitted) = &self.nulls else { return &self.stored };
        omitted.every_code.get_or_init(|| {
            masks::scatter(&self.stored, omitted.valid.inner(), self.dictionary.null_code()).into()
        })
    }

    /// Which rows are null, if any is.
    pub fn nulls(&self) -> Option<NullBuffer> {
        let (codes, null) = (self.stored(), self.dictionary.null_code());
        match &self.nulls {
            Nulls::None => None,
            Nulls::AmongCodes => codes
                .contains(&null)
                .then(|| BooleanBuffer::collect_bool(codes.len(), |row| codes[row] != null).into()),
            Nulls::Omitted(omitted) => Some(omitted.valid.clone()),
        }
    }

    /// The rows whose bit is set.
    pub fn filter(&self, keep: &BooleanBuffer) -> Self {
        match &self.nulls {
            Nulls::Omitted(omitted) if omitted.valid.inner().ptr_eq(keep) => {
                Self { nulls: Nulls::None, ..self.clone() }
            }
            _ => self.part(masks::select(self.codes(), keep).into()),
        }
    }

    pub(crate) fn slice(&self, start: usize, rows: usize) -> Self {
        self.part(self.every_code().slice(start, rows))
    }

    /// Some of the rows, given a code for each.
    fn part(&self, codes: ScalarBuffer<u32>) -> Self {
        let nulls = if matches!(self.nulls, Nulls::None) { Nulls::None } else { Nulls::AmongCodes };
        Self { dictionary: self.dictionary.clone(), stored: codes, nulls }
    }

    /// The same codes, into a dictionary of the same length.
    pub(crate) fn with_dictionary(&self, dictionary: Arc<Dictionary>) -> Self {
        Self { dictionary, ..self.clone() }
    }

    pub(crate) fn to_array(&self) -> Result<ArrayRef> {
        let values = self.dictionary.values();
        if values.is_empty() {
            return Ok(new_null_array(values.data_type(), self.rows()));
        }
        Ok(take(values, &UInt32Array::new(self.every_code().clone(), self.nulls()), None)?)
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::Int32Array;

    use super::*;

    #[test]
    fn nulls_that_are_omitted_read_as_those_among_the_codes() {
        let dictionary = Dictionary::new(Arc::new(Int32Array::from(vec![10, 20]))).unwrap();
        let valid = NullBuffer::from(vec![true, false, true, true, false]);
        let apart = Coded::of_values(dictionary.clone(), vec![1, 0, 1].into(), Some(valid.clone()));
        for coded in [apart, Coded::new(dictionary, vec![1, 2, 0, 1, 2].into())] {
            assert_eq!((coded.rows(), coded.codes()), (5, &[1, 2, 0, 1, 2][..]));
            assert_eq!(coded.nulls().as_ref(), Some(&valid));
            let expected = Int32Array::from(vec![Some(20), None, Some(10), Some(20), None]);
            assert_eq!(coded.to_array().unwrap().to_data(), expected.to_data());

            let present = coded.filter(valid.inner());
            assert_eq!((present.codes(), present.nulls()), (&[1, 0, 1][..], None));
            let some = coded.filter(&vec![false, true, true, false, false].into());
            assert_eq!((some.codes(), some.nulls()), (&[2, 0][..], Some(vec![false, true].into())));
            assert_eq!(coded.slice(1, 2).nulls(), some.nulls());
        }
    }
}
