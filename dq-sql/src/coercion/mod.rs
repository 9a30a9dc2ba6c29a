//! Giving SQL its meaning once types are known.
//!
//! DataFusion plans the syntax tree with a [deferred](crate::functions::deferred) call in the place of each operator and function.
//! This pass then goes up from the columns and replaces each by the real thing, with its operands
//! converted, so that DataFusion is left with nothing to convert by its own rules.

mod aggregates;
mod arithmetic;
mod calls;
mod cast;
mod chains;
mod context;
mod dates;
mod expressions;
mod flatten;
mod numbers;
mod operand;
mod plans;
mod set_operations;
mod signatures;
mod spelling;
mod texts;
mod unify;

pub(crate) use self::context::TypeCoercion;
pub(crate) use self::unify::is_typed_bound;
