//! From JSON values to Arrow arrays.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, ListArray, NullArray, StringArray, StructArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::DataType;
use dq_core::{Error, Result};

use super::value::{Json, Kind, Members};
use crate::TableOptions;
use crate::csv::read_texts;

/// A value for each row, where it has one.
pub(super) type Cells<'a> = Vec<Option<Json<'a>>>;

/// The cells under each of `names`.
pub(super) fn by_name<'a>(objects: &[Members<'a>], names: &[&str]) -> Vec<Cells<'a>> {
    let positions: HashMap<&str, usize, foldhash::fast::RandomState> =
        names.iter().copied().zip(0..).collect();
    let mut columns = vec![vec![None; objects.len()]; names.len()];
    for (row, members) in objects.iter().enumerate() {
        for (name, value) in &members.0 {
            positions
                .get(name.0.as_ref())
                .into_iter()
                .for_each(|column| columns[*column][row] = Some(*value));
        }
    }
    // A name that is asked for twice was filled in once.
    for (column, name) in
        names.iter().enumerate().filter(|(column, name)| positions[**name] != *column)
    {
        columns[column] = columns[positions[name]].clone();
    }
    columns
}

/// `cells` as `data_type`, and the rows that do not fit it.
pub(super) fn array(
    cells: &Cells,
    data_type: &DataType,
    options: &TableOptions,
) -> Result<(ArrayRef, Vec<usize>)> {
    let of_kind =
        |kind: Kind| cells.iter().map(move |cell| cell.filter(|value| value.kind() == kind));
    let nulls = |kind: Kind| Some(of_kind(kind).map(|cell| cell.is_some()).collect::<NullBuffer>());
    let malformed = |error: serde_json::Error| Error::Invalid(error.to_string());
    let whole = |cells: &Cells, data_type: &DataType| match array(cells, data_type, options)? {
        (array, misfits) if misfits.is_empty() => Ok(array),
        _ => Err(Error::Invalid("a nested number or time is out of range".into())),
    };
    let array: ArrayRef = match data_type {
        DataType::Null => Arc::new(NullArray::new(cells.len())),
        DataType::Utf8 => {
            let is_listed = |text: &Cow<str>| {
                options.null_values.iter().flatten().any(|word| word == text.trim_ascii())
            };
            Arc::new(
                cells
                    .iter()
                    .map(|cell| cell.and_then(Json::text).filter(|text| !is_listed(text)))
                    .collect::<StringArray>(),
            )
        }
        DataType::Struct(fields) => {
            let objects = of_kind(Kind::Object)
                .map(|cell| cell.map_or_else(|| Ok(Members::default()), Json::members));
            let names: Vec<_> = fields.iter().map(|field| field.name().as_str()).collect();
            let children =
                by_name(&objects.collect::<Result<Vec<_>, _>>().map_err(malformed)?, &names);
            let children =
                children.iter().zip(fields).map(|(cells, field)| whole(cells, field.data_type()));
            Arc::new(StructArray::try_new(
                fields.clone(),
                children.collect::<Result<_>>()?,
                nulls(Kind::Object),
            )?)
        }
        DataType::List(item) => {
            let lists = of_kind(Kind::Array).map(|cell| cell.map_or(Ok(Vec::new()), Json::items));
            let lists = lists.collect::<Result<Vec<_>, _>>().map_err(malformed)?;
            let items =
                whole(&lists.iter().flatten().copied().map(Some).collect(), item.data_type())?;
            Arc::new(ListArray::try_new(
                item.clone(),
                OffsetBuffer::from_lengths(lists.iter().map(Vec::len)),
                items,
                nulls(Kind::Array),
            )?)
        }
        _ => {
            let texts: Vec<_> = cells.iter().map(|cell| cell.and_then(Json::text)).collect();
            return read_texts(texts.iter().map(Option::as_deref), data_type, options);
        }
    };
    Ok((array, Vec::new()))
}
