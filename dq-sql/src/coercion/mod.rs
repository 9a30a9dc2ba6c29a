//! Giving SQL its meaning once types are known.
//!
//! DataFusion plans the syntax tree with a [`Deferred`] call in the place of each operator and function.
//! This pass then goes up from the columns and replaces each by the real thing, with its operands
//! converted, so that DataFusion is left with nothing to convert by its own rules.

mod aggregates;
mod arithmetic;
mod calls;
mod chains;
mod deferred;
mod plans;
mod set_operations;
mod signatures;
mod spelt;
mod texts;
mod unify;

use arrow::datatypes::{DataType, TimeUnit};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DFSchema, DataFusionError, ExprSchema, Result, ScalarValue};
use datafusion::logical_expr::{Case, Expr, ExprSchemable, Operator, binary_expr, cast};
use dq_core::schema::{MOSTLY_TYPED, WHY_TEXT, describe, holds_inferred_scale};
use dq_core::text::Spelling;
use dq_core::{Error, Message, Tz};

pub(crate) use self::calls::OWN_FUNCTIONS;
pub(crate) use self::deferred::{DeferOperators, Deferred};
use self::unify::Use;
use crate::catalog::Catalog;
use crate::convert::{Conversion, Purpose, timestamp};
use crate::decimal::Digits;
use crate::errors::external;
use crate::functions::{numbers, texts::unpadded};

/// The families of types whose members meet without any reading of text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Null,
    Text,
    Boolean,
    Exact,
    Float,
    Date,
    Timestamp,
    Time,
    Interval,
    Other,
}

impl Kind {
    fn of(data_type: &DataType) -> Self {
        match data_type {
            DataType::Null => Self::Null,
            DataType::Boolean => Self::Boolean,
            DataType::Date32 => Self::Date,
            DataType::Timestamp(..) => Self::Timestamp,
            DataType::Time32(_) | DataType::Time64(_) => Self::Time,
            DataType::Duration(_) | DataType::Interval(_) => Self::Interval,
            _ if data_type.is_string() => Self::Text,
            _ if data_type.is_floating() => Self::Float,
            _ if data_type.is_numeric() => Self::Exact,
            _ => Self::Other,
        }
    }
}

/// An expression that has been through this pass, and its type.
#[derive(Debug, Clone)]
struct Operand {
    expr: Expr,
    data_type: DataType,
}

impl Operand {
    fn kind(&self) -> Kind {
        Kind::of(&self.data_type)
    }

    fn literal(&self) -> Option<&ScalarValue> {
        self.expr.as_literal()
    }

    fn text_literal(&self) -> Option<&str> {
        self.literal()?.try_as_str()?
    }

    fn digits(&self) -> Digits {
        match self.literal() {
            _ if self.kind() == Kind::Text => Digits::OF_TEXT,
            Some(ScalarValue::Int64(Some(integer))) => {
                Digits { whole: integer.unsigned_abs().max(1).ilog10() as i32 + 1, scale: 0 }
            }
            _ => Digits::of(&self.data_type),
        }
    }

    /// Its type, for messages.
    fn described(&self) -> String {
        match self.kind() {
            Kind::Exact | Kind::Float => "a number".into(),
            Kind::Interval => "an interval".into(),
            Kind::Text => "text".into(),
            _ => format!("a {}", describe(&self.data_type)),
        }
    }
}

fn refusal(message: impl Into<String>) -> DataFusionError {
    external(Error::Sql(message.into()))
}

/// The pass, for expressions over one schema.
#[derive(Clone, Copy)]
pub(crate) struct Typing<'a> {
    catalog: &'a Catalog<'a>,
    schema: &'a DFSchema,
    /// The schemas of the enclosing queries, innermost last.
    outer: &'a [&'a DFSchema],
}

impl<'a> Typing<'a> {
    pub(crate) fn new(catalog: &'a Catalog<'a>, schema: &'a DFSchema) -> Self {
        Self { catalog, schema, outer: &[] }
    }

    pub(crate) fn expression(&self, expr: Expr) -> Result<Expr> {
        let typed = expr.transform_down_up(
            |expr| Ok(Transformed::yes(chains::shallow(expr))),
            |expr| self.node(expr).map(Transformed::yes),
        )?;
        Ok(typed.data)
    }

    /// Types one node, whose children are done.
    fn node(&self, mut expr: Expr) -> Result<Expr> {
        match &mut expr {
            Expr::ScalarFunction(call) => {
                let Some(deferred) = call.func.inner().downcast_ref::<Deferred>() else {
                    return Ok(expr);
                };
                let args = self.operands(std::mem::take(&mut call.args))?;
                return match deferred.operators.as_slice() {
                    [] => self.call(call.func.name(), args),
                    operators => self.chain(operators, args),
                };
            }
            Expr::TryCast(cast) => {
                return self.cast(self.taken(&mut cast.expr)?, cast.field.data_type());
            }
            Expr::BinaryExpr(binary) if binary.op.is_logic_operator() => {
                self.read_as_condition(&mut binary.left)?;
                self.read_as_condition(&mut binary.right)?;
            }
            Expr::Not(condition)
            | Expr::IsTrue(condition)
            | Expr::IsFalse(condition)
            | Expr::IsNotTrue(condition)
            | Expr::IsNotFalse(condition) => self.read_as_condition(condition)?,
            Expr::Between(between) => return self.between(between),
            Expr::InList(list) => self.unify_in_place(
                [list.expr.as_mut()].into_iter().chain(&mut list.list).collect(),
                Use::Equality,
            )?,
            Expr::Like(like) | Expr::SimilarTo(like) => {
                self.refuse_respelt_number(&like.expr)?;
                *like.expr = self.text(self.taken(&mut like.expr)?)?;
                *like.pattern = self.text(self.taken(&mut like.pattern)?)?;
            }
            Expr::Case(case) => self.case(case)?,
            Expr::AggregateFunction(aggregate) => self.aggregate(aggregate)?,
            Expr::WindowFunction(window) => self.window(window)?,
            Expr::OuterReferenceColumn(..)
            | Expr::ScalarSubquery(_)
            | Expr::Exists(_)
            | Expr::InSubquery(_)
            | Expr::SetComparison(_) => self.subquery_expression(&mut expr)?,
            _ => {}
        }
        Ok(expr)
    }

    fn binary(&self, left: Operand, operator: Operator, right: Operand) -> Result<Expr> {
        let used = match operator {
            Operator::Lt | Operator::LtEq | Operator::Gt | Operator::GtEq => Use::Order,
            Operator::Eq
            | Operator::NotEq
            | Operator::IsDistinctFrom
            | Operator::IsNotDistinctFrom => Use::Equality,
            Operator::StringConcat => {
                return Ok(binary_expr(self.text(left)?, operator, self.text(right)?));
            }
            _ => return self.arithmetic(left, operator, right),
        };
        self.compare(left, operator, right, used)
    }

    fn case(&self, case: &mut Case) -> Result<()> {
        let (mut tests, mut results): (Vec<_>, Vec<_>) = case
            .when_then_expr
            .iter_mut()
            .map(|(when, then)| (when.as_mut(), then.as_mut()))
            .unzip();
        results.extend(case.else_expr.as_deref_mut());
        self.unify_in_place(results, Use::Choice)?;
        match case.expr.as_deref_mut() {
            Some(subject) => {
                tests.insert(0, subject);
                self.unify_in_place(tests, Use::Equality)
            }
            None => tests.into_iter().try_for_each(|test| self.read_as_condition(test)),
        }
    }

    /// A `cast` that the user wrote.
    fn cast(&self, operand: Operand, to: &DataType) -> Result<Expr> {
        let to = match to {
            // DataFusion's timestamps are in nanoseconds, which end in the year 2262.
            DataType::Timestamp(..) => self.timestamp_type(),
            other => other.clone(),
        };
        let advice = match (operand.kind(), Kind::of(&to)) {
            (Kind::Date, Kind::Exact | Kind::Float | Kind::Boolean) => {
                "use unix_date, or date_format with 'yyyyMMdd'"
            }
            (Kind::Exact | Kind::Float | Kind::Boolean, Kind::Date) => {
                "give to_date a pattern, as in to_date(day, 'yyyyMMdd')"
            }
            (Kind::Interval, Kind::Text) => "compare it with an interval",
            (Kind::Interval, Kind::Exact | Kind::Float)
                if matches!(operand.data_type, DataType::Interval(_)) =>
            {
                "divide it by an interval, such as `interval 1 day`"
            }
            (Kind::Exact | Kind::Float, Kind::Interval | Kind::Time) => {
                "multiply an interval by it, such as `interval 1 second`"
            }
            (Kind::Text | Kind::Null, _) | (_, Kind::Text) => "",
            (Kind::Boolean, Kind::Timestamp) => "cast it to an integer first",
            (Kind::Other, Kind::Other) => "",
            (Kind::Other, _) | (_, Kind::Other) => "cast it to a string first",
            _ => "",
        };
        if !advice.is_empty() {
            let (from, to) = (operand.described(), describe(&to));
            return Err(refusal(format!("{from} cannot be cast to {to}; {advice}")));
        }
        let converted = self.convert(operand, &to, Purpose::Cast)?;
        // The cast that does nothing is kept, since it says that the user wants text to be text.
        let is_text = to.is_string() && converted.as_literal().is_none();
        Ok(if is_text { cast(converted, to) } else { converted })
    }

    fn zone(&self) -> Tz {
        self.catalog.environment.timezone
    }

    fn timestamp_type(&self) -> DataType {
        timestamp(TimeUnit::Microsecond, self.zone())
    }

    fn operand(&self, expr: Expr) -> Result<Operand> {
        Ok(Operand { data_type: expr.get_type(self.schema)?, expr })
    }

    fn operands(&self, exprs: Vec<Expr>) -> Result<Vec<Operand>> {
        exprs.into_iter().map(|expr| self.operand(expr)).collect()
    }

    fn taken(&self, expr: &mut Expr) -> Result<Operand> {
        self.operand(std::mem::take(expr))
    }

    fn convert(&self, operand: Operand, to: &DataType, purpose: Purpose) -> Result<Expr> {
        // Converting floats also gives them one zero and one NaN.
        if operand.data_type == *to && !(to.is_floating() && purpose == Purpose::Comparison) {
            return Ok(operand.expr);
        }
        let is_padded =
            to.is_string() && operand.data_type.is_decimal() && self.is_padded(&operand.expr);
        let is_text = operand.kind() == Kind::Text;
        let spelling = if is_text { self.spelling(&operand.expr) } else { Spelling::default() };
        let Operand { expr, data_type } = operand;
        let converted =
            Conversion::apply_spelt(expr, &data_type, to, purpose, self.zone(), spelling)?;
        Ok(if is_padded { unpadded().call(vec![converted]) } else { converted })
    }

    /// Whether a decimal owes its places to the longest fraction in a file or to a division, and not to a
    /// declared type.
    fn is_padded(&self, expr: &Expr) -> bool {
        let mut fields =
            expr.column_refs().into_iter().flat_map(|column| self.schema.field_from_column(column));
        let is_quotient = |part: &Expr| {
            Ok(matches!(part, Expr::ScalarFunction(call) if call.name() == numbers::QUOTIENT))
        };
        !Conversion::is_cast(expr)
            && (fields.any(|field| holds_inferred_scale(field))
                || expr.exists(is_quotient).unwrap_or(false))
    }

    fn text(&self, operand: Operand) -> Result<Expr> {
        self.convert(operand, &DataType::Utf8, Purpose::Operand)
    }

    fn read_as_condition(&self, expr: &mut Expr) -> Result<()> {
        // Asking for the type of each link in a long chain would take time for nothing.
        if !matches!(expr, Expr::BinaryExpr(_)) && expr.get_type(self.schema)?.is_string() {
            *expr = self.convert(self.taken(expr)?, &DataType::Boolean, Purpose::Operand)?;
        }
        Ok(())
    }

    /// Numbers or dates that are text because of a stray value must not be put in the order of their characters.
    fn refuse_stray_text(&self, expr: &Expr) -> Result<()> {
        let field = expr.try_as_col().and_then(|column| self.schema.field_from_column(column).ok());
        let Some(field) = field.filter(|field| field.metadata().contains_key(MOSTLY_TYPED)) else {
            return Ok(());
        };
        match Message::from_metadata(field, WHY_TEXT) {
            Some(why) => {
                let problem = Message::from("would be ordered as text: ") + why;
                Err(external(Error::in_column(field.name(), problem)))
            }
            None => Ok(()),
        }
    }
}

/// Whether text that is ordered against the literal `bound` is converted first.
pub(crate) fn is_typed_bound(bound: &str) -> bool {
    unify::bound_kind(bound).is_some()
}
