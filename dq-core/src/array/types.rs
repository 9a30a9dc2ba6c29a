//! Canonical Arrow types, walks over nested ones, and their names in messages.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, FieldRef, Fields, Schema};

use super::metadata::{INFERRED_SCALE, UUID_TEXT};

/// Whether `field` is a decimal with an [`INFERRED_SCALE`].
pub fn has_inferred_scale(field: &Field) -> bool {
    field.data_type().is_decimal() && field.metadata().contains_key(INFERRED_SCALE)
}

/// The type of `field`, with floats in the place of decimals that have the metadata `key`, at any depth.
pub fn with_floats_for(key: &str, field: &Field) -> DataType {
    match field.data_type() {
        decimal if decimal.is_decimal() && field.metadata().contains_key(key) => DataType::Float64,
        other => {
            map_children(other, |child| child.clone().with_data_type(with_floats_for(key, child)))
        }
    }
}

/// A struct or a list with each of its fields changed. Any other type stays as it is.
pub fn map_children(data_type: &DataType, change: impl Fn(&Field) -> Field) -> DataType {
    let changed = |child: &FieldRef| Arc::new(change(child));
    match data_type {
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(changed).collect()),
        DataType::List(item) => DataType::List(changed(item)),
        other => other.clone(),
    }
}

/// Whether `field`, or any field inside it, has an [`INFERRED_SCALE`].
pub fn holds_inferred_scale(field: &Field) -> bool {
    match field.data_type() {
        DataType::Struct(fields) => fields.iter().any(|child| holds_inferred_scale(child)),
        DataType::List(item) => holds_inferred_scale(item),
        _ => has_inferred_scale(field),
    }
}

/// Whether two types differ at most in what changes no value, such as a zone or metadata.
pub fn are_alike(a: &DataType, b: &DataType) -> bool {
    match (a, b) {
        (DataType::Timestamp(a, _), DataType::Timestamp(b, _)) => a == b,
        (DataType::Struct(a), DataType::Struct(b)) => {
            let is_alike = |(a, b): (&FieldRef, &FieldRef)| {
                a.name() == b.name() && are_alike(a.data_type(), b.data_type())
            };
            a.len() == b.len() && a.iter().zip(b).all(is_alike)
        }
        (DataType::Map(a, _), DataType::Map(b, _)) => a.data_type().equals_datatype(b.data_type()),
        _ => match item_of(a).zip(item_of(b)) {
            Some((a, b)) => are_alike(a.data_type(), b.data_type()),
            None => describe(&canonical_type(a)) == describe(&canonical_type(b)),
        },
    }
}

/// The items of a list of any layout, or the entries of a map.
pub fn item_of(list: &DataType) -> Option<&FieldRef> {
    use DataType::{FixedSizeList, LargeList, LargeListView, List, ListView, Map};
    match list {
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) => Some(item),
        FixedSizeList(item, _) | Map(item, _) => Some(item),
        _ => None,
    }
}

/// The fields of a struct, or the one [item](item_of) of a list or a map.
pub fn children_of(data_type: &DataType) -> &[FieldRef] {
    match data_type {
        DataType::Struct(fields) => fields,
        other => item_of(other).map_or(&[], std::slice::from_ref),
    }
}

/// The same kind of list or map with another [item](item_of).
pub(crate) fn with_item(list: &DataType, item: FieldRef) -> DataType {
    match list {
        DataType::LargeList(_) => DataType::LargeList(item),
        DataType::ListView(_) => DataType::ListView(item),
        DataType::LargeListView(_) => DataType::LargeListView(item),
        DataType::FixedSizeList(_, size) => DataType::FixedSizeList(item, *size),
        DataType::Map(_, is_sorted) => DataType::Map(item, *is_sorted),
        _ => DataType::List(item),
    }
}

/// `field` with each field in it that is not nested changed, in the order that Parquet stores them.
pub fn map_leaves(field: &Field, change: &mut dyn FnMut(&Field) -> Field) -> Field {
    let data_type = match (field.data_type(), item_of(field.data_type())) {
        (DataType::Struct(fields), _) => {
            DataType::Struct(fields.iter().map(|child| map_leaves(child, change)).collect())
        }
        (list, Some(item)) => with_item(list, Arc::new(map_leaves(item, change))),
        (_, None) => return change(field),
    };
    field.clone().with_data_type(data_type)
}

/// The one type that stands for each family of Arrow layouts, so that kernels meet few.
pub fn canonical_type(data_type: &DataType) -> DataType {
    match data_type {
        DataType::Dictionary(_, values) => canonical_type(values),
        DataType::RunEndEncoded(_, values) => canonical_type(values.data_type()),
        DataType::LargeUtf8 | DataType::Utf8View => DataType::Utf8,
        DataType::LargeBinary | DataType::BinaryView => DataType::Binary,
        DataType::Float16 => DataType::Float32,
        DataType::Date64 => DataType::Date32,
        DataType::Decimal32(precision, scale) | DataType::Decimal64(precision, scale) => {
            DataType::Decimal128(*precision, *scale)
        }
        DataType::Struct(fields) => {
            DataType::Struct(fields.iter().map(|f| canonical_field(f)).collect())
        }
        other => other.clone(),
    }
}

fn canonical_field(field: &Field) -> Field {
    let canonical = field.clone().with_data_type(canonical_type(field.data_type()));
    with_only_type_marks(canonical)
}

/// `field` as a nullable one whose only metadata is any [`INFERRED_SCALE`] or [`UUID_TEXT`].
pub fn with_only_type_marks(field: Field) -> Field {
    let mut bare = Field::new(field.name(), field.data_type().clone(), true);
    for mark in [INFERRED_SCALE, UUID_TEXT] {
        if field.metadata().contains_key(mark) {
            bare.metadata_mut().insert(mark.to_owned(), String::new());
        }
    }
    bare
}

/// `schema` with every field nullable and in its [`canonical_type`].
pub fn canonical_schema(schema: &Schema) -> Schema {
    Schema::new(schema.fields().iter().map(|field| canonical_field(field)).collect::<Fields>())
}

/// As [`describe`], without a scale that was only inferred.
pub fn describe_field(field: &Field) -> String {
    if has_inferred_scale(field) { "decimal".into() } else { describe(field.data_type()) }
}

/// A type in the words that messages use.
pub fn describe(data_type: &DataType) -> String {
    match data_type {
        DataType::Null => "empty".into(),
        DataType::Utf8 => "string".into(),
        DataType::Date32 => "date".into(),
        DataType::Timestamp(..) => "timestamp".into(),
        DataType::Time32(_) | DataType::Time64(_) => "time".into(),
        DataType::Binary | DataType::FixedSizeBinary(_) => "binary".into(),
        DataType::Decimal128(precision, scale) | DataType::Decimal256(precision, scale) => {
            format!("decimal({precision}, {scale})")
        }
        DataType::Struct(_) => "struct".into(),
        DataType::Map(..) => "map".into(),
        list if list.is_list() => "list".into(),
        other => other.to_string().to_lowercase(),
    }
}
