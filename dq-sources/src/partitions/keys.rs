//! The `key=value` names of folders as typed columns.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringArray};
use arrow::datatypes::{DataType, Field, TimeUnit};
use dq_core::schema::describe;
use dq_core::text::{self, number_shape};
use dq_core::{Result, TypeName};
use percent_encoding::percent_decode_str;

use crate::TableOptions;
use crate::csv::{read_texts, read_time};
use crate::locate::Listed;

/// What Hive, Spark and Arrow write for null.
const DEFAULT_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// One column, with an entry for each file.
#[derive(Clone)]
pub(super) struct Key {
    pub(super) field: Field,
    pub(super) values: ArrayRef,
    pub(super) texts: StringArray,
}

impl Key {
    pub(super) fn is_called(&self, name: &str) -> bool {
        self.field.name().to_lowercase() == name.to_lowercase()
    }
}

/// In the order that the files first have them. A file outside a key's folders has null there.
pub(super) fn of(files: &[Listed], options: &TableOptions) -> Result<Vec<Key>> {
    let unescaped = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let mut columns: Vec<(String, Vec<Option<String>>)> = Vec::new();
    for (index, file) in files.iter().enumerate() {
        for (name, value) in file.folders.iter().filter_map(|folder| folder.split_once('=')) {
            let name = unescaped(name);
            let column = columns
                .iter()
                .position(|(known, _)| known.to_lowercase() == name.to_lowercase())
                .unwrap_or_else(|| {
                    columns.push((name, vec![None; files.len()]));
                    columns.len() - 1
                });
            columns[column].1[index] =
                (!value.is_empty() && value != DEFAULT_PARTITION).then(|| unescaped(value));
        }
    }
    columns.into_iter().map(|(name, texts)| typed(&name, texts.into(), files, options)).collect()
}

fn typed(name: &str, texts: StringArray, files: &[Listed], options: &TableOptions) -> Result<Key> {
    let declared =
        options.types.iter().find(|(column, _)| column.to_lowercase() == name.to_lowercase());
    let data_type = declared
        .map(|(_, declared)| TypeName::data_type(declared))
        .transpose()?
        .unwrap_or_else(|| inferred(&texts, options));
    let values = match &data_type {
        DataType::Utf8 => Arc::new(texts.clone()),
        _ => match read_texts(texts.iter(), &data_type, options)? {
            (values, misfits) if misfits.is_empty() => values,
            (_, misfits) => {
                let problem = format!(
                    "is in a folder whose `{name}` does not fit {}; mend its name or `types`",
                    describe(&data_type)
                );
                return Err(files[misfits[0]].input.error(problem));
            }
        },
    };
    Ok(Key { field: Field::new(name, data_type, true), values, texts })
}

fn inferred(texts: &StringArray, options: &TableOptions) -> DataType {
    // DuckDB writes null as NULL.
    let values: Vec<&[u8]> =
        texts.iter().flatten().map(str::as_bytes).filter(|text| *text != b"NULL").collect();
    let all =
        |test: &dyn Fn(&[u8]) -> bool| !values.is_empty() && values.iter().all(|text| test(text));
    // `month=01` is a number, but a longer one such as `zip=00501` is a code.
    let number =
        |text: &[u8]| number_shape(text).filter(|shape| !shape.has_leading_zero || text.len() == 2);
    let time = |text: &[u8]| read_time(text, None, options.date_format.as_ref());
    let candidates = [
        (
            options.date_format.is_some()
                && all(&|text| time(text).is_some_and(|time| !time.has_clock)),
            DataType::Date32,
        ),
        (all(&|text| number(text).is_some_and(|shape| shape.is_integral)), DataType::Int64),
        (
            all(&|text| number(text).is_some() && text.len() < 18 && !text.contains(&b'e')),
            DataType::Float64,
        ),
        (all(&|text| text::boolean(text).is_some()), DataType::Boolean),
        (all(&|text| time(text).is_some_and(|time| !time.has_clock)), DataType::Date32),
        (all(&|text| time(text).is_some()), DataType::Timestamp(TimeUnit::Microsecond, None)),
        (
            all(&|text| time(text).is_some()),
            DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        ),
    ];
    let fits = |data_type: &DataType| {
        read_texts(texts.iter(), data_type, options).is_ok_and(|(_, misfits)| misfits.is_empty())
    };
    candidates
        .into_iter()
        .find(|(is_likely, data_type)| *is_likely && fits(data_type))
        .map_or(DataType::Utf8, |(_, data_type)| data_type)
}
