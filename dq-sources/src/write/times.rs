//! Refusing times that cannot be written as text. Databases store `infinity` as an out-of-range
//! date, and midnight as 24:00. Arrow's JSON writer would write its error message in their place.

use arrow::array::{Array, AsArray, RecordBatch, make_array};
use arrow::datatypes::{ArrowNativeType, DataType};
use arrow::util::display::{ArrayFormatter, FormatOptions};
use dq_core::{Error, Result};

pub(super) fn refuse_unformattable(batch: &RecordBatch) -> Result<()> {
    let mut columns = batch.schema_ref().fields().iter().zip(batch.columns());
    match columns.find(|(_, column)| !can_be_formatted(column)) {
        None => Ok(()),
        Some((field, _)) => Err(Error::Column {
            column: field.name().clone(),
            problem:
                "holds a time that has no spelling, such as infinity; write the rows as Parquet"
                    .into(),
        }),
    }
}

fn can_be_formatted(array: &dyn Array) -> bool {
    match array.data_type() {
        DataType::Date32 | DataType::Time32(_) => extremes_can_be_formatted::<i32>(array),
        DataType::Date64 | DataType::Time64(_) | DataType::Timestamp(..) => {
            extremes_can_be_formatted::<i64>(array)
        }
        // A slice of a list still holds the items of other rows.
        DataType::List(_) => {
            let lists = array.as_list::<i32>();
            let [first, end] = [0, lists.len()].map(|row| lists.offsets()[row].as_usize());
            can_be_formatted(&lists.values().slice(first, end - first))
        }
        _ => array
            .to_data()
            .child_data()
            .iter()
            .all(|child| can_be_formatted(&make_array(child.clone()))),
    }
}

fn extremes_can_be_formatted<T: ArrowNativeType + Ord>(times: &dyn Array) -> bool {
    let data = times.to_data();
    let ticks = data.buffer::<T>(0);
    let rows = (0..times.len()).filter(|row| times.is_valid(*row));
    let extremes = [rows.clone().min_by_key(|row| ticks[*row]), rows.max_by_key(|row| ticks[*row])];
    // The writer itself reports an unknown time zone.
    let Ok(formatter) = ArrayFormatter::try_new(times, &FormatOptions::new()) else { return true };
    extremes.into_iter().flatten().all(|row| formatter.value(row).try_to_string().is_ok())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow::array::{ArrayRef, ListArray, StructArray, Time32SecondArray};
    use arrow::datatypes::Date32Type;

    use super::*;

    #[test]
    fn a_time_with_no_spelling_is_found_at_any_depth_but_not_in_other_rows() {
        let days = [Some(vec![Some(0), None]), Some(vec![Some(i32::MAX)])];
        let lists: ArrayRef = Arc::new(ListArray::from_iter_primitive::<Date32Type, _, _>(days));
        let nested: ArrayRef =
            Arc::new(StructArray::try_from(vec![("days", lists.clone())]).unwrap());
        let clocks: ArrayRef = Arc::new(Time32SecondArray::from(vec![86_399, 86_400]));
        for array in [lists, nested, clocks] {
            assert!(can_be_formatted(&array.slice(0, 1)) && !can_be_formatted(&array), "{array:?}");
        }
    }
}
