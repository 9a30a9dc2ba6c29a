//! An engine for the few predicates that tests of other things need.
//!
//! A predicate is terms joined by `and`. A term is `a is null`, `a OP b`, `a OP 1`, `a OP 'text'` or
//! `a % 2 OP 1`. Words are separated by single spaces.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray, Datum, Scalar, StringArray};
use arrow::compute::kernels::{cmp, numeric};
use arrow::compute::{and_kleene, cast, is_null};
use arrow::datatypes::{DataType, Schema};
use dq_core::{
    ColumnRef, Comparison, Environment, Error, Predicate, Query, Result, Source, SqlEngine,
};

pub(crate) struct SimpleSql;

/// Columns are named by their positions among those that the predicate reads.
enum Term {
    IsNull(usize),
    Compare { column: usize, modulus: Option<String>, operator: Comparison, right: Operand },
}

enum Operand {
    Column(usize),
    Constant(String),
}

/// The terms of `sql`, and the names of the columns that they read.
fn parse(sql: &str) -> Result<(Vec<Term>, Vec<&str>)> {
    let unknown = || Error::Sql(format!("the engine of the tests does not know `{sql}`"));
    let (mut terms, mut names) = (Vec::new(), Vec::new());
    for term in sql.split(" and ") {
        let words: Vec<_> = term.split(' ').collect();
        let column = position_of(words[0], &mut names);
        let (modulus, operator, right) = match words[1..] {
            ["is", "null"] => {
                terms.push(Term::IsNull(column));
                continue;
            }
            ["%", modulus, operator, right] => (Some(modulus.to_owned()), operator, right),
            [operator, right] => (None, operator, right),
            _ => return Err(unknown()),
        };
        let Some((operator, "")) = Comparison::strip(operator) else { return Err(unknown()) };
        let right = if right.starts_with(char::is_alphabetic) {
            Operand::Column(position_of(right, &mut names))
        } else {
            Operand::Constant(right.trim_matches('\'').to_owned())
        };
        terms.push(Term::Compare { column, modulus, operator, right });
    }
    Ok((terms, names))
}

fn position_of<'a>(name: &'a str, names: &mut Vec<&'a str>) -> usize {
    names.iter().position(|known| *known == name).unwrap_or_else(|| {
        names.push(name);
        names.len() - 1
    })
}

fn constant(text: &str, data_type: &DataType) -> Result<Scalar<ArrayRef>> {
    Ok(Scalar::new(cast(&StringArray::from(vec![text]), data_type)?))
}

impl Term {
    fn evaluate(&self, columns: &[ArrayRef], rows: usize) -> Result<BooleanArray> {
        let (mut left, modulus, operator, right) = match self {
            Self::IsNull(column) => return Ok(is_null(&columns[*column])?),
            Self::Compare { column, modulus, operator, right } => {
                (columns[*column].clone(), modulus, operator, right)
            }
        };
        if left.data_type().is_null() {
            return Ok(BooleanArray::new_null(rows));
        }
        if let Some(modulus) = modulus {
            left = numeric::rem(&left, &constant(modulus, left.data_type())?)?;
        }
        let right: Box<dyn Datum> = match right {
            Operand::Column(column) => Box::new(cast(&columns[*column], left.data_type())?),
            Operand::Constant(text) => Box::new(constant(text, left.data_type())?),
        };
        let compare = match operator {
            Comparison::Equal => cmp::eq,
            Comparison::NotEqual => cmp::neq,
            Comparison::Less => cmp::lt,
            Comparison::LessOrEqual => cmp::lt_eq,
            Comparison::Greater => cmp::gt,
            Comparison::GreaterOrEqual => cmp::gt_eq,
        };
        Ok(compare(&left, right.as_ref())?)
    }
}

struct Conjunction {
    columns: Vec<ColumnRef>,
    terms: Vec<Term>,
}

impl Predicate for Conjunction {
    fn columns(&self) -> &[ColumnRef] {
        &self.columns
    }

    fn evaluate(&self, columns: &[ArrayRef], rows: usize) -> Result<BooleanArray> {
        let mut all = BooleanArray::from(vec![true; rows]);
        for term in &self.terms {
            all = and_kleene(&all, &term.evaluate(columns, rows)?)?;
        }
        Ok(all)
    }
}

fn no_queries() -> Error {
    Error::Sql("the engine of the tests runs no query".into())
}

impl SqlEngine for SimpleSql {
    fn check_predicate(&self, sql: &str, _: &Environment) -> Result<()> {
        parse(sql).map(drop)
    }

    fn check_query(&self, _: &str, _: &Environment) -> Result<()> {
        Err(no_queries())
    }

    fn predicate(&self, sql: &str, schema: &Schema, _: &Environment) -> Result<Arc<dyn Predicate>> {
        let (terms, names) = parse(sql)?;
        let columns = names.iter().map(|name| ColumnRef::find(schema, name));
        Ok(Arc::new(Conjunction { columns: columns.collect::<Result<_>>()?, terms }))
    }

    fn query(
        &self,
        _: &str,
        _: &[(String, Arc<dyn Source>)],
        _: &Environment,
        _: Option<usize>,
    ) -> Result<Box<dyn Query>> {
        Err(no_queries())
    }
}
