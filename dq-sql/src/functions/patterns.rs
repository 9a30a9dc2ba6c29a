//! Regular expressions in SQL, meaning what they mean in `pattern_match`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, StringArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int64Type};
use datafusion::logical_expr::ScalarUDF;
use dq_core::text::Pattern;
use dq_core::{Error, Result};

use super::arguments::{texts, with_patterns};
use crate::udf::function;

/// Enough for the patterns of a large suite, and a bound for a column of patterns.
const MAX_CACHED_PATTERNS: usize = 1024;

#[derive(Default)]
struct PatternCache(Mutex<HashMap<String, Arc<Pattern>>>);

impl PatternCache {
    fn get(&self, text: &str) -> Result<Arc<Pattern>> {
        let cached = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pattern) = cached().get(text) {
            return Ok(pattern.clone());
        }
        let pattern = Arc::new(Pattern::new(text)?);
        let mut cached = cached();
        if cached.len() >= MAX_CACHED_PATTERNS {
            cached.clear();
        }
        cached.insert(text.to_owned(), pattern.clone());
        Ok(pattern)
    }

    /// Applies `apply` to each row, its text in the first argument and its pattern in the second.
    fn each<T>(
        &self,
        args: &[ArrayRef],
        apply: impl Fn(usize, &str, &Pattern) -> Result<Option<T>>,
    ) -> Result<Vec<Option<T>>> {
        let texts = texts(&args[0])?;
        with_patterns(
            &args[1],
            |pattern| self.get(pattern),
            |row, pattern| {
                if texts.is_null(row) { Ok(None) } else { apply(row, texts.value(row), pattern) }
            },
        )
    }
}

pub(crate) fn all() -> Vec<Arc<ScalarUDF>> {
    vec![
        matcher("rlike"),
        matcher("regexp"),
        matcher("regexp_like"),
        extract(),
        replace(),
        ascii_classes(),
    ]
}

fn matcher(name: &str) -> Arc<ScalarUDF> {
    let cache = PatternCache::default();
    function(
        name,
        2..=2,
        |_| DataType::Boolean,
        move |args, _| {
            let found = cache.each(args, |_, text, pattern| pattern.is_match(text).map(Some))?;
            Ok(Arc::new(BooleanArray::from(found)))
        },
    )
}

fn extract() -> Arc<ScalarUDF> {
    let cache = PatternCache::default();
    function(
        "regexp_extract",
        2..=3,
        |_| DataType::Utf8,
        move |args, _| {
            let groups = args.get(2).map(|groups| cast(groups, &DataType::Int64)).transpose()?;
            let groups = groups.as_ref().map(|groups| groups.as_primitive::<Int64Type>());
            let found = cache.each(args, |row, text, pattern| {
                let group = match groups {
                    Some(groups) if groups.is_null(row) => return Ok(None),
                    Some(groups) => groups.value(row),
                    None => 1,
                };
                Ok(Some(
                    pattern.group(text, existing(group, pattern)?)?.unwrap_or_default().to_owned(),
                ))
            })?;
            Ok(Arc::new(StringArray::from(found)))
        },
    )
}

/// Spark's `regexp_replace`. DataFusion's own keeps the name, for the form that has flags.
fn replace() -> Arc<ScalarUDF> {
    let cache = PatternCache::default();
    function(
        "dq_replace_all",
        3..=3,
        |_| DataType::Utf8,
        move |args, _| {
            let replacements = texts(&args[2])?;
            let replaced = cache.each(args, |row, text, pattern| {
                if replacements.is_null(row) {
                    return Ok(None);
                }
                let template = template(replacements.value(row), pattern)?;
                Ok(Some(pattern.replace_all(text, &template)?.into_owned()))
            })?;
            Ok(Arc::new(StringArray::from(replaced)))
        },
    )
}

/// Rewrites a pattern for one of DataFusion's own functions.
fn ascii_classes() -> Arc<ScalarUDF> {
    function(
        "dq_pattern",
        1..=1,
        |_| DataType::Utf8,
        |args, _| {
            let patterns = texts(&args[0])?;
            let rewritten = patterns.iter().map(|pattern| pattern.map(Pattern::for_regex_crate));
            Ok(Arc::new(rewritten.collect::<StringArray>()))
        },
    )
}

/// Refuses a group that the pattern lacks. As empty text it would look like no match.
fn existing(group: i64, pattern: &Pattern) -> Result<usize> {
    usize::try_from(group).ok().filter(|group| *group <= pattern.groups()).ok_or_else(|| {
        Error::Sql(format!(
            "the pattern has no group {group}; put a part of it in brackets, or use 0 for the whole match"
        ))
    })
}

/// A replacement in which `$1` and `\1` are groups, and `\$` and `\\` are the plain characters, in
/// the form that [`Pattern::replace_all`] takes.
fn template(replacement: &str, pattern: &Pattern) -> Result<String> {
    let mut template = String::new();
    let mut letters = replacement.chars().peekable();
    let digit = |letter: &char| letter.to_digit(10).map(i64::from);
    while let Some(letter) = letters.next() {
        match (letter, letters.peek().and_then(digit)) {
            ('$' | '\\', Some(mut group)) => {
                letters.next();
                // As in Java, a further digit is part of the number only if there is such a group.
                while let Some(longer) =
                    letters.peek().and_then(digit).map(|next| group * 10 + next)
                    && longer <= pattern.groups() as i64
                {
                    group = longer;
                    letters.next();
                }
                template += &format!("${{{}}}", existing(group, pattern)?);
            }
            ('$', _) if letters.peek() == Some(&'{') => template.push('$'),
            ('$', _) => template.push_str("$$"),
            ('\\', _) => match letters.next_if(|next| matches!(next, '$' | '\\')) {
                Some('$') => template.push_str("$$"),
                _ => template.push('\\'),
            },
            (other, _) => template.push(other),
        }
    }
    Ok(template)
}
