use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StringArray};
use arrow::compute::{cast, max_boolean, max_string, min_boolean, min_string};
use arrow::datatypes::{DataType, i256};
use bytemuck::{Pod, Zeroable};
use dq_core::text::SECOND;
use dq_core::{Analyzer, Column, Numbers, Result, State, Value, Values};
use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use super::keeps_meaning;
use super::retype::retyped;
use super::row_values::{add_each, numbers_of};
use crate::algebra::{add_rows, impossible};
use crate::groups::GroupedForm;
use crate::keys::cells_round;

/// The least and the greatest value, which are null until there is one. NaN is the greatest.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Extremes {
    /// The least.
    pub min: Value,
    /// The greatest.
    pub max: Value,
    pub(crate) nulls: u64,
}

/// A state file may hold any value, and arithmetic on times could overflow.
fn could_be_in_a_column(value: &Value) -> bool {
    match value {
        Value::Timestamp(nanoseconds) | Value::Duration(nanoseconds) => {
            i64::try_from(nanoseconds / SECOND).is_ok()
        }
        Value::List(_) | Value::Record(_) => false,
        _ => true,
    }
}

impl State for Extremes {
    fn merge(&mut self, other: Self) -> Result<()> {
        if !(could_be_in_a_column(&other.min) && could_be_in_a_column(&other.max)) {
            return Err(impossible());
        }
        for (own, other, better) in [
            (&mut self.min, other.min, Ordering::Less),
            (&mut self.max, other.max, Ordering::Greater),
        ] {
            if own.is_null() || other.compare(own) == Some(better) {
                *own = other;
            }
        }
        add_rows(&mut self.nulls, other.nulls)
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

    fn convert(&self, stored: Extremes, from: &DataType, to: &DataType) -> Option<Extremes> {
        let [min, max] = [stored.min, stored.max]
            .map(|end| if to.is_numeric() { retyped(end, to) } else { end });
        keeps_meaning(from, to).then_some(Extremes { min, max, nulls: stored.nulls })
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

    fn convert(&self, stored: Extremes, from: &DataType, to: &DataType) -> Option<Extremes> {
        keeps_meaning(from, to).then_some(stored)
    }
}

/// The extremes of each group, of numbers or times or of the lengths of text.
#[derive(Clone)]
pub(crate) struct GroupedExtremes {
    /// That of the extremes.
    data_type: DataType,
    is_of_lengths: bool,
}

/// The extremes as stored integers, or as the sort keys of floats. With no value, `min` is above `max`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct CellExtremes {
    pub(crate) min: i64,
    pub(crate) max: i64,
    pub(crate) nulls: u64,
}

impl CellExtremes {
    #[inline]
    fn add(&mut self, cell: Option<i64>) {
        match cell {
            Some(cell) => {
                self.min = self.min.min(cell);
                self.max = self.max.max(cell);
            }
            None => self.nulls += 1,
        }
    }
}

impl GroupedExtremes {
    /// `None` for text and booleans, which have no grouped form.
    pub(crate) fn of_values(data_type: &DataType) -> Option<Self> {
        let is_number = Value::is_stored_as_number(data_type) || Value::is_elapsed_time(data_type);
        is_number.then(|| Self { data_type: data_type.clone(), is_of_lengths: false })
    }

    pub(crate) fn of_lengths() -> Self {
        Self { data_type: DataType::Int64, is_of_lengths: true }
    }

    fn value(&self, cell: i64) -> Value {
        match &self.data_type {
            float if float.is_floating() => Value::from_float(Numbers::from_sort_key(cell), float),
            other => Value::from_integer(cell.into(), other),
        }
    }

    fn cell(&self, value: &Value) -> Option<i64> {
        let [cell, _] = cells_round(value, &self.data_type)?;
        let cell = i64::try_from(cell.to_i128()?).ok()?;
        (self.value(cell).compare(value) == Some(Ordering::Equal)).then_some(cell)
    }
}

/// The lengths of `column`, by code if it has a dictionary.
fn lengths_of(column: &Column) -> Result<Arc<Numbers>> {
    /// Tells them from the numbers of a dictionary of integers.
    const LENGTHS: &[u64] = &[1];
    let of = |array: &ArrayRef| {
        Ok(Numbers::Integers(lengths(cast(array, &DataType::Utf8)?.as_string()).into()))
    };
    match column {
        Column::Plain(array) => of(array).map(Arc::new),
        Column::Coded(coded) => {
            coded.dictionary().derived(LENGTHS, || of(coded.dictionary().values()))
        }
    }
}

impl GroupedForm for GroupedExtremes {
    type State = Extremes;
    type Entry = CellExtremes;
    const EMPTY: CellExtremes = CellExtremes { min: i64::MAX, max: i64::MIN, nulls: 0 };

    fn update(
        &self,
        extremes: &mut [CellExtremes],
        groups: &[u32],
        columns: &[Column],
    ) -> Result<bool> {
        let column = &columns[0];
        let numbers = if self.is_of_lengths { lengths_of(column)? } else { numbers_of(column)? };
        match numbers.as_ref() {
            Numbers::Integers(integers) => {
                add_each(extremes, groups, column, integers, CellExtremes::add);
            }
            Numbers::Floats(floats) => {
                add_each(extremes, groups, column, floats, |extremes, float| {
                    extremes.add(float.map(Numbers::sort_key));
                });
            }
            Numbers::Wide(_) => return Ok(false),
        }
        Ok(true)
    }

    fn merge(extremes: &mut CellExtremes, later: &CellExtremes) {
        extremes.min = extremes.min.min(later.min);
        extremes.max = extremes.max.max(later.max);
        extremes.nulls += later.nulls;
    }

    fn state(&self, CellExtremes { min, max, nulls }: &CellExtremes) -> Extremes {
        let value = |cell: i64| if min <= max { self.value(cell) } else { Value::Null };
        Extremes { min: value(*min), max: value(*max), nulls: *nulls }
    }

    fn entry(&self, Extremes { min, max, nulls }: &Extremes) -> Option<CellExtremes> {
        if min.is_null() && max.is_null() {
            return Some(CellExtremes { nulls: *nulls, ..Self::EMPTY });
        }
        Some(CellExtremes { min: self.cell(min)?, max: self.cell(max)?, nulls: *nulls })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(value: &[u8]) -> Option<()> {
        let stored = postcard::from_bytes(&[value, &[0, 0]].concat()).ok()?;
        Extremes::default().merge(stored).ok()
    }

    #[test]
    fn forged_extremes_are_refused() {
        let stored = |value| postcard::to_stdvec(&value).unwrap();
        assert!(load(&stored(Value::Timestamp(i128::from(i64::MIN) * SECOND))).is_some());
        assert!(load(&stored(Value::Timestamp(i128::MIN))).is_none());
        assert!(load(&stored(Value::Duration(i128::MIN))).is_none());

        let mut decimal = stored(Value::Decimal("109999999999".parse().unwrap()));
        assert!(load(&decimal).is_some());
        decimal[3] = b'e';
        assert!(load(&decimal).is_none());

        let list = stored(Value::List(vec![Value::Null]));
        assert!(load(&[list[..2].repeat(1_000_000), vec![0]].concat()).is_none());
    }
}
