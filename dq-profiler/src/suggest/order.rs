//! Which numbers rise from row to row, as ids and counters do. A profile knows nothing of order.

use std::collections::HashSet;

use arrow::array::Array;
use dq_core::{ColumnFinder, ColumnRef, Numbers, Request, Result, Source};

use crate::Profile;

/// The share of the steps between different values that must go one way.
const NEARLY_ALL: f64 = 0.9;

/// Judged by the first rows of the first and of the last part. A table that has its newest rows
/// first counts too.
pub(super) fn rising_columns(source: &dyn Source, profile: &Profile) -> Result<HashSet<String>> {
    let finder = ColumnFinder::new(source.schema());
    let columns = profile
        .columns
        .iter()
        .filter_map(|column| finder.find(&column.name).and_then(ColumnRef::readable).ok());
    let columns: Vec<_> = columns.filter(|column| column.data_type().is_numeric()).collect();
    let request = Request::new(columns.iter().map(ColumnRef::stored_in).collect());
    // For each column: its last value, and its steps down and up, each with their number and their length.
    let mut courses = vec![(None, [(0.0, 0.0); 2]); columns.len()];
    for part in (0..source.parts()).filter(|part| *part == 0 || part + 1 == source.parts()) {
        let Some(batch) = source.read(part, &request)?.next().transpose()? else { continue };
        for ((column, top), (last, steps)) in columns.iter().zip(&batch.columns).zip(&mut courses) {
            let array = column.extract(top)?.to_array()?;
            for (_, value) in Numbers::of(&array)?
                .to_floats(0)
                .iter()
                .enumerate()
                .filter(|(row, _)| array.is_valid(*row))
            {
                if let Some(last) = last.replace(*value).filter(|last| last != value) {
                    let (number, length) = &mut steps[usize::from(*value > last)];
                    (*number, *length) = (*number + 1.0, *length + (value - last).abs());
                }
            }
        }
    }
    // A time of day mostly rises too, but falls back as far.
    let leads = |one: (f64, f64), other: (f64, f64)| {
        one.0 >= NEARLY_ALL * (one.0 + other.0) && one.1 > 2.0 * other.1
    };
    let goes_one_way = |[down, up]: [(f64, f64); 2]| leads(up, down) || leads(down, up);
    Ok(columns
        .iter()
        .zip(courses)
        .filter(|(_, (_, steps))| goes_one_way(*steps))
        .map(|(column, _)| column.name().to_owned())
        .collect())
}
