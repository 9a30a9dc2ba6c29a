//! Reading a function's arguments as text or as patterns.

use arrow::array::{ArrayRef, AsArray, StringArray};
use arrow::compute::cast;
use arrow::datatypes::DataType;

pub(super) fn texts(array: &ArrayRef) -> dq_core::Result<StringArray> {
    Ok(cast(array, &DataType::Utf8)?.as_string().clone())
}

/// Applies `apply` to each row with the compiled form of its entry in `patterns`, which is nearly
/// always the same text throughout.
pub(super) fn with_patterns<P, T>(
    patterns: &ArrayRef,
    compile: impl Fn(&str) -> dq_core::Result<P>,
    apply: impl Fn(usize, &P) -> dq_core::Result<Option<T>>,
) -> dq_core::Result<Vec<Option<T>>> {
    let patterns = texts(patterns)?;
    let mut last = None;
    let rows = patterns.iter().enumerate().map(|(row, pattern)| {
        let Some(pattern) = pattern else { return Ok(None) };
        let (_, compiled) = match last.take().filter(|(text, _)| *text == pattern) {
            Some(known) => last.insert(known),
            None => last.insert((pattern, compile(pattern)?)),
        };
        apply(row, compiled)
    });
    rows.collect()
}
