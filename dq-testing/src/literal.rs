//! Small tables, written out in a test.

use std::sync::Arc;

use arrow::array::{ArrayRef, NullArray, RecordBatch, StringArray};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType, TimeUnit};

/// A header and rows of comma-separated cells, in which an empty cell is null.
///
/// A column holds integers, decimals, floats, dates or timestamps if all its cells do, and otherwise
/// text. A number with a leading zero is text, and so is a cell in double quotes that has a comma.
pub fn table(text: &str) -> RecordBatch {
    let mut lines = text.lines().map(cells);
    let names = lines.next().expect("a table has a header");
    let rows: Vec<_> = lines.collect();
    let columns = names.iter().enumerate().map(|(index, name)| {
        let cells = rows.iter().map(|row| Some(row[index]).filter(|cell| !cell.is_empty()));
        (*name, typed(cells.collect()), true)
    });
    RecordBatch::try_from_iter_with_nullable(columns).unwrap()
}

fn cells(line: &str) -> Vec<&str> {
    let mut is_quoted = false;
    let is_separator = |c| {
        is_quoted ^= c == '"';
        c == ',' && !is_quoted
    };
    line.split(is_separator).map(|cell| cell.trim_matches('"')).collect()
}

fn typed(texts: StringArray) -> ArrayRef {
    let values: Vec<&str> = texts.iter().flatten().collect();
    if values.is_empty() {
        return Arc::new(NullArray::new(texts.iter().len()));
    }
    let is_code = |value: &&str| matches!(value.as_bytes(), [b'0', b'0'..=b'9', ..]);
    if values.iter().any(is_code) {
        return Arc::new(texts);
    }
    let places = values.iter().filter_map(|value| Some(value.split_once('.')?.1.len())).max();
    let has_clock = values.iter().any(|value| value.contains(':'));
    let candidates = [
        places.map_or(DataType::Int64, |places| DataType::Decimal128(38, places as i8)),
        DataType::Float64,
        if has_clock { DataType::Timestamp(TimeUnit::Microsecond, None) } else { DataType::Date32 },
    ];
    let strictly = CastOptions { safe: false, ..CastOptions::default() };
    let typed = candidates.iter().find_map(|to| cast_with_options(&texts, to, &strictly).ok());
    typed.unwrap_or_else(|| Arc::new(texts))
}
