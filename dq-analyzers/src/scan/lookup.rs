//! Evaluating a predicate on dictionaries, and looking the rows up by their codes.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use dq_core::{Coded, Column, Predicate, Result};

/// The most combinations of several columns' values that are worth evaluating in advance.
const MOST_COMBINATIONS: usize = 1 << 14;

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
struct Outcomes {
    values: Vec<bool>,
    valid: Option<Vec<bool>>,
}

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
    if !others.is_empty() && combinations > MOST_COMBINATIONS {
        return Ok(None);
    }
    let mut key = vec![Arc::as_ptr(predicate).cast::<()>() as u64];
    key.extend(others.iter().map(|column| column.dictionary().id()));
    // A failure here may be on a combination that no row has, so it is left to the rows to decide.
    let table =
        first.dictionary().derived(&key, || Ok(tabulate(predicate, &coded, combinations).ok()))?;
    let Some(table) = table.as_ref() else { return Ok(None) };

    let mut combined = std::borrow::Cow::Borrowed(first.codes());
    for column in others {
        let radix = radix(column);
        combined
            .to_mut()
            .iter_mut()
            .zip(column.codes())
            .for_each(|(sum, code)| *sum = *sum * radix + code);
    }
    let nulls = table.valid.as_ref().map(|valid| NullBuffer::new(gather(valid, &combined)));
    Ok(Some(BooleanArray::new(gather(&table.values, &combined), nulls)))
}

/// The number of codes, null included.
fn radix(column: &Coded) -> u32 {
    column.dictionary().null_code() + 1
}

fn tabulate(
    predicate: &Arc<dyn Predicate>,
    columns: &[&Coded],
    combinations: usize,
) -> Result<Outcomes> {
    let mut stride = combinations as u32;
    let every_combination = columns.iter().map(|column| {
        stride /= radix(column);
        let codes =
            (0..combinations as u32).map(|combination| combination / stride % radix(column));
        Column::Coded(Coded::new(column.dictionary().clone(), codes.collect())).to_array()
    });
    let outcomes =
        predicate.evaluate(&every_combination.collect::<Result<Vec<ArrayRef>>>()?, combinations)?;
    let valid =
        outcomes.nulls().filter(|nulls| nulls.null_count() > 0).map(|nulls| nulls.iter().collect());
    Ok(Outcomes { values: outcomes.values().iter().collect(), valid })
}

fn gather(table: &[bool], codes: &[u32]) -> BooleanBuffer {
    let (full, rest) = codes.as_chunks::<8>();
    let byte = |codes: &[u32]| {
        codes.iter().rev().fold(0, |byte: u8, code| byte * 2 + u8::from(table[*code as usize]))
    };
    let mut bytes = Vec::with_capacity(full.len() + 1);
    bytes.extend(full.iter().map(|codes| byte(codes)));
    bytes.push(byte(rest));
    BooleanBuffer::new(bytes.into(), 0, codes.len())
}
