//! The arguments of a rule line, by position or by name.

use std::collections::{BTreeMap, VecDeque};

use dq_analyzers::{Arg, Definition, Parameter, ParameterKind};
use dq_core::names::excerpt;
use dq_core::{Error, Result};

use super::scan::{is_word_part, split_at_commas, top_level, wholly_quoted};

/// With `columns_come_later`, as under `for_each`, the line gives no columns.
pub(super) fn arguments(
    text: &str,
    definition: &Definition,
    columns_come_later: bool,
) -> Result<BTreeMap<String, Arg>> {
    let (mut positional, mut given) = (VecDeque::new(), Vec::new());
    for piece in split_at_commas(text)? {
        match named(piece, definition, positional.is_empty() && given.is_empty()) {
            Some((name, value)) => given.push((name, argument(value, definition.parameter(name))?)),
            None => positional.push_back(piece),
        }
    }
    let is_given = |given: &[(&str, Arg)], parameter: &Parameter| {
        given
            .iter()
            .any(|(name, _)| definition.parameter(name).is_some_and(|p| p.name == parameter.name))
    };
    let mut has_unnamed_end = false;
    for parameter in definition.parameters {
        let Some(first) = positional.front().copied() else { break };
        let is_term = top_level(first)?.iter().any(|(_, c)| "=<>![".contains(*c));
        let count = match parameter.kind {
            _ if is_given(&given, parameter) || parameter.name == "nulls" => continue,
            ParameterKind::Columns(..) if columns_come_later => continue,
            ParameterKind::Dataset if is_term => continue,
            _ if first.starts_with(['[', '{']) => 1,
            ParameterKind::Values => {
                return Err(Error::Invalid(format!(
                    "`{}` needs a list in brackets, as in {}",
                    parameter.name, definition.example
                )));
            }
            ParameterKind::Columns(_, most) => {
                positional.iter().take(most).take_while(|piece| !piece.starts_with('[')).count()
            }
            ParameterKind::Terms | ParameterKind::Schema => positional.len(),
            ParameterKind::Query if wholly_quoted(first).is_none() => positional.len(),
            _ => 1,
        };
        has_unnamed_end |= parameter.is_range_end;
        let taken = positional.drain(..count).collect::<Vec<_>>().join(", ");
        let is_list = count > 1 && parameter.kind != ParameterKind::Query;
        given.push((
            parameter.name,
            argument(&if is_list { format!("[{taken}]") } else { taken }, Some(parameter))?,
        ));
    }
    // A forgotten bound must not pass for a range that is open at one end.
    let mut ends = definition.parameters.iter().filter(|end| end.is_range_end);
    if let Some(missing) = ends.find(|end| has_unnamed_end && !is_given(&given, end)) {
        return Err(Error::Invalid(format!(
            "`{}` needs `{}`, as in {}; a single bound goes by its name, as in `min=1`",
            definition.name, missing.name, definition.example
        )));
    }
    if let Some(extra) = positional.front() {
        let example = if definition.example.is_empty() {
            String::new()
        } else {
            format!("; write it as in {}", definition.example)
        };
        return Err(Error::Invalid(format!(
            "`{}` is one argument too many for `{}`{example}",
            excerpt(extra),
            definition.name
        )));
    }
    let mut args = BTreeMap::new();
    match given.into_iter().find_map(|(name, arg)| args.insert(name.to_owned(), arg).map(|_| name))
    {
        Some(twice) => Err(Error::Invalid(format!("`{twice}` is given twice"))),
        None => Ok(args),
    }
}

/// `name=value` or `name: value`. In SQL and in join terms, `a = b` is a comparison instead.
fn named<'a>(
    piece: &'a str,
    definition: &Definition,
    is_first: bool,
) -> Option<(&'a str, &'a str)> {
    let (name, rest) = piece.split_at(piece.find(|c| !is_word_part(c))?);
    let takes = |kinds: &[ParameterKind]| {
        definition.parameters.iter().any(|p| kinds.contains(&p.kind) && p.name != "target_where")
    };
    let is_known = definition.parameter(name).is_some();
    let (has_sql, has_terms) =
        (takes(&[ParameterKind::Predicate, ParameterKind::Query]), takes(&[ParameterKind::Terms]));
    let value = match rest.trim_start().split_at_checked(1)? {
        (":", value) if !value.starts_with(':') => value,
        ("=", value) if has_sql && !is_first && is_known => value,
        ("=", value) if has_terms && is_known && rest.starts_with('=') => value,
        ("=", value) if !has_sql && !has_terms => value,
        _ => return None,
    };
    (!name.is_empty()).then(|| (name, value.trim()))
}

fn argument(text: &str, parameter: Option<&Parameter>) -> Result<Arg> {
    match parameter.map(|parameter| parameter.kind) {
        Some(ParameterKind::Predicate | ParameterKind::Query) => Ok(as_written(text)),
        Some(ParameterKind::Terms) if !text.starts_with('{') => {
            let terms = enclosed(text, '[', ']')?.unwrap_or(vec![text]);
            Ok(Arg::List(terms.into_iter().map(as_written).collect()))
        }
        _ => value(text),
    }
}

/// Backticks are kept, since they are part of the SQL or of the term.
fn as_written(text: &str) -> Arg {
    wholly_quoted(text).filter(|_| !text.starts_with('`')).unwrap_or_else(|| text.to_owned()).into()
}

/// The items inside `text`, if all of it is one pair of brackets.
fn enclosed(text: &str, open: char, close: char) -> Result<Option<Vec<&str>>> {
    let inside = text.strip_prefix(open).and_then(|text| text.strip_suffix(close));
    inside.map(split_at_commas).transpose()
}

pub(super) fn value(text: &str) -> Result<Arg> {
    if let Some(inside) = wholly_quoted(text) {
        return Ok(inside.into());
    }
    if let Some(items) = enclosed(text, '[', ']')? {
        return Ok(Arg::List(items.into_iter().map(value).collect::<Result<_>>()?));
    }
    if let Some(entries) = enclosed(text, '{', '}')? {
        return Ok(Arg::Map(entries.into_iter().map(entry).collect::<Result<_>>()?));
    }
    if text.is_empty() || text.contains(['\'', '"', '`', '‘', '’', '“', '”']) {
        return Err(Error::Invalid(format!(
            "`{}` is not one value; put each in straight quotes, with commas between",
            excerpt(text)
        )));
    }
    Ok(if text.eq_ignore_ascii_case("null") { Arg::Null } else { text.into() })
}

fn entry(text: &str) -> Result<(String, Arg)> {
    let mark = top_level(text)?.into_iter().find(|(_, c)| matches!(c, ':' | '='));
    let (at, _) = mark.ok_or_else(|| {
        Error::Invalid(format!("expected name=value, but found `{}`", excerpt(text)))
    })?;
    let name = text[..at].trim();
    Ok((wholly_quoted(name).unwrap_or_else(|| name.to_owned()), value(text[at + 1..].trim())?))
}
