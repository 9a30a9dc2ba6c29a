//! Joining batches for grouped states that pay once for each group of each batch.

use arrow::array::Array;
use arrow::compute::concat;
use dq_core::{BATCH_ROWS, Batch, Batches, Coded, Column, Result};

const MAX_ROWS: usize = 8 * BATCH_ROWS;
const MAX_BYTES: usize = 16 << 20;

/// The same rows in fewer batches. Positions are not kept.
pub(super) fn enlarged(batches: Batches) -> Batches {
    let mut batches = batches.peekable();
    Box::new(std::iter::from_fn(move || {
        Some(batches.next()?.and_then(|first| {
            let (mut rows, mut size, mut pieces) = (first.rows, bytes(&first), vec![first]);
            while let Some(Ok(next)) = batches.peek()
                && rows + next.rows <= MAX_ROWS
                && let more = bytes(next)
                && size + more <= MAX_BYTES
                && pieces[0].columns.iter().zip(&next.columns).all(are_alike)
            {
                (rows, size) = (rows + next.rows, size + more);
                pieces.extend(batches.next().transpose()?);
            }
            joined(pieces, rows)
        }))
    }))
}

fn bytes(batch: &Batch) -> usize {
    let of_column = |column: &Column| match column {
        Column::Plain(array) => array.to_data().get_slice_memory_size().unwrap_or(MAX_BYTES),
        Column::Coded(coded) => coded.rows() * size_of::<u32>(),
    };
    batch.columns.iter().map(of_column).sum()
}

fn are_alike(columns: (&Column, &Column)) -> bool {
    match columns {
        (Column::Plain(a), Column::Plain(b)) => a.data_type() == b.data_type(),
        (Column::Coded(a), Column::Coded(b)) => a.dictionary().id() == b.dictionary().id(),
        _ => false,
    }
}

fn joined(mut pieces: Vec<Batch>, rows: usize) -> Result<Batch> {
    if pieces.len() == 1 {
        return Ok(pieces.remove(0));
    }
    let join = |(position, first): (usize, &Column)| {
        let (mut arrays, mut codes) = (Vec::new(), Vec::new());
        for column in pieces.iter().filter_map(|piece| piece.columns.get(position)) {
            match column {
                Column::Plain(array) => arrays.push(array.as_ref()),
                Column::Coded(coded) => codes.push(coded.codes()),
            }
        }
        Ok(match first {
            Column::Plain(_) => Column::Plain(concat(&arrays)?),
            Column::Coded(coded) => {
                Column::Coded(Coded::new(coded.dictionary().clone(), codes.concat().into()))
            }
        })
    };
    let columns = pieces[0].columns.iter().enumerate().map(join).collect::<Result<_>>()?;
    let mut batch = Batch::new(columns, rows);
    batch.rejected = pieces.into_iter().flat_map(|piece| piece.rejected).collect();
    Ok(batch)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow::array::{AsArray, Int32Array};
    use arrow::datatypes::Int32Type;
    use dq_core::{Dictionary, Error};

    use super::*;

    fn plain(values: Vec<i32>) -> Result<Batch> {
        let rows = values.len();
        Ok(Batch::new(vec![Column::Plain(Arc::new(Int32Array::from(values)))], rows))
    }

    fn values(batch: Result<Batch>) -> Option<Vec<Option<i32>>> {
        let array = batch.ok()?.columns[0].to_array().unwrap();
        Some(array.as_primitive::<Int32Type>().iter().collect())
    }

    #[test]
    fn only_batches_of_one_form_are_joined_and_an_error_keeps_its_place() {
        let [a, b] = [7, 8].map(|x| Dictionary::new(Arc::new(Int32Array::from(vec![x]))).unwrap());
        let coded = |dictionary: &Arc<Dictionary>, code| {
            Ok(Batch::new(
                vec![Column::Coded(Coded::new(dictionary.clone(), vec![code].into()))],
                1,
            ))
        };
        let batches = [
            coded(&a, 0),
            coded(&a, 1),
            coded(&b, 0),
            plain(vec![1]),
            plain(vec![2, 3]),
            Err(Error::Cancelled),
        ];
        let found: Vec<_> = enlarged(Box::new(batches.into_iter())).map(values).collect();
        let joined = [vec![Some(7), None], vec![Some(8)], vec![Some(1), Some(2), Some(3)]];
        assert_eq!(found, joined.into_iter().map(Some).chain([None]).collect::<Vec<_>>());
    }

    #[test]
    fn a_batch_does_not_grow_without_bound() {
        let batches = Box::new((0..9).map(|_| plain(vec![0; BATCH_ROWS])));
        let rows: Vec<_> = enlarged(batches).map(|batch| batch.unwrap().rows).collect();
        assert_eq!(rows, [MAX_ROWS, BATCH_ROWS]);
    }
}
