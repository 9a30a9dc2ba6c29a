//! Repeating a constraint for the columns that its `for_each` matches.

use std::collections::{HashMap, HashSet};

use arrow::datatypes::SchemaRef;
use dq_core::{ColumnFinder, Error, Result};

use super::Verification;
use crate::Constraint;
use crate::limits::{MAX_CONSTRAINTS, MAX_EXPANDED_BYTES, too_many_constraints};

/// The position of a check, one of its constraints, and why that could not be repeated.
type Expanded = (usize, Constraint, Option<Error>);

/// Every constraint of the suite, once for each of its columns. `main` is the checked table's schema.
pub(super) fn expanded(verification: &Verification, main: SchemaRef) -> Result<Vec<Expanded>> {
    let (mut tables, mut all, mut bytes) = (HashMap::new(), Vec::new(), 0);
    for (index, check) in verification.suite.checks.iter().enumerate() {
        for constraint in &check.constraints {
            if constraint.for_each.is_empty() {
                all.push((index, constraint.clone(), None));
            } else {
                let name = constraint.metric.dataset.as_ref();
                let table = tables.entry(name).or_insert_with(|| {
                    let dataset = name.and_then(|name| verification.datasets.get(name));
                    Columns::of(dataset.map_or_else(|| main.clone(), |dataset| dataset.schema()))
                });
                match table.chosen_by(constraint) {
                    Ok(columns) => {
                        bytes += columns.len()
                            * constraint.rule_line(&verification.settings.registry).len();
                        if bytes > MAX_EXPANDED_BYTES {
                            return Err(Error::Limit(format!(
                                "`for_each` expands the suite to more than the limit of {} MB",
                                MAX_EXPANDED_BYTES >> 20
                            )));
                        }
                        all.extend(
                            columns.iter().map(|column| (index, on(constraint, column), None)),
                        );
                    }
                    Err(error) => all.push((index, constraint.clone(), Some(error))),
                }
            }
            if all.len() > MAX_CONSTRAINTS {
                return Err(too_many_constraints());
            }
        }
    }
    Ok(all)
}

fn on(constraint: &Constraint, column: &str) -> Constraint {
    // Field by field, since a copy of the lists for each column would cost their square.
    Constraint {
        metric: constraint.metric.clone().column(column),
        judgement: constraint.judgement.clone(),
        name: constraint.name.as_ref().map(|name| format!("{name} ({column})")),
        hint: constraint.hint.clone(),
        on_empty: constraint.on_empty,
        quarantine: constraint.quarantine,
        for_each: Vec::new(),
        except: Vec::new(),
        picker: constraint.picker.clone(),
        origin: constraint.origin.clone(),
    }
}

struct Columns {
    schema: SchemaRef,
    finder: ColumnFinder,
}

impl Columns {
    fn of(schema: SchemaRef) -> Self {
        Self { finder: ColumnFinder::new(schema.clone()), schema }
    }

    /// The column called `pattern`, or else those that it matches as a glob, in the table's order.
    fn matching(&self, pattern: &str) -> Result<Vec<String>> {
        let options = glob::MatchOptions { case_sensitive: false, ..glob::MatchOptions::new() };
        let glob = glob::Pattern::new(pattern).ok().filter(|_| pattern.contains(['*', '?', '[']));
        Ok(match (self.finder.lookup(pattern), glob) {
            (Ok(Some(column)), _) => vec![column.name().to_owned()],
            (_, Some(glob)) => {
                let names = self.schema.fields().iter().map(|field| field.name());
                names.filter(|name| glob.matches_with(name, options)).cloned().collect()
            }
            (Ok(None), None) => Vec::new(),
            (Err(error), None) => return Err(error),
        })
    }

    fn chosen_by(&self, constraint: &Constraint) -> Result<Vec<String>> {
        let except = constraint.except.iter();
        let mut seen: HashSet<_> =
            except.flat_map(|pattern| self.matching(pattern).unwrap_or_default()).collect();
        let mut chosen = Vec::new();
        for pattern in &constraint.for_each {
            let columns = self.matching(pattern)?;
            if columns.is_empty() {
                return Err(match self.finder.find(pattern) {
                    Err(unknown) if !pattern.contains(['*', '?', '[']) => unknown,
                    _ => Error::Invalid(format!("`for_each: {pattern}` matches no column")),
                });
            }
            chosen.extend(columns.into_iter().filter(|column| seen.insert(column.clone())));
        }
        if chosen.is_empty() {
            return Err(Error::Invalid("`except` leaves `for_each` no column".into()));
        }
        Ok(chosen)
    }
}
