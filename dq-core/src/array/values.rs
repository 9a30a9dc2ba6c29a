use std::cell::OnceCell;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, NullArray, StringArray};
use arrow::buffer::{BooleanBuffer, ScalarBuffer};
use arrow::compute::{cast, filter};
use arrow::datatypes::DataType;

use super::Numbers;
use crate::error::Result;

/// What an [`Analyzer`](crate::Analyzer) is given: values that are in scope and not null, each
/// standing for one or more rows, and the number of nulls in scope.
///
/// Nulls, filters and unused dictionary entries are dealt with once, here, so that every kernel is a
/// loop over a dense slice. A value may appear more than once.
#[derive(Debug)]
pub struct Values {
    array: ArrayRef,
    weights: Option<Vec<u32>>,
    count: u64,
    nulls: u64,
    numbers: OnceCell<Numbers>,
    floats: OnceCell<ScalarBuffer<f64>>,
}

impl Values {
    fn new(array: ArrayRef, weights: Option<Vec<u32>>, nulls: u64) -> Self {
        let count = match &weights {
            Some(weights) => weights.iter().map(|weight| u64::from(*weight)).sum(),
            None => array.len() as u64,
        };
        Self { array, weights, count, nulls, numbers: OnceCell::new(), floats: OnceCell::new() }
    }

    /// The rows of `array` whose bit in `scope` is set, or all of them.
    pub fn of_rows(array: &ArrayRef, scope: Option<&BooleanBuffer>) -> Result<Self> {
        let valid = array.logical_nulls().filter(|nulls| nulls.null_count() > 0);
        let present = match (valid, scope) {
            (Some(valid), Some(scope)) => Some(valid.inner() & scope),
            (Some(valid), None) => Some(valid.into_inner()),
            (None, scope) => scope.cloned(),
        };
        let count = present.as_ref().map_or(array.len(), BooleanBuffer::count_set_bits);
        let nulls = (scope.map_or(array.len(), BooleanBuffer::count_set_bits) - count) as u64;
        if let Some(booleans) = array.as_boolean_opt() {
            let trues = match &present {
                Some(present) => (booleans.values() & present).count_set_bits(),
                None => booleans.values().count_set_bits(),
            };
            let both: ArrayRef = Arc::new(BooleanArray::from(vec![false, true]));
            let weights = vec![count as u32 - trues as u32, trues as u32];
            return Self::weighted(&both, weights, nulls);
        }
        let dense = match present {
            Some(present) => filter(array, &BooleanArray::new(present, None))?,
            None => array.clone(),
        };
        Ok(Self::new(dense, None, nulls))
    }

    /// `values`, which hold no null, each with the number of rows that it stands for.
    /// A value of weight 0 is left out. The weights must add up to less than 2³².
    pub fn weighted(values: &ArrayRef, mut weights: Vec<u32>, nulls: u64) -> Result<Self> {
        if !weights.contains(&0) {
            return Ok(Self::new(values.clone(), Some(weights), nulls));
        }
        let used = BooleanBuffer::collect_bool(weights.len(), |code| weights[code] > 0);
        // Without a branch, since under a filter the zeros follow no pattern.
        let mut kept = 0;
        for code in 0..weights.len() {
            let weight = weights[code];
            weights[kept] = weight;
            kept += usize::from(weight > 0);
        }
        weights.truncate(kept);
        Ok(Self::new(filter(values, &BooleanArray::new(used, None))?, Some(weights), nulls))
    }

    /// Only the numbers of values and nulls, for analyzers that do not read values.
    pub fn counts(count: u64, nulls: u64) -> Self {
        Self { count, ..Self::new(Arc::new(NullArray::new(0)), None, nulls) }
    }

    /// The values. None is null.
    pub fn array(&self) -> &ArrayRef {
        &self.array
    }

    /// The rows that each value stands for, all above 0. `None` means one row each.
    pub fn weights(&self) -> Option<&[u32]> {
        self.weights.as_deref()
    }

    /// The rows that the value at `index` stands for.
    pub fn weight(&self, index: usize) -> u64 {
        self.weights.as_ref().map_or(1, |weights| u64::from(weights[index]))
    }

    /// The rows that the values whose bit is set stand for.
    pub fn weight_of(&self, chosen: &BooleanBuffer) -> u64 {
        match &self.weights {
            Some(weights) => chosen.set_indices().map(|index| u64::from(weights[index])).sum(),
            None => chosen.count_set_bits() as u64,
        }
    }

    /// The rows that hold a value.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The rows that are null.
    pub fn nulls(&self) -> u64 {
        self.nulls
    }

    /// The values of a numeric column, converted once for all the analyzers that ask.
    pub fn numbers(&self) -> Result<&Numbers> {
        if let Some(numbers) = self.numbers.get() {
            return Ok(numbers);
        }
        let numbers = Numbers::of(&self.array)?;
        Ok(self.numbers.get_or_init(|| numbers))
    }

    /// The floats nearest to the values of a numeric column, also converted once.
    pub fn floats(&self) -> Result<&ScalarBuffer<f64>> {
        let (numbers, scale) = (self.numbers()?, Numbers::scale(self.array.data_type()));
        Ok(self.floats.get_or_init(|| numbers.to_floats(scale)))
    }

    /// The values of a text column, or the digits of an integer one.
    pub fn text(&self) -> Result<StringArray> {
        Ok(cast(&self.array, &DataType::Utf8)?.as_string().clone())
    }
}
