//! Pruning: finding the parts of a table that a filter cannot match.
//!
//! A term is compiled just as it is for rows, and evaluated on each part's constant value or on its
//! minimum and maximum. So pruning and filtering cannot disagree on what a comparison means.

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{DataType, Schema};
use datafusion::sql::sqlparser::ast::{BinaryOperator as Operator, Expr};
use dq_core::{ColumnFinder, ColumnRef, ColumnStatistics, PruningStatistics};

use crate::catalog::Catalog;
use crate::coercion::is_typed_bound;
use crate::predicate::compile;
use crate::syntax::text_of;

/// A longer `IN` list is not used for pruning, since each value costs a comparison.
const MAX_IN_LIST: usize = 100;

pub(crate) struct Pruner<'a> {
    pub(crate) schema: &'a Schema,
    pub(crate) finder: &'a ColumnFinder,
    pub(crate) statistics: &'a PruningStatistics<'a>,
    pub(crate) catalog: &'a Catalog<'a>,
}

impl Pruner<'_> {
    pub(crate) fn may_match(&self, filter: &Expr) -> BooleanBuffer {
        match filter {
            Expr::Nested(inner) => self.may_match(inner),
            Expr::BinaryOp { left, op: Operator::And, right } => {
                &self.may_match(left) & &self.may_match(right)
            }
            Expr::BinaryOp { left, op: Operator::Or, right } => {
                &self.may_match(left) | &self.may_match(right)
            }
            term => {
                self.by_value(term).or_else(|| self.by_bounds(term)).unwrap_or_else(|| self.all())
            }
        }
    }

    fn all(&self) -> BooleanBuffer {
        BooleanBuffer::new_set(self.statistics.parts)
    }

    fn statistics_of(&self, column: &ColumnRef) -> Option<ColumnStatistics> {
        let (index, _) = column.stored_in();
        (self.statistics.of_column)(index)
            .filter(|_| !self.schema.field(index).data_type().is_nested())
    }

    /// Evaluates any term, if each of its columns is constant in each part.
    fn by_value(&self, term: &Expr) -> Option<BooleanBuffer> {
        let predicate = compile(term.clone(), self.finder, self.catalog).ok()?;
        // A term with no columns is not used, since its quoted text may name a column that this
        // schema lacks.
        predicate.columns().first()?;
        let values = predicate.columns().iter().map(|column| match self.statistics_of(column)? {
            ColumnStatistics::Constant(values) => Some(values),
            _ => None,
        });
        let outcomes =
            predicate.evaluate(&values.collect::<Option<Vec<_>>>()?, self.statistics.parts).ok()?;
        Some(outcomes.iter().map(|outcome| outcome == Some(true)).collect())
    }

    fn by_bounds(&self, term: &Expr) -> Option<BooleanBuffer> {
        match term {
            Expr::BinaryOp { left, op, right } => self
                .compared(left, op, right)
                .or_else(|| self.compared(right, &mirrored(op)?, left)),
            Expr::Between { expr, negated: false, low, high } => Some(
                &self.compared(expr, &Operator::GtEq, low)?
                    & &self.compared(expr, &Operator::LtEq, high)?,
            ),
            Expr::InList { expr, list, negated: false } if list.len() <= MAX_IN_LIST => {
                let none = BooleanBuffer::new_unset(self.statistics.parts);
                list.iter().try_fold(none, |any, value| {
                    Some(&any | &self.compared(expr, &Operator::Eq, value)?)
                })
            }
            Expr::IsNull(subject) => match self.statistics_of(&self.column(subject)?)? {
                ColumnStatistics::MinMax { may_have_nulls, .. } => Some(may_have_nulls),
                _ => None,
            },
            _ => None,
        }
    }

    fn column(&self, expr: &Expr) -> Option<ColumnRef> {
        let Expr::Identifier(name) = expr else { return None };
        self.finder.lookup(&name.value).ok()?
    }

    /// Prunes by `subject op value`, if `subject` is a column and `value` is a constant.
    fn compared(&self, subject: &Expr, op: &Operator, value: &Expr) -> Option<BooleanBuffer> {
        let column = self.column(subject)?;
        let ColumnStatistics::MinMax { min, max, .. } = self.statistics_of(&column)? else {
            return None;
        };
        let is_constant = compile(Expr::IsNull(Box::new(value.clone())), self.finder, self.catalog)
            .ok()?
            .columns()
            .is_empty();
        if !is_constant {
            return None;
        }
        // Text statistics are in the order of characters, so they are no use if the text is parsed
        // first.
        if *column.data_type() == DataType::Utf8 {
            let text = text_of(value)?;
            if *op == Operator::Eq {
                return may_hold(&text, &min, &max);
            }
            if is_typed_bound(&text) {
                return None;
            }
        }
        let holds = |op: Operator, bounds: &ArrayRef| {
            let term = Expr::BinaryOp {
                left: Box::new(subject.clone()),
                op,
                right: Box::new(value.clone()),
            };
            let outcomes: BooleanArray = compile(term, self.finder, self.catalog)
                .ok()?
                .evaluate(std::slice::from_ref(bounds), bounds.len())
                .ok()?;
            Some(outcomes.iter().map(|outcome| outcome != Some(false)).collect::<BooleanBuffer>())
        };
        match op {
            Operator::Lt | Operator::LtEq => holds(op.clone(), &min),
            Operator::Gt | Operator::GtEq => holds(op.clone(), &max),
            Operator::Eq => Some(&holds(Operator::LtEq, &min)? & &holds(Operator::GtEq, &max)?),
            _ => None,
        }
    }
}

/// The parts whose bounds, in the order of characters, have `text` between them.
fn may_hold(text: &str, min: &ArrayRef, max: &ArrayRef) -> Option<BooleanBuffer> {
    let bounds = min.as_string_opt::<i32>()?.iter().zip(max.as_string_opt::<i32>()?);
    let holds = bounds
        .map(|(min, max)| min.is_none_or(|min| min <= text) && max.is_none_or(|max| text <= max));
    Some(holds.collect())
}

/// The operator that means the same with its sides swapped.
fn mirrored(op: &Operator) -> Option<Operator> {
    Some(match op {
        Operator::Lt => Operator::Gt,
        Operator::LtEq => Operator::GtEq,
        Operator::Gt => Operator::Lt,
        Operator::GtEq => Operator::LtEq,
        Operator::Eq => Operator::Eq,
        _ => return None,
    })
}
