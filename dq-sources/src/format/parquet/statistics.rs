//! Column statistics from footers: the minimum and the maximum in each row group.

use arrow::array::{Array, ArrayRef, new_null_array};
use arrow::compute::concat;
use arrow::datatypes::DataType;
use dq_core::unify::{common_type, widen};
use dq_core::{ColumnStatistics, uuids};
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::basic::Type as PhysicalType;

use super::file::RowGroupColumn;

/// The statistics of a column of `data_type`. A row group whose file lacks the column is `None`.
pub(super) fn of_column(
    row_groups: &[Option<RowGroupColumn>],
    data_type: &DataType,
) -> Option<ColumnStatistics> {
    // Writers leave NaN, the greatest float, out of the bounds.
    let is_bounded = data_type.is_integer()
        || data_type.is_decimal()
        || matches!(data_type, DataType::Utf8 | DataType::Date32 | DataType::Timestamp(..));
    if !is_bounded {
        return None;
    }
    let unknown = || [new_null_array(data_type, 1), new_null_array(data_type, 1)];
    let bounds: Vec<_> = row_groups
        .iter()
        .map(|stored| stored.and_then(|stored| bounds(stored, data_type)).unwrap_or_else(unknown))
        .collect();
    let joined = |side: usize| {
        concat(&bounds.iter().map(|pair| pair[side].as_ref()).collect::<Vec<&dyn Array>>()).ok()
    };
    let nulls = |stored: RowGroupColumn| stored.file.null_count(stored.row_group, stored.column);
    Some(ColumnStatistics::MinMax {
        min: joined(0)?,
        max: joined(1)?,
        may_have_nulls: row_groups.iter().map(|stored| stored.and_then(nulls) != Some(0)).collect(),
    })
}

/// The minimum and the maximum in the `wanted` type, if the footer's can be relied on.
fn bounds(column: RowGroupColumn, wanted: &DataType) -> Option<[ArrayRef; 2]> {
    let RowGroupColumn { file, row_group, column: position } = column;
    let stored = &file.hints[position];
    let leaf = file.flat_leaves[position]?;
    let group = file.metadata.row_group(row_group);
    let chunk = group.columns().get(leaf)?;
    let statistics = file.statistics(chunk)?;
    // Old writers compared everything as signed numbers.
    let is_signed = matches!(chunk.column_type(), PhysicalType::INT32 | PhysicalType::INT64)
        && !stored.data_type().is_unsigned_integer();
    let is_ordered = chunk.column_type() != PhysicalType::INT96
        && (is_signed || !statistics.is_min_max_deprecated());
    if !is_ordered
        || uuids::is_text(file.schema.field(position))
        || common_type(file.schema.field(position).data_type(), wanted).as_ref() != Some(wanted)
    {
        return None;
    }
    let [min, max] = file
        .guarded(|| {
            let converter = StatisticsConverter::from_column_index(
                leaf,
                stored,
                file.metadata.file_metadata().schema_descr(),
            )?;
            Ok([converter.row_group_mins([group])?, converter.row_group_maxes([group])?])
        })
        .ok()?;
    // Rebasing does not preserve the order of times near a Julian leap day.
    let is_unchanged =
        |end: &ArrayRef| file.calendar.rebased(end, stored).is_ok_and(|it| &it == end);
    if !(is_unchanged(&min) && is_unchanged(&max)) {
        return None;
    }
    Some([widen(&min, wanted).ok()?, widen(&max, wanted).ok()?])
}
