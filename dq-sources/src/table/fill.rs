//! Deciding which files take a partition column's value from their folders, and in which type.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{Array, new_null_array};
use arrow::datatypes::{DataType, Field};
use dq_core::schema::{UNREADABLE, UUID_TEXT, describe};
use dq_core::unify::{common_type, widen};
use dq_core::{Result, Source};

use crate::options::TableOptions;
use crate::snapshot::{DataFile, PartitionColumn};

/// A partition column, in the type that it has in the table.
pub(super) struct Fill {
    pub(super) key: PartitionColumn,
    /// For each file, whether it is read and lacks the column.
    pub(super) is_needed: Vec<bool>,
}

pub(super) struct FillPlan {
    pub(super) fills: Vec<Fill>,
    /// For each file's name, its index in the fills' arrays.
    pub(super) entries: HashMap<String, usize>,
}

impl FillPlan {
    /// Returns the table to fill, and the plan. The table is `table`, unless some columns have to
    /// be read as text and it is opened again with `reopen`.
    pub(super) fn of(
        mut table: Arc<dyn Source>,
        files: &[DataFile],
        keys: &[PartitionColumn],
        options: &TableOptions,
        reopen: impl FnOnce(&[String]) -> Result<Arc<dyn Source>>,
    ) -> Result<(Arc<dyn Source>, Self)> {
        let entries: HashMap<_, _> =
            files.iter().map(|file| file.input.name.clone()).zip(0..).collect();
        let file_schemas = table.file_schemas();
        let mut fills = Vec::new();
        let mut as_text = Vec::new();
        for key in keys {
            let mut is_needed = vec![false; files.len()];
            for (name, schema) in &file_schemas {
                is_needed[entries[name]] = key.column_in(schema).is_none();
            }
            if let Some(file) = key.invalid_files.iter().find(|file| is_needed[**file]) {
                return Err(key.invalid_value(&files[*file]));
            }
            let Some(column) = key.column_in(&table.schema()) else {
                fills.push(Fill { key: key.clone(), is_needed });
                continue;
            };
            if !is_needed.contains(&true) {
                continue;
            }
            // The folders' values must fit the type of all the rows, and not that of a sample.
            table = table.settled()?.unwrap_or(table);
            let stored = table.schema().field(column).clone();
            let key = key.only_for(&is_needed, files, options)?;
            let key = match in_common_type(&key, &stored, table.is_text(), options) {
                Some(key) => key,
                None if table.is_text() => {
                    as_text.push(stored.name().clone());
                    let field = Field::new(stored.name(), DataType::Utf8, true);
                    PartitionColumn { field, values: Arc::new(key.texts.clone()), ..key }
                }
                None => conflicting(key, stored),
            };
            fills.push(Fill { key, is_needed });
        }
        if !as_text.is_empty() {
            table = reopen(&as_text)?;
            table = table.settled()?.unwrap_or(table);
        }
        Ok((table, Self { fills, entries }))
    }
}

/// Converts `key` to a type that also holds the column as some files have `stored` it.
fn in_common_type(
    key: &PartitionColumn,
    stored: &Field,
    is_text: bool,
    options: &TableOptions,
) -> Option<PartitionColumn> {
    let in_folders = key.field.data_type();
    let in_files = stored.data_type();
    let with = |field: Field, values| Some(PartitionColumn { field, values, ..key.clone() });
    if key.texts.null_count() == key.texts.len() {
        return with(stored.clone(), new_null_array(in_files, key.texts.len()));
    }
    if *in_files == DataType::Utf8 {
        // The stored values may all be UUIDs while a folder's value is not.
        let mut field = stored.clone();
        field.metadata_mut().remove(UUID_TEXT);
        return with(field, Arc::new(key.texts.clone()));
    }
    if in_files.is_null() {
        return with(key.field.clone().with_name(stored.name()), key.values.clone());
    }
    // In a text file's column, `007` would not be inferred as a number, nor `1` as a boolean.
    let is_declared = options.types.iter().any(|(name, _)| key.has_name(name));
    let is_other_kind = (*in_folders == DataType::Utf8 && in_files.is_numeric())
        || (*in_files == DataType::Boolean && in_folders != in_files);
    if is_text && !is_declared && is_other_kind {
        return None;
    }
    if let Some(values) = key.parsed_as(in_files, options) {
        return with(stored.clone(), values);
    }
    let common = common_type(in_folders, in_files)?;
    let values = widen(&key.values, &common).ok()?;
    let mut field = stored.clone();
    if is_text && common.is_decimal() && !in_files.is_decimal() {
        field.set_metadata(key.field.metadata().clone());
    }
    with(field.with_data_type(common), values)
}

/// Marks a column whose files and folders disagree on its type. No rule can use it until its type
/// is declared.
fn conflicting(key: PartitionColumn, stored: Field) -> PartitionColumn {
    let problem = format!(
        "is {} in some files but {} in the folders of others; declare its type under `types`",
        describe(stored.data_type()),
        describe(key.field.data_type())
    );
    let values = new_null_array(stored.data_type(), key.texts.len());
    PartitionColumn {
        field: stored.with_metadata([(UNREADABLE.to_owned(), problem)]),
        values,
        ..key
    }
}
