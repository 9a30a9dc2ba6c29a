//! Regular expressions in SQL, meaning what they mean in `pattern_match`.

use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::{Array, AsArray, BooleanArray, StringArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int64Type};
use datafusion::logical_expr::ScalarUDF;
use dq_core::Result;
use dq_core::text::Pattern;

use super::{function, texts, with_patterns};

/// The patterns to keep compiled between batches.
const MOST_KEPT: usize = 64;

#[derive(Default)]
struct Compiled(Mutex<Vec<(String, Arc<Pattern>)>>);

impl Compiled {
    fn get(&self, text: &str) -> Result<Arc<Pattern>> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, pattern)) = known.iter().find(|(known, _)| known == text) {
            return Ok(pattern.clone());
        }
        let pattern = Arc::new(Pattern::new(text)?);
        known.truncate(MOST_KEPT - 1);
        known.push((text.to_owned(), pattern.clone()));
        Ok(pattern)
    }
}

pub(crate) fn all() -> Vec<Arc<ScalarUDF>> {
    let matcher = |name| {
        let compiled = Compiled::default();
        function(
            name,
            2..=2,
            |_| DataType::Boolean,
            move |args, _| {
                let texts = texts(&args[0])?;
                let found = with_patterns(
                    &args[1],
                    |text| compiled.get(text),
                    |row, pattern| {
                        texts.is_valid(row).then(|| pattern.is_match(texts.value(row))).transpose()
                    },
                )?;
                Ok(Arc::new(BooleanArray::from(found)))
            },
        )
    };
    let compiled = Compiled::default();
    let extract = function(
        "regexp_extract",
        2..=3,
        |_| DataType::Utf8,
        move |args, _| {
            let (texts, groups) = (
                texts(&args[0])?,
                args.get(2).map(|groups| cast(groups, &DataType::Int64)).transpose()?,
            );
            let group = |row| {
                groups
                    .as_ref()
                    .map_or(1, |groups| groups.as_primitive::<Int64Type>().value(row) as usize)
            };
            let found = with_patterns(
                &args[1],
                |text| compiled.get(text),
                |row, pattern| {
                    texts
                        .is_valid(row)
                        .then(|| {
                            Ok(pattern.group(texts.value(row), group(row))?.unwrap_or_default())
                        })
                        .transpose()
                },
            )?;
            Ok(Arc::new(StringArray::from(found)))
        },
    );
    vec![matcher("rlike"), matcher("regexp"), matcher("regexp_like"), extract]
}
