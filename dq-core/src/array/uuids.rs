//! UUIDs are read as their text, so that they match patterns and the same keys in other tables.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, FixedSizeBinaryBuilder, StringBuilder};
use arrow::datatypes::{DataType, Field};
use uuid::Uuid;

use super::metadata::UUID_TEXT;
use super::types::map_leaves;
use crate::error::{Error, Result};

/// The type that Arrow and Parquet store a UUID in.
pub const STORED: DataType = DataType::FixedSizeBinary(16);

/// The field metadata by which Arrow marks that type as a UUID.
const EXTENSION: (&str, &str) = ("ARROW:extension:name", "arrow.uuid");

/// Whether `field` is text that was stored as UUIDs.
pub fn is_text(field: &Field) -> bool {
    *field.data_type() == DataType::Utf8 && field.metadata().contains_key(UUID_TEXT)
}

/// `field` with text in the place of UUIDs, at any depth.
pub fn as_text(field: &Field) -> Field {
    map_leaves(field, &mut |leaf| {
        if *leaf.data_type() == STORED && leaf.extension_type_name() == Some(EXTENSION.1) {
            let text = Field::new(leaf.name(), DataType::Utf8, leaf.is_nullable());
            text.with_metadata([(UUID_TEXT.to_owned(), String::new())])
        } else {
            leaf.clone()
        }
    })
}

/// The inverse of [`as_text`].
pub fn as_stored(field: &Field) -> Field {
    map_leaves(field, &mut |leaf| {
        if is_text(leaf) {
            let stored = Field::new(leaf.name(), STORED, leaf.is_nullable());
            stored.with_metadata([(EXTENSION.0.to_owned(), EXTENSION.1.to_owned())])
        } else {
            leaf.clone()
        }
    })
}

/// `stored` has the type [`STORED`].
pub(crate) fn format(stored: &ArrayRef) -> ArrayRef {
    let length = uuid::fmt::Hyphenated::LENGTH;
    let mut texts = StringBuilder::with_capacity(stored.len(), stored.len() * length);
    let mut buffer = Uuid::encode_buffer();
    for bytes in stored.as_fixed_size_binary() {
        let uuid = bytes.and_then(|bytes| Uuid::from_slice(bytes).ok());
        texts.append_option(uuid.map(|uuid| &*uuid.hyphenated().encode_lower(&mut buffer)));
    }
    Arc::new(texts.finish())
}

pub(crate) fn parse(texts: &ArrayRef) -> Result<ArrayRef> {
    let mut stored = FixedSizeBinaryBuilder::with_capacity(texts.len(), 16);
    for text in texts.as_string::<i32>() {
        match text.map(Uuid::try_parse) {
            Some(Ok(uuid)) => stored.append_value(uuid.as_bytes())?,
            Some(Err(_)) => return Err(Error::Invalid("a value is not a UUID".into())),
            None => stored.append_null(),
        }
    }
    Ok(Arc::new(stored.finish()))
}
