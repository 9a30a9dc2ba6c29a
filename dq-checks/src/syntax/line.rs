//! `name(arguments) [assertion] [where SQL] [by columns]`

use dq_analyzers::{MetricSpec, Registry};
use dq_core::names::excerpt;
use dq_core::{Error, Result};

use super::arguments::{arguments, value};
use super::scan::{is_word_part, split_at_commas, top_level, top_level_words};
use crate::constraint::Constraint;
use crate::limits::MAX_LINE_BYTES;

impl Constraint {
    /// Reads a rule line: `name(arguments) [assertion] [where SQL] [by columns]`.
    pub fn parse(line: &str, registry: &Registry) -> Result<Self> {
        let mut constraint = rule_line(line, registry, false)?;
        constraint.metric = registry.get(&constraint.metric.name)?.normalise(&constraint.metric)?;
        Ok(constraint)
    }
}

/// The metric is not yet normalised, since a mapping may add arguments to it.
pub(crate) fn rule_line(
    line: &str,
    registry: &Registry,
    columns_come_later: bool,
) -> Result<Constraint> {
    let line = line.trim();
    if line.len() > MAX_LINE_BYTES {
        return Err(Error::Limit(format!(
            "the rule line is longer than the limit of {} MB; keep so many values in a dataset, and use `referential_integrity`",
            MAX_LINE_BYTES >> 20
        )));
    }
    let (name, rest) = line.split_at(line.find(|c| !is_word_part(c)).unwrap_or(line.len()));
    if name.is_empty() {
        return Err(Error::Invalid(format!(
            "a rule starts with the name of a metric, as in `size > 0`, not with `{}`",
            excerpt(line)
        )));
    }
    let (definition, mut rest) = (registry.get(name)?, rest.trim_start());
    let mut metric = MetricSpec::new(definition.name);
    if let [(0, '('), (close, _), ..] = top_level(rest)?[..] {
        metric.args = arguments(&rest[1..close], definition, columns_come_later)?;
        rest = rest[close + 1..].trim_start();
    }

    let mut clauses = [
        top_level_words(rest, "where")?.first().map(|at| (*at, "where")),
        top_level_words(rest, "by")?.last().map(|at| (*at, "by")),
    ];
    clauses.sort();
    for (at, word) in clauses.into_iter().flatten().rev() {
        let clause = rest[at + word.len()..].trim();
        rest = rest[..at].trim_end();
        match word {
            _ if clause.is_empty() => {
                return Err(Error::Invalid(format!("nothing follows `{word}`")));
            }
            "where" => metric.filter = Some(clause.to_owned()),
            _ => metric.group_by = group_columns(clause)?,
        }
    }
    let constraint = Constraint::new(metric);
    Ok(if rest.is_empty() {
        constraint
    } else {
        constraint.assert(super::bounds::assertion(rest)?)
    })
}

fn group_columns(clause: &str) -> Result<Vec<String>> {
    let list = clause
        .strip_prefix(['(', '['])
        .and_then(|inside| inside.strip_suffix([')', ']']))
        .unwrap_or(clause);
    let column = |piece: &str| {
        let is_one_name = piece.starts_with(['`', '\'', '"'])
            || !piece.contains(|c: char| c.is_whitespace() || "=<>".contains(c));
        let name = value(piece)?.text().filter(|_| is_one_name).map(str::to_owned);
        name.ok_or_else(|| {
            Error::Invalid(format!(
                "`by` takes column names and comes last, but here has `{}`",
                excerpt(piece)
            ))
        })
    };
    split_at_commas(list)?.into_iter().map(column).collect()
}
