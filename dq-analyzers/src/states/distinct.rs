//! Estimating the number of distinct values, in a way that merges across numeric types.
//!
//! A sketch cannot be hashed again, so two merge only if they hashed their values alike. A state that
//! may be stored therefore has a sketch for each way that its numbers could be met in.

use std::collections::BTreeSet;

use arrow::array::Array;
use arrow::datatypes::{DataType, Field, i256};
use dq_core::schema::{INFERRED_SCALE, are_alike, with_floats_for};
use dq_core::unify::widen_rounding;
use dq_core::{Analyzer, Error, Numbers, Result, State, Values, decimal};
use multiversion::multiversion;
use serde::{Deserialize, Serialize, Serializer};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::hyperloglog::HyperLogLog;
use crate::keys::Cells;

/// How values become hashes.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Hashing {
    /// Values other than numbers, by their [`Cells`].
    Cells,
    /// Integers and decimals by their value, whatever the scale.
    Exact,
    /// Any number as the nearest float.
    Floats,
    /// Decimals by their unscaled integers at this scale, as state format 1 has them.
    Unscaled(i8),
}

impl Hashing {
    /// The ways for a column of `data_type`, the best first.
    fn all_for(data_type: &DataType) -> Vec<Self> {
        match Numbers::scale(data_type) {
            _ if !data_type.is_numeric() => vec![Self::Cells],
            _ if data_type.is_floating() => vec![Self::Floats],
            0 => vec![Self::Exact, Self::Floats],
            scale => vec![Self::Exact, Self::Floats, Self::Unscaled(scale)],
        }
    }

    /// What hashing the cells of `data_type` comes to.
    fn of_cells(data_type: &DataType) -> Self {
        match Numbers::scale(data_type) {
            0 => Self::all_for(data_type)[0],
            scale => Self::Unscaled(scale),
        }
    }

    /// A hash of each of `values`, with a fixed seed.
    fn hashes(self, values: &Values) -> Result<Vec<u64>> {
        let (array, scale) = (values.array(), Numbers::scale(values.array().data_type()));
        Ok(match self {
            Self::Floats => of_floats(values.floats()?),
            Self::Exact if scale != 0 => of_decimals(values, scale)?,
            Self::Cells if array.data_type().is_nested() => {
                of_cells(&Cells::of(&widen_rounding(array, &hashed_type(array.data_type()))?)?)
            }
            _ => of_cells(&Cells::of_values(values)?),
        })
    }
}

/// Inside structs and lists, decimals whose scale may change are hashed as floats.
fn hashed_type(data_type: &DataType) -> DataType {
    with_floats_for(INFERRED_SCALE, &Field::new("", data_type.clone(), true))
}

/// Sketches of the same values. There are none until there is a value.
#[derive(Default, Deserialize)]
#[serde(from = "Stored")]
pub(crate) struct Distinct(Vec<(Hashing, HyperLogLog)>);

/// The first two are from state format 1, which has one sketch of the column's cells.
#[derive(Deserialize)]
enum Stored {
    Hashes(BTreeSet<u64>),
    Registers(Vec<u8>),
    Sketches(Vec<(Hashing, HyperLogLog)>),
}

impl From<Stored> for Distinct {
    fn from(stored: Stored) -> Self {
        Self(match stored {
            Stored::Hashes(hashes) if hashes.is_empty() => Vec::new(),
            Stored::Hashes(hashes) => vec![(Hashing::Cells, HyperLogLog::Hashes(hashes))],
            Stored::Registers(ranks) => vec![(Hashing::Cells, HyperLogLog::Registers(ranks))],
            Stored::Sketches(sketches) => sketches,
        })
    }
}

impl Serialize for Distinct {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_newtype_variant("Stored", 2, "Sketches", &self.0)
    }
}

fn hashed_otherwise() -> Error {
    Error::State(
        "its estimate of distinct values is for another type of number; declare one type under \
         `types` and save it again"
            .into(),
    )
}

impl Distinct {
    pub(crate) fn estimate(&self) -> u64 {
        self.0.first().map_or(0, |(_, sketch)| sketch.estimate())
    }
}

impl State for Distinct {
    /// Keeps the sketches that both sides have.
    fn merge(&mut self, other: Self) -> Result<()> {
        if other.0.is_empty() {
            return Ok(());
        }
        let mut earlier = std::mem::take(&mut self.0);
        let is_first = earlier.is_empty();
        for (hashing, later) in other.0 {
            let mut sketch = match earlier.iter().position(|(known, _)| *known == hashing) {
                Some(position) => earlier.swap_remove(position).1,
                None if is_first => HyperLogLog::empty(),
                None => continue,
            };
            sketch.merge(later)?;
            self.0.push((hashing, sketch));
        }
        if self.0.is_empty() { Err(hashed_otherwise()) } else { Ok(()) }
    }

    fn size(&self) -> usize {
        self.0.iter().map(|(_, sketch)| sketch.size()).sum()
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct SketchDistinct {
    /// As [`Settings::keeps_states`](crate::Settings::keeps_states). Without it one sketch is enough.
    pub(crate) keeps_states: bool,
}

impl SketchDistinct {
    /// Absorbs `values`, and gives a hash of each.
    pub(super) fn add(&self, state: &mut Distinct, values: &Values) -> Result<Vec<u64>> {
        if values.array().is_empty() {
            return Ok(Vec::new());
        }
        let possible = Hashing::all_for(values.array().data_type());
        if state.0.is_empty() {
            let wanted = possible.iter().take(if self.keeps_states { usize::MAX } else { 1 });
            state.0 = wanted.map(|hashing| (*hashing, HyperLogLog::empty())).collect();
        }
        state.0.retain(|(hashing, _)| possible.contains(hashing));
        let mut best = None;
        for (hashing, sketch) in &mut state.0 {
            let hashes = hashing.hashes(values)?;
            sketch.extend(&hashes);
            best.get_or_insert(hashes);
        }
        best.ok_or_else(hashed_otherwise)
    }
}

impl Analyzer for SketchDistinct {
    type State = Distinct;

    fn identity(&self) -> String {
        "hyperloglog".into()
    }

    fn empty(&self) -> Distinct {
        Distinct::default()
    }

    fn update(&self, state: &mut Distinct, values: &Values) -> Result<()> {
        self.add(state, values).map(drop)
    }

    fn convert(&self, mut state: Distinct, from: &DataType, to: &DataType) -> Option<Distinct> {
        for (hashing, _) in state.0.iter_mut().filter(|(hashing, _)| *hashing == Hashing::Cells) {
            *hashing = Hashing::of_cells(from);
        }
        let are_numbers = from.is_numeric() && to.is_numeric();
        (are_numbers || are_alike(&hashed_type(from), &hashed_type(to))).then_some(state)
    }
}

fn of_cells(cells: &Cells) -> Vec<u64> {
    match cells {
        Cells::Integers(integers) => of_integers(integers),
        Cells::Wide(wide) => wide.iter().map(|wide| of_wide(*wide)).collect(),
        Cells::Bytes(bytes) => (0..bytes.len()).map(|row| xxh3_64(bytes.value(row))).collect(),
    }
}

#[inline(always)]
fn of_integer(integer: i64) -> u64 {
    xxh3_64(&integer.to_le_bytes())
}

/// A small value must hash the same whether or not its batch also held a large one.
fn of_wide(wide: i256) -> u64 {
    let narrow = wide.to_i128().and_then(|integer| i64::try_from(integer).ok());
    narrow.map_or_else(|| xxh3_64(&wide.to_le_bytes()), of_integer)
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl"))]
fn of_integers(integers: &[i64]) -> Vec<u64> {
    let mut hashes = vec![0; integers.len()];
    for (hash, integer) in hashes.iter_mut().zip(integers) {
        *hash = of_integer(*integer);
    }
    hashes
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl"))]
fn of_floats(floats: &[f64]) -> Vec<u64> {
    let mut hashes = vec![0; floats.len()];
    for (hash, float) in hashes.iter_mut().zip(floats) {
        *hash = of_integer(Numbers::sort_key(*float));
    }
    hashes
}

fn of_decimals(values: &Values, scale: i8) -> Result<Vec<u64>> {
    let is_short = |unscaled: &i64| unscaled.unsigned_abs() < decimal::FLOAT_SAFE;
    Ok(match values.numbers()? {
        Numbers::Integers(integers)
            if scale > 0 && integers.iter().fold(true, |all, x| all & is_short(x)) =>
        {
            of_short_decimals(values.floats()?)
        }
        Numbers::Integers(integers) => {
            integers.iter().map(|unscaled| of_decimal((*unscaled).into(), scale)).collect()
        }
        Numbers::Wide(wide) => wide.iter().map(|unscaled| of_decimal(*unscaled, scale)).collect(),
        Numbers::Floats(floats) => of_floats(floats),
    })
}

/// A whole number hashes as the integer does, a short fraction as its float, and a long one by its digits.
fn of_decimal(unscaled: i256, scale: i8) -> u64 {
    let (digits, scale) = decimal::trimmed(unscaled, scale);
    match digits.to_i128() {
        _ if scale <= 0 => of_wide(decimal::rescaled(digits, scale, 0).unwrap_or(digits)),
        Some(short) if short.unsigned_abs() < decimal::FLOAT_SAFE.into() => {
            of_integer(Numbers::sort_key(decimal::to_f64(short, scale)))
        }
        _ => xxh3_64_with_seed(&digits.to_le_bytes(), scale as u64),
    }
}

/// [`of_decimal`] from the floats of decimals that are all short, with no division.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
fn of_short_decimals(floats: &[f64]) -> Vec<u64> {
    /// Adding this leaves a short whole number in the low bits, which vectorises better than `as`.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    let mut hashes = vec![0; floats.len()];
    for (hash, float) in hashes.iter_mut().zip(floats) {
        let shifted = float + ROUNDER;
        let whole = shifted.to_bits().wrapping_sub(ROUNDER.to_bits()) as i64;
        let is_whole = shifted - ROUNDER == *float;
        *hash = of_integer(if is_whole { whole } else { Numbers::sort_key(*float) });
    }
    hashes
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn a_decimal_has_one_hash_at_every_scale_and_on_the_fast_path() {
        let mut random = StdRng::seed_from_u64(1);
        for _ in 0..5000 {
            let size = 10i64.pow(random.random_range(1..=15));
            let (unscaled, scale) =
                (random.random_range(1 - size..size), random.random_range(0..6));
            let hash = of_decimal(unscaled.into(), scale);
            assert_eq!(of_short_decimals(&[decimal::to_f64(unscaled.into(), scale)]), [hash]);
            let wider = random.random_range(scale..60);
            let padded = decimal::rescaled(unscaled.into(), scale, wider).unwrap();
            assert_eq!(of_decimal(padded, wider), hash);
        }
        assert_eq!(of_decimal(i256::from(-300), 2), of_integer(-3));
        let long = |last: i128| of_decimal(i256::from_i128(10i128.pow(20) + last), 1);
        assert_ne!(long(1), long(2));
    }
}
