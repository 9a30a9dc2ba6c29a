//! Partition columns: the `key=value` names of folders, as typed values.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringArray};
use arrow::datatypes::{DataType, Field, Schema};
use dq_core::schema::describe;
use dq_core::text::{self, DecimalMark, number_shape};
use dq_core::unify::widen;
use dq_core::{Error, Result};
use percent_encoding::percent_decode_str;

use super::data_file::DataFile;
use crate::options::TableOptions;
use crate::typing::{
    Cell, CellKind, ColumnType, Inference, Position, TypeStatistics, is_always_null, parse_cells,
    parse_iso,
};

/// What Hive, Spark and Arrow write for null.
const DEFAULT_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// One partition key, with a value for each file.
#[derive(Clone)]
pub(crate) struct PartitionColumn {
    pub(crate) field: Field,
    pub(crate) values: ArrayRef,
    pub(crate) texts: StringArray,
    /// The files whose folder does not fit the declared type. Their values are null.
    pub(crate) invalid_files: Vec<usize>,
}

impl PartitionColumn {
    pub(crate) fn has_name(&self, name: &str) -> bool {
        self.field.name().to_lowercase() == name.to_lowercase()
    }

    /// Its position in `schema`.
    pub(crate) fn column_in(&self, schema: &Schema) -> Option<usize> {
        let names = || schema.fields().iter().map(|field| field.name());
        let exact = names().position(|name| name == self.field.name());
        exact.or_else(|| names().position(|name| self.has_name(name)))
    }

    /// This column with values only for the files that `need` them, and its type inferred from
    /// those.
    pub(crate) fn only_for(
        &self,
        need: &[bool],
        files: &[DataFile],
        options: &TableOptions,
    ) -> Result<Self> {
        let texts = self.texts.iter().zip(need).map(|(text, needs)| text.filter(|_| *needs));
        typed(self.field.name(), texts.collect(), files, &for_folders(options))
    }

    /// Its values as `data_type`, if they can all be read so.
    pub(crate) fn parsed_as(
        &self,
        data_type: &DataType,
        options: &TableOptions,
    ) -> Option<ArrayRef> {
        let is_parsed = data_type.is_numeric()
            || matches!(data_type, DataType::Boolean | DataType::Date32 | DataType::Timestamp(..));
        if !is_parsed {
            let texts: ArrayRef = Arc::new(self.texts.clone());
            return widen(&texts, data_type).ok().filter(|_| !data_type.is_nested());
        }
        let options = for_folders(options);
        let cells: Vec<_> = self.texts.iter().map(|text| text.map(cell)).collect();
        let column = ColumnType::declared(data_type.clone(), &options);
        let (values, invalid) = parse_cells(cells.as_slice(), &column, &options).ok()?;
        invalid.is_empty().then_some(values)
    }

    /// The error for a `file` whose folder does not fit the declared type.
    pub(crate) fn invalid_value(&self, file: &DataFile) -> Error {
        file.input.error(format!(
            "is in a folder whose `{}` does not fit {}; fix its name or `types`",
            self.field.name(),
            describe(self.field.data_type())
        ))
    }
}

fn for_folders(options: &TableOptions) -> TableOptions {
    let mut options = options.clone();
    // Folder names are written by programs, with a decimal point. DuckDB writes null as NULL, but
    // NA is left as text because it is a region.
    options.decimal = Some(DecimalMark::Point);
    for word in ["NULL", "null", "\\N"] {
        options.null_values.get_or_insert_default().push(word);
    }
    options
}

/// The partition columns, in order of first appearance. A file that lacks a key has null for it.
pub(crate) fn partition_columns(
    files: &[DataFile],
    options: &TableOptions,
) -> Result<Vec<PartitionColumn>> {
    let options = for_folders(options);
    let mut columns: Vec<(String, Vec<Option<String>>)> = Vec::new();
    for (index, file) in files.iter().enumerate() {
        let unescaped = |text: &str| match percent_decode_str(text).decode_utf8() {
            Ok(text) => Ok(text.into_owned()),
            Err(_) => {
                Err(file.input.error("is in a folder whose % escapes are not UTF-8; rename it"))
            }
        };
        for (name, value) in file.folders.iter().filter_map(|folder| folder.split_once('=')) {
            let name = unescaped(name)?;
            let value = unescaped(value)?;
            let column = columns
                .iter()
                .position(|(known, _)| known.to_lowercase() == name.to_lowercase())
                .unwrap_or_else(|| {
                    columns.push((name, vec![None; files.len()]));
                    columns.len() - 1
                });
            let is_null = value.is_empty()
                || value == DEFAULT_PARTITION
                || is_always_null(value.as_bytes(), &options);
            columns[column].1[index] = (!is_null).then_some(value);
        }
    }
    columns.into_iter().map(|(name, texts)| typed(&name, texts.into(), files, &options)).collect()
}

fn cell(text: &str) -> Cell<'_> {
    // `month=01` is a number, but a longer one such as `zip=00501` is a code, and so is `hash=12e4`.
    if let [b'0', b'0'..=b'9'] = text.as_bytes() {
        return Cell::of_str(&text[1..], CellKind::Untyped);
    }
    let is_number = number_shape(text.as_bytes()).is_some() && !text.contains(['e', 'E']);
    let is_iso_date = parse_iso(text).is_some();
    let kind = if is_number || text::boolean(text.as_bytes()).is_some() {
        CellKind::Untyped
    } else if is_iso_date {
        CellKind::Native
    } else {
        CellKind::Text
    };
    Cell::of_str(text, kind)
}

fn typed(
    name: &str,
    texts: StringArray,
    files: &[DataFile],
    options: &TableOptions,
) -> Result<PartitionColumn> {
    let declared =
        options.types.iter().find(|(column, _)| column.to_lowercase() == name.to_lowercase());
    let declared = declared.map(|(_, declared)| declared);
    let cells: Vec<_> = texts.iter().map(|text| text.map(cell)).collect();
    let mut statistics = TypeStatistics::default();
    let position = |file| Position { file, offset: 0 };
    statistics.observe_all(cells.as_slice(), position, declared.is_some(), options);
    let locate = |position: Position| Ok(format!("the path {}", files[position.file].input.name));
    let inference = Inference::new(&[&statistics], options, &locate);
    let mut column = inference.column(name, &statistics, declared)?.or_text();
    if column.data_type().is_null() {
        column.field.set_data_type(DataType::Utf8);
    }
    if *column.data_type() == DataType::Utf8 {
        let values = Arc::new(texts.clone());
        return Ok(PartitionColumn {
            field: column.field,
            values,
            texts,
            invalid_files: Vec::new(),
        });
    }
    let (values, invalid_files) = parse_cells(cells.as_slice(), &column, options)?;
    Ok(PartitionColumn { field: column.field, values, texts, invalid_files })
}
