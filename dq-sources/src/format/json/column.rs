//! The type of the values under one key, and their Arrow array.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, ListArray, StringArray, StructArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{DataType, Field, Fields};
use dq_core::schema::{WHY_TEXT, with_only_type_marks};
use dq_core::{Error, Result, TypeName};

use super::shape::{MAX_KEYS, Shape};
use super::value::{Json, Kind, Members};
use crate::options::TableOptions;
use crate::typing::{ColumnType, Inference, is_always_null, parse_cells};

/// A value for each row, where it has one.
pub(super) type Values<'a> = Vec<Option<Json<'a>>>;

pub(super) struct JsonColumn {
    /// The spellings of its key.
    pub(super) keys: Vec<String>,
    pub(super) column_type: ColumnType,
    /// The fields of a struct, or the item of a list.
    children: Vec<JsonColumn>,
}

impl JsonColumn {
    pub(super) fn infer(
        keys: &[String],
        shape: &Shape,
        declared: Option<&TypeName>,
        inference: &Inference,
    ) -> Result<Self> {
        let name = keys.first().map_or(Field::LIST_FIELD_DEFAULT_NAME, String::as_str);
        let mut column_type = inference.column(name, &shape.scalars, declared)?.or_text();
        let mut children = Vec::new();
        let has_scalars = !column_type.data_type().is_null();
        let field = |data_type| Field::new(name, data_type, true);
        match (&shape.item, shape.objects) {
            _ if declared.is_some() => {}
            // Words such as NA are null only in a column that has values of another type.
            (None, 0) if !has_scalars && shape.has_strings => {
                column_type.field = field(DataType::Utf8)
            }
            (None, 0) => {}
            (Some(item), 0) if !has_scalars => {
                children.push(Self::infer(&[], item, None, inference)?);
                let item = children[0].column_type.field.clone().with_name("item");
                let item = with_only_type_marks(item);
                column_type.field = field(DataType::List(Arc::new(item)));
            }
            (None, _) if !has_scalars && (1..=MAX_KEYS).contains(&shape.members.len()) => {
                for member in &shape.members {
                    children.push(Self::infer(&member.keys, &member.shape, None, inference)?);
                }
                let fields: Fields =
                    children.iter().map(|it| it.column_type.field.clone()).collect();
                column_type.field = field(DataType::Struct(fields));
            }
            _ => {
                let why = (WHY_TEXT.to_owned(), "its values are of several JSON types".to_owned());
                column_type.field = field(DataType::Utf8).with_metadata(HashMap::from([why]));
            }
        }
        Ok(Self { keys: keys.to_vec(), column_type, children })
    }

    pub(super) fn data_type(&self) -> &DataType {
        self.column_type.data_type()
    }

    /// As [`ColumnType::fingerprint`], with the keys and the columns inside it.
    pub(super) fn fingerprint(&self) -> String {
        let children: Vec<_> = self.children.iter().map(Self::fingerprint).collect();
        format!("{:?} {} [{}]", self.keys, self.column_type.fingerprint(), children.join(", "))
    }

    /// `values` in the column's type, and the rows that do not fit it.
    pub(super) fn array(
        &self,
        values: &Values,
        options: &TableOptions,
    ) -> Result<(ArrayRef, Vec<usize>)> {
        if self.data_type().is_nested() && values.iter().flatten().any(|it| it.needs_tape()) {
            let tapes: Vec<_> = values.iter().map(|value| value.map(Json::tape)).collect();
            let values = tapes.iter().map(|tape| Json::of_tape(tape.as_ref()?)).collect();
            return self.array(&values, options);
        }
        let of_kind =
            |kind: Kind| values.iter().map(move |value| value.filter(|value| value.kind() == kind));
        let nulls = |kind| Some(of_kind(kind).map(|value| value.is_some()).collect::<NullBuffer>());
        let malformed = |error: serde_json::Error| Error::Invalid(error.to_string());
        let array: ArrayRef = match self.data_type() {
            DataType::Utf8 => {
                // pandas writes NaN for a missing value in a text column.
                let values = values.iter().map(|value| value.filter(|value| !value.is_nan()));
                texts(&values.collect(), |text| !is_always_null(text.trim_ascii(), options))
            }
            DataType::Struct(fields) => {
                let objects = of_kind(Kind::Object)
                    .map(|value| value.map_or_else(|| Ok(Members::default()), Json::members));
                let objects = objects.collect::<Result<Vec<_>, _>>().map_err(malformed)?;
                let children: Vec<_> = self.children.iter().collect();
                let arrays = children.iter().zip(values_of(&objects, &children));
                let arrays = arrays.map(|(child, values)| child.nested_array(&values, options));
                let arrays = arrays.collect::<Result<_>>()?;
                Arc::new(StructArray::try_new(fields.clone(), arrays, nulls(Kind::Object))?)
            }
            DataType::List(item) => {
                let lists = of_kind(Kind::Array).map(|list| list.into_iter().flat_map(Json::items));
                let lists: Vec<Vec<_>> = lists.map(Iterator::collect).collect();
                let items = lists.iter().flatten().copied().map(Some).collect();
                Arc::new(ListArray::try_new(
                    item.clone(),
                    OffsetBuffer::from_lengths(lists.iter().map(Vec::len)),
                    self.children[0].nested_array(&items, options)?,
                    nulls(Kind::Array),
                )?)
            }
            _ => {
                let cells: Vec<_> = values.iter().map(|value| value.and_then(Json::cell)).collect();
                return parse_cells(cells.as_slice(), &self.column_type, options);
            }
        };
        Ok((array, Vec::new()))
    }

    fn nested_array(&self, values: &Values, options: &TableOptions) -> Result<ArrayRef> {
        match self.array(values, options)? {
            (array, invalid) if invalid.is_empty() => Ok(array),
            _ => Err(Error::Invalid("a nested number or time is out of range".into())),
        }
    }
}

/// Each of `values` as it was written, or null unless it `is_kept`.
pub(super) fn texts(values: &Values, is_kept: impl Fn(&[u8]) -> bool) -> ArrayRef {
    let texts = values.iter().map(|value| value.and_then(Json::text));
    let texts = texts.map(|text| text.filter(|text| is_kept(text.as_bytes())));
    Arc::new(texts.collect::<StringArray>())
}

/// The values that `objects` have for each of `columns`.
pub(super) fn values_of<'a>(objects: &[Members<'a>], columns: &[&JsonColumn]) -> Vec<Values<'a>> {
    let mut positions: HashMap<&str, usize, foldhash::fast::RandomState> = HashMap::default();
    for (position, column) in columns.iter().enumerate() {
        positions.extend(column.keys.iter().map(|key| (key.as_str(), position)));
    }
    let mut values = vec![vec![None; objects.len()]; columns.len()];
    for (row, members) in objects.iter().enumerate() {
        for (key, value) in &members.0 {
            if let Some(position) = positions.get(key.0.as_ref()) {
                values[*position][row] = Some(*value);
            }
        }
    }
    // A column that is requested twice was only filled once, so it is copied.
    for (position, column) in columns.iter().enumerate() {
        let filled = positions[column.keys[0].as_str()];
        if filled != position {
            values[position] = values[filled].clone();
        }
    }
    values
}
