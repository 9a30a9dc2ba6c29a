use std::cmp::Ordering;

use arrow::array::{Array, AsArray, StringArray};
use arrow::compute::{max_boolean, max_string, min_boolean, min_string};
use arrow::datatypes::{DataType, i256};
use dq_core::{Analyzer, Numbers, Result, State, Value, Values};
use multiversion::multiversion;
use serde::{Deserialize, Serialize};

/// The least and the greatest value, which are null until there is one. NaN is the greatest.
#[derive(Default, Serialize, Deserialize)]
pub struct Extremes {
    /// The least.
    pub min: Value,
    /// The greatest.
    pub max: Value,
    pub(crate) nulls: u64,
}

impl State for Extremes {
    fn merge(&mut self, other: Self) -> Result<()> {
        for (ours, theirs, better) in [
            (&mut self.min, other.min, Ordering::Less),
            (&mut self.max, other.max, Ordering::Greater),
        ] {
            if ours.is_null() || theirs.compare(ours) == Some(better) {
                *ours = theirs;
            }
        }
        super::add_rows(&mut self.nulls, other.nulls)
    }
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
fn integer_extremes(integers: &[i64]) -> [i64; 2] {
    integers
        .iter()
        .fold([i64::MAX, i64::MIN], |[min, max], integer| [min.min(*integer), max.max(*integer)])
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
pub(super) fn float_extremes(floats: &[f64]) -> [f64; 2] {
    let keys = floats.iter().map(|float| Numbers::sort_key(*float));
    keys.fold([i64::MAX, i64::MIN], |[min, max], key| [min.min(key), max.max(key)])
        .map(Numbers::from_sort_key)
}

/// Finds the extremes of numbers, times, text or booleans.
pub struct FindExtremes;

impl Analyzer for FindExtremes {
    type State = Extremes;

    fn identity(&self) -> String {
        "extremes".into()
    }

    fn empty(&self) -> Extremes {
        Extremes::default()
    }

    fn update(&self, state: &mut Extremes, values: &Values) -> Result<()> {
        let (array, data_type) = (values.array(), values.array().data_type());
        let [min, max] = match data_type {
            _ if array.is_empty() => [Value::Null, Value::Null],
            DataType::Utf8 => {
                [min_string::<i32>(array.as_string()), max_string::<i32>(array.as_string())]
                    .map(Value::from)
            }
            DataType::Boolean => {
                [min_boolean(array.as_boolean()), max_boolean(array.as_boolean())].map(Value::from)
            }
            _ => match values.numbers()? {
                Numbers::Integers(integers) => integer_extremes(integers)
                    .map(|x| Value::from_integer(i256::from(x), data_type)),
                Numbers::Floats(floats) => {
                    float_extremes(floats).map(|x| Value::from_float(x, data_type))
                }
                Numbers::Wide(wide) => [wide.iter().min(), wide.iter().max()]
                    .map(|x| x.map(|x| Value::from_integer(*x, data_type)).into()),
            },
        };
        state.merge(Extremes { min, max, nulls: values.nulls() })
    }
}

/// Each value's length in code points.
pub(crate) fn lengths(texts: &StringArray) -> Vec<i64> {
    let offsets = texts.value_offsets();
    if texts.is_ascii() {
        offsets.iter().zip(&offsets[1..]).map(|(start, end)| i64::from(end - start)).collect()
    } else {
        (0..texts.len()).map(|row| texts.value(row).chars().count() as i64).collect()
    }
}

/// Finds the extremes of the lengths of text, in code points.
pub struct FindLengths;

impl Analyzer for FindLengths {
    type State = Extremes;

    fn identity(&self) -> String {
        "lengths".into()
    }

    fn empty(&self) -> Extremes {
        Extremes::default()
    }

    fn update(&self, state: &mut Extremes, values: &Values) -> Result<()> {
        let lengths = lengths(&values.text()?);
        let [min, max] =
            integer_extremes(&lengths).map(|length| (!lengths.is_empty()).then_some(length).into());
        state.merge(Extremes { min, max, nulls: values.nulls() })
    }
}
