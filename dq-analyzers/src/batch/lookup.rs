//! Evaluating a predicate on dictionaries, and looking the rows up by their codes.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use dq_core::{Coded, Column, Predicate, Result};
use multiversion::multiversion;

/// The most combinations of several columns' values that are worth evaluating in advance.
const MAX_COMBINATIONS: usize = 1 << 14;

/// The rows that are true, as opposed to false or null.
pub(crate) fn trues(outcomes: &BooleanArray) -> BooleanBuffer {
    match outcomes.nulls() {
        Some(nulls) => outcomes.values() & nulls.inner(),
        None => outcomes.values().clone(),
    }
}

/// The outcome of `predicate` for each row.
pub(crate) fn evaluate(
    predicate: &Arc<dyn Predicate>,
    columns: &[Column],
    rows: usize,
) -> Result<BooleanArray> {
    if let Some(outcomes) = by_lookup(predicate, columns)? {
        return Ok(outcomes);
    }
    predicate.evaluate(&columns.iter().map(Column::to_array).collect::<Result<Vec<_>>>()?, rows)
}

/// The outcome for every combination of codes, as bytes, which are quicker to gather than bits.
struct LookupTable {
    /// Each is made of [`TRUE`] and [`KNOWN`].
    by_code: Vec<u8>,
    /// The outcome of every combination that has no null, if they all have the same.
    of_values: Option<u8>,
}

const TRUE: u8 = 1;
const KNOWN: u8 = 2;

fn by_lookup(predicate: &Arc<dyn Predicate>, columns: &[Column]) -> Result<Option<BooleanArray>> {
    let coded = columns.iter().map(|column| match column {
        Column::Coded(coded) => Some(coded),
        Column::Plain(_) => None,
    });
    let coded = coded.collect::<Option<Vec<_>>>().unwrap_or_default();
    let [first, others @ ..] = coded.as_slice() else { return Ok(None) };
    let combinations = coded
        .iter()
        .fold(1, |product: usize, column| product.saturating_mul(radix(column) as usize));
    if !others.is_empty() && combinations > MAX_COMBINATIONS {
        return Ok(None);
    }
    let mut key = vec![Arc::as_ptr(predicate).cast::<()>() as u64];
    key.extend(others.iter().map(|column| column.dictionary().id()));
    // A failure here may be on a combination that no row has, so it is left to the rows to decide.
    let table =
        first.dictionary().derived(&key, || Ok(tabulate(predicate, &coded, combinations).ok()))?;
    let Some(table) = table.as_ref() else { return Ok(None) };

    let nulls = coded.iter().map(|column| column.nulls());
    let by_code = table.by_code.as_slice();
    let [values, known] = match (table.of_values, others) {
        // Only the nulls stand out, as under `IS NOT NULL` or a test that every value passes.
        (Some(of_values), []) => {
            let (of_null, nulls) = (by_code[by_code.len() - 1], first.nulls());
            [TRUE, KNOWN].map(|flag| match (of_values & flag != 0, of_null & flag != 0, &nulls) {
                (true, false, Some(nulls)) => nulls.inner().clone(),
                (false, true, Some(nulls)) => !nulls.inner(),
                (all, ..) => filled(all, first.rows()),
            })
        }
        (Some(of_values), _) if nulls.flatten().next().is_none() => {
            [TRUE, KNOWN].map(|flag| filled(of_values & flag != 0, first.rows()))
        }
        (_, []) => gather(by_code, first.codes()),
        _ => {
            let mut combined = first.codes().to_vec();
            others.iter().for_each(|other| append(&mut combined, radix(other), other.codes()));
            gather(by_code, &combined)
        }
    };
    let nulls = Some(NullBuffer::new(known)).filter(|nulls| nulls.null_count() > 0);
    Ok(Some(BooleanArray::new(values, nulls)))
}

fn filled(bit: bool, rows: usize) -> BooleanBuffer {
    if bit { BooleanBuffer::new_set(rows) } else { BooleanBuffer::new_unset(rows) }
}

/// Appends a digit to each of `numbers`.
#[multiversion(targets("x86_64+avx2"))]
fn append(numbers: &mut [u32], radix: u32, digits: &[u32]) {
    for (number, digit) in numbers.iter_mut().zip(digits) {
        *number = *number * radix + digit;
    }
}

/// The number of codes, null included.
fn radix(column: &Coded) -> u32 {
    column.dictionary().null_code() + 1
}

fn tabulate(
    predicate: &Arc<dyn Predicate>,
    columns: &[&Coded],
    combinations: usize,
) -> Result<LookupTable> {
    let mut stride = combinations as u32;
    let every_combination = columns.iter().map(|column| {
        stride /= radix(column);
        let codes =
            (0..combinations as u32).map(|combination| combination / stride % radix(column));
        Column::Coded(Coded::new(column.dictionary().clone(), codes.collect())).to_array()
    });
    let arrays = every_combination.collect::<Result<Vec<ArrayRef>>>()?;
    let by_code: Vec<u8> = predicate
        .evaluate(&arrays, combinations)?
        .iter()
        .map(|outcome| outcome.map_or(0, |outcome| KNOWN | (u8::from(outcome) * TRUE)))
        .collect();
    let nulls = arrays.iter().fold(None, |nulls: Option<NullBuffer>, array| {
        NullBuffer::union(nulls.as_ref(), array.logical_nulls().as_ref())
    });
    let mut of_values =
        (0..combinations).filter(|at| nulls.iter().all(|nulls| nulls.is_valid(*at)));
    let of_values = of_values
        .next()
        .map(|first| by_code[first])
        .filter(|first| of_values.all(|other| by_code[other] == *first));
    Ok(LookupTable { by_code, of_values })
}

/// The [`TRUE`] and the [`KNOWN`] bits of each row.
fn gather(table: &[u8], codes: &[u32]) -> [BooleanBuffer; 2] {
    let (full, rest) = codes.as_chunks::<8>();
    let mut bits = [(); 2].map(|()| vec![0u8; full.len() + 1]);
    let [trues, knowns] = &mut bits;
    let pack = |codes: &[u32]| {
        let bytes =
            codes.iter().rev().fold(0, |bytes, code| bytes << 8 | u64::from(table[*code as usize]));
        // The product has the lowest bit of each byte in its top byte.
        [bytes, bytes >> 1].map(|bytes| {
            ((bytes & 0x0101_0101_0101_0101).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
        })
    };
    for ((codes, is_true), is_known) in full.iter().zip(&mut *trues).zip(&mut *knowns) {
        [*is_true, *is_known] = pack(codes);
    }
    [trues[full.len()], knowns[full.len()]] = pack(rest);
    bits.map(|bytes| BooleanBuffer::new(bytes.into(), 0, codes.len()))
}

#[cfg(test)]
mod tests {
    use arrow::array::{AsArray, Int32Array};
    use arrow::datatypes::Int32Type;
    use dq_core::Dictionary;
    use rand::prelude::*;

    use super::*;

    type Test = fn(Option<i32>, Option<i32>) -> Option<bool>;

    /// A test of the first and the last column.
    struct FirstAndLast(Test);

    impl Predicate for FirstAndLast {
        fn columns(&self) -> &[dq_core::ColumnRef] {
            &[]
        }

        fn evaluate(&self, arrays: &[ArrayRef], _: usize) -> Result<BooleanArray> {
            let [a, b] = [0, arrays.len() - 1].map(|at| arrays[at].as_primitive::<Int32Type>());
            Ok(a.iter().zip(b).map(|(a, b)| self.0(a, b)).collect())
        }
    }

    #[test]
    fn a_lookup_agrees_with_evaluating_the_rows() {
        let tests: [Test; 7] = [
            |a, _| Some(a.is_some()),
            |a, _| Some(a.is_none()),
            |a, b| Some(a? + b? >= 0),
            |a, b| Some(a? + b? < 0),
            |a, b| Some(a? + b? > 3),
            |a, b| a.filter(|a| *a != 1).map(|a| Some(a) == b),
            |_, _| None,
        ];
        let mut random = StdRng::seed_from_u64(1);
        for (round, test) in tests.into_iter().cycle().take(280).enumerate() {
            let (rows, nulls) = (random.random_range(0..70), [0.0, 0.2][round % 2]);
            let columns: Vec<_> = (0..random.random_range(1..=2))
                .map(|_| {
                    let values = Dictionary::new(Arc::new(Int32Array::from(vec![0, 1, 2, 3])));
                    let valid: NullBuffer = (0..rows).map(|_| !random.random_bool(nulls)).collect();
                    let codes = valid.valid_indices().map(|_| random.random_range(0..4)).collect();
                    Column::Coded(Coded::of_values(values.unwrap(), codes, Some(valid)))
                })
                .collect();
            let predicate: Arc<dyn Predicate> = Arc::new(FirstAndLast(test));
            let arrays: Vec<_> = columns.iter().map(|column| column.to_array().unwrap()).collect();
            let expected = predicate.evaluate(&arrays, rows).unwrap();
            assert_eq!(by_lookup(&predicate, &columns).unwrap(), Some(expected), "round {round}");
        }
    }
}
