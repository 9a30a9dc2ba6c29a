//! What the grouped forms share: going through a column's rows beside their groups.

use std::sync::Arc;

use dq_core::{Column, Numbers, Result};

/// The numbers of `column`: one for each code if it has a dictionary, and else one for each row.
pub(super) fn numbers_of(column: &Column) -> Result<Arc<Numbers>> {
    match column {
        Column::Plain(array) => Ok(Arc::new(Numbers::of(array)?)),
        Column::Coded(coded) => {
            let dictionary = coded.dictionary();
            dictionary.derived(&[], || Numbers::of(dictionary.values()))
        }
    }
}

/// Calls `add` with the entry of each row's group and the row's value, or `None` for a null. `values`
/// are by code or by row, as those of [`numbers_of`] are.
#[inline]
pub(super) fn add_each<E, T: Copy>(
    entries: &mut [E],
    groups: &[u32],
    column: &Column,
    values: &[T],
    add: impl Fn(&mut E, Option<T>),
) {
    if let Column::Coded(coded) = column {
        for (group, code) in groups.iter().zip(coded.codes()) {
            add(&mut entries[*group as usize], values.get(*code as usize).copied());
        }
    } else if let Some(nulls) = column.nulls() {
        for ((group, value), is_valid) in groups.iter().zip(values).zip(&nulls) {
            add(&mut entries[*group as usize], is_valid.then_some(*value));
        }
    } else {
        for (group, value) in groups.iter().zip(values) {
            add(&mut entries[*group as usize], Some(*value));
        }
    }
}
