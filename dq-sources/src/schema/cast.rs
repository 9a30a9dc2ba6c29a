//! Casting a column from the type that its file or server has to the table's.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Scalar, StringArray, new_null_array};
use arrow::compute::kernels::cmp::eq;
use arrow::compute::nullif;
use arrow::datatypes::{DataType, Field, Schema};
use dq_core::schema::{canonical_schema, describe};
use dq_core::unify::{common_type, widen, widen_to_field};
use dq_core::{Column, Error, Message, Result, uuids};

use crate::options::TableOptions;
use crate::typing::{ColumnType, parse_cells};

/// The canonical schema of a file or a data frame with this `stored` schema.
pub(crate) fn file_schema(stored: &Schema) -> Schema {
    let fields: Vec<_> = stored.fields().iter().map(|field| uuids::as_text(field)).collect();
    canonical_schema(&Schema::new(fields))
}

/// Casts a column as it was read to the type of its `field` in the [`file_schema`].
pub(crate) fn cast_to_file_type(column: Column, field: &Field) -> Result<Column> {
    if column.data_type() == field.data_type() {
        return Ok(column);
    }
    column.map_values("own type", |array| widen_to_field(array, field))
}

/// As [`cast_to_table_type`], or `rows` nulls if `place` lacks the column.
pub(crate) fn cast_or_nulls(
    column: Option<Column>,
    rows: usize,
    field: &Field,
    place: &str,
    options: &TableOptions,
) -> Result<Column> {
    match column {
        Some(column) => cast_to_table_type(column, field, place, options),
        None => Ok(Column::Plain(new_null_array(field.data_type(), rows))),
    }
}

/// Replaces the table's `null_values` in `column` by nulls.
fn with_listed_nulls(column: Column, options: &TableOptions) -> Result<Column> {
    let Some(listed) = &options.null_values else { return Ok(column) };
    let words = StringArray::from_iter_values(listed.words());
    let markers: ArrayRef = match column.data_type() {
        DataType::Utf8 => Arc::new(words),
        typed
            if typed.is_numeric()
                || matches!(typed, DataType::Date32 | DataType::Timestamp(..)) =>
        {
            let as_values = TableOptions { null_values: None, ..options.clone() };
            parse_cells(&words, &ColumnType::declared(typed.clone(), options), &as_values)?.0
        }
        _ => return Ok(column),
    };
    let mut array = column.to_array()?;
    for marker in (0..markers.len()).filter(|marker| markers.is_valid(*marker)) {
        array = nullif(&array, &eq(&array, &Scalar::new(markers.slice(marker, 1)))?)?;
    }
    Column::from_array(&array)
}

/// Casts `column` to the type of `field`. Errors name `place`, the file or table that it came from.
pub(crate) fn cast_to_table_type(
    column: Column,
    field: &Field,
    place: &str,
    options: &TableOptions,
) -> Result<Column> {
    let column = with_listed_nulls(column, options)?;
    let wanted = field.data_type();
    if column.data_type() == wanted {
        return Ok(column);
    }
    let convert = |array: &ArrayRef| {
        if let Some(texts) = array
            .as_string_opt::<i32>()
            .filter(|_| wanted.is_primitive() || *wanted == DataType::Boolean)
        {
            return match parse_cells(
                texts,
                &ColumnType::declared(wanted.clone(), options),
                options,
            )? {
                (values, _) if values.null_count() == texts.null_count() => Ok(values),
                (values, _) => {
                    let row =
                        (0..texts.len()).find(|row| values.is_null(*row) && texts.is_valid(*row));
                    let value = options.quote(texts.value(row.unwrap_or(0)).as_bytes());
                    Err(Error::data(Message::from("it holds ") + value))
                }
            };
        }
        let converted = widen(array, wanted)?;
        // A declared type may be narrower than the stored one, and a cast would round silently.
        let may_round = *wanted != DataType::Utf8
            && !wanted.is_floating()
            && !wanted.is_nested()
            && common_type(array.data_type(), wanted).as_ref() != Some(wanted);
        if may_round && &widen(&converted, array.data_type())? != array {
            return Err(Error::Invalid("a value would be changed".into()));
        }
        Ok(converted)
    };
    column.map_values("conformed", convert).map_err(|error| {
        let cause = if options.quote_cells { format!(" ({error})") } else { String::new() };
        let problem = format!("column `{}` does not fit {}", field.name(), describe(wanted));
        let problem = Message::from(problem) + Message::data(cause, "");
        Error::data_at(place, problem + "; fix the data or `types`")
    })
}
