//! Type coercion by dq's rules.
//!
//! DataFusion plans the syntax tree with a [deferred](crate::functions::deferred) placeholder for
//! each operator and function. This pass works up from the columns, and replaces each placeholder
//! by the real call with its operands converted, so that DataFusion's own coercion has nothing to
//! do.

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
