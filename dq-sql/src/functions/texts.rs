//! Functions of text that DataFusion lacks, or defines otherwise than Spark.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringArray};
use arrow::datatypes::DataType;
use datafusion::logical_expr::ScalarUDF;

use super::arguments::texts;
use crate::udf::function;

pub(crate) fn all() -> Vec<Arc<ScalarUDF>> {
    let initcap = |args: &[ArrayRef], _: &DataType| {
        let capitalised: StringArray =
            texts(&args[0])?.iter().map(|text| text.map(capitalise)).collect();
        Ok(Arc::new(capitalised) as ArrayRef)
    };
    vec![function("initcap", 1..=1, |_| DataType::Utf8, initcap)]
}

/// Drops the zeros at the end of a printed fraction, all but one straight after the point.
pub(crate) fn unpadded() -> Arc<ScalarUDF> {
    fn trim(number: &str) -> &str {
        let first_place = number.find('.').map_or(number.len(), |point| point + 2);
        &number[..number.trim_end_matches('0').len().max(first_place)]
    }
    let invoke = |args: &[ArrayRef], _: &DataType| {
        let trimmed: StringArray = texts(&args[0])?.iter().map(|text| text.map(trim)).collect();
        Ok(Arc::new(trimmed) as ArrayRef)
    };
    function("unpadded", 1..=1, |_| DataType::Utf8, invoke)
}

/// Only a space starts a new word.
fn capitalise(text: &str) -> String {
    let mut capitalised = String::with_capacity(text.len());
    for word in text.to_lowercase().split_inclusive(' ') {
        let mut letters = word.chars();
        capitalised.extend(letters.next().into_iter().flat_map(char::to_uppercase).chain(letters));
    }
    capitalised
}
